//! Windows that a page opens. One can share a process with the tab, and then its dialogs would block both.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{EnableParams, HandleJavaScriptDialogParams};
use chromiumoxide::cdp::browser_protocol::target::{AttachToTargetParams, CloseTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde_json::Value;
use tap_net::display_url;
use tokio::time::timeout;
use url::Url;

use super::{SHORT_TIMEOUT, Tab};
use crate::connection::{Listener, Session, text};

/// How many times to look for a new window. The wait between looks starts at 1 ms and doubles.
const WINDOW_POLLS: u32 = 12;

impl Tab {
    /// Handles `Page.windowOpen`. The event arrives before the window exists, so the window is polled for.
    pub(super) fn window_opened(self: Arc<Self>, event: &Value) {
        let url = Url::parse(text(&event["url"])).map(|url| display_url(&url)).unwrap_or_default();
        if self.blocks_popups() {
            let note =
                format!("the page was kept from opening {url} in another tab, since the tap is an installed one");
            return self.update(|state| state.events.notes.push(note));
        }
        self.update(|state| {
            state.has_opened_windows = true;
            state.claim_window(text(&event["url"]));
            state.events.notes.push(format!("the page opened {url} in another tab; this one stays where it is"));
        });
        if !self.is_own_tab {
            return;
        }
        tokio::spawn(async move {
            for wait in (0..WINDOW_POLLS).map(|attempt| Duration::from_millis(1 << attempt)) {
                let windows = crate::browser::tabs(&self.session.sibling(None)).await.unwrap_or_default();
                for window in windows.into_iter().filter(|tab| tab.opener_id.as_ref() == Some(&self.id)) {
                    self.watch_window(window.target_id);
                }
                tokio::time::sleep(wait).await;
            }
        });
    }

    fn watch_window(self: &Arc<Self>, window: String) {
        if self.update(|state| state.windows.insert(window.clone())) {
            tokio::spawn(self.clone().dismiss_window_dialogs(window));
        }
    }

    async fn dismiss_window_dialogs(self: Arc<Self>, window: String) {
        let browser = self.session.sibling(None);
        let attach = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(window.clone()) };
        let Ok(attached) = browser.send(attach).await else { return };
        let session = browser.sibling(attached["sessionId"].as_str());
        session.listen(Arc::new(DialogDismisser));
        // A dialog that opened before we attached cannot be answered. If it blocks the tab too, its window is closed.
        if timeout(2 * SHORT_TIMEOUT, session.send(EnableParams::default())).await.is_err()
            && timeout(2 * SHORT_TIMEOUT, self.session.send(EvaluateParams::new("0"))).await.is_err()
            && self.update(|state| state.dialog.is_none() && !state.traffic.is_navigating())
        {
            browser.post(CloseTargetParams::new(window));
        }
    }
}

struct DialogDismisser;

impl Listener for DialogDismisser {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, _: &Value) {
        if method == "Page.javascriptDialogOpening" {
            session.post(HandleJavaScriptDialogParams::new(false));
        }
    }
}
