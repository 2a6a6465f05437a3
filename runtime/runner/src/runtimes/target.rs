//! Where the user asks for a run to happen.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_daemon::{Profile, SignIn};
use tap_external::Registry;
use tap_library::Home;
use tap_net::cookie_site;
use url::Url;

/// The value of `--runtime`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuntimeName {
    #[default]
    Auto,
    Http,
    /// The browser that `Auto` would use.
    Browser,
    Chrome,
    Extension,
    /// A program that `tap runtime add` has registered under this name.
    #[serde(untagged)]
    External(String),
}

impl RuntimeName {
    /// The runtime that a tap's `runtime` field names, if the user has registered one of that name. Many taps say
    /// `playwright` and mean any browser.
    pub(crate) fn registered(name: &str, home: &Home) -> Option<Self> {
        let is_registered = name != "playwright" && Registry::read(home).ok()?.runtimes.contains_key(name);
        is_registered.then(|| Self::External(name.into()))
    }
}

#[derive(Clone, Default)]
pub struct Target {
    pub runtime: RuntimeName,
    pub profile: Option<String>,
    pub session: Option<String>,
    /// A file that this process keeps locked. The session ends when the process does.
    pub session_lock: Option<PathBuf>,
    pub headed: bool,
    /// A browser that is already running, and the tab of it that the user names.
    pub cdp: Option<Url>,
    pub tab: Option<String>,
    /// Replaces the environment's proxy.
    pub proxy: Option<Url>,
}

impl Target {
    pub fn profile(&self, home: &Home) -> Result<Profile> {
        Profile::open(home, self.profile.as_deref().unwrap_or("default"))
    }

    pub fn requires_browser(&self) -> bool {
        self.runtime != RuntimeName::Http && (self.runtime != RuntimeName::Auto || self.browser_flag().is_some())
    }

    /// A flag that was given and that only a browser can honour.
    pub(crate) fn browser_flag(&self) -> Option<&'static str> {
        first_given([(self.cdp.is_some(), "--cdp"), (self.headed, "--headed"), (self.session.is_some(), "--session")])
    }

    /// Whether the browser is the extension's. It is the default while it is connected, unless a flag means another.
    pub(super) fn means_extension(&self, home: &Home) -> Result<bool> {
        let other_browser = first_given([
            (self.cdp.is_some(), "--cdp"),
            (self.profile.is_some(), "--profile"),
            (self.headed, "--headed"),
            (self.proxy.is_some(), "--proxy"),
        ]);
        match (&self.runtime, other_browser) {
            (RuntimeName::Extension, Some(flag)) => Err(conflict(flag, "extension")),
            (RuntimeName::Extension, None) => Ok(true),
            (RuntimeName::Auto | RuntimeName::Browser, None) => Ok(tap_extension::is_connected(home)),
            _ => Ok(false),
        }
    }

    /// The sign-ins by password that a run's browser has. Only our own Chrome has any.
    pub fn sign_ins(&self, home: &Home) -> Result<Vec<SignIn>> {
        let may_be_own = matches!(self.runtime, RuntimeName::Auto | RuntimeName::Browser | RuntimeName::Chrome);
        let sign_ins = if may_be_own && self.cdp.is_none() { self.profile(home)?.sign_ins()? } else { vec![] };
        Ok(if sign_ins.is_empty() || self.means_extension(home)? { vec![] } else { sign_ins })
    }

    /// The sites with a login in any of our profiles. `None` where the browser is the user's, and any site may have
    /// one.
    pub(crate) fn login_sites_of_all_profiles(&self, home: &Home) -> Result<Option<Vec<String>>> {
        let sites = login_sites(&Profile::all(home))?;
        Ok((!self.means_extension(home)? && self.cdp.is_none()).then_some(sites))
    }
}

/// Each site whose cookies are part of a login in these profiles.
pub fn login_sites(profiles: &[Profile]) -> Result<Vec<String>> {
    let logins = profiles.iter().map(Profile::logins).collect::<Result<Vec<_>>>()?.concat();
    let origins =
        logins.into_iter().flat_map(|login| login.origins.into_iter().chain([format!("http://{}", login.site)]));
    let sites: BTreeSet<_> = origins.filter_map(|origin| Some(cookie_site(&origin.parse().ok()?))).collect();
    Ok(sites.into_iter().collect())
}

pub(super) fn first_given<const N: usize>(flags: [(bool, &'static str); N]) -> Option<&'static str> {
    flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
}

pub(super) fn conflict(flag: &str, runtime: &str) -> Error {
    Error::new(Code::Usage, format!("{flag} names another browser than --runtime {runtime}"))
        .hint("Leave one of them out.")
}
