//! Closes each window that a confined tap's page opens in our own Chrome, before it has asked for anything.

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

use crate::connection::{Listener, Refusal, Session, text};
use crate::tab::guard_script;

/// For so long after a click or a key, a page may open a window.
pub const ACTIVATION: Duration = Duration::from_secs(6);
/// Closing a tab lets go of a request that is still held up, so its first is given this long to come and fail.
const FIRST_REQUEST: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Popups {
    known: Mutex<Known>,
    /// Is held for reading while we open a tab, whose id is not known until then.
    opening: RwLock<()>,
}

#[derive(Default)]
struct Known {
    /// Whether Chrome holds each new tab up for us.
    is_watching: bool,
    guarded: BTreeSet<String>,
    /// The tabs that we have opened, until Chrome has held them up.
    ours: BTreeSet<String>,
    last_input: Option<Instant>,
    /// The new tabs that are being judged or closed, and whether each is forbidden.
    new_tabs: HashMap<String, Arc<SetOnce<bool>>>,
}

impl Popups {
    pub async fn guard(&self, browser: &Session, tab: &str) -> Result<(), Refusal> {
        self.known.lock().guarded.insert(tab.into());
        if !self.known.lock().is_watching {
            let pages = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] });
            browser.send_named("Target.setAutoAttach", pages).await?;
            // A link that is opened as if with Control loads even while its tab is held up.
            browser.send_named("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })).await?;
            self.known.lock().is_watching = true;
        }
        Ok(())
    }

    pub fn release(&self, tab: &str) {
        self.known.lock().guarded.remove(tab);
    }

    /// A guarded tab has been given a click or a key.
    pub fn note_input(&self) {
        self.known.lock().last_input = Some(Instant::now());
    }

    pub async fn open_tab(&self, browser: &Session, tab: CreateTargetParams) -> Result<Value, Refusal> {
        let _opening = self.opening.read().await;
        let created = browser.send(tab).await?;
        let mut known = self.known.lock();
        if known.is_watching {
            known.ours.insert(text(&created["targetId"]).into());
        }
        Ok(created)
    }

    /// A link that is opened as if with Control has no opener, and is known by when it comes.
    async fn is_forbidden(&self, tab: &Value) -> bool {
        let id = text(&tab["targetId"]);
        drop(self.opening.write().await);
        let mut known = self.known.lock();
        let follows_input = known.last_input.is_some_and(|time| time.elapsed() < ACTIVATION);
        !known.ours.remove(id)
            && tab["openerId"].as_str().map_or(follows_input, |opener| known.guarded.contains(opener))
    }
}

impl Listener for Popups {
    fn hear(self: Arc<Self>, browser: &Session, method: &str, event: &Value) {
        match method {
            // A tab that we attach to ourselves is not held up.
            "Target.attachedToTarget" if event["waitingForDebugger"] == true => {
                let (session, tab) = (browser.other(event["sessionId"].as_str()), event["targetInfo"].clone());
                let verdict = Arc::<SetOnce<bool>>::default();
                self.known.lock().new_tabs.insert(text(&tab["targetId"]).into(), verdict.clone());
                tokio::spawn(async move {
                    let (id, is_forbidden) = (text(&tab["targetId"]), self.is_forbidden(&tab).await);
                    _ = verdict.set(is_forbidden);
                    if is_forbidden {
                        close(&session, id).await
                    } else {
                        resume(&session).await
                    }
                    self.known.lock().new_tabs.remove(id);
                });
            }
            "Fetch.requestPaused" => {
                let verdict = self.known.lock().new_tabs.get(text(&event["frameId"])).cloned();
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
    session.other(None).post(DetachFromTargetParams { session_id: session.id.clone().map(Into::into) });
}

/// Its opener waits until it runs, so it runs, with no way to send anything.
async fn close(session: &Session, id: &str) {
    session.listen(Arc::new(Offline));
    session.post(fetch::EnableParams::default());
    session.post(page::EnableParams::default());
    session.post(guard_script(r#"_removeUnwatched(); _addPolicy("default-src 'none'")"#));
    _ = session.send(RunIfWaitingForDebuggerParams {}).await;
    tokio::time::sleep(FIRST_REQUEST).await;
    _ = session.other(None).send(CloseTargetParams::new(id.to_owned())).await;
}

struct Offline;

impl Listener for Offline {
    fn hear(self: Arc<Self>, session: &Session, method: &str, event: &Value) {
        if method == "Fetch.requestPaused" {
            session.post(FailRequestParams::new(text(&event["requestId"]).to_owned(), ErrorReason::Aborted));
        }
    }
}
