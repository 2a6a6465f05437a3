//! The cookies of a run on `http` that uses a browser's logins.

use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use tap_kernel::Runtime;
use tap_net::{CookieJar, Identity, MemoryJar};
use url::Url;

/// A site with a login has the browser's cookies. Any other has the run's own, which must not reach the browser.
pub struct LoginJar {
    pub browser: Arc<dyn Runtime>,
    /// It also has a copy of the logins' cookies, which a page's scripts read.
    pub own: Arc<MemoryJar>,
    /// Whether to act as a browser whose logins have ended, which has only its user agent left.
    pub has_ended: bool,
}

#[async_trait]
impl CookieJar for LoginJar {
    async fn identity(&self, url: &Url) -> Result<Identity> {
        let own = self.own.identity(url).await?;
        if !self.browser.info().logins.include(url) {
            return Ok(own);
        }
        let browsers = self.browser.clone().cookie_jar().identity(url).await?;
        Ok(if self.has_ended { Identity { cookies: own.cookies, ..browsers } } else { browsers })
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        if !self.has_ended && self.browser.info().logins.include(url) {
            self.browser.clone().cookie_jar().store(url, lines.clone()).await?;
        }
        self.own.store(url, lines).await
    }
}
