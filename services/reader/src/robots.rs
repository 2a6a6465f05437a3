//! Fetches each origin's robots.txt once, and interprets it by RFC 9309.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use robotxt::Robots;
use tap_base::{Error, Result};
use tap_net::Request;
use tokio::sync::Mutex;
use url::{Origin, Url};

use crate::fetcher::PageFetcher;

/// The name that a `User-agent` line must give to address tap.
const USER_AGENT_TOKEN: &str = "tap";

pub struct Rules {
    pub robots: Robots,
    pub sitemaps: Vec<Url>,
}

#[derive(Default)]
pub struct RobotsCache(Mutex<HashMap<Origin, Result<Arc<Rules>>>>);

impl RobotsCache {
    /// Returns the rules for the URL's origin. Fails if they cannot be fetched, since nothing may then be crawled.
    pub async fn of(&self, fetcher: &PageFetcher, url: &Url) -> Result<Arc<Rules>> {
        let mut known = self.0.lock().await;
        if let Entry::Vacant(unknown) = known.entry(url.origin()) {
            unknown.insert(fetch(fetcher, url).await.map(Arc::new));
        }
        known[&url.origin()].clone()
    }
}

async fn fetch(fetcher: &PageFetcher, url: &Url) -> Result<Rules> {
    let address = url.join("/robots.txt").unwrap_or(url.clone());
    let reply = fetcher.get(&Request::get(address.clone()), None, |_, _| Ok(())).await?;
    match reply.head.status_error() {
        None => {
            let text = reply.lossy_text();
            // The parser passes over a sitemap whose address is relative, as many are.
            let fields = text.lines().filter_map(|line| line.split('#').next()?.split_once(':'));
            let named =
                fields.filter(|(name, value)| name.trim().eq_ignore_ascii_case("sitemap") && !value.trim().is_empty());
            let sitemaps = named.filter_map(|(_, value)| address.join(value.trim()).ok()).collect();
            Ok(Rules { robots: Robots::parse(text.as_bytes(), USER_AGENT_TOKEN), sitemaps })
        }
        Some(error) if reply.head.status >= 500 || reply.head.status == 429 => {
            Err(Error { message: format!("{error}, so the site's rules for crawlers are not known"), ..error })
        }
        Some(_) => Ok(Rules { robots: Robots::allow_all(), sitemaps: vec![] }),
    }
}
