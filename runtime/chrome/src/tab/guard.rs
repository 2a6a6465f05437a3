//! Closes the channels out of a confined tap's page that cannot be paused as requests: windows, sockets and workers.
//!
//! Each document runs `page/guard.js` before its own scripts. In our own Chrome, `popups` closes new windows; in an
//! external browser, the document loads in a sandbox that cannot open any. The tap's script outlives its run, so the
//! guard stays until the tab is sent elsewhere or closed.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::audits;
use chromiumoxide::cdp::browser_protocol::emulation::SetScriptExecutionDisabledParams;
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, NavigateParams, RemoveScriptToEvaluateOnNewDocumentParams,
    SetDocumentContentParams,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_kernel::Confinement;
use tap_kernel::optional::IdleWait;
use url::Url;

use super::confinement::Restrictions;
use super::state::State;
use super::{Call, SHORT_TIMEOUT, Tab};
use crate::connection::{Session, text};
use crate::popups::USER_ACTIVATION;

const SCRIPTS: &str = include_str!("../../page/guard.js");
/// A sandbox that leaves out `allow-popups`. Frames inherit it.
const SANDBOX: &str = "sandbox allow-scripts allow-same-origin allow-forms allow-modals allow-downloads \
    allow-top-navigation allow-pointer-lock allow-orientation-lock allow-storage-access-by-user-activation";
/// A `Connection-Allowlist` that allows every address, so only its default of blocking WebRTC applies. Older browsers
/// ignore it.
const NO_WEBRTC: &str = r#"("*://*:*/*")"#;
/// Before the tap's script runs, the page has this long to show which hosts it uses.
const INITIAL_IDLE_WAIT: IdleWait = IdleWait { timeout: 4000, idle: 300, calls_only: false };

/// What has been installed in a tab to confine a tap.
#[derive(Default)]
pub struct Guard {
    /// Whether new documents load under the guard.
    pub is_active: bool,
    /// The loader ids of the documents that were given the sandbox.
    pub sandboxed: Vec<String>,
    /// The sessions of frames in other processes.
    pub frames: Vec<Session>,
    /// The ids of the `_removeUnwatched` and `_addPolicy` scripts for new documents, in the tab's own session.
    unwatched_script: Option<String>,
    policy_script: Option<String>,
    /// Lets only one call at a time run `confine`.
    setup_lock: Arc<tokio::sync::Mutex<()>>,
}

impl Tab {
    /// Installs or removes the guard as the policy of this call requires. Fails if the call cannot be confined.
    pub(super) async fn confine(&self, call: &Call) -> Result<()> {
        let setup_lock = self.state.borrow().guard.setup_lock.clone();
        let (_lock, policy) = (setup_lock.lock().await, self.state.borrow().policy.clone());
        let config = self.state.borrow().config.clone();
        let is_confined = policy.confinement == Confinement::Page;
        let is_input = matches!(call, Call::Pointer(_) | Call::Keyboard(_));
        if let Call::Nav(address) = call {
            let leaves_allowed_hosts = self.update(|state| {
                let (url, restrictions) = (Url::parse(address).ok(), state.exposure.restrictions.as_ref());
                state.exposure.has_script
                    && url
                        .zip(restrictions)
                        .is_some_and(|(url, restrictions)| restrictions.hosts.check_page(&url).is_err())
            });
            if !is_confined || leaves_allowed_hosts {
                self.remove_guard().await;
            }
        }
        if is_input && self.state.borrow().guard.is_active {
            config.popups.note_input();
        }
        if !is_confined {
            // What the user now does in the page is not the tap's doing.
            self.update(|state| {
                if is_input && let Some(restrictions) = &mut state.exposure.restrictions {
                    restrictions.is_read_only = false;
                }
            });
            return Ok(());
        }
        if !self.is_own_tab && !policy.hosts.has_wildcard() {
            return Err(Error::new(
                Code::Denied,
                "an installed tap's script would stay in the tab that --tab names, unwatched",
            )
            .hint("Leave out --tab, or grant the tap every host: `tap allow SITE/NAME '*'`."));
        }
        if !self.update(|state| std::mem::replace(&mut state.guard.is_active, true)) {
            self.intercept_all();
            self.session.post(audits::EnableParams {});
            let browser = self.session.sibling(None);
            if config.is_own_browser {
                config.popups.guard(&browser, &self.id).await?;
            } else {
                // The extension then keeps its browser from preconnecting. Our own Chrome never preconnects.
                _ = browser.send_raw("Tap.guard", json!({ "targetId": self.id })).await;
            }
            let script = self.add_script("_removeUnwatched()").await;
            self.update(|state| state.guard.unwatched_script = script);
        }
        if is_input || matches!(call, Call::Eval(_) | Call::Upload(_)) {
            self.mark_exposed(Restrictions { hosts: policy.hosts.clone(), is_read_only: policy.effects.is_read_only })
                .await?;
        }
        if is_input && !self.blocks_popups() && !policy.hosts.has_wildcard() {
            return Err(Error::new(
                Code::Denied,
                "in the user's browser, an installed tap can click and type only in a page that it has opened",
            )
            .hint("In another page, a click could open a window on any host. To let it: `tap allow SITE/NAME '*'`."));
        }
        Ok(())
    }

