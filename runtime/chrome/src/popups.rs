//! Closes each window that a confined tap's page opens in our own Chrome, before it can send a request.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::fetch::{self, FailRequestParams};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use chromiumoxide::cdp::browser_protocol::page;
use chromiumoxide::cdp::browser_protocol::target::{CloseTargetParams, CreateTargetParams, DetachFromTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{RwLock, SetOnce};

use crate::connection::{CommandError, Listener, Session, text};
use crate::tab::guard_script;

/// How long after a click or a key press a page may open a window.
pub const USER_ACTIVATION: Duration = Duration::from_secs(6);
/// Closing a tab releases its paused requests, so we wait this long for its first request to arrive and be failed.
const FIRST_REQUEST_WAIT: Duration = Duration::from_millis(500);

/// The popup blocker of one browser.
#[derive(Default)]
pub struct Popups {
    state: Mutex<PopupState>,
    /// Read-locked while we open a tab, since we cannot tell it from a popup until we have its id.
    opening: RwLock<()>,
}

#[derive(Default)]
struct PopupState {
    /// Whether Chrome has been told to pause each new tab.
    is_watching: bool,
    /// The tabs whose popups are blocked.
    guarded: BTreeSet<String>,
    /// The tabs that we opened, each until Chrome reports it as paused.
    own_tabs: BTreeSet<String>,
    last_input: Option<Instant>,
    /// The new tabs that are being checked or closed, and whether each is forbidden.
    new_tabs: HashMap<String, Arc<SetOnce<bool>>>,
}

impl Popups {
    /// Blocks the popups of this tab until `release`.
    pub async fn guard(&self, browser: &Session, tab: &str) -> Result<(), CommandError> {
        self.state.lock().guarded.insert(tab.into());
        if !self.state.lock().is_watching {
            let pages = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] });
            browser.send_raw("Target.setAutoAttach", pages).await?;
            // A link that is opened as by a Control-click loads even while its tab is paused.
            browser.send_raw("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })).await?;
            self.state.lock().is_watching = true;
        }
        Ok(())
    }

    pub fn release(&self, tab: &str) {
        self.state.lock().guarded.remove(tab);
    }

    /// Records that a guarded tab has been sent a click or a key press.
    pub fn note_input(&self) {
        self.state.lock().last_input = Some(Instant::now());
    }

    /// Opens a tab of ours, so that it is not taken for a popup.
    pub async fn open_tab(&self, browser: &Session, tab: CreateTargetParams) -> Result<Value, CommandError> {
        let _opening = self.opening.read().await;
        let created = browser.send(tab).await?;
        let mut state = self.state.lock();
        if state.is_watching {
            state.own_tabs.insert(text(&created["targetId"]).into());
        }
        Ok(created)
    }

    /// Whether a new tab is the popup of a guarded one. A link that is opened as by a Control-click has no opener, so
    /// it is recognized by coming soon after an input.
    async fn is_forbidden(&self, tab: &Value) -> bool {
        let id = text(&tab["targetId"]);
        drop(self.opening.write().await);
        let mut state = self.state.lock();
        let follows_input = state.last_input.is_some_and(|time| time.elapsed() < USER_ACTIVATION);
        !state.own_tabs.remove(id)
            && tab["openerId"].as_str().map_or(follows_input, |opener| state.guarded.contains(opener))
    }
}

impl Listener for Popups {
    fn on_event(self: Arc<Self>, browser: &Session, method: &str, event: &Value) {
        match method {
            // A tab that we attach to explicitly is not paused.
            "Target.attachedToTarget" if event["waitingForDebugger"] == true => {
                let (session, tab) = (browser.sibling(event["sessionId"].as_str()), event["targetInfo"].clone());
                let verdict = Arc::<SetOnce<bool>>::default();
                self.state.lock().new_tabs.insert(text(&tab["targetId"]).into(), verdict.clone());
                tokio::spawn(async move {
                    let (id, is_forbidden) = (text(&tab["targetId"]), self.is_forbidden(&tab).await);
                    _ = verdict.set(is_forbidden);
                    if is_forbidden {
                        close(&session, id).await
                    } else {
                        resume(&session).await
                    }
                    self.state.lock().new_tabs.remove(id);
                });
            }
            "Fetch.requestPaused" => {
                let verdict = self.state.lock().new_tabs.get(text(&event["frameId"])).cloned();
                let (browser, id) = (browser.clone(), text(&event["requestId"]).to_owned());
                tokio::spawn(async move {
                    match verdict {
                        Some(verdict) if *verdict.wait().await => {
                            browser.post(FailRequestParams::new(id, ErrorReason::Aborted))
                        }
                        _ => browser.post(fetch::ContinueRequestParams::new(id)),
                    }
                });
            }
            _ => {}
        }
    }
}

async fn resume(session: &Session) {
    _ = session.send(RunIfWaitingForDebuggerParams {}).await;
    session.sibling(None).post(DetachFromTargetParams { session_id: session.id.clone().map(Into::into) });
}

/// Closes a popup. Its opener is blocked until it runs, so it is first resumed with all network access cut off.
async fn close(session: &Session, id: &str) {
    session.listen(Arc::new(RequestBlocker));
    session.post(fetch::EnableParams::default());
    session.post(page::EnableParams::default());
    session.post(guard_script(r#"_removeUnwatched(); _addPolicy("default-src 'none'")"#));
    _ = session.send(RunIfWaitingForDebuggerParams {}).await;
    tokio::time::sleep(FIRST_REQUEST_WAIT).await;
    _ = session.sibling(None).send(CloseTargetParams::new(id.to_owned())).await;
}

/// Fails every request of a session.
struct RequestBlocker;

impl Listener for RequestBlocker {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, event: &Value) {
        if method == "Fetch.requestPaused" {
            session.post(FailRequestParams::new(text(&event["requestId"]).to_owned(), ErrorReason::Aborted));
        }
    }
}
