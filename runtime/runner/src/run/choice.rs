//! Chooses a tap's runtime: the cheapest that is known to give the right answer.

use tap_base::{Code, Error, Result};
use url::Url;

use super::context::RunContext;
use crate::check::learned::LearnedFacts;
use crate::manifest::fields::{Dialect, Intent, Manifest};
use crate::options::Purpose;
use crate::runtimes::RuntimeName;

/// What the `http` runtime has, of all that `needs` can name.
const WITHOUT_BROWSER: [&str; 5] = ["eval", "nav", "wait", "tap", "capabilities"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Http,
    /// `http`, and then a browser if that answer is in doubt.
    HttpFirst,
    /// The same, with the browser's logins.
    SignedInHttpFirst,
    /// A browser, which is started only if the tap asks for a page.
    Browser,
}

/// Returns the choice and the reason for it. A tap that could only fail half-way is refused.
pub async fn choose(
    context: &RunContext,
    manifest: &Manifest,
    address: Option<&Url>,
    learned: &LearnedFacts,
) -> Result<(Choice, String)> {
    let (options, browser) = (&context.options, &context.tabs.browser);
    let named = match manifest.runtime.as_deref() {
        None | Some("auto" | "http") => None,
        Some("chrome" | "playwright" | "extension") => Some("a browser"),
        Some(name) if name == browser.info().name => Some("a browser"),
        Some(other) => {
            return Err(Error::new(Code::Unsupported, format!("the tap needs the {other} runtime"))
                .hint("tap has http, chrome and extension, and those that `tap runtime add` registers."));
        }
    };
    let lacking = manifest.needs.iter().flatten().map(String::as_str).find(|need| !WITHOUT_BROWSER.contains(need));
    let recorded_on =
        options.tape.as_ref().filter(|tape| tape.replays).and_then(|tape| tape.annotate(|notes| notes.runtime.clone()));
    let on_http = |reason: &str| Ok((Choice::Http, reason.into()));
    let in_browser = |reason: &str| Ok((Choice::Browser, reason.into()));
    match (&options.target.runtime, lacking.or(named)) {
        (RuntimeName::Http, Some(need)) => {
            Err(Error::new(Code::Unsupported, format!("the tap needs {need}, which the http runtime lacks")))
        }
        (RuntimeName::Http, None) => on_http("--runtime says so"),
        (runtime, _) if *runtime != RuntimeName::Auto => in_browser("--runtime says so"),
        _ if may_do_with_credentials(context, manifest, learned)
            && browser.has_login_for(address, &manifest.hosts).await =>
        {
            Ok((Choice::SignedInHttpFirst, "it may need only its login's credentials".into()))
        }
        (_, Some(need)) => in_browser(&format!("it needs {need}")),
        _ if manifest.dialect == Dialect::Transform => on_http("it opens no page"),
        _ if recorded_on.as_deref() == Some("http") => on_http("it was recorded there"),
        _ if recorded_on.is_some() => in_browser("it was recorded there"),
        _ if let Some(flag) = options.target.browser_flag() => in_browser(&format!("{flag} was given")),
        _ if browser.status().has_page => in_browser("its caller has a page"),
        _ if manifest.needs.as_ref().is_some_and(Vec::is_empty) || manifest.runtime.as_deref() == Some("http") => {
            on_http("it needs no browser")
        }
        _ if browser.has_login_for(address, &manifest.hosts).await => in_browser("its site has a login"),
        _ if manifest.needs.is_some() => on_http("it needs no browser"),
        _ if manifest.dialect == Dialect::Run => {
            in_browser("it is a `run` tap, and gets a browser when it first asks for a page")
        }
        _ if manifest.intent == Intent::Write => in_browser("a tap that writes is never started twice"),
        _ if learned.needed_browser() && browser.check_available().is_ok() => {
            in_browser("http failed it within the last day")
        }
        _ => Ok((Choice::HttpFirst, "it may need no browser".into())),
    }
}

/// Whether the tap is a read of the user's own that could run on `http`, if that had the browser's logins.
fn may_do_with_credentials(context: &RunContext, manifest: &Manifest, learned: &LearnedFacts) -> bool {
    let RunContext { options, tabs, access, .. } = context;
    let is_undecided = manifest.dialect == Dialect::Extract
        && manifest.needs.as_ref().is_none_or(|needs| *needs == ["login"])
        && manifest.runtime.is_none()
        && !matches!(options.purpose, Purpose::Check)
        && !learned.needed_browser();
    let is_plain_run = options.tape.is_none()
        && !options.dry_run
        && options.target.browser_flag().is_none()
        && !options.purpose.is_exploring();
    (is_undecided || manifest.needs_only_credentials())
        && is_plain_run
        && manifest.intent == Intent::Read
        && access.is_none()
        && !context.is_sub_tap()
        && !tabs.browser.info().logins.may_be_anywhere()
}
