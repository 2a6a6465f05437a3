//! A bounded, breadth-first crawl. A page is counted before it is requested, and pages are processed in the order in
//! which they were found, so neither the bounds nor the result depend on the concurrency.

use std::collections::{HashMap, HashSet, VecDeque};

use futures_util::StreamExt;
use futures_util::stream::FuturesOrdered;
use parking_lot::Mutex;
use serde::Serialize;
use tap_base::{Code, Error, Limits, Result};
use tap_markdown::Link;
use tap_net::display_url;
use tokio::sync::watch;
use url::Url;

use crate::actions::{why_action, why_action_address, without_tokens};
use crate::read::{FilterDecision, UrlFilter};
use crate::robots::RobotsCache;
use crate::site::{normalize, page_key};
use crate::{Page, Reader, Site, sitemap};

pub struct Crawl {
    pub start: Url,
    pub site: Site,
    pub max_pages: usize,
    pub max_depth: usize,
    pub concurrency: usize,
    /// Whether to start from the site's sitemaps. This is implied if `start` is itself a sitemap.
    pub sitemap: bool,
    /// Links that are followed even though they seem to change something.
    pub allowed_links: Vec<Url>,
    /// While this is true, the pages under way are finished and no other is begun.
    pub pause: Option<watch::Receiver<bool>>,
}

pub struct CrawlResult {
    /// The page's position in the output, starting at 1.
    pub number: usize,
    pub url: Url,
    pub depth: usize,
    pub outcome: Result<Page>,
}

#[derive(Default, Serialize)]
pub struct CrawlCounts {
    pub read: usize,
    pub failed: usize,
    /// Pages that robots.txt disallows.
    pub disallowed: usize,
    /// Pages that redirected out of the crawl, or to a page that it had already found.
    pub redirected: usize,
    /// Pages that were found, and lie beyond one of the bounds.
    pub unvisited: usize,
    /// Links that were not followed with the user's login, since they seem to change something.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<SkippedLink>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct SkippedLink {
    /// The link's URL, without any tokens.
    pub url: Url,
    pub why: String,
}

/// The state that concurrent page fetches share.
struct CrawlState<'a> {
    reader: &'a Reader,
    rules: RobotsCache,
    site: Mutex<Site>,
    seen: Mutex<HashSet<String>>,
    /// The reason why a link seems to change something, by its `page_key`.
    actions: Mutex<HashMap<String, String>>,
    /// The `page_key` of each allowed link, after `without_tokens`.
    allowed: HashSet<String>,
    left: Mutex<Vec<SkippedLink>>,
}

/// Applies the crawl's rules to the request for one page and to its redirects.
struct PageFetch<'a> {
    state: &'a CrawlState<'a>,
    from: &'a Url,
    /// Whether this is the start page, which may redirect anywhere. The host where it ends up becomes part of the site.
    is_start: bool,
}

impl Crawl {
    /// Passes each page to `on_page`, until that returns `false`. Fails if no page could be read, or if the site keeps
    /// refusing requests.
    pub async fn run(
        self,
        mut reader: Reader,
        mut on_page: impl FnMut(CrawlResult) -> Result<bool>,
    ) -> Result<CrawlCounts> {
        reader.wanted.links = true;
        reader.fetcher.is_rate_limited = true;
        let Self { start, site, max_pages, max_depth, concurrency, sitemap, allowed_links, mut pause } = self;
        let allowed = allowed_links.iter().chain([&start]).map(|url| page_key(&without_tokens(url))).collect();
        let state = &CrawlState {
            reader: &reader,
            rules: RobotsCache::default(),
            site: site.into(),
            seen: Mutex::default(),
            actions: Mutex::default(),
            allowed,
            left: Mutex::default(),
        };
        let (mut queue, mut counts) = (VecDeque::new(), CrawlCounts::default());
        let from_sitemap = sitemap || is_sitemap(&start);
        if from_sitemap {
            counts.warnings = state.seed(&start, max_pages, &mut queue).await?;
        } else {
            state.seen.lock().insert(page_key(&start));
            queue.push_back((normalize(&start), 0));
        }

        let (mut in_flight, mut begun, mut refusals, mut first_error) = (FuturesOrdered::new(), 0, 0, None);
        loop {
            if let Some(pause) = pause.as_mut().filter(|_| in_flight.is_empty()) {
                drop(pause.wait_for(|is_paused| !is_paused).await);
            }
            let is_paused = !in_flight.is_empty() && pause.as_ref().is_some_and(|pause| *pause.borrow());
            while begun < max_pages
                && !is_paused
                && in_flight.len() < concurrency
                && let Some((url, depth)) = queue.pop_front()
            {
                if state.skip_if_action(&url).await {
                    continue;
                }
                if state.rules.of(&reader.fetcher, &url).await.is_ok_and(|rules| !rules.robots.is_url_allowed(&url)) {
                    counts.disallowed += 1;
                    continue;
                }
                begun += 1;
                in_flight.push_back(async move {
                    let fetch = PageFetch { state, from: &url, is_start: depth == 0 && !from_sitemap };
                    let outcome = state.reader.read_filtered(&url, &fetch).await;
                    (url, depth, outcome)
                });
            }
            let Some((url, depth, outcome)) = in_flight.next().await else { break };
            let Some(mut outcome) = outcome.transpose() else {
                counts.redirected += 1;
                continue;
            };
            match &mut outcome {
                Ok(page) => {
                    counts.read += 1;
                    refusals = 0;
                    state.record_final_url(&page.url, depth == 0 && !from_sitemap);
                    let links = std::mem::take(&mut page.converted.links);
                    state.record_actions(&links, &page.url).await;
                    let new = links.into_iter().map(|link| link.url).filter(|url| state.discover(url));
                    if depth < max_depth {
                        queue.extend(new.map(|url| (normalize(&url), depth + 1)));
                    } else {
                        counts.unvisited += new.count();
                    }
                }
                Err(error) => {
                    counts.failed += 1;
                    refusals += usize::from(matches!(error.code, Code::RateLimited | Code::Blocked));
                    first_error.get_or_insert_with(|| error.clone());
                }
            }
            let refusal = outcome.as_ref().err().filter(|_| refusals == Limits::current().refusals).cloned();
            let wants_more =
                on_page(CrawlResult { number: counts.read + counts.failed, url: url.clone(), depth, outcome })?;
            if let Some(error) = refusal {
                reader.fetcher.begin_cooldown(&url, &error).await;
                return Err(Error {
                    message: format!("the crawl stopped after {refusals} refusals: {error}"),
                    ..error
                });
            }
            if !wants_more {
                break;
            }
        }
        counts.unvisited += queue.len();
        counts.left = std::mem::take(&mut state.left.lock());
        match first_error {
            _ if counts.read > 0 => Ok(counts),
            Some(error) => Err(error),
            None if counts.disallowed > 0 => Err(disallowed(&start)),
            None => Err(Error::new(Code::Empty, format!("{} leads to no page of the crawl", display_url(&start)))
                .hint("Check the patterns to include and exclude.")),
        }
    }
}

