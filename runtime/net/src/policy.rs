//! The hooks through which the runner grants hosts and applies rate limits.

use std::time::Duration;

use async_trait::async_trait;
use tap_base::Result;
use url::Url;

/// The runner's decisions about each request and navigation.
#[async_trait]
pub trait RequestPolicy: Send + Sync {
    /// Whether the user lets the tap reach a host that is not among its own.
    async fn allows(&self, url: &Url) -> bool;

    /// Waits until the origin's rate limit allows a request. Fails during the origin's cooldown.
    async fn rate_limit(&self, url: &Url) -> Result<()>;

    /// Reports a 429 or a challenge, with the wait that the site asked for.
    fn refused(&self, url: &Url, wait: Option<Duration>);

    /// Reports that a site has asked for a pause, in a reply that was no refusal.
    async fn back_off(&self, _url: &Url, _wait: Duration) {}
}

/// The policy for our own requests, which belong to no tap. It grants no hosts, and has no rate limit.
pub(crate) struct NoPolicy;

#[async_trait]
impl RequestPolicy for NoPolicy {
    async fn allows(&self, _: &Url) -> bool {
        false
    }

    async fn rate_limit(&self, _: &Url) -> Result<()> {
        Ok(())
    }

    fn refused(&self, _: &Url, _: Option<Duration>) {}
}
