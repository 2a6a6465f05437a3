//! Recovers TeX from what MathJax and KaTeX have drawn as HTML, for a page that has kept neither the source nor MathML.

use tap_dom::NodeRef;

use super::symbols::{row, scripted, token};

pub fn tex(node: NodeRef) -> String {
    if node.is_text() {
        return token(node.text().trim());
    }
    let all = || row(node.children_it(false).map(tex));
    of_mathjax(node).or_else(|| of_katex(node)).unwrap_or_else(all)
}

/// The nearest element of a name, outside the formulas that `node` holds.
fn find<'a>(node: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
    let is_layout =
        |child: &NodeRef| child.node_name().is_some_and(|own| !own.starts_with("mjx-m") || &*own == "mjx-munder");
    let children = || node.children_it(false);
    children()
        .find(|child| child.has_name(name))
        .or_else(|| children().filter(is_layout).find_map(|child| find(child, name)))
}

fn of_mathjax(node: NodeRef) -> Option<String> {
    let part = |name| find(node, name).map(tex).unwrap_or_default();
    let base = || node.first_element_child().map(tex).unwrap_or_default();
    let script = || node.children_it(false).find(|child| child.has_name("mjx-script"));
    let joined =
        |node: NodeRef, separator| node.element_children().into_iter().map(tex).collect::<Vec<_>>().join(separator);
    Some(match node.node_name()?.strip_prefix("mjx-")? {
        // The style sheet draws the character, whose code is in the class.
        "c" if node.first_child().is_none() => {
            let code = node
                .attr("class")?
                .split(' ')
                .find_map(|class| u32::from_str_radix(class.strip_prefix("mjx-c")?, 16).ok())?;
            token(&char::from_u32(code)?.to_string())
        }
        "mn" | "mi" | "mtext" => {
            token(&node.children_it(false).map(tex).collect::<String>()).replace("\\backslash ", "\\")
        }
        "mfrac" => format!("\\frac{{{}}}{{{}}}", part("mjx-num"), part("mjx-den")),
        "msqrt" => format!("\\sqrt{{{}}}", part("mjx-box")),
        "mroot" => format!("\\sqrt[{}]{{{}}}", part("mjx-root"), part("mjx-box")),
        "msub" | "munder" if script().is_some() => scripted(&base(), &tex(script()?), ""),
        "msup" | "mover" if script().is_some() => scripted(&base(), "", &tex(script()?)),
        "msubsup" | "munderover" if script().is_some() => {
            let parts = script()?.element_children();
            scripted(&base(), &tex(*parts.last()?), &tex(*parts.first()?))
        }
        "munder" | "mover" | "munderover" => scripted(&part("mjx-base"), &part("mjx-under"), &part("mjx-over")),
        "itable" => format!("\\begin{{matrix}} {} \\end{{matrix}}", joined(node, " \\\\ ")),
        "mtr" => joined(node, " & "),
        _ => return None,
    })
}

/// KaTeX stacks the parts of a fraction or of scripts in a `vlist`, the lowest first.
fn of_katex(node: NodeRef) -> Option<String> {
    let kind = ["mfrac", "msupsub", "sqrt", "op-limits"].into_iter().find(|class| node.has_class(class))?;
    let table = node.first_element_child()?;
    let stack = table.first_element_child()?.first_element_child()?.children_it(false).map(tex);
    let parts: Vec<_> = stack.filter(|part| !part.is_empty()).collect();
    Some(match (kind, &parts[..]) {
        ("mfrac", [below, above]) => format!("\\frac{{{above}}}{{{below}}}"),
        ("sqrt", [inside]) => format!("\\sqrt{{{inside}}}"),
        ("msupsub", [below, above]) => scripted("", below, above),
        ("msupsub", [below]) if table.has_class("vlist-t2") => scripted("", below, ""),
        ("msupsub", [above]) => scripted("", "", above),
        ("op-limits", [below, base, above]) => scripted(base, below, above),
        _ => return None,
    })
}
