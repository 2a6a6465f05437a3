//! Applies the verdict of `confinement` to each paused request of a tab.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::fetch::FailRequestParams;
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use serde_json::Value;
use url::Url;

use super::Tab;
use super::blocked::report_dropped;
use super::confinement::Verdict;
use crate::connection::{Session, text};

/// How long to wait to learn who sent a paused request. The browser process pauses it and the page's process reports
/// its sender, and either event may come first.
pub const SENDER_WAIT: Duration = Duration::from_millis(500);

impl Tab {
    /// Lets a paused request proceed, or fails it.
    pub(super) fn screen_request(self: Arc<Self>, session: &Session, event: &Value, url: Url, has_waited: bool) {
        let is_page = self.is_page(event);
        let verdict = self.update(|state| {
            let verdict = state.exposure.decide(event, &url, is_page, &state.policy, has_waited);
            match &verdict {
                Verdict::Refuse(error) => state.refused = Some(error.clone()),
                Verdict::Drop(error) => report_dropped(state, event, &url, error),
                Verdict::Allow | Verdict::Wait => {}
            }
            verdict
        });
        match verdict {
            Verdict::Allow => self.forward(session, event),
            Verdict::Wait => {
                let (session, event) = (session.clone(), event.clone());
                tokio::spawn(async move {
                    self.wait_at_most(SENDER_WAIT, |state| state.exposure.knows_sender(text(&event["networkId"])))
                        .await;
                    self.screen_request(&session, &event, url, true);
                });
            }
            Verdict::Refuse(_) | Verdict::Drop(_) => {
                // Any other failure of a navigation would put Chrome's error page in the tab.
                let reason = if is_page { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
                self.update(|state| state.release_request(text(&event["networkId"])));
                session.post(FailRequestParams::new(text(&event["requestId"]).to_owned(), reason));
            }
        }
    }
}
