//! A run's place in a browser. Nothing is started until the run asks for what only a browser can do.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tap_base::{Code, Error, Limits, Result};
use tap_chrome::{Call, PageReport, Policy};
use tap_library::Home;
use tap_net::wall::PageSnapshot;
use tap_net::{Cookie, CookieJar, Hosts, Identity, MemoryJar, is_on};
use tokio::sync::OnceCell;
use url::Url;

use super::{DaemonConnection, connection};
use crate::protocol::{Reply, Request, Source, TabRequest};

type Find = Box<dyn Fn() -> Result<Source> + Send + Sync>;

/// Whose browser it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrowserKind {
    Own,
    Remote,
    Extension,
}

impl BrowserKind {
    /// Whether any site may have a login there.
    pub fn is_users(self) -> bool {
        self != Self::Own
    }

    pub fn runtime(self) -> &'static str {
        if self == Self::Extension { "extension" } else { "chrome" }
    }
}

/// What a tap shares with its sub-taps.
pub struct BrowserHandle {
    home: Home,
    find: Find,
    tab_request: TabRequest,
    /// The connection, and the browser's user agent.
    opened: OnceCell<(DaemonConnection, String)>,
    /// Whether the run has asked for the browser.
    is_wanted: AtomicBool,
    has_page: AtomicBool,
    pub place: BrowserKind,
    /// The sites whose requests carry the browser's cookies even before a page is open.
    signed_in: Vec<String>,
    /// The cookies of requests that were made before that.
    early: Arc<MemoryJar>,
    /// Where a sub-tap that did not use this tab has left its own.
    left_at: Mutex<Option<Url>>,
    /// Set if the browser or the daemon ended while the run was using it.
    loss: OnceLock<Error>,
    /// Set if a guest's run cannot do without the profile.
    refused_guest: OnceLock<Error>,
}

impl BrowserHandle {
    /// `find` is not called unless a browser is needed.
    pub fn new(
        home: Home,
        place: BrowserKind,
        find: Find,
        tab_request: TabRequest,
        signed_in: Vec<String>,
        early: Arc<MemoryJar>,
    ) -> Self {
        let (opened, is_wanted, has_page, left_at, loss, refused_guest) = Default::default();
        Self {
            home,
            find,
            tab_request,
            opened,
            is_wanted,
            has_page,
            place,
            signed_in,
            early,
            left_at,
            loss,
            refused_guest,
        }
    }

    pub fn has_page(&self) -> bool {
        self.has_page.load(Ordering::Relaxed)
    }

    pub fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    pub fn is_open(&self) -> bool {
        self.opened.initialized()
    }

    fn is_signed_in(&self, url: &Url) -> bool {
        self.signed_in.iter().any(|site| is_on(site, url))
    }

    /// The user's own browser keeps no list of logins, so there any cookie counts as one. While the extension is paused,
    /// none does. Another failure to look is no proof that there is none.
    pub async fn has_login(&self, url: &Url) -> bool {
        if self.place != BrowserKind::Extension {
            return self.is_signed_in(url);
        }
        let cookies = async { self.link().await?.ask::<Vec<Cookie>>(Request::Cookies(url.clone())).await };
        cookies.await.map_or_else(|error| error.code != Code::Denied, |it| !it.is_empty())
    }

    /// For the tap's page, or where that is not known, for any of its hosts.
    pub async fn has_login_for(&self, page: Option<&Url>, hosts: &Hosts) -> bool {
        match page {
            Some(url) => self.has_login(url).await,
            None if self.place == BrowserKind::Extension => {
                stream::iter(hosts.front_pages()).any(async |url| self.has_login(&url).await).await
            }
            None => self.signed_in.iter().any(|site| hosts.may_reach(site)),
        }
    }

    /// The sites that have a login.
    pub fn logins(&self) -> &[String] {
        &self.signed_in
    }

    pub fn loss(&self) -> Option<Error> {
        self.loss.get().cloned()
    }

    pub fn refused_guest(&self) -> Option<Error> {
        self.refused_guest.get().cloned()
    }

    pub fn is_guest(&self) -> bool {
        self.tab_request.guest.is_some()
    }

    pub(crate) fn note_loss(&self, error: &Error) {
        if error.code == Code::NoBrowser && self.is_open() {
            self.loss.get_or_init(|| error.clone());
        }
    }

