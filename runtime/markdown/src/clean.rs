//! Writes simplified HTML: only the elements that Markdown can express, with absolute URLs and no scripts or styles.

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute, encode_text_to_string};
use tap_dom::NodeRef;
use url::Url;

use crate::metadata::resolve;
use crate::table;

/// Elements nested deeper than this are written as their text, since each level indents everything inside it.
const MAX_DEPTH: usize = 32;

const BLOCKS: [&str; 26] = [
    "address",
    "article",
    "aside",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "dialog",
    "div",
    "dl",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "legend",
    "main",
    "nav",
    "section",
    "table",
    "tr",
    "td",
    "th",
    "li",
];

pub fn write(roots: &[NodeRef], base: Option<&Url>) -> String {
    let mut writer = Writer { out: String::new(), base };
    for root in roots {
        match roots.len() {
            1 => writer.node(*root, Context::default()),
            _ => writer.wrap("div", "", |writer| writer.node(*root, Context::default())),
        }
    }
    writer.out.trim().into()
}

struct Writer<'a> {
    out: String,
    base: Option<&'a Url>,
}

/// What a node's ancestors allow it to be written as.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    depth: usize,
    /// Whether the node is in a heading, a link or other inline markup, where a block would break the Markdown.
    inline: bool,
    in_cell: bool,
    in_link: bool,
    /// The `href` attribute of an enclosing link that wraps headings, such as a card. Each of the headings gets the
    /// link.
    card_href: Option<&'a str>,
}

