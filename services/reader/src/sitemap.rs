//! Reads the pages that sitemaps list. A sitemap may be XML or plain text, may be gzipped, and may be an index of other
//! sitemaps.

use std::collections::{HashSet, VecDeque};
use std::io::Read;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use tap_base::{Code, Error, Limits, Result};
use tap_net::{Decoded, Reply, Request, display_url, wall};
use url::Url;

use crate::actions::compile;
use crate::fetcher::PageFetcher;

static INDEX: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)<(\w+:)?sitemapindex\b"));
static URLSET: LazyLock<Regex> = LazyLock::new(|| compile(r"(?i)<(\w+:)?urlset\b"));
/// A comment, the location of a picture or a video, or that of a page.
static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?is)<!--.*?-->|<(image|video):loc>|<(\w+:)?loc>\s*(<!\[CDATA\[(?<raw>.*?)\]\]>|(?<escaped>[^<]*))")
});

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
    let is_index = INDEX.is_match(&text);
    let pages = if text.trim_start().starts_with('<') {
        if !is_index && !URLSET.is_match(&text) {
            return Err(invalid(&"it has no <urlset>"));
        }
        locations(&text).iter().filter_map(|location| url.join(location).ok()).collect()
    } else {
        let pages: Vec<_> = text.lines().filter_map(|line| Url::parse(line.trim()).ok()).collect();
        Some(pages).filter(|pages| !pages.is_empty()).ok_or_else(|| invalid(&"it holds no address"))?
    };
    Ok((is_index, pages))
}

/// The text of each entry's `<loc>`. Sitemaps are often made by pasting text together, and an XML parser would lose every
/// page to one bare ampersand.
fn locations(xml: &str) -> Vec<String> {
    let text_of = |found: Captures| match (found.name("raw"), found.name("escaped")) {
        (Some(raw), _) => Some(raw.as_str().trim().to_owned()),
        (_, escaped) => Some(html_escape::decode_html_entities(escaped?.as_str().trim()).into()),
    };
    LOCATION.captures_iter(xml).filter_map(text_of).filter(|text| !text.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_location_is_read_however_it_is_written(query in "([a-c界]=[0-9]&){0,3}x", space in "[ \r\n]{0,2}") {
            let address = format!("/a?{query}");
            let spellings = [address.clone(), address.replace('&', "&amp;"), format!("<![CDATA[{address}]]>")];
            let entries = spellings.map(|text| format!("<url><loc>{space}{text}{space}</loc><image:loc>/b</image:loc></url>"));
            prop_assert_eq!(locations(&format!("<urlset><!-- <loc>/c</loc> -->{}", entries.concat())), vec![address; 3]);
        }
    }
}
