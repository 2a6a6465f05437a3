//! The `chrome` and `extension` runtimes, whose tabs live in the daemon.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tap_base::{Code, Error, Result};
use tap_chrome::{Call, PageReport, Policy, SessionSteps};
use tap_kernel::{Kernel, KernelConfig, Logins, Markup, Runtime, RuntimeInfo, StoredLogin, TabInfo, TabStatus};
use tap_net::wall::PageSnapshot;
use tap_net::{Cookie, CookieJar, Identity, MemoryJar};
use url::Url;

use super::connection::{self, DaemonConnection};
use super::kernel::BrowserKernel;
use super::profile_jar::ProfileJar;
use super::tab::{BrowserConfig, BrowserKind, RemoteTab};
use crate::Profile;
use crate::page_tokens::Tokens;
use crate::protocol::{Request, Status};

const EXTENSION_SIGN_IN: &str = "Sign in at your browser. For a login made with `tap login`, add --runtime chrome.";

pub struct BrowserRuntime {
    info: RuntimeInfo,
    tab: Arc<RemoteTab>,
}

impl BrowserRuntime {
    pub fn new(config: BrowserConfig) -> Self {
        let info = RuntimeInfo {
            name: config.kind.runtime_name().into(),
            logins: match config.kind {
                BrowserKind::Own { .. } => Logins::Listed(config.login_sites.clone()),
                BrowserKind::Remote(_) => Logins::Unknown,
                BrowserKind::Extension => Logins::InCookies,
            },
            is_guest: config.tab.guest.is_some(),
            can_confine: true,
            sign_in_hint: (config.kind == BrowserKind::Extension).then_some(EXTENSION_SIGN_IN),
        };
        Self { info, tab: RemoteTab::new(config).into() }
    }

    /// Starts the daemon and the browser on the first call.
    pub async fn connect(&self) -> Result<&DaemonConnection> {
        self.tab.connect().await
    }

    /// Opens a page outside any tap, and returns it as it then stands.
    pub async fn visit(&self, url: &Url) -> Result<Option<PageSnapshot>> {
        let policy = Policy { limits: self.tab.config.tab.limits, ..Policy::default() };
        self.tab.call(Call::Nav(url.to_string()), &policy).await?.result?;
        let reply = self.tab.call(Call::Report { markup: Markup::Always, is_last: false }, &policy).await?;
        Ok(connection::read::<PageReport>(reply.result?)?.snapshot(true))
    }

    /// Opens a page for a person, and waits until they close its window or `done` resolves.
    pub async fn open_for_person(
        &self,
        url: &Url,
        done: impl Future<Output = ()>,
        timeout: Option<Duration>,
    ) -> Result<()> {
        let connection = self.connect().await?;
        let opening_failed = async {
            match self.visit(url).await {
                Ok(_) => std::future::pending().await,
                // They may close the window before the page has loaded.
                Err(error) if error.code == Code::NoBrowser => Ok(()),
                Err(error) => Err(error),
            }
        };
        tokio::select! {
            outcome = opening_failed => outcome,
            closed = connection.ask(Request::WatchLogin) => closed,
            () = done => Ok(()),
            () = tokio::time::sleep(timeout.unwrap_or(Duration::MAX)) => {
                Err(Error::new(Code::Timeout, "the work at the window was not finished in time"))
            }
        }
    }

    /// Keeps what a person does in the tab as steps. `script` is the recorder, which runs in each document.
    pub async fn record_steps(&self, script: String) -> Result<()> {
        self.tab.call(Call::RecordSteps(script), &Policy::default()).await?.result.map(drop)
    }

    /// What has been done since the last `nav`, in the run's tab or else in its session's.
    pub async fn steps(&self) -> Result<SessionSteps> {
        if self.may_have_tabs().await? {
            self.connect().await?.ask(Request::Steps).await
        } else {
            Ok(SessionSteps::default())
        }
    }

    /// False for a Chrome of ours that is not running, which need not be started to show that it has no tabs.
    async fn may_have_tabs(&self) -> Result<bool> {
        let BrowserKind::Own { profile, .. } = &self.tab.config.kind else { return Ok(true) };
        let Some(daemon) = DaemonConnection::existing(&self.tab.config.home).await else { return Ok(false) };
        Ok(daemon.ask::<Status>(Request::Status).await?.browsers.iter().any(|open| open.browser == *profile))
    }