impl Writer<'_> {
    /// Writes an element around whatever `inside` writes. If that is only white space, the tags are left out, except in
    /// a table's rows and cells.
    fn wrap(&mut self, tag: &str, attributes: &str, inside: impl FnOnce(&mut Self)) {
        let before = self.out.len();
        _ = write!(self.out, "<{tag}{attributes}>");
        let start = self.out.len();
        inside(self);
        if self.out[start..].trim_start().is_empty() && !matches!(tag, "td" | "th" | "tr") {
            self.out.drain(before..start);
            return;
        }
        if is_block(tag) && tag != "pre" {
            self.out.truncate(self.out.trim_end().trim_end_matches("<br>").trim_end().len().max(start));
        }
        _ = write!(self.out, "</{tag}>");
    }

    fn children(&mut self, node: NodeRef, context: Context) {
        node.children_it(false).for_each(|child| self.node(child, context));
    }

    /// Writes the node's children inside a `tag` element.
    fn element(&mut self, tag: &str, attributes: &str, node: NodeRef, context: Context) {
        self.wrap(tag, attributes, |writer| writer.children(node, Context { depth: context.depth + 1, ..context }));
    }

    /// Writes the node's children with a space on either side, and no tags.
    fn spaced(&mut self, node: NodeRef, context: Context) {
        self.out.push(' ');
        self.children(node, context);
        self.out.push(' ');
    }

    fn node(&mut self, node: NodeRef, context: Context) {
        if node.is_text() {
            encode_text_to_string(node.text(), &mut self.out);
            return;
        }
        let name = node.node_name().unwrap_or_default();
        let (name, inline) = (&*name, Context { inline: true, ..context });
        let is_in = |names: &[&str]| node.parent().is_some_and(|parent| names.iter().any(|name| parent.has_name(name)));
        match name {
            "head" => {}
            "br" => self.out.push_str(if context.inline { " " } else { "<br>" }),
            "img" => self.image(node),
            "input" if is_checkbox(node) => self.out.push_str(if node.has_attr("checked") {
                "<input type=\"checkbox\" checked disabled>"
            } else {
                "<input type=\"checkbox\" disabled>"
            }),
            "pre" if !context.inline && !context.in_cell => self.code_block(node),
            "pre" => node.text().lines().for_each(|line| {
                self.wrap("div", "", |writer| {
                    writer.wrap("code", "", |writer| _ = encode_text_to_string(line, &mut writer.out))
                });
            }),
            "code" | "kbd" | "samp" | "tt" if !has_descendant(node, &["a", "pre"]) => {
                self.wrap("code", "", |writer| _ = encode_text_to_string(node.text(), &mut writer.out));
            }
            "iframe" | "frame" | "video" | "audio" | "object" | "embed" => self.embedded(node, name, context),
            _ if context.depth >= MAX_DEPTH => self.spaced(node, context),
            "a" => self.link(node, context),
            // Markdown has no emphasis across blocks.
            "b" | "strong" | "i" | "em" | "del" | "s" | "strike" | "sup" | "sub" if has_blocks(node) => {
                self.children(node, context)
            }
            "b" | "strong" => self.element("strong", "", node, context),
            "i" | "em" => self.element("em", "", node, context),
            "del" | "s" | "strike" => self.element("del", "", node, context),
            "sup" | "sub" if !has_descendant(node, &["a"]) => self.element(name, "", node, inline),
            "button" | "label" | "option" => self.spaced(node, context),
            _ if !is_block(name) => self.children(node, context),
            _ if context.inline => self.spaced(node, context),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.heading(node, if context.in_cell { "div" } else { name }, inline)
            }
            "hr" if !context.in_cell => self.out.push_str("<hr>\n"),
            "table" if !context.in_cell && table::holds_data(node) => self.table(node, context),
            "td" | "th" if !has_blocks(node) => self.spaced(node, context),
            "ul" | "menu" => self.block("ul", "", node, context),
            "ol" => self.block("ol", &numeric_attribute(node, "start"), node, context),
            "li" if is_in(&["ul", "ol", "menu"]) => self.block("li", "", node, context),
            "blockquote" if !context.in_cell => self.block(name, "", node, context),
            "dt" | "summary" if !has_blocks(node) => {
                self.wrap("p", "", |writer| writer.element("strong", "", node, inline))
            }
            _ if !has_blocks(node) => self.block(if name == "p" { "p" } else { "div" }, "", node, context),
            // A wrapper is dropped unless it directly holds text or inline elements.
            _ if node
                .children_it(false)
                .all(|child| child.node_name().map_or(!child.is_nonempty_text(), |name| is_block(&name))) =>
            {
                self.children(node, context)
            }
            _ => self.wrap("div", "", |writer| writer.children(node, context)),
        }
    }

    fn block(&mut self, tag: &str, attributes: &str, node: NodeRef, context: Context) {
        self.element(tag, attributes, node, context);
        self.out.push('\n');
    }

    fn heading(&mut self, node: NodeRef, tag: &str, context: Context) {
        self.wrap(tag, "", |writer| match context.card_href {
            Some(href) => writer.element("a", href, node, context),
            None => writer.children(node, context),
        });
        self.out.push('\n');
    }

    fn code_block(&mut self, node: NodeRef) {
        let class =
            node.first_element_child().and_then(|code| code.attr("class")).map(|class| attribute("class", &class));
        self.wrap("pre", "", |writer| {
            writer.wrap("code", &class.unwrap_or_default(), |writer| {
                _ = encode_text_to_string(node.text(), &mut writer.out)
            });
        });
    }

    /// Makes a URL absolute. Returns `None` for one that leads to no page, such as a `javascript:` or `data:` URL.
    fn address(&self, text: &str) -> Option<String> {
        match resolve(self.base, text) {
            Some(url) => {
                (!matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "about")).then(|| url.into())
            }
            None => self.base.is_none().then(|| text.trim().into()),
        }
    }

    fn link(&mut self, node: NodeRef, context: Context) {
        let href = node.attr("href").filter(|_| !context.in_link);
        // A heading's link to its own anchor is noise.
        let is_anchor = context.inline && href.as_ref().is_some_and(|href| href.starts_with('#'));
        if is_anchor && !node.text().contains(char::is_alphanumeric) {
            return;
        }
        let Some(href) = href.filter(|_| !is_anchor).and_then(|href| self.address(&href)) else {
            return self.children(node, context);
        };
        let (href, context) = (attribute("href", &href), Context { in_link: true, ..context });
        if !context.inline && has_descendant(node, &["h1", "h2", "h3", "h4", "h5", "h6"]) {
            self.children(node, Context { card_href: Some(&href), ..context });
        } else {
            self.element("a", &href, node, Context { inline: true, ..context });
        }
    }

    fn image(&mut self, node: NodeRef) {
        let first_of_srcset = || Some(node.attr("srcset")?.split_whitespace().next()?.trim_end_matches(',').into());
        let is_tracking_pixel =
            ["width", "height"].iter().any(|dimension| matches!(node.attr(dimension).as_deref(), Some("0" | "1")));
        let sources = node.attr("src").filter(|source| !source.is_empty()).into_iter().chain(first_of_srcset());
        let alt = crate::one_line(&node.attr("alt").unwrap_or_default());
        match sources.filter(|_| !is_tracking_pixel).find_map(|source| self.address(&source)) {
            Some(source) => _ = write!(self.out, "<img{}{}>", attribute("src", &source), attribute("alt", &alt)),
            None => _ = encode_text_to_string(alt, &mut self.out),
        }
    }

    /// Writes a frame, a player or an embedded document as a link to its source.
    fn embedded(&mut self, node: NodeRef, name: &str, context: Context) {
        let source = [node]
            .into_iter()
            .chain(node.children_it(false))
            .find_map(|element| element.attr("src").or(element.attr("data")))
            .filter(|source| !source.is_empty());
        let Some(address) = source.filter(|_| !context.in_link).and_then(|source| self.address(&source)) else {
            return;
        };
        let label = node.attr("title").filter(|title| !title.is_empty()).unwrap_or(name.into());
        self.wrap("a", &attribute("href", &address), |writer| _ = encode_text_to_string(label, &mut writer.out));
        self.out.push(' ');
    }

    fn table(&mut self, node: NodeRef, context: Context) {
        node.children_it(false)
            .filter(|child| child.has_name("caption"))
            .for_each(|caption| self.block("div", "", caption, context));
        self.wrap("table", "", |writer| {
            for row in table::rows(node) {
                let in_head = row.parent().is_some_and(|parent| parent.has_name("thead"));
                writer.wrap("tr", "", |writer| {
                    for cell in table::cells(row) {
                        let tag = if in_head || cell.has_name("th") { "th" } else { "td" };
                        let spans = numeric_attribute(cell, "colspan") + &numeric_attribute(cell, "rowspan");
                        writer.element(tag, &spans, cell, Context { in_cell: true, ..context });
                    }
                });
                writer.out.push('\n');
            }
        });
    }
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", encode_double_quoted_attribute(value))
}

fn numeric_attribute(node: NodeRef, name: &str) -> String {
    node.attr(name)
        .and_then(|text| text.trim().parse::<u32>().ok())
        .map(|value| format!(" {name}=\"{value}\""))
        .unwrap_or_default()
}

fn is_checkbox(node: NodeRef) -> bool {
    node.attr("type").is_some_and(|kind| kind.eq_ignore_ascii_case("checkbox"))
}

pub fn is_block(name: &str) -> bool {
    const KEPT: [&str; 15] =
        ["p", "pre", "hr", "ul", "ol", "menu", "blockquote", "dt", "summary", "h1", "h2", "h3", "h4", "h5", "h6"];
    KEPT.contains(&name) || BLOCKS.contains(&name)
}

fn has_blocks(node: NodeRef) -> bool {
    node.children_it(false).any(|child| child.node_name().is_some_and(|name| is_block(&name) || has_blocks(child)))
}

pub fn has_descendant(node: NodeRef, names: &[&str]) -> bool {
    node.children_it(false).any(|child| names.iter().any(|name| child.has_name(name)) || has_descendant(child, names))
}