impl CrawlState<'_> {
    /// Marks a URL as seen. Returns whether it belongs to the crawl and had not been seen before.
    fn discover(&self, url: &Url) -> bool {
        self.site.lock().contains(url) && self.seen.lock().insert(page_key(url))
    }

    async fn has_login(&self, url: &Url) -> bool {
        self.reader.fetcher.may_have_login(url).await
    }

    /// Records which links seem to be actions. One such link marks its URL, whatever other links to that URL say.
    async fn record_actions(&self, links: &[Link], page: &Url) {
        let mut has_login = HashMap::new();
        for link in links.iter().filter(|link| page_key(&link.url) != page_key(page)) {
            let origin = link.url.origin();
            if !has_login.contains_key(&origin) && self.site.lock().contains(&link.url) {
                has_login.insert(origin.clone(), self.has_login(&link.url).await);
            }
            if has_login.get(&origin) == Some(&true) {
                self.actions.lock().extend(why_action(link).map(|why| (page_key(&link.url), why)));
            }
        }
    }

    /// Returns whether to skip the URL because requesting it might change something as the user. If so, records it for
    /// the report.
    async fn skip_if_action(&self, url: &Url) -> bool {
        if !self.has_login(url).await || self.allowed.contains(&page_key(&without_tokens(url))) {
            return false;
        }
        let why = self.actions.lock().get(&page_key(url)).cloned().or_else(|| why_action_address(url));
        let Some(why) = why else { return false };
        self.left.lock().push(SkippedLink { url: without_tokens(url), why });
        true
    }

    /// Records the URL at which a page was found. A browser follows redirects by itself, so the filter may not have
    /// seen it.
    fn record_final_url(&self, url: &Url, is_start: bool) {
        self.seen.lock().insert(page_key(url));
        if is_start {
            self.site.lock().add_host(url);
        }
    }

    /// Fills the queue from the site's sitemaps, and returns any warnings.
    async fn seed(&self, start: &Url, max_pages: usize, queue: &mut VecDeque<(Url, usize)>) -> Result<Vec<String>> {
        let rules = self.rules.of(&self.reader.fetcher, start).await?;
        let sitemaps = match rules.sitemaps.as_slice() {
            _ if is_sitemap(start) => vec![start.clone()],
            [] => start.join("/sitemap.xml").into_iter().collect(),
            named => named.to_vec(),
        };
        let mut allowed = 0;
        let enqueue = |url: Url| {
            if self.discover(&url) {
                allowed += usize::from(rules.robots.is_url_allowed(&url));
                queue.push_back((normalize(&url), 0));
            }
            allowed <= max_pages
        };
        sitemap::for_each_page(&self.reader.fetcher, sitemaps, enqueue).await
    }
}

impl UrlFilter for PageFetch<'_> {
    async fn admit(&self, url: &Url, is_redirect: bool) -> Result<FilterDecision> {
        let CrawlState { reader, rules, .. } = self.state;
        if is_redirect
            && !self.is_start
            && page_key(url) != page_key(self.from)
            && (!self.state.discover(url) || self.state.skip_if_action(url).await)
        {
            return Ok(FilterDecision::Skip);
        }
        let rules = rules.of(&reader.fetcher, url).await?;
        if !rules.robots.is_url_allowed(url) {
            return Err(disallowed(url));
        }
        let rate = rules.robots.crawl_delay().filter(|delay| !delay.is_zero()).map(|delay| 1.0 / delay.as_secs_f64());
        Ok(FilterDecision::Allow(rate))
    }
}

fn is_sitemap(url: &Url) -> bool {
    let path = url.path().to_lowercase();
    path.contains("sitemap") && [".xml", ".xml.gz", ".txt"].iter().any(|suffix| path.ends_with(suffix))
}

fn disallowed(url: &Url) -> Error {
    Error::new(Code::Denied, format!("the site's robots.txt keeps crawlers from {}", display_url(url)))
        .hint("`tap read` reads one page that you ask for.")
}
