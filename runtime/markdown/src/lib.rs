//! HTML as Markdown. A page is parsed, [`prepare`]d, narrowed to its [`content`], written as [`clean`] HTML, and then
//! converted by `htmd`.

mod clean;
mod code;
mod content;
mod gfm;
mod metadata;
mod parts;
mod prepare;
mod table;

use std::sync::LazyLock;

pub use metadata::{Link, Metadata};
pub use parts::{Part, split};
use tap_base::text::one_line;
use tap_base::{Code, Error, Limits, Result};
use tap_dom::{Document, NodeRef, Selector, Syntax};
use url::Url;

/// The converters recurse, as deep as a document may nest.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub enum Scope {
    #[default]
    Main,
    Full,
    Selector(String),
}

#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub scope: Scope,
    /// Whether to stop at the cleaned HTML.
    pub html: bool,
    /// Whether to gather the page's links.
    pub links: bool,
}

#[derive(Debug, Default)]
pub struct Converted {
    /// Nothing where a selector matches nothing.
    pub content: Option<String>,
    pub title: String,
    pub metadata: Metadata,
    /// Those of the whole page.
    pub links: Vec<Link>,
    /// Whether the page has scripts, and so little text that they may be what fills it.
    pub is_shell: bool,
    /// Where the page sends its reader at once, by a `<meta>`.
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

/// Where the page cannot be converted, it gives the page's text with a warning.
pub fn convert(source: &str, url: Option<&Url>, wanted: &Wanted) -> Converted {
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

fn try_convert(source: &str, url: Option<&Url>, wanted: &Wanted) -> Result<Converted> {
    let document = Document::parse(source, Syntax::Page, &Limits::current())?;
    let base = metadata::base(&document, url);
    let mut page = metadata::extract(&document, base.as_ref(), wanted.links);
    let body = document.select(document.root(), css!("body")).next().unwrap_or(document.root());
    let write = |roots: &[NodeRef]| clean::write(roots, base.as_ref());
    let html = if let Scope::Selector(text) = &wanted.scope {
        let roots =
            outermost(Selector::parse(text).iter().flat_map(|selector| document.select(document.root(), selector)));
        roots.iter().for_each(|root| prepare::prepare(&document, *root));
        let html = (!roots.is_empty()).then(|| write(&roots));
        page.is_shell &= roots.iter().all(|root| text_length(*root) == 0);
        html
    } else {
        prepare::prepare(&document, body);
        let region = content::Region::of(&document, body);
        page.is_shell &= region.is_sparse();
        Some(match wanted.scope {
            Scope::Main => content::main(&document, body, region, &mut page, write),
            _ => write(&[body]),
        })
    };
    page.content = html.map(|html| if wanted.html { Ok(html) } else { gfm::write(&html) }).transpose()?;
    Ok(page)
}

/// A selector of ours, parsed once.
macro_rules! css {
    ($text:expr) => {{
        static SELECTOR: crate::LazyLock<tap_dom::Selector> =
            crate::LazyLock::new(|| tap_dom::Selector::parse($text).expect("our own selectors are valid"));
        &*SELECTOR
    }};
}
use css;

/// Of nodes in document order, those that are inside no other.
fn outermost<'a>(nodes: impl Iterator<Item = NodeRef<'a>>) -> Vec<NodeRef<'a>> {
    let mut kept: Vec<NodeRef> = vec![];
    for node in nodes {
        if kept.last().is_none_or(|last| node.ancestors_it(None).all(|ancestor| ancestor.id != last.id)) {
            kept.push(node);
        }
    }
    kept
}

/// In characters, less white space.
fn text_length(node: NodeRef) -> usize {
    node.text().chars().filter(|character| !character.is_whitespace()).count()
}

#[cfg(test)]
mod tests;
