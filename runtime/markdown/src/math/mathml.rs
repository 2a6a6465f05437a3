//! Converts presentation MathML to TeX.

use tap_dom::NodeRef;

use super::symbols::{accent, row, scripted, token};
use crate::one_line;

pub fn tex(node: NodeRef) -> String {
    if node.is_text() {
        return token(&one_line(&node.text()));
    }
    let children = node.element_children();
    let part = |at: usize| children.get(at).copied().map(tex).unwrap_or_default();
    let all = || row(node.children_it(false).map(tex));
    let joined = |separator: &str| children.iter().copied().map(tex).collect::<Vec<_>>().join(separator);
    match &*node.node_name().unwrap_or_default() {
        "annotation" | "annotation-xml" | "mphantom" => String::new(),
        "mtext" | "ms" => {
            Some(all()).filter(|text| !text.is_empty()).map(|text| format!("\\text{{{text}}}")).unwrap_or_default()
        }
        "mfrac"
            if node
                .attr("linethickness")
                .is_some_and(|width| width.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)) =>
        {
            format!("{{{} \\atop {}}}", part(0), part(1))
        }
        "mfrac" => format!("\\frac{{{}}}{{{}}}", part(0), part(1)),
        "msqrt" => format!("\\sqrt{{{}}}", all()),
        "mroot" => format!("\\sqrt[{}]{{{}}}", part(1), part(0)),
        "msub" | "munder" => scripted(&part(0), &part(1), ""),
        "msup" => scripted(&part(0), "", &part(1)),
        "msubsup" | "munderover" => scripted(&part(0), &part(1), &part(2)),
        "mover" => {
            let (base, mark) = (part(0), part(1));
            accent(&mark).map_or_else(|| format!("\\overset{{{mark}}}{{{base}}}"), |name| format!("\\{name}{{{base}}}"))
        }
        "mmultiscripts" => {
            let split = children.iter().position(|child| child.has_name("mprescripts")).unwrap_or(children.len());
            let pairs = |from: usize, to: usize| {
                (from..to).step_by(2).map(|at| scripted("{}", &part(at), &part(at + 1))).collect::<String>()
            };
            format!("{}{}{}", pairs(split + 1, children.len()), part(0), pairs(1, split))
        }
        "mfenced" => {
            let [open, separators, close] = [("open", "("), ("separators", ","), ("close", ")")]
                .map(|(name, usual)| token(node.attr(name).as_deref().unwrap_or(usual)));
            format!("{open} {} {close}", joined(&format!(" {} ", separators.chars().next().unwrap_or(' '))))
        }
        "menclose" => match node.attr("notation").unwrap_or_default() {
            notation if notation.contains("strike") => format!("\\cancel{{{}}}", all()),
            notation if &*notation == "top" => format!("\\overline{{{}}}", all()),
            _ => all(),
        },
        "mtable" if children.len() == 1 && children[0].has_name("mlabeledtr") => all(),
        "mtable" => {
            let is_aligned = node.attr("columnalign").is_some_and(|sides| sides.starts_with("right"));
            let name = if is_aligned { "aligned" } else { "matrix" };
            format!("\\begin{{{name}}} {} \\end{{{name}}}", joined(" \\\\ "))
        }
        "mtr" => joined(" & "),
        "mlabeledtr" => format!("{} \\quad {}", (1..children.len()).map(part).collect::<Vec<_>>().join(" & "), part(0)),
        _ => all(),
    }
}
