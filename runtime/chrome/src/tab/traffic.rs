//! The requests of a tab: the documents that it shows, and the calls that scripts make.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;
use serde_json::Value;
use tap_base::{Code, Error};
use tap_kernel::NavResult;
use tap_net::{Attempt, AttemptKind, site_of};
use url::Url;

use super::exchange::CANCELLED;
use super::{Exchange, Policy};
use crate::connection::{Session, text};

/// A request that follows an input within this time is taken to be its effect.
const INPUT_EFFECT_WINDOW: Duration = Duration::from_secs(1);
/// The script name that a tap's code has in a page's stack traces. It must match `PAGE_SCRIPT` in `stdlib/operations`.
pub const PAGE_SCRIPT: &str = "tap-page-script";

/// A `fetch` or an `XMLHttpRequest`.
pub struct CallRecord {
    pub number: u64,
    pub began: SystemTime,
    pub request: String,
    pub session: Session,
    pub exchange: Exchange,
    pub sent_headers: Value,
    pub sent_body: Value,
    /// Whether the tap's own script made it.
    pub by_tap: bool,
    /// Whether the tap had given this page any input by then, however long before.
    after_any_input: bool,
    pub finished: bool,
}

/// The network log of a tab.
#[derive(Default)]
pub struct Traffic {
    /// The navigation under way, and its request's id.
    next: Option<(String, Exchange)>,
    /// The last navigation that did not become the page.
    abandoned: Option<(String, Exchange)>,
    /// The request that loaded the current page, and its id.
    pub page: Option<Exchange>,
    pub page_request: String,
    /// Whether `nav` began the navigation under way, so that the calls of the page that it leaves are of no interest.
    clears_calls_on_commit: bool,
    /// When a form or a beacon last sent something other than a GET.
    pub posted: Option<SystemTime>,
    /// The URL that `nav` is navigating to, until the request is made.
    nav_target: Option<Url>,
    pub calls: VecDeque<CallRecord>,
    /// The writes that the tap triggered as a form in a frame or as a beacon, by request id.
    other_writes: HashMap<String, Exchange>,
    /// Whether the run that has the tab has triggered a write.
    pub has_written: bool,
    /// The number of calls so far, which numbers each new one.
    count: u64,
    /// The unanswered requests, by id: each one's frame or worker, and whether it can change the page's text: a call, a
    /// script or a stylesheet.
    open: HashMap<String, (String, bool)>,
    /// The ids of the open event streams, which never end and so do not keep the network from being idle.
    streams: HashSet<String>,
    /// When any request last made progress.
    pub last_activity: Option<Instant>,
    /// The same, counting only calls and scripts.
    last_call_activity: Option<Instant>,
    last_input: Option<Instant>,
}

impl Traffic {
    pub fn note_input(&mut self) {
        self.last_input = Some(Instant::now());
    }

    pub fn since_input(&self) -> Option<Duration> {
        self.last_input.map(|time| time.elapsed())
    }

    /// The time since the last network activity, if the tap's input led to a reply that did not become the page.
    pub fn since_abandoned(&self) -> Option<Duration> {
        let was_answered =
            self.abandoned.as_ref().is_some_and(|(_, exchange)| exchange.is_ours && exchange.status != Some(204));
        self.last_activity.filter(|_| was_answered && self.last_input.is_some()).map(|time| time.elapsed())
    }

    pub fn follows_input(&self) -> bool {
        self.last_input.is_some_and(|time| time.elapsed() < INPUT_EFFECT_WINDOW)
    }

    pub fn prepare_for_nav(&mut self, url: &Url) {
        self.nav_target = Some(url.clone());
        self.clears_calls_on_commit = true;
        self.calls.clear();
    }

    pub fn begin_navigation(&mut self, event: &Value, policy: &Policy) {
        let (id, Some(mut exchange)) = (text(&event["requestId"]), Exchange::new(event)) else { return };
        match &mut self.next {
            Some((known, earlier)) if known == id => {
                earlier.detect_resend(&event["redirectResponse"]);
                earlier.url = exchange.url;
            }
            _ => {
                // A page that navigates by itself counts as a redirect of the request that loaded it.
                let deliberate = self.nav_target.take().is_some() || self.follows_input();
                if let Some(page) = self.page.as_ref().filter(|_| !deliberate) {
                    exchange.asked = page.asked.clone();
                }
                exchange.is_ours = self.last_input.is_some() || is_by_tap(event);
                self.note_post(&exchange, policy);
                self.next = Some((id.into(), exchange));
            }
        }
    }

    pub fn commit_navigation(&mut self, loader: &str) {
        let is_committed = |(id, _): &mut (String, Exchange)| id == loader;
        self.page = self
            .next
            .take_if(is_committed)
            .or_else(|| self.abandoned.take_if(is_committed))
            .map(|(_, exchange)| exchange);
        // What the new page sends by itself is no effect of the input that led to it.
        (self.page_request, self.last_input) = (loader.into(), None);
        if std::mem::take(&mut self.clears_calls_on_commit) {
            self.calls.clear();
        }
        self.open.clear();
        self.other_writes.clear();
        (self.last_activity, self.last_call_activity) = (Some(Instant::now()), None);
    }

