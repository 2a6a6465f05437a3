//! The part of an order that sub-taps inherit: where the run happens, and how it is judged.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tap_daemon::{Profile, Seat, Setting, Source, Taping, Wish};
use tap_kernel::{Code, Error, Files, Limits, Result};
use tap_library::Home;
use tap_net::MemoryJar;
use tap_net::tape::Tape;
use tap_net::wall::Seen;
use url::Url;

use crate::Consent;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runtime {
    #[default]
    Auto,
    Http,
    Chrome,
    Extension,
}

/// Is left the last page of a run, whether or not the run succeeds.
pub type Observer = Arc<Mutex<Option<Seen>>>;

#[derive(Clone, Default)]
pub struct Options {
    pub runtime: Runtime,
    pub profile: Option<String>,
    pub session: Option<String>,
    pub headed: bool,
    /// A browser that is not ours, and the tab of it that the user names.
    pub cdp: Option<Url>,
    pub tab: Option<String>,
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
    pub consent: Consent,
    pub tape: Option<Arc<Tape>>,
    pub observer: Option<Observer>,
}

impl Options {
    pub fn limits(&self) -> Limits {
        self.timeout.map_or_else(Limits::default, |time| Limits::default().within(time))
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
        self.runtime != Runtime::Http && self.seat(home, "", Default::default()).and_then(|it| it.can_open()).is_ok()
    }

    /// The flag by which the user has asked for a browser.
    pub(crate) fn browser_flag(&self) -> Option<&'static str> {
        let flags = [(self.cdp.is_some(), "--cdp"), (self.headed, "--headed"), (self.session.is_some(), "--session")];
        flags.into_iter().find_map(|(given, flag)| given.then_some(flag))
    }

    /// A place in the browser that these options name, for a tap of `site`.
    pub fn seat(&self, home: &Home, site: &str, early: Arc<MemoryJar>) -> Result<Seat> {
        if self.runtime == Runtime::Extension {
            return Err(Error::new(Code::Unsupported, "this build has no extension runtime"));
        }
        if self.tab.is_some() && self.cdp.is_none() {
            return Err(Error::new(Code::Usage, "--tab names a tab of the browser that --cdp names")
                .hint("In tap's own Chrome, tabs go by --session."));
        }
        let (profile, cdp, headed) = (self.profile(home)?, self.cdp.clone(), self.headed);
        let logins =
            if cdp.is_some() || self.runtime == Runtime::Http || self.replays() { vec![] } else { profile.logins()? };
        let find = move || cdp.clone().map_or_else(|| Source::own(&profile.name, headed), |it| Ok(Source::Remote(it)));
        let taping =
            self.tape.as_ref().map(|it| if it.replays { Taping::Replay(it.recording()) } else { Taping::Record });
        let wish = Wish { session: self.session.clone(), site: site.into(), tab: self.tab.clone(), taping };
        let mut seat =
            Seat::new(home.clone(), Box::new(find), wish, logins.into_iter().map(|it| it.site).collect(), early);
        seat.is_users = self.cdp.is_some();
        Ok(seat)
    }

    /// `TAP_OVERRIDES=off` proves the composed operations.
    pub(crate) fn setting(&self, files: Files) -> Setting {
        let mut overrides = vec!["cookies", "dialog", "waitForNetwork"];
        // A browser elsewhere cannot read our files.
        overrides.extend(self.cdp.is_none().then_some("upload"));
        if std::env::var_os("TAP_OVERRIDES").is_some_and(|it| it == "off") {
            overrides.clear();
        }
        Setting { runtime: "chrome", overrides, files }
    }
}
