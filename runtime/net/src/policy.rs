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

    /// Is told of a 429 or a challenge, and of the wait that the site asked for.
    fn refused(&self, url: &Url, wait: Option<Duration>);
}

/// The policy of a request that is ours, and no tap's.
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
