//! The cookies of one of our profiles, for a run that has not started Chrome.
//!
//! A running Chrome has the newest cookies, so it is asked where there is one. A cookie that a site renews is always added to
//! the profile's list of renewed ones, which Chrome takes at once, or else when it next starts.

use std::collections::BTreeMap;

use tap_base::Result;
use tap_kernel::PageTokens;
use tap_library::Home;
use tap_net::Cookie;

use super::connection::DaemonConnection;
use crate::Profile;
use crate::protocol::Request;

pub struct ProfileJar<'a> {
    pub home: &'a Home,
    pub profile: Profile,
    pub user_agent: String,
    pub pages: BTreeMap<String, PageTokens>,
}

impl ProfileJar<'_> {
    pub async fn all(&self) -> Result<Vec<Cookie>> {
        self.sync_with_chrome().await.map_or_else(|| self.profile.cookies(), Ok)
    }

    pub async fn store(&self, cookies: Vec<Cookie>) -> Result<()> {
        self.profile.add_renewed_cookies(cookies)?;
        self.sync_with_chrome().await;
        Ok(())
    }

    /// Gives a running Chrome the renewed cookies, and returns all that it has.
    async fn sync_with_chrome(&self) -> Option<Vec<Cookie>> {
        let daemon = DaemonConnection::handshake(self.home).await.ok()??;
        daemon.ask(Request::SyncCookies(self.profile.name.clone())).await.ok()?
    }
}
