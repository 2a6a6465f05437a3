//! Which runtime a tap gets: the cheapest that gives the right answer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_daemon::Place;
use tap_kernel::{Code, Error, Result};
use tap_library::store::{self, Stored};

use crate::frame::Frame;
use crate::verdict::{Accepted, Evidence};
use crate::{Entry, Intent, Runtime, Tap};

/// What the `http` runtime has, of all that `needs` can name.
const WITHOUT_BROWSER: [&str; 5] = ["eval", "nav", "wait", "tap", "capabilities"];
/// How long "a browser succeeded where `http` failed" is remembered, in seconds.
const MEMORY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Http,
    /// `http`, unless its answer is in doubt.
    HttpFirst,
    /// Which is started only if the tap asks for a page.
    Browser,
}

impl Frame {
    /// Gives the choice and the reason for it. A tap that could only fail half-way is refused.
    pub(crate) async fn choose(&self, tap: &Tap, args: &Map<String, Value>) -> Result<(Choice, String)> {
        let (manifest, options) = (&tap.manifest, &self.options);
        let named = match manifest.runtime.as_deref() {
            None | Some("auto" | "http") => None,
            Some("chrome" | "playwright" | "extension") => Some("a browser"),
            Some(other) => {
                return Err(Error::new(Code::Unsupported, format!("the tap needs the {other} runtime"))
                    .hint("tap has http, chrome and extension."));
            }
        };
        let lacking = manifest.needs.iter().flatten().map(String::as_str).find(|it| !WITHOUT_BROWSER.contains(it));
        let browser = |why: &str| Ok((Choice::Browser, why.into()));
        match (options.runtime, lacking.or(named)) {
            (Runtime::Http, Some(need)) => {
                Err(Error::new(Code::Unsupported, format!("the tap needs {need}, which the http runtime lacks")))
            }
            (Runtime::Http, None) => Ok((Choice::Http, "--runtime says so".into())),
            (Runtime::Browser | Runtime::Chrome | Runtime::Extension, _) => browser("--runtime says so"),
            (_, Some(need)) => browser(&format!("it needs {need}")),
            _ if manifest.entry == Entry::Transform => Ok((Choice::Http, "it opens no page".into())),
            _ if let Some(runtime) = options.recorded_runtime() => {
                Ok((if runtime == "http" { Choice::Http } else { Choice::Browser }, "it was recorded there".into()))
            }
            _ if let Some(flag) = options.browser_flag() => browser(&format!("{flag} was given")),
            _ if self.seat.has_page() => browser("its caller has a page"),
            _ if manifest.needs.as_ref().is_some_and(Vec::is_empty) || manifest.runtime.as_deref() == Some("http") => {
                Ok((Choice::Http, "it needs no browser".into()))
            }
            _ if self.is_signed_in(tap, args).await => browser("its site has a login"),
            _ if manifest.needs.is_some() => Ok((Choice::Http, "it needs no browser".into())),
            _ if manifest.entry == Entry::Run => {
                browser("it is a `run` tap, and gets a browser when it first asks for a page")
            }
            _ if manifest.intent == Intent::Write => browser("a tap that writes is never started twice"),
            _ if self.remembers(tap) && self.seat.can_open().is_ok() => browser("http failed it within the last day"),
            _ => Ok((Choice::HttpFirst, "it may need no browser".into())),
        }
    }

    async fn is_signed_in(&self, tap: &Tap, args: &Map<String, Value>) -> bool {
        if self.seat.logins().is_empty() && self.seat.place != Place::Extension {
            return false;
        }
        let address = if tap.manifest.entry == Entry::Extract { tap.engine.address(args).await.ok() } else { None };
        self.seat.has_login_for(address.and_then(|it| it.parse().ok()).as_ref(), &tap.manifest.hosts).await
    }

    fn memory(&self) -> Option<PathBuf> {
        Some(
            self.options
                .profile(&self.runner.home)
                .ok()
                .filter(|_| !self.options.replays())?
                .folder()
                .join("moved.json"),
        )
    }

    fn remembers(&self, tap: &Tap) -> bool {
        let Some(Moved { taps }) = self.memory().and_then(|path| store::read(&path).ok()) else { return false };
        taps.get(&tap.sha256).is_some_and(is_recent)
    }

    /// It only saves time, so a failure to store it is none of the run's.
    pub(crate) fn remember(&self, tap: &Tap) {
        let Some(path) = self.memory() else { return };
        _ = store::update(&path, |Moved { taps }| {
            taps.retain(|_, time| is_recent(time));
            taps.insert(tap.sha256.clone(), Timestamp::now().as_second());
        });
    }
}

/// The taps that a browser served after `http` had failed them: each one's SHA-256, and when.
#[derive(Default, Serialize, Deserialize)]
struct Moved {
    taps: BTreeMap<String, i64>,
}

impl Stored for Moved {
    const VERSION: u32 = 1;
}

fn is_recent(time: &i64) -> bool {
    (0..MEMORY).contains(&(Timestamp::now().as_second() - time))
}

/// Why a browser might do better than `http` did, if it might.
pub fn reason_to_move(outcome: &Result<Accepted>, evidence: &Evidence) -> Option<String> {
    use Code::*;
    let failures = || evidence.trouble.failures.iter().map(|(_, error)| error);
    if failures().any(|it| it.code == RateLimited) {
        return None;
    }
    let is_refusal = |it: &Error| matches!(it.code, LoginRequired | Blocked) || matches!(it.status, Some(401 | 403));
    match outcome {
        Err(error) if is_refusal(error) || matches!(error.code, Script | NotFound | Empty | Drift | Unsupported) => {
            Some(error.message.clone())
        }
        // With every request answered, it was waiting for the page to change.
        Err(error) if error.code == Timeout && failures().next().is_none() => Some(error.message.clone()),
        Err(_) => None,
        Ok(accepted) if accepted.rows.is_empty() => Some("it found nothing".into()),
        Ok(accepted) => failures().find(|it| is_refusal(it)).map(Error::to_string).or(accepted.shortfall.clone()),
    }
}
