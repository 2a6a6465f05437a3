//! Request interception: forwards a tab's requests, records their replies, or answers them from a recording.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::fetch::{
    self, ContinueRequestParams, FailRequestParams, FulfillRequestParams, GetResponseBodyParams, HeaderEntry,
    RequestPattern, RequestStage,
};
use chromiumoxide::cdp::browser_protocol::network::{
    ErrorReason, ResourceType, SetBypassServiceWorkerParams, SetCacheDisabledParams,
};
use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_kernel::Confinement;
use tap_net::WriteMethods;
use tap_net::tape::{Recording, Tape, TapeEntry};
use url::Url;

use super::Tab;
use super::guard::seems_whole;
use crate::connection::{Session, text};

const CLOCK: &str = include_str!("../../../../stdlib/page/clock.js");
const RESTORE: &str = include_str!("../../page/restore.js");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TapeMode {
    Record,
    Replay(Recording),
}

/// Where a tab's requests go.
#[derive(Clone, Default)]
pub enum Route {
    #[default]
    Network,
    Recorded,
    Replayed(Arc<Tape>),
    /// Each request is answered with a blank page.
    Blank,
}

impl Tab {
    /// Starts recording or replaying.
    pub fn tape(&self, tape_mode: TapeMode) {
        let TapeMode::Replay(recording) = tape_mode else { return self.set_route(Route::Recorded) };
        let storage = json!(recording.notes.storage);
        let tape = Tape::replaying(recording);
        let source = format!("({})({}); ({RESTORE})({storage})", CLOCK.replace("export ", ""), tape.clock_shift());
        self.session.post(AddScriptToEvaluateOnNewDocumentParams::new(source));
        self.set_route(Route::Replayed(Arc::new(tape)));
    }

    pub(super) fn set_route(&self, route: Route) {
        self.update(|state| state.route = route);
        self.intercept(&self.session);
    }

    pub(super) fn intercept_all(&self) {
        let frames = self.state.borrow().guard.frames.clone();
        self.intercept(&self.session);
        for frame in &frames {
            self.intercept(frame);
        }
    }

    /// Tells Chrome which requests and replies to pause for `events`. Documents are always paused, to enforce the tap's
    /// hosts.
    pub(super) fn intercept(&self, session: &Session) {
        use ResourceType::*;
        let pattern =
            |resource_type, stage| RequestPattern { resource_type, request_stage: Some(stage), url_pattern: None };
        let (route, has_proxy) = (self.state.borrow().route.clone(), self.state.borrow().config.proxy.is_some());
        let is_guarded = self.state.borrow().guard.is_active || self.state.borrow().holds_writes;
        let confinement = self.state.borrow().policy.confinement;
        let request_types = match route {
            Route::Replayed(_) | Route::Blank => vec![None],
            _ if is_guarded => vec![None],
            // The proxy must know of a write before it leaves.
            _ if has_proxy || confinement == Confinement::Calls => [Document, Xhr, Fetch, Ping].map(Some).into(),
            _ => vec![Some(Document)],
        };
        let mut patterns: Vec<_> = request_types.into_iter().map(|kind| pattern(kind, RequestStage::Request)).collect();
        let response_types = if matches!(route, Route::Recorded) {
            vec![Document, Script, Stylesheet, Xhr, Fetch]
        } else {
            vec![Document]
        };
        patterns.extend(response_types.into_iter().map(|kind| pattern(Some(kind), RequestStage::Response)));
        session.post(fetch::EnableParams { patterns: Some(patterns), handle_auth_requests: Some(true) });
        let direct = !matches!(route, Route::Network);
        session.post(SetCacheDisabledParams::new(direct));
        session.post(SetBypassServiceWorkerParams::new(direct || is_guarded));
    }

