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

#[derive(Default)]
pub struct RobotsCache(Mutex<HashMap<Origin, Result<Arc<Robots>>>>);

impl RobotsCache {
    /// Returns the rules for the URL's origin. Fails if they cannot be fetched, since nothing may then be crawled.
    pub async fn of(&self, fetcher: &PageFetcher, url: &Url) -> Result<Arc<Robots>> {
        let mut known = self.0.lock().await;
        if let Entry::Vacant(unknown) = known.entry(url.origin()) {
            unknown.insert(fetch(fetcher, url).await.map(Arc::new));
        }
        known[&url.origin()].clone()
    }
}

async fn fetch(fetcher: &PageFetcher, url: &Url) -> Result<Robots> {
    let address = url.join("/robots.txt").unwrap_or(url.clone());
    let reply = fetcher.get(&Request::get(address), None, |_, _| Ok(())).await?;
    match reply.head.status_error() {
        None => Ok(Robots::parse(reply.lossy_text().as_bytes(), USER_AGENT_TOKEN)),
        Some(error) if reply.head.status >= 500 || reply.head.status == 429 => {
            Err(Error { message: format!("{error}, so the site's rules for crawlers are not known"), ..error })
        }
        Some(_) => Ok(Robots::allow_all()),
    }
}