    /// Marks the document as holding the tap's script, and adds the Content Security Policy. It first lets the page
    /// load, and lets any user activation expire that could open a window.
    async fn mark_exposed(&self, restrictions: Restrictions) -> Result<()> {
        if self.state.borrow().exposure.has_script {
            self.update(|state| state.exposure.restrictions = Some(restrictions));
            return Ok(());
        }
        if self.url().is_some_and(|url| url.has_host()) {
            self.wait_until_idle(INITIAL_IDLE_WAIT).await;
        }
        self.dismissing_dialogs(self.wait_until_ready()).await?;
        let deadline = tokio::time::Instant::now() + USER_ACTIVATION;
        while !self.blocks_popups()
            && tokio::time::Instant::now() < deadline
            && self.try_eval("navigator.userActivation.isActive").await == true
        {
            tokio::time::sleep(SHORT_TIMEOUT / 20).await;
        }
        let call = self.update(|state| {
            (state.exposure.restrictions, state.exposure.has_script) = (Some(restrictions), true);
            add_policy_call(state)
        });
        let script = self.add_script(&call).await;
        self.update(|state| {
            // The document may have been replaced meanwhile, and the script has reached the new one too.
            state.exposure.has_script = true;
            self.remove_script(std::mem::replace(&mut state.guard.policy_script, script));
        });
        Ok(())
    }

    /// Whether the guard keeps the current page from opening windows.
    pub(super) fn blocks_popups(&self) -> bool {
        let State { guard, traffic, config, .. } = &*self.state.borrow();
        guard.is_active
            && (config.is_own_browser || (guard.sandboxed.contains(&traffic.page_request) && traffic.page.is_some()))
    }

    /// Runs a function of `guard.js` in each current and future document. Returns the script's id in the tab's own
    /// session.
    pub(super) async fn add_script(&self, call: &str) -> Option<String> {
        let frames = self.state.borrow().guard.frames.clone();
        for frame in &frames {
            frame.post(guard_script(call));
        }
        let added = self.dismissing_dialogs(self.session.send(guard_script(call))).await.ok()?;
        Some(text(&added["identifier"]).into())
    }

    pub(super) fn remove_script(&self, id: Option<String>) {
        if let Some(id) = id {
            self.session.post(RemoveScriptToEvaluateOnNewDocumentParams::new(id));
        }
    }

    /// Guards an out-of-process frame before it runs.
    pub(super) fn guard_frame(&self, session: &Session) {
        self.update(|state| {
            state.guard.frames.push(session.clone());
            if state.guard.is_active {
                session.post(guard_script("_removeUnwatched()"));
            }
            if state.exposure.has_script {
                session.post(guard_script(&add_policy_call(state)));
            }
        });
    }

    /// Guards a worker before it runs. Only one that is not loaded over HTTP, such as from a blob, can hold the tap's
    /// code.
    pub(super) fn guard_worker(&self, session: &Session, url: &str) {
        if self.state.borrow().exposure.has_script && !url.starts_with("http") {
            session.post(EvaluateParams::new(guard_script("_removeUnwatched()").source));
        }
    }

    /// Handles a new main document. Only one that a server has just sent is free of the tap's script.
    pub(super) fn note_document(&self, state: &mut State, loader: &str, is_restored: bool) {
        let page = state.traffic.page.as_ref().filter(|page| page.url.scheme().starts_with("http"));
        match page.map(|page| page.url.clone()) {
            _ if is_restored => state.exposure.has_script = state.exposure.restrictions.is_some(),
            Some(url) => {
                state.exposure.begin_document(&url, loader);
                self.remove_script(state.guard.policy_script.take());
            }
            None => {}
        }
    }

