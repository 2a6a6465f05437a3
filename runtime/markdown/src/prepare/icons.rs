//! Names the icon that is all that a table's cell holds, so that ticks and crosses do not both become blanks.

use tap_dom::{Document, NodeRef};

use crate::{css, one_line, outermost};

const TICKS: [&str; 7] = ["check", "checkmark", "checked", "tick", "yes", "done", "true"];
const CROSSES: [&str; 8] = ["times", "xmark", "x", "cross", "close", "no", "false", "unchecked"];
const ICONS: &str = "svg, i:empty, span:empty, [role=img]:not(img), input[type=checkbox i]";

pub fn name_in_cells(document: &Document, root: NodeRef) {
    for cell in document.select(root, css!("td, [role=cell], [role=gridcell]")).collect::<Vec<_>>() {
        if has_content(cell) {
            continue;
        }
        for icon in outermost(document.select(cell, css!(ICONS))) {
            if let Some(name) = name_of(document, icon) {
                icon.replace_with(&icon.tree.new_text(format!(" {name} ")));
            }
        }
    }
}

fn has_content(node: NodeRef) -> bool {
    node.is_nonempty_text()
        || node.has_name("img")
        || (!node.has_name("svg") && node.children_it(false).any(has_content))
}

fn name_of(document: &Document, icon: NodeRef) -> Option<String> {
    if icon.has_name("input") {
        return Some(if icon.has_attr("checked") { "✓" } else { "✗" }.into());
    }
    let around = || [icon].into_iter().chain(icon.parent());
    let label = around().find_map(|node| node.attr("aria-label").or(node.attr("title")));
    let label = label.or_else(|| Some(document.select(icon, css!("title")).next()?.text())).map(|text| one_line(&text));
    let by_markup = |node: NodeRef| {
        let names = tap_dom::attributes(node)
            .into_iter()
            .filter(|((name, ..), _)| name == "class" || name == "data-icon" || name.ends_with("href"));
        let names = names.map(|(_, value)| value.to_lowercase()).collect::<Vec<_>>().join(" ");
        // In a utility class such as `translate-x-1`, x is an axis.
        let words: Vec<_> = names
            .split(' ')
            .filter(|name| !name.contains("-x-") || name.ends_with(char::is_alphabetic))
            .flat_map(|name| name.split(|character: char| !character.is_alphabetic()))
            .collect();
        match [&TICKS[..], &CROSSES].map(|known| words.iter().any(|word| known.contains(word))) {
            [true, false] => Some("✓".into()),
            [false, true] => Some("✗".into()),
            _ => None,
        }
    };
    label.filter(|label| !label.is_empty()).or_else(|| icon.children_it(false).chain(around()).find_map(by_markup))
}