    /// Sends an allowed request, or its paused reply, along the tab's route.
    pub(super) fn forward(self: Arc<Self>, session: &Session, event: &Value) {
        let (id, route) = (text(&event["requestId"]).to_owned(), self.state.borrow().route.clone());
        let request = &event["request"];
        let status = event["responseStatusCode"].as_u64();
        let is_error_page = status >= Some(400) && event["resourceType"] == "Document";
        match (route, Url::parse(text(&request["url"]))) {
            (Route::Recorded, Ok(url)) if status.is_some() && event["resourceType"] != "Ping" => {
                self.read_reply(session.clone(), id, url, event, true)
            }
            (Route::Network, Ok(url)) if is_error_page || !self.guard_headers(event).is_empty() => {
                self.read_reply(session.clone(), id, url, event, false)
            }
            _ if status.is_some() || event["responseErrorReason"].is_string() => {
                session.post(ContinueRequestParams::new(id))
            }
            (Route::Blank, _) => session.post(fulfill(id, 200, vec![], b" ")),
            (Route::Replayed(tape), Ok(url)) => {
                match tape.play(text(&request["method"]), &url, text(&request["postData"])) {
                    Ok(entry) => session.post(fulfill(id, entry.status, entry.headers, &entry.body)),
                    Err(_) if request["method"] == "OPTIONS" => {
                        session.post(fulfill(id, 204, preflight_headers(request), b""))
                    }
                    Err(missing) => {
                        if self.is_page(event) {
                            self.update(|state| state.refused = Some(missing));
                        }
                        session.post(FailRequestParams::new(id, ErrorReason::Aborted));
                    }
                }
            }
            // The end of a worker's write is not reported to any session of ours, unless its reply is paused too.
            _ => session.post(ContinueRequestParams {
                intercept_response: WriteMethods::AnyUnsafe.include(text(&request["method"])).then_some(true),
                ..ContinueRequestParams::new(id)
            }),
        }
    }

    /// Reads the body of a paused reply, and records it if `records` is set. It then lets the reply continue, or
    /// fulfills it if it needs the guard's headers or is an empty error page.
    fn read_reply(self: Arc<Self>, session: Session, id: String, url: Url, event: &Value, records: bool) {
        let is_document = event["resourceType"] == "Document";
        let (request, guard_headers) = (&event["request"], self.guard_headers(event));
        let page_loader =
            (event["frameId"] == *self.id && !guard_headers.is_empty()).then(|| text(&event["networkId"]).to_owned());
        let sent = BTreeMap::<String, String>::deserialize(&request["headers"]).unwrap_or_default();
        let headers = event["responseHeaders"].as_array().into_iter().flatten();
        let mut entry = TapeEntry {
            method: text(&request["method"]).into(),
            url,
            sent_headers: sent.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)).collect(),
            sent_body: text(&request["postData"]).into(),
            status: event["responseStatusCode"].as_u64().unwrap_or_default() as u16,
            headers: headers
                .map(|header| (text(&header["name"]).to_ascii_lowercase(), text(&header["value"]).into()))
                .collect(),
            body: vec![],
        };
        tokio::spawn(async move {
            let mut is_whole = false;
            // A stream has no end to wait for.
            if !entry.headers.iter().any(|(name, value)| name == "content-type" && value.contains("event-stream")) {
                let body = session.send(GetResponseBodyParams::new(id.clone())).await;
                is_whole = body.is_ok();
                entry.body = super::calls::bytes_of(&body.unwrap_or_default());
                self.update(|state| state.events.recorded.extend(records.then(|| entry.clone())));
            }
            if (is_whole && !guard_headers.is_empty() && seems_whole(&entry.headers, &entry.body))
                || (is_document && entry.status >= 400 && entry.body.is_empty())
            {
                entry.headers.extend(guard_headers);
                self.update(|state| state.guard.sandboxed.extend(page_loader.clone()));
                if session.send(fulfill(id.clone(), entry.status, entry.headers, &entry.body)).await.is_ok() {
                    return;
                }
                self.update(|state| state.guard.sandboxed.retain(|loader| Some(loader) != page_loader.as_ref()));
            }
            session.post(ContinueRequestParams::new(id));
        });
    }
}

/// The command that answers a paused request. An empty error reply is given a blank body, or else Chrome would show its
/// own error page, which a tap would take for the site's.
fn fulfill(id: String, status: u16, mut headers: Vec<(String, String)>, mut body: &[u8]) -> FulfillRequestParams {
    if status >= 400 && body.is_empty() {
        headers.retain(|(name, _)| !name.starts_with("content-") || name == "content-security-policy");
        headers.push(("content-type".into(), "text/html".into()));
        body = b" ";
    }
    FulfillRequestParams {
        response_headers: Some(headers.into_iter().map(|(name, value)| HeaderEntry::new(name, value)).collect()),
        // Chrome knows no phrase for an unusual status, and would refuse the reply.
        response_phrase: Some("Recorded".into()),
        body: Some(BASE64_STANDARD.encode(body).into()),
        ..FulfillRequestParams::new(id, status)
    }
}

/// The headers that allow a CORS preflight, which a recording seldom holds.
fn preflight_headers(request: &Value) -> Vec<(String, String)> {
    let asked = |name: &str| text(&request["headers"][name]).to_owned();
    let allowed = [
        ("origin", asked("Origin")),
        ("methods", asked("Access-Control-Request-Method")),
        ("headers", asked("Access-Control-Request-Headers")),
        ("credentials", "true".into()),
    ];
    allowed.map(|(what, value)| (format!("access-control-allow-{what}"), value)).into()
}
