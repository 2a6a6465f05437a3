//! Finds a page's main content. The page is cut into [`blocks`], a small classifier gives each the probability that it is
//! content, [`decision`] keeps the likely ones, and [`selection`] adds what belongs to them.

mod blocks;
mod decision;
mod features;
mod model;
mod readability;
mod region;
mod selection;
pub mod training;

use blocks::Layout;
use features::Description;
use model::{MODEL, Model};
pub use region::Region;
use selection::Selection;
use tap_dom::{Document, NodeRef};

use crate::{Converted, css, one_line};

/// A page with less text than this loses only its boilerplate. There is little to gain, and little to judge by.
const MIN_JUDGED_CHARS: usize = 500;
/// Main content that holds less of the page's own text than this gets a warning.
const MIN_CONTENT_PERCENT: usize = 50;

/// Returns the main content as clean HTML, headed by the page's title.
pub fn main(
    document: &Document,
    body: NodeRef,
    region: Region,
    page: &mut Converted,
    write: impl Fn(&[NodeRef]) -> String,
) -> String {
    let title = title_of(document, body, &region, page);
    let html = match region.length {
        0 => write(&[body]),
        1..MIN_JUDGED_CHARS => {
            region.boilerplate.iter().for_each(NodeRef::remove_from_parent);
            write(&[region.root])
        }
        _ => {
            let (layout, description) = describe(document, body, &region, page, &MODEL);
            let verdicts: Vec<_> = description.features.iter().map(|row| MODEL.forests[1].judge(row)).collect();
            let kept = decision::decide(&layout, &description, &verdicts, crate::metadata::is_only_article(page.kinds));
            selection::narrow(
                document,
                Selection { layout: &layout, kept, lengths: &description.lengths },
                &verdicts,
                &title,
            );
            let percent = 100 * crate::text_length(body) / region.length;
            if percent < MIN_CONTENT_PERCENT {
                page.warnings
                    .push(format!("the main content is {percent}% of the page's text; the full page has the rest"));
            }
            write(&[body])
        }
    };
    if title.is_empty() || html.is_empty() || html.contains("<h1>") {
        html
    } else {
        format!("<h1>{}</h1>\n{html}", html_escape::encode_text(&title))
    }
}

/// The heading that names the page, or else its title.
fn title_of(document: &Document, body: NodeRef, region: &Region, page: &Converted) -> String {
    let headings = document.select(body, css!("h1")).map(|heading| {
        (heading.ancestors_it(None).any(|ancestor| ancestor.id == region.root.id), one_line(&heading.text()))
    });
    let candidates = headings.filter(|(inside, text)| {
        !text.is_empty() && (page.title.contains(text) || (*inside && region.root.id != body.id))
    });
    candidates
        .map(|(_, text)| text)
        .take(3)
        .reduce(|best, text| if text.len() > best.len() { text } else { best })
        .unwrap_or(page.title.clone())
}

/// The page's blocks, with all the features that the second forest takes.
fn describe<'a>(
    document: &Document,
    body: NodeRef<'a>,
    region: &Region,
    page: &mut Converted,
    model: &Model,
) -> (Layout<'a>, Description) {
    let layout = Layout::of(body);
    let article = readability::article(document, body, &page.title).unwrap_or_default();
    let mut description = Description::of(&layout, region, &article, page, model);
    let verdicts: Vec<_> = description.features.iter().map(|row| model.forests[0].judge(row)).collect();
    description.add_verdicts(&layout, &verdicts);
    page.metadata.author = page.metadata.author.take().or(article.byline);
    (layout, description)
}
