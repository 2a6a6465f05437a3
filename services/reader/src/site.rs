//! Decides which URLs belong to a crawl, and when two URLs are the same page.

use globset::{GlobBuilder, GlobMatcher};
use percent_encoding::percent_decode_str;
use tap_base::{Code, Error, Result};
use url::{Position, Url};

use crate::page::is_media;
use crate::pdf;

/// Prefixes of query parameters that say where a visitor came from, and not which page is meant.
const TRACKING_PARAMETERS: [&str; 5] = ["utm_", "fbclid", "gclid", "msclkid", "mc_eid"];

/// The set of URLs that a crawl may visit.
pub struct Site {
    /// The host of the start URL, and the host that it redirects to.
    hosts: Vec<String>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    /// Whether links to PDFs are followed.
    pub has_pdfs: bool,
}

struct Pattern {
    glob: GlobMatcher,
    /// Whether the pattern is matched against whole URLs, and so may include another site.
    is_absolute: bool,
}

impl Site {
    pub fn new(start: &Url, include: &[String], exclude: &[String]) -> Result<Self> {
        let parse = |all: &[String]| all.iter().map(|text| Pattern::parse(text.trim())).collect::<Result<_>>();
        Ok(Self { hosts: vec![host(start)], include: parse(include)?, exclude: parse(exclude)?, has_pdfs: false })
    }

    pub(crate) fn add_host(&mut self, url: &Url) {
        self.hosts.push(host(url));
    }

    pub(crate) fn contains(&self, url: &Url) -> bool {
        let is_own = self.hosts.contains(&host(url));
        let is_included = if self.include.is_empty() {
            is_own
        } else {
            self.include.iter().any(|pattern| (is_own || pattern.is_absolute) && pattern.matches(url))
        };
        let is_file = mime_guess::from_path(url.path())
            .first_raw()
            .is_some_and(|kind| is_media(kind) || (kind == pdf::MIME_TYPE && !self.has_pdfs));
        url.scheme().starts_with("http")
            && is_included
            && !is_file
            && !self.exclude.iter().any(|pattern| pattern.matches(url))
    }
}

impl Pattern {
    /// Parses a glob. Without a `*`, a path or a URL matches as a prefix, and any other text matches anywhere.
    fn parse(text: &str) -> Result<Self> {
        let is_absolute = text.contains("://");
        let prefix = if is_absolute || text.starts_with('/') { "" } else { "*" };
        let whole = format!("{prefix}{text}{}", if text.contains('*') { "" } else { "*" });
        let literals: Vec<_> = percent_decode_str(&whole).decode_utf8_lossy().split('*').map(globset::escape).collect();
        let last = literals.len() - 1;
        let kept: Vec<_> = literals
            .into_iter()
            .enumerate()
            .filter(|(at, literal)| !literal.is_empty() || *at == 0 || *at == last)
            .map(|(_, literal)| literal)
            .collect();
        let glob = GlobBuilder::new(&kept.join("*")).backslash_escape(false).build().ok().filter(|_| !text.is_empty());
        let invalid =
            || Error::new(Code::Usage, format!("`{text}` is not a pattern")).hint("Write one such as /docs/*.");
        Ok(Self { glob: glob.ok_or_else(invalid)?.compile_matcher(), is_absolute })
    }

    fn matches(&self, url: &Url) -> bool {
        let from = if self.is_absolute { Position::BeforeScheme } else { Position::BeforePath };
        let text = |to| percent_decode_str(&url[from..to]).decode_utf8_lossy();
        [Position::AfterPath, Position::AfterQuery].into_iter().any(|to| self.glob.is_match(&*text(to)))
    }
}

fn host(url: &Url) -> String {
    tap_net::authority(url).trim_start_matches("www.").into()
}

/// The route in a fragment such as `#/usage` or `#!/usage`, which a script shows as a page of its own.
pub fn route_of(url: &Url) -> Option<&str> {
    let fragment = url.fragment().filter(|fragment| fragment.starts_with(['/', '!']))?;
    let route = fragment.split('#').next()?.trim_start_matches('!').trim_matches('/');
    (!route.is_empty()).then_some(route)
}

pub fn without_login(url: &Url) -> Url {
    let mut url = url.clone();
    _ = (url.set_username(""), url.set_password(None));
    url
}

/// Removes the login, tracking parameters and a fragment that is no route, which do not change which page is meant.
pub fn normalize(url: &Url) -> Url {
    let mut url = without_login(url);
    let pairs = url.query().unwrap_or_default().split('&');
    let kept: Vec<_> = pairs
        .filter(|pair| !pair.is_empty() && !TRACKING_PARAMETERS.iter().any(|name| pair.starts_with(name)))
        .collect();
    let query = kept.join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    if route_of(&url).is_none() {
        url.set_fragment(None);
    }
    url
}

/// Returns a key that is the same for every spelling of a page's URL.
pub fn page_key(url: &Url) -> String {
    let url = normalize(url);
    let mut pairs: Vec<_> = url.query_pairs().collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    let path = url.path().strip_suffix("/index.html").unwrap_or(url.path()).trim_end_matches('/');
    let segments: Vec<Vec<u8>> = path.split('/').map(|segment| percent_decode_str(segment).collect()).collect();
    tap_library::sha256(format!("{}{segments:?}{pairs:?}{:?}", host(&url), route_of(&url)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_path_is_a_pattern_of_itself_and_its_spellings_are_one_page(name in r"[a-c界 \[\]{},!()+]{1,8}x", other in "[d-f]{1,4}") {
            let url = |text: String| Url::parse(&text).expect("it is an address");
            let page = url(format!("https://example.com/d/{name}?a=1&b=2"));
            for pattern in [format!("/d/{name}"), format!("/**/{name}"), name.clone(), format!("https://*.com/d/{name}")] {
                let site = Site::new(&page, &[pattern], &[]).expect("it is a pattern");
                let unrelated = url(format!("https://example.com/d/{other}"));
                prop_assert!(site.contains(&page) && !site.contains(&unrelated));
            }
            let (same, another) = (format!("http://www.example.com/d/{name}/?b=2&utm_id=7&a=1#top"), format!("{page}{other}"));
            prop_assert_eq!(page_key(&page), page_key(&url(same)));
            prop_assert_ne!(page_key(&page), page_key(&url(another)));
        }
    }
}
