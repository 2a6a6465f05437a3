//! Converts HTML to Markdown. A page is parsed, [`prepare`]d, narrowed to its [`content`], written as [`clean`] HTML,
//! and then converted by `htmd`.

mod clean;
mod code;
mod consent;
mod content;
mod gfm;
mod math;
mod metadata;
mod parts;
mod prepare;
mod table;

use std::sync::LazyLock;

pub use content::training;
pub use metadata::{Link, Metadata};
pub use parts::{Part, split};
use tap_base::text::one_line;
use tap_base::{Code, Error, Limits, Result};
use tap_dom::{Document, NodeRef, Selector, Syntax};
use unicode_normalization::UnicodeNormalization;
use url::Url;

/// The stack size of the converter's thread. The converters recurse as deep as a document may nest.
const STACK_BYTES: usize = 64 << 20;

/// Which part of a page to convert.
#[derive(Clone, Debug, Default)]
pub enum Scope {
    #[default]
    Main,
    Full,
    Selector(String),
}

#[derive(Clone, Debug, Default)]
pub struct ConvertOptions {
    pub scope: Scope,
    /// Whether to return the cleaned HTML instead of Markdown.
    pub html: bool,
    /// Whether to collect the page's links.
    pub links: bool,
}

#[derive(Debug, Default)]
pub struct Converted {
    /// `None` if the selector matches nothing.
    pub content: Option<String>,
    pub title: String,
    pub metadata: Metadata,
    /// The links of the whole page, whatever the scope.
    pub links: Vec<Link>,
    pub has_scripts: bool,
    /// Whether the page has scripts, and so little text that they may be what fills it.
    pub is_shell: bool,
    /// Whether it has little text but a notice that asks for consent to cookies.
    pub only_asks_consent: bool,
    /// For each of `metadata::KINDS`, whether the page's structured data says that it is one.
    pub kinds: [bool; metadata::KINDS.len()],
    /// The target of an immediate `<meta http-equiv="refresh">` redirect.
    pub refresh: Option<Url>,
    pub warnings: Vec<String>,
}

impl Scope {
    pub fn new(full: bool, selector: Option<String>) -> Result<Self> {
        match selector {
            Some(text) if Selector::parse(&text).is_none() => {
                Err(Error::new(Code::Usage, format!("`{text}` is not a CSS selector"))
                    .hint("Try one such as `main` or `#content`."))
            }
            Some(text) => Ok(Self::Selector(text)),
            None => Ok(if full { Self::Full } else { Self::Main }),
        }
    }
}

/// Converts a page. If that fails or panics, it returns the page's plain text with a warning.
pub fn convert(source: &str, url: Option<&Url>, wanted: &ConvertOptions) -> Converted {
    let outcome = std::thread::scope(|scope| {
        let work = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || try_convert(source, url, wanted));
        work.ok()?.join().ok()
    });
    outcome.unwrap_or_else(|| Err(Error::new(Code::Limit, "the converter failed"))).unwrap_or_else(|error| {
        let text = tap_dom::html_text(source);
        Converted {
            content: Some(if wanted.html { format!("<pre>{}</pre>", html_escape::encode_text(&text)) } else { text }),
            warnings: vec![format!("{error}, so this is only the text of the whole page")],
            ..Converted::default()
        }
    })
}

/// Converts the plain text of a document's pages. Its lines stay, since they may be a table's or an address's.
pub fn convert_pages(title: &str, pages: impl Iterator<Item = String>) -> Result<Converted> {
    let element =
        |tag: &str, text: &str| format!("<{tag}>{}</{tag}>", html_escape::encode_text(text).replace('\n', "<br>"));
    let mut parts = vec![if title.is_empty() { String::new() } else { element("h1", title) }];
    for (number, text) in (1..).zip(pages) {
        // A ligature such as U+FB01 would hide its word from a search.
        let letters = |character: char| {
            if ('\u{FB00}'..='\u{FB06}').contains(&character) {
                [character].into_iter().nfkc().collect()
            } else {
                character.to_string()
            }
        };
        let text: String = text
            .chars()
            .filter(|character| !character.is_control() || character.is_whitespace())
            .map(letters)
            .collect();
        parts.push(element("h2", &format!("Page {number}")));
        parts.extend(text.split("\n\n").map(str::trim).filter(|text| !text.is_empty()).map(|text| element("p", text)));
    }
    Ok(Converted { content: Some(gfm::write(&parts.concat())?), title: title.into(), ..Converted::default() })
}

