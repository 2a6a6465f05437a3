//! Prepares a page for conversion: brings out the text that a reader can get at, removes the rest of what is invisible,
//! and normalises math, images and code blocks.

mod hidden;
mod icons;
mod images;

pub use hidden::{place_streamed, reveal_noscript};
use tap_dom::{Document, NodeRef};

use crate::{code, css, math, outermost};

/// Elements that a reader does not see. The last few are the links that wikis and documentation put beside each
/// heading.
const INVISIBLE: &str = "script, style, noscript, template, svg, canvas, object:not([data]), select, textarea, datalist, \
    input:not(li [type=checkbox i]), dialog:not([open]), .mw-editsection, .headerlink, .hash-link";

pub fn prepare(document: &Document, root: NodeRef) {
    math::normalise(document, root);
    images::load_lazy(document, root);
    icons::name_in_cells(document, root);
    outermost(document.select(root, css!(INVISIBLE))).iter().for_each(NodeRef::remove_from_parent);
    hidden::remove(document, root);
    for button in outermost(document.select(root, css!("button"))).into_iter().filter(|button| is_text(*button)) {
        button.rename("span");
    }
    for list in document.select(root, css!(":is(ul, ol) > :is(ul, ol)")).collect::<Vec<_>>() {
        match list.prev_element_sibling().filter(|item| item.has_name("li")) {
            Some(item) => item.append_child(&list),
            None => list.wrap_node(&list.tree.new_element("li")),
        }
    }
    let root_block = root.has_name("pre").then_some(root);
    for block in outermost(root_block.into_iter().chain(document.select(root, css!("pre")))) {
        code::normalise(block);
    }
}

/// Whether a button's words belong to the text around it: those of a sentence, or of a heading.
fn is_text(button: NodeRef) -> bool {
    let is_words = |node: Option<NodeRef>| node.is_some_and(|node| node.is_nonempty_text());
    let is_heading = |node: NodeRef| crate::heading_level(node).is_some() || node.has_name("summary");
    let is_in_code = button.ancestors_it(Some(2)).any(|ancestor| ancestor.has_name("pre"));
    !is_in_code
        && (is_words(button.prev_sibling())
            || is_words(button.next_sibling())
            || button.ancestors_it(Some(2)).any(is_heading))
}

/// Replaces an element by its children.
fn unwrap(node: NodeRef) {
    node.children().iter().for_each(|child| node.insert_before(child));
    node.remove_from_parent();
}
