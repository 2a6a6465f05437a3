//! What was on the page, when a script did not find what it looked for.

use std::collections::{BTreeMap, BTreeSet};

use tap_base::text::{closest, excerpt, one_line};
use tap_base::{Error, Limits};
use tap_dom::{Document, Selector, Syntax};
use tap_net::display_url;
use tap_net::wall::PageSnapshot;

use crate::grounding::shown_text;

/// Adds the scene to the error's steps. `code` is the script, whose selectors are each tried.
pub fn explain(mut error: Error, page: Option<&PageSnapshot>, code: &str) -> Error {
    let Some(page) = page.filter(|_| error.code.is_symptom()) else { return error };
    let Ok(document) = Document::parse(&page.html, Syntax::Page, &Limits::current()) else { return error };
    let all = |selector: &str| Some(document.select(document.root(), &Selector::parse(selector)?).collect::<Vec<_>>());
    let text_of = |selector: &str, length| {
        let text = all(selector).and_then(|it| it.first().map(|node| shown_text(*node))).unwrap_or_default();
        excerpt(&one_line(&text), length)
    };
    let main = if text_of("main", 1).is_empty() { "body" } else { "main" };
    let (url, status) = (display_url(&page.head.url), page.head.status);
    error.steps.push(format!(
        "the page is {url} ({status}), titled {:?}, and begins {:?}",
        text_of("title", 100),
        text_of(main, 200)
    ));

    let (mut classes, mut kinds) = (BTreeSet::new(), BTreeMap::<String, (usize, usize)>::new());
    for node in all(&format!("{main} *")).unwrap_or_default() {
        let own = tap_dom::attribute(node, "class").unwrap_or_default();
        classes.extend(own.split_whitespace().map(String::from));
        let has_twin = |it: Option<tap_dom::NodeRef>| it.is_some_and(|it| tap_dom::name(it) == tap_dom::name(node));
        if has_twin(node.next_element_sibling()) || has_twin(node.prev_element_sibling()) {
            let class = own.split_whitespace().next().map(|it| format!(".{it}")).unwrap_or_default();
            let (count, weight) = kinds.entry(format!("{}{class}", tap_dom::name(node).1)).or_default();
            (*count, *weight) = (*count + 1, *weight + node.text().trim().len().min(300));
        }
    }
    for selector in selectors_in(code).iter().take(12) {
        let Some(matches) = all(selector) else { continue };
        let mut named = selector
            .split('.')
            .skip(1)
            .filter_map(|it| it.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next());
        let meant =
            named.find(|it| !classes.contains(*it)).and_then(|it| closest(it, classes.iter().map(String::as_str)));
        let advice =
            meant.filter(|_| matches.is_empty()).map(|it| format!("; there is a class .{it}")).unwrap_or_default();
        error.steps.push(format!("`{selector}` matches {}{advice}", matches.len()));
    }
    let mut repeated: Vec<_> = kinds.into_iter().filter(|(_, (count, weight))| *count >= 3 && *weight > 0).collect();
    repeated.sort_by_key(|(_, (_, weight))| std::cmp::Reverse(*weight));
    let repeated: Vec<_> =
        repeated.iter().take(5).map(|(kind, (count, _))| format!("`{kind}` {count} times")).collect();
    error.steps.extend((!repeated.is_empty()).then(|| format!("what repeats there: {}", repeated.join(", "))));
    error
}

/// The string literals that a script hands to the DOM, once each.
fn selectors_in(code: &str) -> Vec<String> {
    let mut selectors = tap_syntax::first_arguments(code, &["querySelectorAll", "querySelector", "closest", "waitFor"]);
    let mut seen = BTreeSet::new();
    selectors.retain(|selector| seen.insert(selector.clone()));
    selectors
}