fn try_convert(source: &str, url: Option<&Url>, wanted: &ConvertOptions) -> Result<Converted> {
    let document = Document::parse(source, Syntax::Page, &Limits::current())?;
    prepare::place_streamed(&document);
    let base = metadata::base(&document, url);
    let mut page = metadata::extract(&document, base.as_ref(), wanted.links);
    let write = |roots: &[NodeRef]| clean::write(roots, base.as_ref());
    let html = if let Scope::Selector(text) = &wanted.scope {
        let roots =
            outermost(Selector::parse(text).iter().flat_map(|selector| document.select(document.root(), selector)));
        roots.iter().for_each(|root| prepare::prepare(&document, *root));
        let html = (!roots.is_empty()).then(|| write(&roots));
        page.is_shell = page.has_scripts && roots.iter().all(|root| text_length(*root) == 0);
        html
    } else {
        let (body, region) = prepare_page(&document, &mut page, matches!(wanted.scope, Scope::Main));
        Some(match wanted.scope {
            Scope::Main => content::main(&document, body, region, &mut page, write),
            _ => write(&[body]),
        })
    };
    page.content = html.map(|html| if wanted.html { Ok(html) } else { gfm::write(&html) }).transpose()?;
    Ok(page)
}

/// Prepares a whole page, and says in `page` whether its content may be yet to come. Returns its body and region.
fn prepare_page<'a>(
    document: &'a Document,
    page: &mut Converted,
    drops_notices: bool,
) -> (NodeRef<'a>, content::Region<'a>) {
    let body = document.select(document.root(), css!("body")).next().unwrap_or(document.root());
    let fallbacks = prepare::reveal_noscript(document, body);
    let notices = consent::notices(document, body);
    prepare::prepare(document, body);
    let (parts, wholes): (Vec<_>, Vec<_>) = notices.into_iter().partition(|notice| {
        document.select(*notice, css!("h1, main, article")).next().is_none() && notice.id != body.id
    });
    // The region is measured without these. Each leaves a mark at which it can be put back.
    let set_aside = |node: &NodeRef<'a>| {
        let mark = node.tree.new_text("");
        node.replace_with(&mark);
        (mark, *node)
    };
    let [notices, fallbacks] =
        [&parts, &fallbacks].map(|nodes| outermost(nodes.iter().copied()).iter().map(set_aside).collect::<Vec<_>>());
    let region = content::Region::of(document, body);
    page.is_shell = page.has_scripts && region.is_sparse();
    page.only_asks_consent = !wholes.is_empty() || (!notices.is_empty() && region.is_sparse());
    let shown = [(notices, !drops_notices || text_length(body) == 0), (fallbacks, region.is_sparse())];
    let shown: Vec<_> = shown.into_iter().filter(|(_, is_shown)| *is_shown).flat_map(|(nodes, _)| nodes).collect();
    shown.iter().for_each(|(mark, node)| mark.replace_with(node));
    (body, if shown.is_empty() { region } else { content::Region::of(document, body) })
}

fn heading_level(node: NodeRef) -> Option<usize> {
    (1..).zip(["h1", "h2", "h3", "h4", "h5", "h6"]).find(|(_, name)| node.has_name(name)).map(|(level, _)| level)
}

/// Parses a constant selector once, on first use.
macro_rules! css {
    ($text:expr) => {{
        static SELECTOR: crate::LazyLock<tap_dom::Selector> =
            crate::LazyLock::new(|| tap_dom::Selector::parse($text).expect("our own selectors are valid"));
        &*SELECTOR
    }};
}
use css;

/// Drops each node that is inside another of the nodes. They must be in document order.
fn outermost<'a>(nodes: impl Iterator<Item = NodeRef<'a>>) -> Vec<NodeRef<'a>> {
    let mut kept: Vec<NodeRef> = vec![];
    for node in nodes {
        if kept.last().is_none_or(|last| node.ancestors_it(None).all(|ancestor| ancestor.id != last.id)) {
            kept.push(node);
        }
    }
    kept
}

/// Counts the characters of the node's text, other than white space.
fn text_length(node: NodeRef) -> usize {
    node.text().chars().filter(|character| !character.is_whitespace()).count()
}

#[cfg(test)]
mod tests;
