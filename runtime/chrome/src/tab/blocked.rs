//! Reports the requests that confinement has blocked, as an error of the tap or as a note to the user.

use serde_json::Value;
use tap_base::Error;
use tap_net::authority;
use url::Url;

use super::confinement::check_method;
use super::state::State;
use super::traffic::PAGE_SCRIPT;
use crate::connection::text;

/// The resource types whose loss may leave a page incomplete, unlike a picture or a beacon.
const ESSENTIAL_TYPES: [&str; 5] = ["XHR", "Fetch", "EventSource", "Script", "Document"];

/// Reports a blocked request that the page may have sent. A write that follows the tap's input counts as the tap's,
/// whichever script sends it.
pub(super) fn report_dropped(state: &mut State, event: &Value, url: &Url, error: &Error) {
    let is_read_only = state.exposure.restrictions.as_ref().is_some_and(|restrictions| restrictions.is_read_only);
    if is_read_only && check_method(&event["request"], url).is_err() {
        if state.traffic.follows_input() {
            state.refused = Some(error.clone());
        } else {
            state.events.notes.push(error.message.clone());
        }
    } else if ESSENTIAL_TYPES.contains(&text(&event["resourceType"])) {
        report_host(state, url);
    }
}

/// Handles `Audits.issueAdded`, the only event that reports a request blocked by the Content Security Policy.
pub(super) fn report_violation(state: &mut State, event: &Value) {
    let details = &event["issue"]["details"]["contentSecurityPolicyIssueDetails"];
    let blocked = text(&details["blockedURL"]);
    let as_http = blocked.strip_prefix("ws").map_or(blocked.into(), |rest| format!("http{rest}"));
    let Ok(url) = Url::parse(&as_http) else { return };
    let Some(error) = state.exposure.host_error(&url).filter(|_| url.has_host()) else { return };
    if details["sourceCodeLocation"]["url"] == PAGE_SCRIPT {
        state.refused = Some(error);
    } else if ["connect", "script", "frame"].iter().any(|kind| text(&details["violatedDirective"]).starts_with(kind)) {
        report_host(state, &url);
    }
}

/// Tells the user, once for each host, that requests to it were blocked.
fn report_host(state: &mut State, url: &Url) {
    let host = authority(url);
    if state.exposure.is_first_report(url) {
        state.events.notes.push(format!(
            "the page was kept from {host}, which it had not used before the tap's script ran. If rows are missing, \
             `tap allow SITE/NAME {host}` lets it through"
        ));
    }
}