    pub fn navigated_within_document(&mut self, url: &str) {
        self.clears_calls_on_commit &= self.nav_target.is_none();
        let deliberate = self.nav_target.take().is_some() || self.follows_input();
        if let (Some(page), Ok(url)) = (&mut self.page, Url::parse(url)) {
            page.asked = if deliberate { url.clone() } else { page.asked.clone() };
            page.url = url;
        }
    }

    fn note_post(&mut self, exchange: &Exchange, policy: &Policy) {
        self.has_written |= exchange.is_ours && policy.effects.counts_as_write(&exchange.method);
        if !exchange.is_safe() {
            self.posted = Some(SystemTime::now());
        }
    }

    pub fn is_navigating(&self) -> bool {
        self.next.is_some()
    }

    /// The URL and status that a `nav` ended with, if a server answered it.
    pub fn nav_result(&self, request: &str, stayed: bool) -> Option<NavResult> {
        let abandoned = self.abandoned.as_ref().filter(|(id, _)| id == request).map(|(_, exchange)| exchange);
        let exchange = if stayed && !request.is_empty() { abandoned } else { self.page.as_ref() }?;
        Some(NavResult { url: exchange.url.clone(), status: Some(exchange.status?) })
    }

    /// Why the tab shows Chrome's error page, or only the start of the site's.
    pub fn failure(&self) -> Option<Error> {
        let page = self.page.as_ref()?;
        if page.status.is_none() { page.fault() } else { page.broken() }
    }

    pub fn begin_request(&mut self, session: &Session, event: &Value, policy: &Policy) {
        let (id, request) = (text(&event["requestId"]), &event["request"]);
        let Some(mut exchange) = Exchange::new(event).filter(|exchange| exchange.url.has_host()) else { return };
        if let Some(earlier) = self.exchange(id) {
            earlier.detect_resend(&event["redirectResponse"]);
            earlier.url = exchange.url;
            return;
        }
        let (by_tap, is_call) = (is_by_tap(event), event["type"] == "Fetch" || event["type"] == "XHR");
        // After an input, a page also sends beacons and calls to other sites, which only report on it.
        let is_effect = event["type"] == "Document" || (is_call && Some(site_of(&exchange.asked)) == self.site());
        exchange.is_ours = by_tap || (is_effect && self.follows_input());
        if exchange.is_ours || event["type"] == "Document" {
            self.note_post(&exchange, policy);
        }
        // The end of a frame's document, or of a worker's script, is reported to another session.
        let is_workers = event["loaderId"] == "";
        if is_call || !(is_workers || matches!(text(&event["type"]), "Document" | "Other" | "Preflight")) {
            let owner = if is_workers { session.id.as_deref().unwrap_or_default() } else { text(&event["frameId"]) };
            self.open
                .insert(id.into(), (owner.into(), is_call || matches!(text(&event["type"]), "Script" | "Stylesheet")));
        }
        if is_call {
            self.count += 1;
            self.calls.push_back(CallRecord {
                number: self.count,
                began: SystemTime::now(),
                request: id.into(),
                session: session.clone(),
                exchange,
                sent_headers: request["headers"].clone(),
                sent_body: request["postData"].clone(),
                by_tap,
                after_any_input: is_effect && self.last_input.is_some(),
                finished: false,
            });
            self.calls.drain(..self.calls.len().saturating_sub(policy.limits.calls));
        } else if exchange.is_ours && !exchange.is_safe() {
            self.other_writes.insert(id.into(), exchange);
        }
        self.note_activity(event);
    }

    pub fn sent(&mut self, event: &Value) {
        if let Some(exchange) = self.exchange(text(&event["requestId"])) {
            exchange.sent();
        }
    }

    /// Handles `Network.responseReceived`. Returns the attempt if the tap is responsible for the request.
    pub fn answered(&mut self, event: &Value, policy: &Policy) -> Option<Attempt> {
        let (id, response) = (text(&event["requestId"]), &event["response"]);
        self.note_activity(event);
        self.open.remove(id);
        if matches!(text(&response["mimeType"]), "text/event-stream" | "multipart/x-mixed-replace") {
            self.streams.insert(id.into());
        }
        let exchange = self.exchange(id).filter(|exchange| exchange.is_open())?;
        exchange.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
        exchange.headers = Deserialize::deserialize(&response["headers"]).unwrap_or_default();
        exchange.detect_resend(response);
        self.attempt(id, policy)
    }

