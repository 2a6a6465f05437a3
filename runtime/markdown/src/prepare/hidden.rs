//! Tells hidden text that a reader would come to see, such as a closed tab's, from text that stays hidden.

use std::collections::{HashMap, HashSet};

use tap_dom::{Document, NodeRef, template_contents};

use super::unwrap;
use crate::{css, outermost, text_length};

const HIDDEN: &str = "[hidden]:not([hidden=until-found i]), [style*='display:none' i], [style*='display: none' i], \
    [style*='visibility:hidden' i], [style*='visibility: hidden' i]";
/// The controls that open a panel, which they name.
const OPENERS: &str = "[aria-expanded][aria-controls], [role=tab], [data-toggle], [data-bs-toggle]";
const PANELS: &str = "[role=tabpanel], [role=region][aria-labelledby], [class*=accordion i], [class*=collapse i], \
    [class*=tab-pane i], [class*=tabpanel i], [class*=tab-content i], [class*=tabcontent i], [class*=tabs-panel i], \
    [class*=faq i], [class*=answer i], [class*=spoiler i], [class*=accordion i] > *, [class*=faq i] > *, \
    [aria-expanded=false]:not([aria-haspopup]) + *, :has(> [aria-expanded=false]:only-child:not([aria-haspopup])) + *";
/// What opens to offer choices, and not to be read.
const MENUS: &str = "nav, nav *, header *, [role=menu], [role=listbox], [role=dialog], [role=alertdialog], [role=tooltip], \
    [role=navigation] *, [class*=modal i], [class*=dropdown i], [class*=menu i], [class*=navbar i]";
/// A `<noscript>` with less text than this only asks for JavaScript.
const MIN_NOSCRIPT_CHARS: usize = 400;

/// Removes the hidden elements, except for the panels of accordions and tabs.
pub fn remove(document: &Document, root: NodeRef) {
    let targets = document.select(document.root(), css!(OPENERS)).flat_map(|opener| {
        ["aria-controls", "data-target", "data-bs-target", "href"].into_iter().filter_map(move |name| opener.attr(name))
    });
    let opened: HashSet<String> =
        targets.flat_map(|ids| ids.split([' ', '#']).map(String::from).collect::<Vec<_>>()).collect();
    let hidden: Vec<_> = document.select(root, css!(HIDDEN)).collect();
    let is_panel = |node: NodeRef| {
        (node.attr("id").is_some_and(|id| !id.is_empty() && opened.contains(&*id))
            || document.matches(node, css!(PANELS)))
            && !document.matches(node, css!(MENUS))
    };
    let (panels, rest): (Vec<_>, Vec<_>) = hidden.into_iter().partition(|node| is_panel(*node));
    panels.iter().for_each(|panel| panel.remove_attrs(&["hidden", "style", "aria-hidden"]));
    rest.iter().for_each(NodeRef::remove_from_parent);
}

/// Does what the browser does with a page that comes in parts: it attaches declarative shadow roots, and it moves each
/// segment that React streams, `S:n`, to its placeholder `P:n` or over its fallback `B:n`.
pub fn place_streamed(document: &Document) {
    let mut places = HashMap::new();
    for template in document.select(document.root(), css!("template")).collect::<Vec<_>>() {
        if let Some(id) = template.attr("id") {
            places.insert(id.to_string(), template);
        } else if let Some(contents) = template_contents(template).filter(|_| template.has_attr("shadowrootmode")) {
            contents.children().iter().for_each(|child| template.insert_before(child));
        }
    }
    for segment in document.select(document.root(), css!("[id*='S:']")).collect::<Vec<_>>() {
        let id = segment.attr("id").unwrap_or_default();
        let Some((prefix, number)) = id.rsplit_once("S:") else { continue };
        let [boundary, placeholder] = ["B", "P"].map(|kind| places.remove(&format!("{prefix}{kind}:{number}")));
        let is_outside = |place: &NodeRef| place.ancestors_it(None).all(|ancestor| ancestor.id != segment.id);
        let Some(place) = boundary.or(placeholder).filter(is_outside) else { continue };
        if boundary.is_some() {
            fallback_after(place).iter().for_each(NodeRef::remove_from_parent);
        }
        place.replace_with(&segment);
        unwrap(segment);
    }
}

/// The nodes from a Suspense boundary's start to the `<!--/$-->` that ends it.
fn fallback_after(start: NodeRef) -> Vec<NodeRef> {
    let (mut nodes, mut depth) = (vec![], 0);
    for node in std::iter::successors(start.next_sibling(), NodeRef::next_sibling) {
        match node.is_comment().then(|| tap_dom::text(node)).as_deref() {
            Some("/$") if depth == 0 => return nodes,
            Some("/$") => depth -= 1,
            Some(mark) if mark.starts_with('$') => depth += 1,
            _ => {}
        }
        nodes.push(node);
    }
    vec![]
}

/// Shows each `<noscript>` that holds a version of the page for readers with no scripts, and returns those.
pub fn reveal_noscript<'a>(document: &'a Document, body: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let is_page = |noscript: &NodeRef| {
        text_length(*noscript) >= MIN_NOSCRIPT_CHARS && tap_dom::html_text(&noscript.text()).len() >= MIN_NOSCRIPT_CHARS
    };
    let reveal = |noscript: NodeRef<'a>| {
        let shown = noscript.tree.new_element("div");
        noscript.replace_with(&shown);
        shown.set_html(noscript.text());
        shown
    };
    outermost(document.select(body, css!("noscript"))).into_iter().filter(is_page).map(reveal).collect()
}
