//! Applies a tab's events to its state, and answers those that pause the page.

use std::sync::Arc;
use std::time::Instant;

use chromiumoxide::cdp::browser_protocol::fetch::{
    AuthChallengeResponse, AuthChallengeResponseResponse as AuthResponse, ContinueWithAuthParams, FailRequestParams,
};
use chromiumoxide::cdp::browser_protocol::network::{self, ErrorReason};
use chromiumoxide::cdp::browser_protocol::target::DetachFromTargetParams;
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use serde::Deserialize;
use serde_json::Value;
use tap_base::{Code, Error};
use url::Url;

use super::Tab;
use super::state::{Context, State, frame_url};
use crate::connection::{CommandError, DETACHED, Listener, Session, text};

impl Listener for Tab {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, event: &Value) {
        match method {
            "Target.attachedToTarget" => self.target_attached(session, event),
            "Fetch.requestPaused" => self.request_paused(session, event),
            "Fetch.authRequired" => self.authenticate(session, event),
            "Page.javascriptDialogOpening" => self.dialog_opened(event),
            "Page.windowOpen" => self.window_opened(event),
            _ => self.update(|state| {
                self.record_event(state, method, event);
                self.apply_event(state, session, method, event);
                if method.starts_with("Network.") {
                    let page = state.urls.get(&self.id).and_then(|url| url.parse().ok());
                    let call = state.traffic.number_of_call(text(&event["requestId"]));
                    state.steps.lock().submissions.apply(method, event, page.as_ref(), call);
                }
            }),
        }
    }
}

impl Tab {
    fn apply_event(&self, state: &mut State, session: &Session, method: &str, event: &Value) {
        let (is_main_session, in_main_frame) = (session.id == self.session.id, event["frameId"] == *self.id);
        match method {
            DETACHED if is_main_session => {
                state.claims = Default::default();
                state
                    .ended
                    .get_or_insert_with(|| Error::deserialize(&event["why"]).unwrap_or(CommandError::Closed.into()));
            }
            "Inspector.targetCrashed" if is_main_session => {
                let hint = "It may have run out of memory. Run it again: a new tab is opened.";
                state.ended = Some(Error::new(Code::NoBrowser, "the page crashed the browser's tab").hint(hint));
            }
            DETACHED | "Runtime.executionContextsCleared" => {
                state.contexts.retain(|_, context| context.session.id != session.id);
                if method == DETACHED {
                    state.guard.frames.retain(|frame| frame.id != session.id);
                    state.workers.retain(|worker| worker.id != session.id);
                    state.traffic.forget_frame(session.id.as_deref().unwrap_or_default());
                }
            }
            "Runtime.executionContextDestroyed" => {
                state.contexts.retain(|_, context| event["executionContextUniqueId"] != *context.id);
            }
            "Runtime.executionContextCreated" if event["context"]["auxData"]["isDefault"] == true => {
                let created = &event["context"];
                let (id, origin) = (text(&created["uniqueId"]).into(), text(&created["origin"]).into());
                let context = Context { session: session.clone(), id, origin };
                state.contexts.insert(text(&created["auxData"]["frameId"]).into(), context);
            }
            "Page.javascriptDialogClosed" => state.dialog = None,
            "Page.frameRequestedNavigation" if in_main_frame && event["disposition"] == "currentTab" => {
                state.navigation_announced = text(&event["url"]).starts_with("http").then(Instant::now);
            }
            "Page.frameNavigated" => self.frame_navigated(state, event),
            "Page.navigatedWithinDocument" => {
                state.urls.insert(text(&event["frameId"]).into(), text(&event["url"]).into());
                if in_main_frame {
                    state.navigation_announced = None;
                    state.traffic.navigated_within_document(text(&event["url"]));
                }
            }
            "Page.domContentEventFired" if is_main_session => state.parsing = false,
            "Page.frameStoppedLoading" if in_main_frame => state.parsing = false,
            "Page.frameDetached" if event["reason"] != "swap" => {
                state.urls.remove(text(&event["frameId"]));
                state.traffic.forget_frame(text(&event["frameId"]));
            }
            "Network.requestWillBeSent" => {
                let is_page = in_main_frame && event["type"] == "Document";
                // The claim is made here too, since a request that a service worker handles is never paused for us.
                state.claim_request(text(&event["requestId"]), &event["request"], is_page);
                // Whose code a worker runs cannot be told from its requests.
                if state.workers.iter().all(|worker| worker.id != session.id) {
                    state.exposure.note_request(event, is_page);
                }
                if is_page {
                    state.navigation_announced = None;
                    state.traffic.begin_navigation(event, &state.policy);
                } else {
                    state.traffic.begin_request(session, event, &state.policy);
                }
            }
            "Network.requestWillBeSentExtraInfo" => state.traffic.sent(event),
            "Network.responseReceived" => {
                state.release_request(text(&event["requestId"]));
                state.events.attempts.extend(state.traffic.answered(event, &state.policy));
            }
            "Network.loadingFailed" => {
                state.release_request(text(&event["requestId"]));
                state.exposure.forget_request(text(&event["requestId"]));
                if state.guard.is_active && text(&event["corsErrorStatus"]["corsError"]).contains("LocalNetwork") {
                    state.events.notes.push("the browser kept the page from another host of the local network".into());
                }
                let (error, proxy) = (text(&event["errorText"]), state.config.proxy.as_ref());
                let explain = |url: &Url| proxy.map_or_else(|| error.into(), |proxy| proxy.explain(url, error));
                state.events.attempts.extend(state.traffic.failed(event, &state.policy, explain));
            }
            "Network.responseReceivedExtraInfo" => {
                let mut names = event["headers"].as_object().into_iter().flat_map(|headers| headers.keys());
                state.cookie_replies += u64::from(names.any(|name| name.eq_ignore_ascii_case("set-cookie")));
            }
            "Network.loadingFinished" => {
                state.exposure.forget_request(text(&event["requestId"]));
                state.traffic.finished(event);
            }
            "Audits.issueAdded" => super::blocked::report_violation(state, event),
            "Network.webSocketCreated" => state.exposure.note_socket(text(&event["url"])),
            "Network.dataReceived" => state.traffic.received_data(event),
            _ => {}
        }
    }

