//! Asks Readability which text is the article. It is nearly always right about prose, so its answer is one of the features.

use std::collections::HashSet;

use dom_smoothie::{Config, Readability};
use tap_dom::{Document, NodeRef};

use crate::{css, heading_level, table};

/// Readability is skipped for a page that nests deeper, since its work grows with the square of the depth.
const MAX_DEPTH: usize = 256;
const READ_ATTRIBUTES: [&str; 11] =
    ["class", "id", "role", "rel", "itemprop", "style", "hidden", "summary", "colspan", "rowspan", "aria-modal"];

#[derive(Default)]
pub struct Article {
    /// The trimmed text of each of its text nodes.
    pub texts: HashSet<String>,
    pub byline: Option<String>,
}

/// It changes the page's classes and wrappers, so read those first.
pub fn article(document: &Document, body: NodeRef, title: &str) -> Option<Article> {
    if is_deeper(body, MAX_DEPTH) {
        return None;
    }
    protect_from_readability(document, body);
    let mut source = format!("<!doctype html><title>{}</title>", html_escape::encode_text(title));
    write_outline(body, &mut source);
    let found =
        Readability::new(source, None, Some(Config { keep_classes: true, ..Config::default() })).ok()?.parse().ok()?;
    // The content is well formed, so its text is what stands between its tags.
    let texts = found.content.split('<').filter_map(|part| part.rsplit_once('>'));
    let texts = texts.map(|(_, text)| html_escape::decode_html_entities(text).trim().into()).collect();
    Some(Article { texts, byline: found.byline })
}

/// Writes a node with only what Readability looks at, since parsing the other attributes would be most of its work.
fn write_outline(node: NodeRef, out: &mut String) {
    let Some(element) = node.element_ref() else {
        return if node.is_text() {
            _ = html_escape::encode_text_to_string(node.text(), out)
        };
    };
    let tag = &*element.name.local;
    if ["script", "style", "noscript", "svg"].contains(&tag) {
        return;
    }
    out.extend(["<", tag]);
    for attribute in &element.attrs {
        let value = match &*attribute.name.local {
            "href" if attribute.value.starts_with('#') => "#a",
            "href" => "a",
            name if READ_ATTRIBUTES.contains(&name) || (name == "src" && tag != "img") => &attribute.value,
            _ => continue,
        };
        out.extend([" ", &attribute.name.local, "=\"", &html_escape::encode_double_quoted_attribute(value), "\""]);
    }
    out.push('>');
    node.children_it(false).for_each(|child| write_outline(child, out));
    // Any other stray end tag is ignored, but this one would be a second line break.
    if tag != "br" {
        out.extend(["</", tag, ">"]);
    }
}

fn is_deeper(node: NodeRef, depth: usize) -> bool {
    depth == 0 || node.children_it(false).any(|child| is_deeper(child, depth - 1))
}

/// Edits the page so that Readability keeps its headings, code and tables. It scores by class names and by how much a
/// node looks like prose, so it would drop a heading or a section named "comments", and a wrapper that holds only a
/// heading, code or a table.
fn protect_from_readability(document: &Document, body: NodeRef) {
    let letters =
        |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>().to_lowercase();
    let is_chapter = |section: &NodeRef| {
        let heading = section.children_it(false).find(|child| heading_level(*child).is_some());
        heading.zip(section.attr("id")).is_some_and(|(heading, id)| letters(&heading.text()) == letters(&id))
    };
    let chapters: Vec<_> = document.select(body, css!("section[id], div.section[id]")).filter(is_chapter).collect();
    if chapters.len() > 2 {
        for chapter in &chapters {
            chapter.remove_attr("id");
        }
    }

    for node in document.select(body, css!("h2, h3, h4, h5, h6, pre, table")).collect::<Vec<_>>() {
        if node.has_name("table") {
            if !table::holds_data(node) {
                continue;
            }
            node.set_attr("summary", "data");
        } else if !node.has_name("pre") {
            for inner in document.select(node, css!("*")).chain([node]).collect::<Vec<_>>() {
                inner.remove_attrs(&["id", "class"]);
            }
        }
        let is_alone = || {
            let is_content = |sibling: NodeRef| {
                !sibling.has_name("button")
                    && (sibling.has_name("img") || sibling.first_child().is_some() || !sibling.text().trim().is_empty())
            };
            [NodeRef::prev_sibling, NodeRef::next_sibling]
                .iter()
                .all(|step| std::iter::successors(step(&node), step).all(|sibling| !is_content(sibling)))
        };
        while let Some(wrapper) =
            node.parent().filter(|parent| parent.has_name("div") && !parent.has_attr("role") && is_alone())
        {
            wrapper.replace_with(&node);
        }
    }
}
