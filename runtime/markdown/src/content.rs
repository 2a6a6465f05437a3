//! Finds a page's main content: the article that Readability extracts, or else the page without its boilerplate.
//!
//! Readability is meant for prose. Given a list or a short page, it would pick one piece and drop the rest.

use dom_smoothie::{Config, Readability};
use tap_base::Limits;
use tap_dom::{Document, NodeRef, Syntax};

use crate::{Converted, css, one_line, outermost, table, text_length};

const BOILERPLATE: &str = "nav, aside, footer, button, header:not(main *, article *, :has(h1)), [role=navigation], \
    [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], [role=alertdialog], \
    [class*=cookie-banner i], [id*=cookie-banner i], [class*=cookie-consent i], [id*=cookie-consent i], .cookie, .cookies, \
    .nav, .navbar, #nav, .sidebar, #sidebar, .footer, #footer, .breadcrumb, .breadcrumbs, .ad, .ads, .advertisement, \
    .share, .related";
/// Elements that client-side frameworks commonly render into.
const MOUNT_POINTS: &str =
    "#root, #app, #__next, #__nuxt, #___gatsby, #content, #main, app-root, main, [data-reactroot]";
/// A page with less text than this is not treated as an article.
const MIN_ARTICLE_CHARS: usize = 500;
/// A page with less text than this may be a shell that scripts fill.
const SPARSE_CHARS: usize = 200;
/// A mount point with less text than this counts as empty.
const EMPTY_MOUNT_CHARS: usize = 20;
/// An article that holds less of the page's text than this gets a warning.
const MIN_ARTICLE_PERCENT: usize = 33;
/// Readability is skipped for a page that nests deeper, since its work grows with the square of the depth.
const MAX_DEPTH: usize = 256;

/// The part of a page that holds its own content, as opposed to what the site puts on every page.
pub struct Region<'a> {
    root: NodeRef<'a>,
    boilerplate: Vec<NodeRef<'a>>,
    /// The length of the root's text, without the boilerplate.
    length: usize,
    has_empty_mount: bool,
}

impl<'a> Region<'a> {
    pub fn of(document: &'a Document, body: NodeRef<'a>) -> Self {
        let mains = outermost(document.select(body, css!("main, [role=main]")));
        let root = if let [main] = mains[..]
            && text_length(main) > 0
        {
            main
        } else {
            body
        };
        let whole = text_length(root);
        let is_heading_button = |node: &NodeRef| {
            node.has_name("button") && node.ancestors_it(Some(2)).any(|ancestor| is_heading(&ancestor))
        };
        let mut boilerplate =
            outermost(document.select(root, css!(BOILERPLATE)).filter(|node| !is_heading_button(node)));
        // A class such as `sidebar` may describe the layout of the whole page, so a match that holds most of the text
        // is not boilerplate.
        boilerplate
            .retain(|node| ["nav", "footer"].iter().any(|name| node.has_name(name)) || 2 * text_length(*node) <= whole);
        let length = whole - boilerplate.iter().map(|node| text_length(*node)).sum::<usize>();
        let mounts = outermost(document.select(body, css!(MOUNT_POINTS)));
        Self {
            root,
            boilerplate,
            length,
            has_empty_mount: !mounts.is_empty() && mounts.iter().all(|mount| text_length(*mount) < EMPTY_MOUNT_CHARS),
        }
    }

    /// Whether there is so little text that scripts may have yet to fill the page.
    pub fn is_sparse(&self) -> bool {
        self.length < SPARSE_CHARS || (self.has_empty_mount && self.length < 4 * MIN_ARTICLE_CHARS)
    }
}

/// Returns the main content as clean HTML, headed by the page's title.
pub fn main(
    document: &Document,
    body: NodeRef,
    region: Region,
    page: &mut Converted,
    write: impl Fn(&[NodeRef]) -> String,
) -> String {
    let headings = document.select(body, css!("h1")).map(|heading| {
        (heading.ancestors_it(None).any(|ancestor| ancestor.id == region.root.id), one_line(&heading.text()))
    });
    let candidates = headings.filter(|(inside, text)| {
        !text.is_empty() && (page.title.contains(text) || (*inside && region.root.id != body.id))
    });
    let title = candidates
        .map(|(_, text)| text)
        .take(3)
        .reduce(|best, text| if text.len() > best.len() { text } else { best })
        .unwrap_or(page.title.clone());

    let found = (region.length >= MIN_ARTICLE_CHARS && !is_listing(document, region.root, region.length))
        .then(|| article(document, body, &title))
        .flatten();
    let html = match found {
        Some((article, _)) if is_listing(&article, article.root(), text_length(article.root())) => {
            write(&outermost(document.select(region.root, css!("article"))))
        }
        Some((article, byline)) => {
            let percent = 100 * text_length(article.root()) / region.length;
            if percent < MIN_ARTICLE_PERCENT {
                page.warnings
                    .push(format!("the main content is {percent}% of the page's text; the full page has the rest"));
            }
            page.metadata.author = page.metadata.author.take().or(byline);
            write(&[article.root()])
        }
        None if region.length == 0 => write(&[body]),
        None => {
            region.boilerplate.iter().for_each(NodeRef::remove_from_parent);
            write(&[region.root])
        }
    };
    if title.is_empty() || html.is_empty() || html.contains("<h1>") {
        html
    } else {
        format!("<h1>{}</h1>\n{html}", html_escape::encode_text(&title))
    }
}

/// Whether the content is mostly `<article>` elements of which none dominates, as on a blog's index page.
fn is_listing(document: &Document, root: NodeRef, length: usize) -> bool {
    let lengths: Vec<_> = outermost(document.select(root, css!("article"))).into_iter().map(text_length).collect();
    let (all, longest) = (lengths.iter().sum::<usize>(), lengths.iter().max().unwrap_or(&0));
    lengths.len() >= 3 && 4 * all > 3 * length && 2 * longest < all
}

/// Runs Readability. Returns the article and its byline, or `None` if it finds no article of a useful length.
fn article(document: &Document, body: NodeRef, title: &str) -> Option<(Document, Option<String>)> {
    if is_deeper(body, MAX_DEPTH) {
        return None;
    }
    protect_from_readability(document, body);
    let source =
        format!("<!doctype html><title>{}</title>{}", html_escape::encode_text(title), document.markup(body, true));
    let mut readability =
        Readability::new(source, None, Some(Config { keep_classes: true, ..Config::default() })).ok()?;
    let found = readability.is_probably_readable().then(|| readability.parse())?.ok()?;
    let article = Document::parse(&found.content, Syntax::Page, &Limits::current()).ok()?;
    (2 * text_length(article.root()) >= MIN_ARTICLE_CHARS).then_some((article, found.byline))
}

fn is_deeper(node: NodeRef, depth: usize) -> bool {
    depth == 0 || node.children_it(false).any(|child| is_deeper(child, depth - 1))
}

fn is_heading(node: &NodeRef) -> bool {
    ["h1", "h2", "h3", "h4", "h5", "h6", "summary"].iter().any(|name| node.has_name(name))
}

/// Edits the page so that Readability keeps its headings, code and tables. It scores by class names and by how much a
/// node looks like prose, so it would drop a heading or a section named "comments", and a wrapper that holds only a
/// heading, code or a table.
fn protect_from_readability(document: &Document, body: NodeRef) {
    let letters =
        |text: &str| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>().to_lowercase();
    let is_chapter = |section: &NodeRef| {
        let heading = section.children_it(false).find(is_heading);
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
                if inner.has_name("button") {
                    inner.rename("span");
                }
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
