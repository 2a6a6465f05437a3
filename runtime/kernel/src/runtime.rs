//! A place where taps run, as one run holds it.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use tap_base::{Error, Result};
use tap_net::{CookieJar, Hosts, Network, is_on};
use url::Url;

use crate::kernel::Kernel;
use crate::static_page::Evaluator;
use crate::stored_login::StoredLogin;

/// One run's tab and cookies on one runtime. A tap shares it with its sub-taps, and each gets a [`Kernel`] of its own.
#[async_trait]
pub trait Runtime: Send + Sync {
    fn info(&self) -> &RuntimeInfo;

    /// A kernel on the run's tab. A browser should not start until the kernel is first used.
    async fn open(self: Arc<Self>, config: KernelConfig) -> Result<Arc<dyn Kernel>>;

    /// The cookies for the requests that the host sends for a tap.
    fn cookie_jar(self: Arc<Self>) -> Arc<dyn CookieJar>;

    fn status(&self) -> TabStatus;

    /// Fails if the runtime could not be started, as when no browser is installed.
    fn check_available(&self) -> Result<()> {
        Ok(())
    }

    /// Whether requests to the address are known to be made as a signed-in user.
    async fn has_login(&self, url: &Url) -> bool {
        self.info().logins.include(url)
    }

    /// The runtime's logins, if they can be read without starting it.
    async fn stored_login(&self) -> Result<Option<StoredLogin>> {
        Ok(None)
    }

    /// The address of the run's page, if it has one.
    async fn location(&self) -> Option<Url> {
        None
    }

    /// Sets the page that the tab opens before its next use: the one where a sub-tap on another tab ended.
    fn continue_at(&self, _url: Option<Url>) {}

    /// The tabs that last between commands.
    async fn tabs(&self) -> Result<Vec<TabInfo>> {
        Ok(vec![])
    }

    /// Closes the tab of the run's session, and returns whether it had one.
    async fn close_session(&self) -> Result<bool> {
        Ok(false)
    }

    /// Ends the run's use of the tab. With `keep`, the runtime may leave it open for the site's next tap.
    async fn release(&self, _keep: bool) -> Result<()> {
        Ok(())
    }
}

impl dyn Runtime {
    /// [`Runtime::has_login`] for a tap's page, or where that is not known, for any of its hosts.
    pub async fn has_login_for(&self, page: Option<&Url>, hosts: &Hosts) -> bool {
        match (page, &self.info().logins) {
            (Some(url), _) => self.has_login(url).await,
            (None, Logins::InCookies) => {
                stream::iter(hosts.front_pages()).any(async |url| self.has_login(&url).await).await
            }
            (None, logins) => logins.listed().iter().any(|site| hosts.may_reach(site)),
        }
    }
}

/// The facts about a runtime that policy depends on. They are known without starting it.
pub struct RuntimeInfo {
    pub name: String,
    pub logins: Logins,
    /// Whether it has none of the user's cookies or pages, because it serves an installed tap with no grant for them.
    pub is_guest: bool,
    /// Whether it can enforce [`Confinement::Page`]. Installed taps run only where that is so.
    pub can_confine: bool,
    /// How to sign in there, if not with `tap login`.
    pub sign_in_hint: Option<&'static str>,
}

/// What is known about where the user is signed in.
pub enum Logins {
    /// On these sites alone, as in a profile of ours.
    Listed(Vec<String>),
    /// On any site that has cookies, which can be looked up cheaply.
    InCookies,
    /// Perhaps on any site.
    Unknown,
}

impl Logins {
    pub fn listed(&self) -> &[String] {
        if let Self::Listed(sites) = self { sites } else { &[] }
    }

    /// Whether one of the listed sites is the address's.
    pub fn include(&self, url: &Url) -> bool {
        self.listed().iter().any(|site| is_on(site, url))
    }

    /// Whether any site at all may have a login, as in the user's own browser.
    pub fn may_be_anywhere(&self) -> bool {
        !matches!(self, Self::Listed(_))
    }
}

/// How far a run has used a runtime.
#[derive(Clone, Default)]
pub struct TabStatus {
    /// Whether the run has tried to start the runtime, and whether that succeeded.
    pub is_requested: bool,
    pub is_started: bool,
    pub has_page: bool,
    /// Whether a request has carried a login's cookies, though the runtime may not have started.
    pub has_sent_login: bool,
    /// Set if the runtime refused to run the tap as a guest.
    pub guest_refusal: Option<Error>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TabInfo {
    pub session: Option<String>,
    pub id: String,
    pub url: String,
    pub title: String,
}

/// What a kernel is given for one tap.
pub struct KernelConfig {
    /// The tap's HTTP client. It also holds the tap's hosts, limits and effects, and the history of its requests.
    pub network: Arc<Network>,
    /// The tap's engine, for a kernel that has no JavaScript of its own.
    pub evaluator: Arc<dyn Evaluator>,
    pub confinement: Confinement,
}

/// How strictly a tap's hosts apply to the scripts that it runs in a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    /// Only to the pages that the tab opens.
    #[default]
    Navigation,
    /// Also to the requests that the script makes directly. This catches a mistake, but not a trick.
    Calls,
    /// To every way of sending data out of the page. This is for code that the user did not write.
    Page,
}
