//! The part of an order that sub-taps inherit: where the run happens, and how it is judged.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Limits, Result};
use tap_daemon::{BrowserHandle, BrowserKind, Guest, Profile, Source, TabRequest, TapeMode};
use tap_library::Home;
use tap_net::tape::Tape;
use tap_net::wall::PageSnapshot;
use tap_net::{MemoryJar, WriteLog};
use url::Url;

use crate::{Consent, JobContext};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    #[default]
    Auto,
    Http,
    /// The browser that `Auto` would use.
    Browser,
    Chrome,
    Extension,
}

/// Is left the last page of a run, whether or not the run succeeds.
pub type Observer = Arc<Mutex<Option<PageSnapshot>>>;

#[derive(Clone, Default)]
pub struct Options {
    pub runtime: Runtime,
    pub profile: Option<String>,
    pub session: Option<String>,
    /// A file that this process keeps locked. The session ends when the process does.
    pub session_lock: Option<PathBuf>,
    pub headed: bool,
    /// A browser that is not ours, and the tab of it that the user names.
    pub cdp: Option<Url>,
    pub tab: Option<String>,
    /// In place of the environment's, for a [`crate::PageFetcher`].
    pub proxy: Option<Url>,
    pub timeout: Option<Duration>,
    /// Whether a warning about the rows is a failure.
    pub strict: bool,
    /// Whether the page is taken as it is, a wall or an error page too, as one who explores a site wants.
    pub unjudged: bool,
    pub dry_run: bool,
    /// Requests a second to each origin. 0 ends pacing and rests.
    pub rate: Option<f64>,
    /// Whether the run is one of several checks. A refusal is then a finding, and begins no rest that would hide the others.
    pub probing: bool,
    /// Whether a tab of the run's own is closed, and not left for the site's next tap.
    pub tidies: bool,
    pub consent: Consent,
    pub job_context: Option<JobContext>,
    pub tape: Option<Arc<Tape>>,
    pub observer: Option<Observer>,
    /// Is left the run's writes, for a caller that would otherwise run the tap again.
    pub write_log: Option<Arc<WriteLog>>,
}

impl Options {
    pub fn limits(&self) -> Limits {
        self.timeout.map_or_else(Limits::current, |time| Limits::current().within(time))
    }

    pub fn profile(&self, home: &Home) -> Result<Profile> {
        Profile::open(home, self.profile.as_deref().unwrap_or("default"))
    }

    pub(crate) fn replays(&self) -> bool {
        self.tape.as_ref().is_some_and(|it| it.replays)
    }

    pub(crate) fn recorded_runtime(&self) -> Option<String> {
        self.tape.as_ref().filter(|it| it.replays)?.annotate(|notes| notes.runtime.clone())
    }

    /// Whether a browser can be had.
    pub fn has_browser(&self, home: &Home) -> bool {
        self.runtime != Runtime::Http
            && self.browser(home, ["", ""], Default::default()).and_then(|it| it.can_open()).is_ok()
    }

    /// With `Auto` narrowed to its browser. A runtime that the user has named stays.
    pub fn in_browser(self) -> Self {
        Self { runtime: if self.runtime == Runtime::Auto { Runtime::Browser } else { self.runtime }, ..self }
    }

    pub fn insists_on_browser(&self) -> bool {
        self.runtime != Runtime::Http && (self.runtime != Runtime::Auto || self.browser_flag().is_some())
    }

    /// The flag by which the user has asked for a browser.
    pub(crate) fn browser_flag(&self) -> Option<&'static str> {
        let flags = [(self.cdp.is_some(), "--cdp"), (self.headed, "--headed"), (self.session.is_some(), "--session")];
        flags.into_iter().find_map(|(given, flag)| given.then_some(flag))
    }

    /// The extension's browser is the choice where it is connected, unless a flag speaks of another. A replay is sealed
    /// off from the network, which only a browser of our own allows.
    pub fn place(&self, home: &Home) -> Result<BrowserKind> {
        let flags = [
            (self.cdp.is_some(), "--cdp"),
            (self.profile.is_some(), "--profile"),
            (self.headed, "--headed"),
            (self.proxy.is_some(), "--proxy"),
        ];
        let other = flags.into_iter().find_map(|(given, flag)| given.then_some(flag));
        Ok(match (self.runtime, other) {
            (Runtime::Extension, Some(flag)) => {
                return Err(Error::new(Code::Usage, format!("{flag} names another browser than --runtime extension"))
                    .hint("Leave one of them out."));
            }
            _ if self.cdp.is_some() => BrowserKind::Remote,
            _ if self.replays() => BrowserKind::Own,
            (Runtime::Extension, _) => BrowserKind::Extension,
            (Runtime::Auto | Runtime::Browser, None) if tap_extension::is_connected(home) => BrowserKind::Extension,
            _ => BrowserKind::Own,
        })
    }

    /// A place in the browser that these options name, for the tap of that site and name.
    pub fn browser(&self, home: &Home, tap: [&str; 2], early: Arc<MemoryJar>) -> Result<BrowserHandle> {
        self.browser_for(home, tap, early, None)
    }

    /// An extension cannot keep a guest apart from the user, so our own Chrome takes it.
    pub(crate) fn browser_for(
        &self,
        home: &Home,
        [site, name]: [&str; 2],
        early: Arc<MemoryJar>,
        guest: Option<Guest>,
    ) -> Result<BrowserHandle> {
        let place = Some(self.place(home)?)
            .filter(|place| *place != BrowserKind::Extension || guest.is_none())
            .unwrap_or(BrowserKind::Own);
        if self.tab.is_some() && self.cdp.is_none() {
            return Err(Error::new(Code::Usage, "--tab names a tab of the browser that --cdp names")
                .hint("In other browsers, tabs go by --session."));
        }
        let (profile, cdp, headed, proxy) = (self.profile(home)?, self.cdp.clone(), self.headed, self.proxy.clone());
        let logins = if place.is_users() || guest.is_some() || self.runtime == Runtime::Http || self.replays() {
            vec![]
        } else {
            profile.logins()?
        };
        let find = move || match &cdp {
            Some(url) => Ok(Source::Remote(url.clone())),
            None if place == BrowserKind::Extension => Ok(Source::Extension),
            None => Source::own(&profile.name, headed, proxy.as_ref()),
        };
        let tape_mode =
            self.tape.as_ref().map(|it| if it.replays { TapeMode::Replay(it.recording()) } else { TapeMode::Record });
        let tab_request = TabRequest {
            session: self.session.clone(),
            owner_lock: self.session_lock.clone(),
            site: site.into(),
            name: name.into(),
            tab: self.tab.clone(),
            guest,
            tape_mode,
            limits: self.limits(),
        };
        Ok(BrowserHandle::new(
            home.clone(),
            place,
            Box::new(find),
            tab_request,
            logins.into_iter().map(|it| it.site).collect(),
            early,
        ))
    }
}
