//! The requests of a tab: the documents that it shows, and the calls that scripts make.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_kernel::{Code, Error, Landing, Limits, Result};
use tap_net::{Head, display_url, site_of, unknown_outcome, wall};
use url::Url;

use super::{Policy, Tab};
use crate::connection::Session;
use crate::connection::text;

/// The calls that are remembered. The oldest go first.
const KEPT: usize = 1000;
/// What follows an input this soon is taken to be its effect.
const EFFECT: Duration = Duration::from_secs(1);
/// The name of shipped code in a stack, as `stdlib/operations/ship.js` gives it.
const PAGE_SCRIPT: &str = "tap-page-script";
/// Failures that come before a byte of the request has left.
const UNSENT: [&str; 7] = ["REFUSED", "NOT_RESOLVED", "UNREACHABLE", "CERT", "SSL", "PROXY", "DISCONNECTED"];

/// One request, through its redirects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    pub asked: Url,
    pub url: Url,
    /// Of the first hop.
    pub method: String,
    pub status: Option<u16>,
    pub headers: BTreeMap<String, String>,
    pub failure: Option<String>,
}

impl Visit {
    fn new(request: &Value) -> Option<Self> {
        let (url, method) = (Url::parse(text(&request["url"])).ok()?, text(&request["method"]).into());
        Some(Self { asked: url.clone(), url, method, status: None, headers: BTreeMap::new(), failure: None })
    }

    pub fn head(&self) -> Option<Head> {
        Some(Head::new(self.asked.clone(), self.url.clone(), self.status?, &self.headers))
    }

    fn is_safe(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    fn is_open(&self) -> bool {
        self.status.is_none() && self.failure.is_none()
    }

    fn fault(&self) -> Option<Error> {
        let Some(head) = self.head() else { return Some(network_error(&self.url, self.failure.as_ref()?)) };
        // The body is not at hand, so a sign-in form is known by its address alone.
        let html = if head.is_html() { "<html>" } else { "" };
        wall::certain(&head, html, &Limits::default()).or_else(|| head.status_error())
    }

    /// For a request that may have changed something.
    fn doubt(&self) -> Option<Error> {
        let lost = self.failure.as_ref().is_some_and(|why| !UNSENT.iter().any(|it| why.contains(it)));
        let in_doubt = !self.is_safe() && self.status.map_or(lost, |status| status >= 500);
        self.fault().filter(|_| in_doubt).map(|cause| unknown_outcome(&self.method, cause))
    }
}

/// A `fetch` or an `XMLHttpRequest`.
struct Exchange {
    number: u64,
    began: SystemTime,
    request: String,
    session: Session,
    visit: Visit,
    sent_headers: Value,
    sent_body: Value,
    /// Whether the tap's own script made it.
    by_tap: bool,
    after_input: bool,
    finished: bool,
}

#[derive(Default)]
pub struct Traffic {
    /// The navigation under way, and its request's id.
    next: Option<(String, Visit)>,
    /// The last one that did not become the page.
    abandoned: Option<(String, Visit)>,
    pub page: Option<Visit>,
    /// Where `nav` has sent the tab, until the request is made.
    sent_to: Option<Url>,
    calls: VecDeque<Exchange>,
    count: u64,
    /// The requests that have no answer yet: each one's frame, and whether it is a call.
    open: HashMap<String, (String, bool)>,
    /// When any request last stirred, and when a call did.
    stirred: [Option<Instant>; 2],
    acted: Option<Instant>,
}

/// What to wait for, in milliseconds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Quiet {
    timeout: u64,
    idle: u64,
}

/// An address, and what went wrong there, if anything did.
pub type Outcome = (Url, Option<Error>);

impl Traffic {
    pub fn acted(&mut self) {
        self.acted = Some(Instant::now());
    }

    fn follows_input(&self) -> bool {
        self.acted.is_some_and(|it| it.elapsed() < EFFECT)
    }

    pub fn start_over(&mut self, url: &Url) {
        self.sent_to = Some(url.clone());
        self.calls.clear();
    }

    pub fn begin_visit(&mut self, event: &Value) {
        let (id, Some(mut visit)) = (text(&event["requestId"]), Visit::new(&event["request"])) else { return };
        match &mut self.next {
            Some((known, earlier)) if known == id => earlier.url = visit.url,
            _ => {
                // A page that moves on by itself has redirected the visit that brought it.
                let deliberate = self.sent_to.take().is_some() || self.follows_input();
                if let Some(page) = self.page.as_ref().filter(|_| !deliberate) {
                    visit.asked = page.asked.clone();
                }
                self.next = Some((id.into(), visit));
            }
        }
    }

    pub fn commit_visit(&mut self, loader: &str) {
        let is_it = |(id, _): &mut (String, Visit)| id == loader;
        self.page = self.next.take_if(is_it).or_else(|| self.abandoned.take_if(is_it)).map(|(_, visit)| visit);
        self.open.clear();
        self.stirred = [Some(Instant::now()), None];
    }

