//! Constructs the runtimes for a run.

use std::path::PathBuf;
use std::sync::Arc;

use tap_base::{Code, Error, Limits, Result};
use tap_daemon::{
    BrowserConfig, BrowserKind, BrowserRuntime, Guest, ProgramRequest, SessionProgram, TabRequest, TapeMode,
};
use tap_external::{ExternalRuntime, Launch, OwnProcess, ProgramHost, Registry};
use tap_http::HttpRuntime;
use tap_kernel::Runtime;
use tap_library::Home;
use tap_net::tape::Tape;
use tap_net::{Cookie, MemoryJar};

use super::target::{RuntimeName, Target, conflict, first_given};

#[derive(Clone, Copy)]
pub struct TabsConfig<'a> {
    pub home: &'a Home,
    pub target: &'a Target,
    /// The tap's site and name.
    pub site: &'a str,
    pub name: &'a str,
    pub tape: Option<&'a Tape>,
    pub limits: Limits,
}

/// The two tabs that a tap shares with its sub-taps: one with no browser, and one in the browser that the target means.
/// A tap can move from the first to the second, and its cookies and its page's address go with it.
#[derive(Clone)]
pub struct Tabs {
    http: Arc<HttpRuntime>,
    pub browser: Arc<dyn Runtime>,
    /// Where what is learned about pages in that browser is kept.
    pub(crate) cache_folder: Option<PathBuf>,
}

impl Tabs {
    pub fn new(config: &TabsConfig) -> Result<Self> {
        Self::for_user_or_guest(config, None)
    }

    /// Tabs with none of the user's cookies, for a tap of an installed source. It still sees its caller's static page.
    pub(crate) fn for_guest(&self, config: &TabsConfig, source: &str) -> Result<Self> {
        let guest = Guest { source: source.into(), caller_has_page: self.browser.status().has_page };
        Self::for_user_or_guest(config, Some(guest)).inspect(|tabs| tabs.http.share_page_from(&self.http))
    }

    fn for_user_or_guest(config: &TabsConfig, guest: Option<Guest>) -> Result<Self> {
        let http = Arc::<HttpRuntime>::default();
        if let RuntimeName::External(name) = &config.target.runtime {
            // It cannot see a page's first requests, so nothing that it finds of a page is certain enough to keep.
            return Ok(Self { http, browser: Arc::new(config.external(name)?), cache_folder: None });
        }
        let browser = Arc::new(config.chromium_for(guest, http.cookies())?);
        Ok(Self { http, browser, cache_folder: Some(config.target.profile(config.home)?.folder().into()) })
    }

    pub fn http(&self) -> Arc<dyn Runtime> {
        self.http.clone()
    }

    /// A tab with no browser whose cookies go nowhere.
    pub(crate) fn throwaway_http() -> Arc<dyn Runtime> {
        Arc::<HttpRuntime>::default()
    }

    /// A tab with no browser that has the browser's logins, given all its cookies. With `None`, they have ended.
    pub(crate) fn signed_in_http(&self, cookies: Option<&[Cookie]>) -> Arc<dyn Runtime> {
        Arc::new(HttpRuntime::signed_in(self.browser.clone(), cookies))
    }

    /// Goes on from the page where a guest's tabs ended, with none of its cookies.
    pub(crate) async fn continue_after(&self, guest: &Self) {
        self.http.share_page_from(&guest.http);
        let static_page = guest.http.location().await.filter(|_| !self.browser.status().has_page);
        self.browser.continue_at(guest.browser.location().await.or(static_page));
    }
}

impl TabsConfig<'_> {
    /// Our own Chrome, the extension's browser, or the one that `--cdp` names.
    pub fn chromium(&self) -> Result<BrowserRuntime> {
        self.chromium_for(None, Arc::default())
    }

    fn external(&self, name: &str) -> Result<ExternalRuntime> {
        let Self { home, target, limits, .. } = *self;
        let launch = Launch::of(&Registry::read(home)?, name, target.headed).ok_or_else(|| Registry::unknown(name))?;
        let other_browser = first_given([
            (target.cdp.is_some(), "--cdp"),
            (target.tab.is_some(), "--tab"),
            (target.profile.is_some(), "--profile"),
            (target.proxy.is_some(), "--proxy"),
        ]);
        if let Some(flag) = other_browser {
            return Err(conflict(flag, name));
        }
        if self.tape.is_some() {
            return Err(Error::new(Code::Unsupported, format!("the {name} runtime cannot record or replay a run"))
                .hint("Use --runtime chrome, which sees all of a page's requests."));
        }
        let host: Box<dyn ProgramHost> = match target.session.clone() {
            Some(session) => {
                let request =
                    ProgramRequest { launch: launch.clone(), session, owner_lock: target.session_lock.clone(), limits };
                Box::new(SessionProgram::new(home.clone(), request))
            }
            None => Box::new(OwnProcess::new(launch.clone())),
        };
        Ok(ExternalRuntime::new(&launch, host, limits))
    }

    fn chromium_for(&self, guest: Option<Guest>, early_cookies: Arc<MemoryJar>) -> Result<BrowserRuntime> {
        let Self { home, target, limits, .. } = *self;
        let is_replay = self.tape.is_some_and(|tape| tape.replays);
        // An extension can neither seal a replay off from the network, nor keep a guest apart from the user.
        let is_extension = target.means_extension(home)? && !is_replay && guest.is_none();
        if target.tab.is_some() && target.cdp.is_none() {
            return Err(Error::new(Code::Usage, "--tab names a tab of the browser that --cdp names")
                .hint("In other browsers, tabs go by --session."));
        }
        let profile = target.profile(home)?;
        let kind = match &target.cdp {
            Some(url) => BrowserKind::Remote(url.clone()),
            None if is_extension => BrowserKind::Extension,
            None => {
                BrowserKind::Own { profile: profile.name.clone(), headed: target.headed, proxy: target.proxy.clone() }
            }
        };
        let uses_logins = matches!(kind, BrowserKind::Own { .. })
            && guest.is_none()
            && target.runtime != RuntimeName::Http
            && !is_replay;
        let logins = if uses_logins { profile.logins()? } else { vec![] };
        let tab = TabRequest {
            session: target.session.clone(),
            owner_lock: target.session_lock.clone(),
            site: self.site.into(),
            name: self.name.into(),
            tab: target.tab.clone(),
            guest,
            tape_mode: self
                .tape
                .map(|tape| if tape.replays { TapeMode::Replay(tape.recording()) } else { TapeMode::Record }),
            limits,
        };
        let login_sites = logins.into_iter().map(|login| login.site).collect();
        Ok(BrowserRuntime::new(BrowserConfig { home: home.clone(), kind, tab, login_sites, early_cookies }))
    }
}
