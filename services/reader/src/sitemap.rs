//! Reads the pages that sitemaps list. A sitemap may be XML or plain text, may be gzipped, and may be an index of other
//! sitemaps.

use std::collections::{HashSet, VecDeque};
use std::io::Read;

use tap_base::{Code, Error, Limits, Result};
use tap_dom::{Document, Syntax};
use tap_net::{Decoded, Reply, Request, display_url, wall};
use url::Url;

use crate::fetcher::PageFetcher;

/// Passes each page to `on_page`, until that returns `false`. Returns a warning for each sitemap that could not be
/// read, but fails if that was the only one.
pub async fn for_each_page(
    fetcher: &PageFetcher,
    first: Vec<Url>,
    mut on_page: impl FnMut(Url) -> bool,
) -> Result<Vec<String>> {
    let (mut queue, mut seen, mut warnings) = (VecDeque::from(first), HashSet::new(), vec![]);
    while let Some(url) = queue.pop_front() {
        if !seen.insert(url.clone()) {
            continue;
        }
        let max_sitemaps = Limits::current().sitemaps;
        if seen.len() > max_sitemaps {
            warnings.push(format!("only the first {max_sitemaps} sitemaps were read; see `--bound sitemaps=N`"));
            break;
        }
        match fetch(fetcher, &url).await {
            Ok((true, more)) => queue.extend(more),
            Ok((false, pages)) if pages.iter().all(|page| on_page(page.clone())) => {}
            Ok(_) => break,
            Err(error) if seen.len() == 1 && queue.is_empty() => return Err(error),
            Err(error) => warnings.push(error.message),
        }
    }
    Ok(warnings)
}

/// Returns whether the sitemap is an index, and the URLs that it lists.
async fn fetch(fetcher: &PageFetcher, url: &Url) -> Result<(bool, Vec<Url>)> {
    let (mut reply, limits) = (fetcher.get(&Request::get(url.clone()), None, |_, _| Ok(())).await?, Limits::current());
    if let Some(error) = wall::reply_error(&reply, &limits) {
        return Err(error);
    }
    let invalid = |why: &dyn std::fmt::Display| {
        Error::new(Code::Usage, format!("{} is not a sitemap: {why}", display_url(url)))
            .hint("Start from a page instead.")
    };
    if infer::archive::is_gz(&reply.body) {
        let mut body = vec![];
        let mut unpacked = flate2::read::MultiGzDecoder::new(&*reply.body).take(limits.reply.bytes() as u64 + 1);
        unpacked.read_to_end(&mut body).map_err(|error| invalid(&error))?;
        reply = Reply { body: body.into(), ..reply };
    }
    let Decoded { text, error, .. } = reply.decode();
    if let Some(error) = error {
        return Err(invalid(&error));
    }
    let address = |text: &str| Url::parse(text.trim()).ok();
    if !text.trim_start().starts_with('<') {
        let pages: Vec<_> = text.lines().filter_map(address).collect();
        return if pages.is_empty() { Err(invalid(&"it holds no address")) } else { Ok((false, pages)) };
    }
    let document = Document::parse(text.trim_start(), Syntax::Xml, &limits).map_err(|error| invalid(&error))?;
    let root = document
        .root()
        .first_element_child()
        .filter(|element| element.has_name("urlset") || element.has_name("sitemapindex"));
    let root = root.ok_or_else(|| invalid(&"it has no <urlset>"))?;
    let locations =
        root.children_it(false).filter_map(|entry| entry.children_it(false).find(|child| child.has_name("loc")));
    Ok((root.has_name("sitemapindex"), locations.filter_map(|location| address(&location.text())).collect()))
}
