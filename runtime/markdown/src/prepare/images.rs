//! Gives lazy images the address that a script would.

use tap_dom::{Document, NodeRef};

use crate::{css, outermost};

const LAZY_SOURCES: [&str; 6] =
    ["data-src", "data-original", "data-lazy-src", "data-lazy", "data-srcset", "data-lazy-srcset"];

pub fn load_lazy(document: &Document, root: NodeRef) {
    for image in outermost(document.select(root, css!("img"))) {
        let lazy = LAZY_SOURCES
            .iter()
            .find_map(|name| image.attr(name).filter(|source| !source.trim().is_empty()).map(|source| (name, source)));
        let of_picture = || {
            image
                .parent()
                .filter(|parent| parent.has_name("picture"))?
                .children_it(false)
                .find_map(|source| source.attr("srcset").or(source.attr("data-srcset")))
        };
        match lazy {
            Some((name, sources)) if name.ends_with("set") => {
                image.remove_attr("src");
                image.set_attr("srcset", &sources);
            }
            Some((_, source)) => image.set_attr("src", &source),
            None if !image.has_attr("srcset") => {
                of_picture().iter().for_each(|sources| image.set_attr("srcset", sources))
            }
            None => {}
        }
    }
    // The real image stands in a `<noscript>` beside its placeholder, or alone.
    for noscript in
        outermost(document.select(root, css!("noscript"))).into_iter().filter(|node| node.text().contains("<img"))
    {
        let holder = noscript.tree.new_element("div");
        holder.set_html(noscript.text());
        let Some(image) = document.select(holder, css!("img[src]:not([style*=none])")).next() else { continue };
        let beside = [noscript.prev_element_sibling(), noscript.next_element_sibling()];
        beside
            .into_iter()
            .flatten()
            .find(|node| node.has_name("img") || node.has_name("picture"))
            .inspect(|placeholder| placeholder.remove_from_parent());
        noscript.replace_with(&image);
    }
}
