//! Prepares a page for conversion: removes invisible elements, and normalises math, lazy images and code blocks.

use tap_dom::{Document, NodeRef};

use crate::{code, css, outermost};

/// Elements that a reader does not see. The last few are the links that wikis and documentation put beside each
/// heading.
const INVISIBLE: &str = "script, style, noscript, template, svg, canvas, object, embed, select, textarea, datalist, \
    input:not(li [type=checkbox i]), dialog:not([open]), [hidden]:not([hidden=until-found i]), \
    [style*='display:none' i]:not(:has(> math)), [style*='display: none' i]:not(:has(> math)), \
    [style*='visibility:hidden' i], [style*='visibility: hidden' i], \
    .katex-html, .mwe-math-element img, .mw-editsection, .headerlink, .hash-link";

pub fn prepare(document: &Document, root: NodeRef) {
    outermost(document.select(root, css!(INVISIBLE))).iter().for_each(NodeRef::remove_from_parent);
    for math in outermost(document.select(root, css!("math"))) {
        let annotation =
            || document.select(math, css!("annotation[encoding*=tex i]")).next().map(|element| element.text());
        let Some(tex) = math.attr("alttext").or_else(annotation) else { continue };
        let code = math.tree.new_element("code");
        code.set_text(tex);
        math.replace_with(&code);
        if let Some(parent) = code.parent() {
            parent.remove_attr("style");
        }
    }
    for image in outermost(document.select(root, css!("img:is([data-src], [data-original], [data-lazy-src])"))) {
        let lazy = ["data-src", "data-original", "data-lazy-src"].iter().find_map(|name| image.attr(name));
        if let Some(source) = lazy.filter(|source| !source.is_empty()) {
            image.set_attr("src", &source);
        }
    }
    let root_block = root.has_name("pre").then_some(root);
    for block in outermost(root_block.into_iter().chain(document.select(root, css!("pre")))) {
        code::normalise(block);
    }
}