    /// Goes to a blank page without letting any script of this one run again. Returns whether it has left.
    pub(super) async fn leave_silently(&self) -> bool {
        let before = self.state.borrow().commits;
        let leave = async {
            self.interrupt_if_stuck().await;
            self.session.post(SetScriptExecutionDisabledParams::new(true));
            // Scripts are re-enabled as the page is left, so its listeners and frames are removed first.
            let emptied = self.session.send(SetDocumentContentParams::new(self.id.clone(), ""));
            _ = tokio::time::timeout(SHORT_TIMEOUT, emptied).await;
            self.session.post(NavigateParams::new("about:blank"));
            self.wait_at_most(SHORT_TIMEOUT, |state| state.commits > before || state.ended.is_some()).await
        };
        let has_left = self.dismissing_dialogs(leave).await;
        if has_left {
            self.session.post(SetScriptExecutionDisabledParams::new(false));
        }
        has_left
    }

    /// Destroys the tap's script without letting it run again, and lets the next document load unguarded.
    pub(super) async fn remove_guard(&self) {
        let (is_active, has_script) = self.update(|state| (state.guard.is_active, state.exposure.has_script));
        if has_script && !self.leave_silently().await {
            return;
        }
        if is_active {
            self.update(|state| {
                self.remove_script(state.guard.unwatched_script.take());
                self.remove_script(state.guard.policy_script.take());
                state.config.popups.release(&self.id);
                state.release_public();
                (state.guard.is_active, state.exposure) = Default::default();
            });
            self.intercept_all();
        }
    }

    /// The headers to add to a paused reply that is a document and not a download. Chrome honours them only if we
    /// fulfill the request with the whole reply.
    pub(super) fn guard_headers(&self, event: &Value) -> Vec<(String, String)> {
        let header = |name: &str| {
            let mut headers = event["responseHeaders"].as_array().into_iter().flatten();
            let found = headers.find(|header| text(&header["name"]).eq_ignore_ascii_case(name));
            found.map(|header| text(&header["value"]).to_lowercase())
        };
        let state = self.state.borrow();
        let is_final = event["responseStatusCode"].as_u64().is_some_and(|status| !(300..400).contains(&status));
        let is_download = header("content-disposition").is_some_and(|how| how.contains("attachment"));
        if !state.guard.is_active
            || state.config.is_own_browser
            || event["resourceType"] != "Document"
            || !is_final
            || is_download
        {
            return vec![];
        }
        let is_text =
            header("content-type").is_none_or(|kind| ["text/", "xml", "json"].iter().any(|part| kind.contains(part)));
        let is_reachable =
            || Url::parse(text(&event["request"]["url"])).is_ok_and(|url| state.policy.hosts.check(&url).is_ok());
        let policy = match event["frameId"] == *self.id {
            true if is_text => SANDBOX.into(),
            false if state.exposure.has_script && is_reachable() => content_policy(&state),
            _ => return vec![],
        };
        vec![("content-security-policy".into(), policy), ("connection-allowlist".into(), NO_WEBRTC.into())]
    }
}

/// Whether a body looks complete. Chrome does not say whether a reply that we have read was cut off, so a doubtful one
/// is left for Chrome to load, which does report that.
pub(super) fn seems_whole(headers: &[(String, String)], body: &[u8]) -> bool {
    let header = |name: &str| headers.iter().find(|(key, _)| key == name).map(|(_, value)| value);
    match header("content-length").filter(|_| header("content-encoding").is_none()) {
        Some(length) => length.parse() == Ok(body.len()),
        None => {
            let markup = String::from_utf8_lossy(body).to_lowercase();
            markup.contains("</html") || !markup.contains("<html")
        }
    }
}

fn add_policy_call(state: &State) -> String {
    format!("_addPolicy({})", json!(content_policy(state)))
}

/// The Content Security Policy for this browser. An external browser runs a sandboxed frame in a new process before we
/// can attach, and only an inherited policy restricts such a frame, so it gets the full policy. A policy can never be
/// widened, so in our own Chrome it covers only sockets.
fn content_policy(state: &State) -> String {
    state.exposure.content_policy(!state.config.is_own_browser)
}

/// The command that runs `call`, with the functions of `guard.js` in scope, in current and future documents.
pub(crate) fn guard_script(call: &str) -> AddScriptToEvaluateOnNewDocumentParams {
    let source = format!("(() => {{ {SCRIPTS}\n{call}; }})()");
    AddScriptToEvaluateOnNewDocumentParams {
        run_immediately: Some(true),
        ..AddScriptToEvaluateOnNewDocumentParams::new(source)
    }
}
