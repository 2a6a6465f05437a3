//! Which runtime a tap gets: the cheapest that gives the right answer.

use tap_base::{Code, Error, Result};
use tap_daemon::BrowserKind;
use url::Url;

use crate::check::learned::LearnedFacts;
use crate::run::context::RunContext;
use crate::{Dialect, Intent, Runtime, Tap};

/// What the `http` runtime has, of all that `needs` can name.
const WITHOUT_BROWSER: [&str; 5] = ["eval", "nav", "wait", "tap", "capabilities"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Http,
    /// `http`, unless its answer is in doubt.
    HttpFirst,
    /// Which is started only if the tap asks for a page.
    Browser,
}

impl RunContext {
    /// Gives the choice and the reason for it. A tap that could only fail half-way is refused.
    pub(crate) async fn choose(
        &self,
        tap: &Tap,
        address: Option<&Url>,
        learned: &LearnedFacts,
    ) -> Result<(Choice, String)> {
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
            _ if manifest.entry == Dialect::Transform => Ok((Choice::Http, "it opens no page".into())),
            _ if let Some(runtime) = options.recorded_runtime() => {
                Ok((if runtime == "http" { Choice::Http } else { Choice::Browser }, "it was recorded there".into()))
            }
            _ if let Some(flag) = options.browser_flag() => browser(&format!("{flag} was given")),
            _ if self.browser.has_page() => browser("its caller has a page"),
            _ if manifest.needs.as_ref().is_some_and(Vec::is_empty) || manifest.runtime.as_deref() == Some("http") => {
                Ok((Choice::Http, "it needs no browser".into()))
            }
            _ if self.is_signed_in(tap, address).await => browser("its site has a login"),
            _ if manifest.needs.is_some() => Ok((Choice::Http, "it needs no browser".into())),
            _ if manifest.entry == Dialect::Run => {
                browser("it is a `run` tap, and gets a browser when it first asks for a page")
            }
            _ if manifest.intent == Intent::Write => browser("a tap that writes is never started twice"),
            _ if learned.has_moved() && self.browser.can_open().is_ok() => {
                browser("http failed it within the last day")
            }
            _ => Ok((Choice::HttpFirst, "it may need no browser".into())),
        }
    }

    async fn is_signed_in(&self, tap: &Tap, address: Option<&Url>) -> bool {
        let may_have_login = !self.browser.logins().is_empty() || self.browser.place == BrowserKind::Extension;
        may_have_login && self.browser.has_login_for(address, &tap.manifest.hosts).await
    }
}