    fn frame_navigated(&self, state: &mut State, event: &Value) {
        let frame = &event["frame"];
        let url = frame_url(frame);
        state.traffic.forget_frame(text(&frame["id"]));
        if frame["id"] == *self.id {
            let is_restored = event["type"] == "BackForwardCacheRestore";
            (state.parsing, state.navigation_announced) = (!is_restored, None);
            state.commits += 1;
            state.claim_page(&url);
            state.traffic.commit_navigation(text(&frame["loaderId"]));
            self.note_document(state, text(&frame["loaderId"]), is_restored);
            let origin = Url::parse(&url).ok().filter(Url::has_host);
            state.origins.extend(origin.map(|url| url.origin().ascii_serialization()));
        }
        state.urls.insert(text(&frame["id"]).into(), url);
    }

    /// Sets up a new child target and resumes it. An out-of-process frame and a dedicated worker each keep a session of
    /// their own. A worker that other tabs may share is detached once it runs.
    fn target_attached(self: &Arc<Self>, parent: &Session, event: &Value) {
        let (session, target) = (parent.sibling(event["sessionId"].as_str()), &event["targetInfo"]);
        let (is_frame, is_own_worker) = (target["type"] == "iframe", target["type"] == "worker");
        if is_frame {
            self.update(|state| state.urls.insert(text(&target["targetId"]).into(), text(&target["url"]).into()));
            self.listen(&session);
            self.guard_frame(&session);
        } else {
            self.guard_worker(&session, text(&target["url"]));
        }
        if is_own_worker {
            self.update(|state| state.workers.push(session.clone()));
            self.extend_rehearsal_to_worker(&session);
            session.listen(self.clone());
            session.post(network::EnableParams::default());
        }
        let (running, parent) = (session.send(RunIfWaitingForDebuggerParams {}), parent.clone());
        if !is_frame && !is_own_worker {
            tokio::spawn(async move {
                _ = running.await;
                parent.post(DetachFromTargetParams { session_id: session.id.map(Into::into) });
            });
        }
    }

    /// Whether a paused request is for the tab's main document.
    pub(super) fn is_page(&self, event: &Value) -> bool {
        event["frameId"] == *self.id && event["resourceType"] == "Document"
    }

    /// Handles `Fetch.requestPaused`. It keeps the tab on the tap's hosts, whether a link, a redirect or a script leads
    /// it away.
    fn request_paused(self: Arc<Self>, session: &Session, event: &Value) {
        let id = text(&event["requestId"]).to_owned();
        let is_page = self.is_page(event);
        let (url, request) = (Url::parse(text(&event["request"]["url"])).ok(), text(&event["networkId"]));
        if event["responseStatusCode"].is_number() || event["responseErrorReason"].is_string() {
            self.update(|state| state.release_request(request));
            return self.forward(session, event);
        }
        if url.as_ref().is_some_and(|url| self.hold_if_write(session, event, url)) {
            return;
        }
        let (page, proxy) = (self.url(), self.state.borrow().config.proxy.clone());
        if let (Some(page), Some(url), Some(proxy), false) = (page, &url, proxy, is_page)
            && !proxy.may_request(&page, url)
        {
            return session.post(FailRequestParams::new(id, ErrorReason::AccessDenied));
        }
        if url.as_ref().is_some_and(|url| !self.update(|state| state.claim_public(url))) {
            return session.post(FailRequestParams::new(id, ErrorReason::AccessDenied));
        }
        self.update(|state| state.claim_request(request, &event["request"], is_page));
        let hosts = self.state.borrow().policy.hosts.clone();
        match url {
            Some(url)
                if is_page
                    && !hosts.is_any()
                    && let Err(error) = hosts.check_page(&url) =>
            {
                self.update(|state| state.refused = Some(error));
                session.post(FailRequestParams::new(id, ErrorReason::Aborted));
            }
            Some(url) if url.scheme().starts_with("http") => self.screen_request(session, event, url, false),
            _ => self.forward(session, event),
        }
    }

    /// Answers our proxy's challenge, once for each request. A site that asks for a password gets none, so its 401
    /// stands.
    fn authenticate(&self, session: &Session, event: &Value) {
        let id = text(&event["requestId"]).to_owned();
        let credentials = self.update(|state| {
            let is_first = event["authChallenge"]["source"] == "Proxy" && state.proxy_authenticated.insert(id.clone());
            state.config.proxy.as_ref().filter(|_| is_first).map(|proxy| proxy.credentials())
        });
        let response = if credentials.is_some() { AuthResponse::ProvideCredentials } else { AuthResponse::CancelAuth };
        let (username, password) = credentials.unzip();
        session.post(ContinueWithAuthParams::new(id, AuthChallengeResponse { response, username, password }));
    }
}
