use std::time::Duration;

use async_trait::async_trait;
use tap_base::Result;
use url::Url;

/// The runner's say in each request and navigation.
#[async_trait]
pub trait RequestPolicy: Send + Sync {
    /// Whether the user lets the tap reach a host that is not among its own.
    async fn allows(&self, url: &Url) -> bool;

    /// Waits for the origin's turn, or refuses while it rests.
    async fn pace(&self, url: &Url) -> Result<()>;

    /// Hears of a 429 or a challenge, and of the wait that the site asked for.
    fn refused(&self, url: &Url, wait: Option<Duration>);
}