    /// Handles `Network.loadingFailed`, and returns the attempt as `answered` does. `explain` returns the cause of the
    /// failure at a URL.
    pub fn failed(&mut self, event: &Value, policy: &Policy, explain: impl Fn(&Url) -> String) -> Option<Attempt> {
        let id = text(&event["requestId"]);
        if let Some(exchange) = self.exchange(id) {
            exchange.failure = Some(if event["canceled"] == true { CANCELLED.into() } else { explain(&exchange.url) });
        }
        let attempt = self.attempt(id, policy);
        self.abandoned = self.next.take_if(|(known, _)| known == id).or(self.abandoned.take());
        self.finished(event);
        attempt.filter(|_| event["canceled"] != true)
    }

    fn attempt(&mut self, id: &str, policy: &Policy) -> Option<Attempt> {
        let kind = match self.call(id) {
            Some(call) if call.by_tap => AttemptKind::Fetch,
            Some(call) if !policy.effects.counts_as_write(&call.exchange.method) || !call.after_any_input => {
                return None;
            }
            Some(call) if !call.exchange.is_ours => AttemptKind::Background,
            _ => AttemptKind::Visit,
        };
        let attempt = self.exchange(id).map(|exchange| exchange.attempt(kind, policy.effects.write_methods));
        self.other_writes.remove(id);
        attempt
    }

    fn exchange(&mut self, id: &str) -> Option<&mut Exchange> {
        let next = self.next.iter_mut().filter(|(known, _)| known == id).map(|(_, exchange)| exchange);
        let page = self.page.iter_mut().filter(|_| self.page_request == id);
        let calls = self.calls.iter_mut().rev().filter(|call| call.request == id).map(|call| &mut call.exchange);
        next.chain(page).chain(self.other_writes.get_mut(id)).chain(calls).next()
    }

    pub fn finished(&mut self, event: &Value) {
        self.note_activity(event);
        self.open.remove(text(&event["requestId"]));
        self.streams.remove(text(&event["requestId"]));
        if let Some(call) = self.call(text(&event["requestId"])) {
            call.finished = true;
        }
    }

    pub fn received_data(&mut self, event: &Value) {
        if !self.streams.contains(text(&event["requestId"])) {
            self.note_activity(event);
        }
    }

    pub fn number_of_call(&mut self, request: &str) -> Option<u64> {
        self.call(request).map(|call| call.number)
    }

    fn note_activity(&mut self, event: &Value) {
        self.last_activity = Some(Instant::now());
        if event["type"] == "Script" || self.call(text(&event["requestId"])).is_some() {
            self.last_call_activity = self.last_activity;
        }
    }

    pub fn forget_frame(&mut self, frame: &str) {
        self.open.retain(|_, (owner, _)| owner != frame);
    }

    fn call(&mut self, request: &str) -> Option<&mut CallRecord> {
        self.calls.iter_mut().rev().find(|call| call.request == request)
    }

    fn site(&self) -> Option<String> {
        self.page.as_ref().map(|page| site_of(&page.url))
    }

    /// The number of writes that the tap triggered and that have no answer yet.
    pub fn open_writes(&self, policy: &Policy) -> usize {
        let calls = self.calls.iter().filter(|call| call.exchange.is_ours && self.open.contains_key(&call.request));
        let exchanges = calls
            .map(|call| &call.exchange)
            .chain(self.next.iter().map(|(_, exchange)| exchange))
            .chain(self.other_writes.values());
        exchanges.filter(|exchange| exchange.is_open() && policy.effects.counts_as_write(&exchange.method)).count()
    }

    /// An error that may explain why a client-rendered page stayed empty. It is taken from the last reply for each URL
    /// that the page called on its own site.
    pub fn refusal(&self) -> Option<Error> {
        let site = self.site();
        let own = self.calls.iter().filter(|call| !call.by_tap && Some(site_of(&call.exchange.asked)) == site);
        let last: BTreeMap<_, _> = own.map(|call| (&call.exchange.asked, &call.exchange)).collect();
        let faults = last.values().filter(|exchange| exchange.status.is_some()).filter_map(|exchange| exchange.fault());
        faults
            .filter(|error| error.code != Code::HttpStatus || error.status >= Some(500))
            .min_by_key(|error| error.code == Code::HttpStatus)
    }

    /// How much longer the network must stay quiet to count as idle, or `None` while a request is open.
    pub fn time_until_idle(&self, idle: u64, calls_only: bool) -> Option<Duration> {
        let busy = self.is_navigating() || self.open.values().any(|(_, is_call)| *is_call || !calls_only);
        let last_activity = if calls_only { self.last_call_activity } else { self.last_activity };
        let since = last_activity.map_or(Duration::MAX, |time| time.elapsed());
        (!busy).then(|| Duration::from_millis(idle).saturating_sub(since))
    }
}

/// Whether the tap's own script made the request.
fn is_by_tap(event: &Value) -> bool {
    let frames = event["initiator"]["stack"]["callFrames"].as_array();
    frames.is_some_and(|frames| frames.iter().any(|frame| frame["url"] == PAGE_SCRIPT))
}