    pub fn moved_within(&mut self, url: &str) {
        let deliberate = self.sent_to.take().is_some() || self.follows_input();
        if let (Some(page), Ok(url)) = (&mut self.page, Url::parse(url)) {
            page.asked = if deliberate { url.clone() } else { page.asked.clone() };
            page.url = url;
        }
    }

    pub fn is_navigating(&self) -> bool {
        self.next.is_some()
    }

    /// Where a `nav` ended, if a server answered it.
    pub fn landing(&self, request: &str, stayed: bool) -> Option<Landing> {
        let abandoned = self.abandoned.as_ref().filter(|(id, _)| id == request).map(|(_, visit)| visit);
        let visit = if stayed && !request.is_empty() { abandoned } else { self.page.as_ref() }?;
        Some(Landing { url: visit.url.clone(), status: Some(visit.status?) })
    }

    /// Why the tab shows Chrome's error page.
    pub fn failure(&self) -> Option<Error> {
        self.page.as_ref().filter(|it| it.status.is_none())?.fault()
    }

    pub fn begin(&mut self, session: &Session, event: &Value) {
        let (id, request) = (text(&event["requestId"]), &event["request"]);
        let Some(visit) = Visit::new(request).filter(|it| it.url.has_host()) else { return };
        if let Some(earlier) = self.call(id) {
            return earlier.visit.url = visit.url;
        }
        let is_call = event["type"] == "Fetch" || event["type"] == "XHR";
        // The end of a frame's document, or of a worker's script, is told to another session.
        if !matches!(text(&event["type"]), "Document" | "Other" | "Preflight") && event["loaderId"] != "" {
            self.open.insert(id.into(), (text(&event["frameId"]).into(), is_call));
        }
        if is_call {
            self.count += 1;
            self.calls.push_back(Exchange {
                number: self.count,
                began: SystemTime::now(),
                request: id.into(),
                session: session.clone(),
                visit,
                sent_headers: request["headers"].clone(),
                sent_body: request["postData"].clone(),
                by_tap: event["initiator"]["stack"]["callFrames"]
                    .as_array()
                    .is_some_and(|frames| frames.iter().any(|it| it["url"] == PAGE_SCRIPT)),
                after_input: self.follows_input(),
                finished: false,
            });
            self.calls.drain(..self.calls.len().saturating_sub(KEPT));
        }
        self.stirred(event);
    }

    pub fn answered(&mut self, event: &Value, policy: &Policy) -> Option<Outcome> {
        let response = &event["response"];
        self.settle(event, policy, |visit| {
            visit.status = response["status"].as_u64().and_then(|it| it.try_into().ok());
            visit.headers = Deserialize::deserialize(&response["headers"]).unwrap_or_default();
        })
    }

    pub fn failed(&mut self, event: &Value, policy: &Policy) -> Option<Outcome> {
        let outcome = self.settle(event, policy, |visit| visit.failure = Some(text(&event["errorText"]).into()));
        self.abandoned = self.next.take_if(|(id, _)| event["requestId"] == **id).or(self.abandoned.take());
        self.finished(event);
        outcome.filter(|_| event["canceled"] != true)
    }

    /// Gives the outcome of a request that the tap answers for: one that it made, or a write that it set off.
    fn settle(&mut self, event: &Value, policy: &Policy, learn: impl FnOnce(&mut Visit)) -> Option<Outcome> {
        let (id, site) = (text(&event["requestId"]), self.site());
        self.stirred(event);
        self.open.remove(id);
        if let Some((_, visit)) = self.next.as_mut().filter(|(known, visit)| known == id && visit.is_open()) {
            learn(visit);
            return visit.doubt().filter(|_| policy.writes).map(|error| (visit.asked.clone(), Some(error)));
        }
        let call = self.call(id).filter(|it| it.visit.is_open())?;
        learn(&mut call.visit);
        let doubt = call.visit.doubt().filter(|_| policy.writes && call.is_ours(site.as_ref()));
        (call.by_tap || doubt.is_some()).then(|| (call.visit.asked.clone(), doubt.or_else(|| call.visit.fault())))
    }

    pub fn finished(&mut self, event: &Value) {
        self.stirred(event);
        self.open.remove(text(&event["requestId"]));
        if let Some(call) = self.call(text(&event["requestId"])) {
            call.finished = true;
        }
    }

    pub fn stirred(&mut self, event: &Value) {
        let kinds = if self.call(text(&event["requestId"])).is_some() { 2 } else { 1 };
        self.stirred[..kinds].fill(Some(Instant::now()));
    }

    pub fn forget_frame(&mut self, frame: &str) {
        self.open.retain(|_, (it, _)| it != frame);
    }