    /// The cookies of our own profile, until the run has a Chrome to ask. One that has never been started has no user agent.
    fn profile_jar(&self) -> Result<Option<ProfileJar<'_>>> {
        let BrowserConfig { home, kind: BrowserKind::Own { profile, .. }, .. } = &self.tab.config else {
            return Ok(None);
        };
        if self.status().is_requested || self.tab.config.login_sites.is_empty() {
            return Ok(None);
        }
        let profile = Profile::open(home, profile)?;
        let Tokens { user_agent, pages } = profile.tokens()?;
        Ok(user_agent.map(|user_agent| ProfileJar { home, profile, user_agent, pages }))
    }

    fn has_cookies_in_browser(&self, url: &Url) -> bool {
        let RuntimeInfo { logins, is_guest, .. } = &self.info;
        self.tab.has_page() || logins.include(url) || (logins.may_be_anywhere() && !is_guest)
    }
}

#[async_trait]
impl Runtime for BrowserRuntime {
    fn info(&self) -> &RuntimeInfo {
        &self.info
    }

    async fn open(self: Arc<Self>, config: KernelConfig) -> Result<Arc<dyn Kernel>> {
        Ok(Arc::new(BrowserKernel::new(self.tab.clone(), config)))
    }

    fn cookie_jar(self: Arc<Self>) -> Arc<dyn CookieJar> {
        self
    }

    fn status(&self) -> TabStatus {
        self.tab.state.lock().status.clone()
    }

    fn check_available(&self) -> Result<()> {
        self.tab.config.kind.locate().map(drop)
    }

    /// The user's own browser keeps no list of logins, so there any cookie counts as one. While the extension is
    /// paused, none does. Any other failure to look is no proof that there is none.
    async fn has_login(&self, url: &Url) -> bool {
        let Logins::InCookies = self.info.logins else { return self.info.logins.include(url) };
        self.tab.cookies(url).await.map_or_else(|error| error.code != Code::Denied, |cookies| !cookies.is_empty())
    }

    async fn stored_login(&self) -> Result<Option<StoredLogin>> {
        let Some(jar) = self.profile_jar()? else { return Ok(None) };
        Ok(Some(StoredLogin { cookies: jar.all().await?, pages: jar.pages }))
    }

    async fn location(&self) -> Option<Url> {
        let opened = self.tab.opened().filter(|_| self.tab.has_page())?;
        opened.connection.ask(Request::Call(Call::Location, Box::default())).await.ok()?
    }

    fn continue_at(&self, url: Option<Url>) {
        self.tab.state.lock().pending_url = url;
    }

    async fn tabs(&self) -> Result<Vec<TabInfo>> {
        if self.may_have_tabs().await? { self.connect().await?.ask(Request::Tabs).await } else { Ok(vec![]) }
    }

    async fn close_session(&self) -> Result<bool> {
        Ok(self.may_have_tabs().await? && self.connect().await?.ask(Request::CloseSession).await?)
    }

    async fn release(&self, keep: bool) -> Result<()> {
        match self.tab.opened() {
            Some(opened) => opened.connection.ask(Request::Release { keep }).await,
            None => Ok(()),
        }
    }
}

#[async_trait]
impl CookieJar for BrowserRuntime {
    async fn identity(&self, url: &Url) -> Result<Identity> {
        if !self.has_cookies_in_browser(url) {
            return self.tab.config.early_cookies.identity(url).await;
        }
        if let Some(jar) = self.profile_jar()? {
            self.tab.state.lock().status.has_sent_login = true;
            let cookies = MemoryJar::default();
            jar.all().await?.iter().for_each(|cookie| cookies.add(cookie));
            return Ok(Identity { cookies: cookies.line(url, true), user_agent: Some(jar.user_agent) });
        }
        let cookies = self.tab.cookies(url).await.inspect_err(|error| self.tab.note_if_lost(error))?;
        let user_agent = self.tab.opened().map(|opened| opened.user_agent.clone());
        Ok(Identity { cookies: Cookie::line(cookies), user_agent })
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        if !self.has_cookies_in_browser(url) {
            return self.tab.config.early_cookies.store(url, lines).await;
        }
        let cookies = lines.iter().filter_map(|line| Cookie::parse(url, line)).collect();
        if let Some(jar) = self.profile_jar()? {
            return jar.store(cookies).await;
        }
        self.connect().await?.ask(Request::SetCookies(cookies)).await.inspect_err(|error| self.tab.note_if_lost(error))
    }
}
