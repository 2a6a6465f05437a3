//! Holds back what a page would write while a dry run clicks and types in it.
//!
//! A page may save its form later, or as it is left. So the hold outlasts the run, until the page has been taken down
//! with its scripts off.

use chromiumoxide::cdp::browser_protocol::fetch::FailRequestParams;
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde_json::Value;
use tap_net::{WriteMethods, is_query};
use url::Url;

use super::{Tab, guard_script};
use crate::connection::{Session, text};

const HOLD_SOCKETS: &str = "_holdSockets()";

impl Tab {
    pub(super) async fn hold_writes_if_rehearsing(&self) {
        if self.update(|state| state.policy.is_rehearsal && !std::mem::replace(&mut state.holds_writes, true)) {
            self.intercept_all();
            let script = self.add_script(HOLD_SOCKETS).await;
            self.update(|state| state.socket_script = script);
        }
    }

    /// Holds back the sockets of a frame in another process, before it runs.
    pub(super) fn extend_rehearsal_to(&self, frame: &Session) {
        if self.state.borrow().holds_writes {
            frame.post(guard_script(HOLD_SOCKETS));
        }
    }

    pub(super) fn extend_rehearsal_to_worker(&self, worker: &Session) {
        if self.state.borrow().holds_writes {
            worker.post(EvaluateParams::new(guard_script(HOLD_SOCKETS).source));
        }
    }

    /// Fails a paused request if it could write and writes are held. Returns whether it did.
    pub(super) fn hold_if_write(&self, session: &Session, event: &Value, url: &Url) -> bool {
        let (method, body) = (text(&event["request"]["method"]), text(&event["request"]["postData"]));
        if !self.state.borrow().holds_writes || !WriteMethods::AnyUnsafe.include(method) || is_query(method, url, body)
        {
            return false;
        }
        self.state.borrow().steps.lock().submissions.hold(event, self.url().as_ref());
        // Any other failure of a navigation would put Chrome's error page in the tab.
        let reason = if self.is_page(event) { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
        session.post(FailRequestParams::new(text(&event["requestId"]).to_owned(), reason));
        true
    }

    pub(super) async fn end_rehearsal(&self) {
        let windows: Vec<_> = self.state.borrow().windows.attached.values().cloned().collect();
        for window in windows.iter().filter(|window| window.is_open() && window.state.borrow().holds_writes) {
            window.leave_silently().await;
        }
        if self.state.borrow().holds_writes && self.is_open() && self.leave_silently().await {
            self.remove_script(self.update(|state| state.socket_script.take()));
            self.update(|state| state.holds_writes = false);
            self.intercept_all();
        }
    }
}