    fn call(&mut self, request: &str) -> Option<&mut Exchange> {
        self.calls.iter_mut().rev().find(|it| it.request == request)
    }

    fn site(&self) -> Option<String> {
        self.page.as_ref().map(|it| site_of(&it.url))
    }

    /// Writes that the tap has set off, and that have no answer yet.
    pub fn open_writes(&self) -> usize {
        let site = self.site();
        let calls = self.calls.iter().filter(|it| it.is_ours(site.as_ref()) && self.open.contains_key(&it.request));
        let visits = calls.map(|it| &it.visit).chain(self.next.iter().map(|(_, visit)| visit));
        visits.filter(|it| it.is_open() && !it.is_safe()).count()
    }

    /// Why a page that fills itself may have stayed empty: the last word of its own site on each address.
    pub fn refusal(&self) -> Option<Error> {
        let site = self.site();
        let own = self.calls.iter().filter(|it| !it.by_tap && Some(site_of(&it.visit.asked)) == site);
        let last: BTreeMap<_, _> = own.map(|it| (&it.visit.asked, &it.visit)).collect();
        let faults = last.values().filter(|it| it.status.is_some()).filter_map(|it| it.fault());
        faults
            .filter(|it| it.code != Code::HttpStatus || it.status >= Some(500))
            .min_by_key(|it| it.code == Code::HttpStatus)
    }

    /// How much longer the tab must stay as it is, to have been quiet. Nothing while a request is open.
    fn quiet_in(&self, idle: u64, calls_only: bool) -> Option<Duration> {
        let busy = self.is_navigating() || self.open.values().any(|(_, is_call)| *is_call || !calls_only);
        let since = self.stirred[usize::from(calls_only)].map_or(Duration::MAX, |it| it.elapsed());
        (!busy).then(|| Duration::from_millis(idle).saturating_sub(since))
    }
}

impl Exchange {
    /// Whether the tap made it, or its input made the page send it to the page's own site.
    fn is_ours(&self, site: Option<&String>) -> bool {
        self.by_tap || (self.after_input && Some(&site_of(&self.visit.asked)) == site)
    }
}

impl Tab {
    /// Whether the tab fell quiet in time.
    pub(super) async fn wait_for_network(&self, quiet: Quiet, calls_only: bool) -> bool {
        let wait = async {
            // A request that an action has set off may not have begun.
            if !calls_only {
                self.change(|state| state.traffic.stirred[0] = Some(Instant::now()));
            }
            loop {
                self.until(|state| state.traffic.quiet_in(quiet.idle, calls_only).is_some()).await;
                let rest = self.state.borrow().traffic.quiet_in(quiet.idle, calls_only);
                match rest {
                    Some(Duration::ZERO) => break,
                    rest => tokio::time::sleep(rest.unwrap_or_default()).await,
                }
            }
        };
        self.dismissing(tokio::time::timeout(Duration::from_millis(quiet.timeout), wait)).await.is_ok()
    }

    pub(super) fn requests(&self) -> Result<Value> {
        let state = self.state.borrow();
        state.check_frame(&self.id)?;
        let describe = |it: &Exchange| {
            json!({
                "id": it.number, "method": it.visit.method, "url": it.visit.asked, "byTap": it.by_tap,
                "began": it.began.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64,
                "headers": it.sent_headers, "body": it.sent_body, "finished": it.finished,
                "status": it.visit.status, "type": it.visit.head().map(|head| head.content_type()), "fault": it.visit.fault(),
            })
        };
        Ok(state
            .traffic
            .calls
            .iter()
            .filter(|it| state.policy.hosts.check(&it.visit.url).is_ok())
            .map(describe)
            .collect())
    }

    pub(super) async fn response(&self, number: u64) -> Result<String> {
        let gone = || {
            Error::new(Code::NotFound, "the browser no longer has that reply")
                .hint("It keeps a reply until the page navigates. Ask for it before that.")
        };
        let asked = self.change(|state| {
            let call = state.traffic.calls.iter().find(|it| it.number == number).ok_or_else(gone)?;
            state.check_frame(&self.id).and(state.policy.hosts.check(&call.visit.url))?;
            Ok::<_, tap_kernel::Error>(call.session.send(GetResponseBodyParams::new(call.request.clone())))
        })?;
        let reply = self.dismissing(asked).await.map_err(|_| gone())?;
        Ok(String::from_utf8_lossy(&bytes_of(&reply)).into())
    }
}

/// The body in a reply to `getResponseBody`.
pub fn bytes_of(reply: &Value) -> Vec<u8> {
    match reply["base64Encoded"] == true {
        true => BASE64_STANDARD.decode(text(&reply["body"])).unwrap_or_default(),
        false => text(&reply["body"]).into(),
    }
}

pub fn network_error(url: &Url, why: &str) -> Error {
    Error::new(Code::Network, format!("cannot load {}: {why}", display_url(url)))
}
