//! Describes what was on the page when a script did not find what it looked for.

use std::collections::{BTreeMap, BTreeSet};

use tap_base::text::{closest, excerpt, one_line};
use tap_base::{Error, Limits};
use tap_dom::{Document, Selector, Syntax};
use tap_net::display_url;
use tap_net::wall::PageSnapshot;

use crate::grounding::visible_text;

const MAX_SELECTORS: usize = 12;
const MAX_REPEATED_KINDS: usize = 5;
const MIN_REPEATS: usize = 3;
/// Repeated elements are ranked by their total text. One element counts for at most this many bytes.
const MAX_TEXT_PER_ELEMENT: usize = 300;

/// Adds to the error's steps a summary of the page, the number of matches for each selector in `code`, and the elements
/// that repeat. An error that the page cannot have caused is returned unchanged.
pub fn explain(mut error: Error, page: Option<&PageSnapshot>, code: &str) -> Error {
    let Some(page) = page.filter(|_| error.code.is_symptom()) else { return error };
    let Ok(document) = Document::parse(&page.html, Syntax::Page, &Limits::current()) else { return error };
    let select_all =
        |selector: &str| Some(document.select(document.root(), &Selector::parse(selector)?).collect::<Vec<_>>());
    let text_of = |selector: &str, length| {
        let text =
            select_all(selector).and_then(|nodes| nodes.first().map(|node| visible_text(*node))).unwrap_or_default();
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
    for node in select_all(&format!("{main} *")).unwrap_or_default() {
        let class_list = tap_dom::attribute(node, "class").unwrap_or_default();
        classes.extend(class_list.split_whitespace().map(String::from));
        let has_same_tag = |sibling: Option<tap_dom::NodeRef>| {
            sibling.is_some_and(|sibling| tap_dom::name(sibling) == tap_dom::name(node))
        };
        if has_same_tag(node.next_element_sibling()) || has_same_tag(node.prev_element_sibling()) {
            let class = class_list.split_whitespace().next().map(|class| format!(".{class}")).unwrap_or_default();
            let (count, text_length) = kinds.entry(format!("{}{class}", tap_dom::name(node).1)).or_default();
            (*count, *text_length) = (*count + 1, *text_length + node.text().trim().len().min(MAX_TEXT_PER_ELEMENT));
        }
    }
    for selector in selectors_in(code).iter().take(MAX_SELECTORS) {
        let Some(matches) = select_all(selector) else { continue };
        let mut selector_classes = selector
            .split('.')
            .skip(1)
            .filter_map(|part| part.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next());
        let suggestion = selector_classes
            .find(|class| !classes.contains(*class))
            .and_then(|class| closest(class, classes.iter().map(String::as_str)));
        let advice = suggestion
            .filter(|_| matches.is_empty())
            .map(|class| format!("; there is a class .{class}"))
            .unwrap_or_default();
        error.steps.push(format!("`{selector}` matches {}{advice}", matches.len()));
    }
    let mut repeated: Vec<_> =
        kinds.into_iter().filter(|(_, (count, text_length))| *count >= MIN_REPEATS && *text_length > 0).collect();
    repeated.sort_by_key(|(_, (_, text_length))| std::cmp::Reverse(*text_length));
    let repeated: Vec<_> =
        repeated.iter().take(MAX_REPEATED_KINDS).map(|(kind, (count, _))| format!("`{kind}` {count} times")).collect();
    error.steps.extend((!repeated.is_empty()).then(|| format!("what repeats there: {}", repeated.join(", "))));
    error
}

/// The string literals that a script uses as selectors, without duplicates.
fn selectors_in(code: &str) -> Vec<String> {
    let mut selectors = tap_syntax::first_arguments(code, &["querySelectorAll", "querySelector", "closest", "waitFor"]);
    let mut seen = BTreeSet::new();
    selectors.retain(|selector| seen.insert(selector.clone()));
    selectors
}