    /// Whether the run is in a session that the user has named, and so shares its tab with other commands.
    pub(crate) fn is_in_session(&self) -> bool {
        self.tab_request.session.is_some()
    }

    pub(crate) async fn has_daemon(&self) -> bool {
        DaemonConnection::existing(&self.home).await.is_some()
    }

    pub fn can_open(&self) -> Result<()> {
        (self.find)().map(drop)
    }

    pub fn leave_at(&self, url: Option<Url>) {
        *self.left_at.lock() = url;
    }

    /// Starts the daemon and the browser, the first time.
    pub async fn link(&self) -> Result<&DaemonConnection> {
        self.is_wanted.store(true, Ordering::Relaxed);
        let open = async || {
            let source = (self.find)()?;
            let link = DaemonConnection::open(&self.home).await?;
            let user_agent = link.ask(Request::Open(source, self.tab_request.clone().into())).await?;
            Ok::<_, Error>((link, user_agent))
        };
        Ok(&self.opened.get_or_try_init(open).await?.0)
    }

    pub(crate) async fn call(&self, call: Call, policy: &Policy) -> Result<Reply> {
        let link = self.link().await?;
        if !self.has_page.swap(true, Ordering::Relaxed) {
            self.bring_early_cookies(link).await?;
        }
        let left_at = self.left_at.lock().take();
        if let Some(url) = left_at.filter(|_| !matches!(call, Call::Nav(_) | Call::PageReport { .. })) {
            link.send(Request::Call(Call::Nav(url.into()), policy.clone().into())).await?.result?;
        }
        let reply = link.send(Request::Call(call, policy.clone().into())).await?;
        if let Err(error @ Error { code: Code::LoginRequired, .. }) = &reply.result {
            self.refused_guest.get_or_init(|| error.clone());
        }
        Ok(reply)
    }

    /// Where the run's tab is, if it has one.
    pub async fn location(&self) -> Option<Url> {
        let (link, _) = self.opened.get().filter(|_| self.has_page())?;
        link.ask(Request::Call(Call::Location, Box::default())).await.ok()?
    }

    /// Opens a page for no tap, and gives it as it then stands.
    pub async fn visit(&self, url: &Url, limits: &Limits) -> Result<Option<PageSnapshot>> {
        let policy = Policy { limits: *limits, ..Policy::default() };
        self.call(Call::Nav(url.to_string()), &policy).await?.result?;
        let witness: PageReport =
            connection::read(self.call(Call::PageReport { whole: true, is_last: false }, &policy).await?.result?)?;
        Ok(witness.seen(true))
    }

    /// Those that the browser lacks: a cookie given to a stranger must never replace the user's own.
    async fn bring_early_cookies(&self, link: &DaemonConnection) -> Result<()> {
        for cookie in self.early.all() {
            let Ok(url) = format!("https://{}{}", cookie.domain.trim_start_matches('.'), cookie.path).parse() else {
                continue;
            };
            if link.ask::<Vec<Cookie>>(Request::Cookies(url)).await?.iter().all(|it| it.name != cookie.name) {
                link.ask::<()>(Request::SetCookies(vec![cookie])).await?;
            }
        }
        Ok(())
    }

    /// With `keep`, a tab of the run's own stays open for the site's next tap.
    pub async fn release(&self, keep: bool) -> Result<()> {
        match self.opened.get() {
            Some((link, _)) => link.ask(Request::Release { keep }).await,
            None => Ok(()),
        }
    }

    fn uses_browser(&self, url: &Url) -> bool {
        self.has_page() || self.is_signed_in(url) || (self.place.is_users() && !self.is_guest())
    }
}

#[async_trait]
impl CookieJar for BrowserHandle {
    async fn identity(&self, url: &Url) -> Result<Identity> {
        if !self.uses_browser(url) {
            return self.early.identity(url).await;
        }
        let cookies = self.link().await?.ask::<Vec<Cookie>>(Request::Cookies(url.clone())).await;
        let cookies = cookies.inspect_err(|error| self.note_loss(error))?;
        Ok(Identity { cookies: Cookie::line(cookies), user_agent: self.opened.get().map(|(_, agent)| agent.clone()) })
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        if !self.uses_browser(url) {
            return self.early.store(url, lines).await;
        }
        let cookies = lines.iter().filter_map(|line| Cookie::parse(url, line)).collect();
        self.link().await?.ask(Request::SetCookies(cookies)).await.inspect_err(|error| self.note_loss(error))
    }
}
