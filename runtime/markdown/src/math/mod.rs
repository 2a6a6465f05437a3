//! Replaces each formula by its TeX: `<code>` in a line, and a `math` code block where it stands alone. As plain text,
//! one half would read as 12.

mod mathml;
mod rendered;
mod symbols;

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use tap_dom::{Document, NodeRef};

use crate::{css, one_line, outermost};

const FORMULAS: &str = "math, mjx-container, script[type^='math/tex' i], .katex, .katex-display, .mwe-math-element, \
    [data-math], [data-latex], [data-tex], .hurmet-tex, img[alt*='\\\\'], img[src*='%5C' i], img.latex, img.tex";
/// What MathJax 2 draws beside the script that holds a formula's source.
const DRAWINGS: &str =
    ".MathJax_Preview, .MathJax, .MathJax_Display, .MathJax_SVG, .MathJax_SVG_Display, .MathJax_CHTML, .MJXc-display";
const DISPLAYED: &str = "[display=block], [display=true], .katex-display, .math-block, .math-display, [type*='mode=display'], \
    .mwe-math-mathml-display";
const SOURCE_ATTRIBUTES: [&str; 5] = ["data-math", "data-latex", "data-tex", "data-entry", "alttext"];

static COMMAND: LazyLock<Regex> = LazyLock::new(|| compile(r"\\[a-zA-Z]+[{_^]|(^|[^\w:\\])\\[a-z]{2,}"));
/// TeX in a page's text, which a script would draw. Between single dollars it needs a command, since those are also prices.
static DELIMITED: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?s)\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|\$([^$\n]*\\[a-zA-Z]{2}[^$\n]*)\$"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub fn normalise(document: &Document, root: NodeRef) {
    for script in outermost(document.select(root, css!("script[type^='math/tex' i]"))) {
        while let Some(drawing) = script.prev_element_sibling().filter(|node| document.matches(*node, css!(DRAWINGS))) {
            drawing.remove_from_parent();
        }
    }
    for formula in outermost(document.select(root, css!(FORMULAS))) {
        let Some(tex) = tex_of(document, formula) else { continue };
        let is_displayed =
            document.matches(formula, css!(DISPLAYED)) || document.select(formula, css!(DISPLAYED)).next().is_some();
        formula.replace_with(&element(formula, &tex, is_displayed));
    }
    if document
        .select(document.root(), css!("script[src*=mathjax i], script[src*=katex i], link[href*=katex i], .math"))
        .next()
        .is_some()
    {
        mark_delimited(root);
    }
}

fn tex_of(document: &Document, formula: NodeRef) -> Option<String> {
    let first = |selector| {
        [formula]
            .into_iter()
            .find(|node| document.matches(*node, selector))
            .or_else(|| document.select(formula, selector).next())
    };
    if formula.has_name("img") {
        let address = formula.attr("src").unwrap_or_default();
        let in_address = address
            .rsplit(['?', '/', '='])
            .next()
            .map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        let is_marked = formula.has_class("latex") || formula.has_class("tex");
        let alt = formula.attr("alt").map(String::from).filter(|alt| is_marked || COMMAND.is_match(alt));
        return alt.or(in_address.filter(|text| COMMAND.is_match(text)));
    }
    let math = first(css!("math, mjx-math, [data-mml-node=math]"));
    let source =
        [formula].into_iter().chain(math).find_map(|node| SOURCE_ATTRIBUTES.iter().find_map(|name| node.attr(name)));
    let source = source.or_else(|| Some(first(css!("script, annotation[encoding*=tex i]"))?.text()));
    source.map(String::from).filter(|tex| !tex.trim().is_empty()).or_else(|| {
        let drawn = || first(css!("mjx-math, .katex-html")).map(rendered::tex);
        let described = || {
            formula
                .has_name("mjx-container")
                .then(|| formula.attr("aria-label").map_or("\\text{[formula]}".into(), String::from))
        };
        first(css!("math")).map(mathml::tex).or_else(drawn).or_else(described)
    })
}

fn element<'a>(beside: NodeRef<'a>, tex: &str, is_displayed: bool) -> NodeRef<'a> {
    let code = beside.tree.new_element("code");
    code.set_text(one_line(tex));
    if !is_displayed {
        return code;
    }
    let block = beside.tree.new_element("pre");
    code.set_attr("class", "language-math");
    block.append_child(&code);
    block
}

fn mark_delimited(node: NodeRef) {
    if !node.is_text() {
        if !["pre", "code", "script", "style", "noscript", "textarea"].iter().any(|name| node.has_name(name)) {
            node.children().into_iter().for_each(mark_delimited);
        }
        return;
    }
    let (text, mut end) = (node.text(), 0);
    for found in DELIMITED.captures_iter(&text) {
        let whole = found.get_match();
        let (group, tex) =
            (1..).zip(found.iter().skip(1)).find_map(|(group, tex)| Some((group, tex?))).expect("one group matches");
        node.insert_before(&node.tree.new_text(&text[end..whole.start()]));
        node.insert_before(&element(node, tex.as_str(), group <= 2));
        end = whole.end();
    }
    if end > 0 {
        node.replace_with(&node.tree.new_text(&text[end..]));
    }
}
