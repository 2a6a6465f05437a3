//! The requests of a tab: the documents that it shows, and the calls that scripts make.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;
use serde_json::Value;
use tap_base::{Code, Error};
use tap_kernel::NavResult;
use tap_net::{Attempt, AttemptKind, site_of};
use url::Url;

use super::visit::CANCELLED;
use super::{Policy, Visit};
use crate::connection::{Session, text};

/// What follows an input this soon is taken to be its effect.
const EFFECT: Duration = Duration::from_secs(1);
/// The name of shipped code in a stack, as `stdlib/operations/ship.js` gives it.
pub const PAGE_SCRIPT: &str = "tap-page-script";

/// A `fetch` or an `XMLHttpRequest`.
pub struct Exchange {
    pub number: u64,
    pub began: SystemTime,
    pub request: String,
    pub session: Session,
    pub visit: Visit,
    pub sent_headers: Value,
    pub sent_body: Value,
    /// Whether the tap's own script made it.
    pub by_tap: bool,
    /// Whether the tap had given this page any input by then, however long before.
    after_any_input: bool,
    pub finished: bool,
}

#[derive(Default)]
pub struct Traffic {
    /// The navigation under way, and its request's id.
    next: Option<(String, Visit)>,
    /// The last one that did not become the page.
    abandoned: Option<(String, Visit)>,
    pub page: Option<Visit>,
    pub page_request: String,
    /// Whether `nav` began the navigation under way, so that the calls of the page that it leaves are of no interest.
    starts_over: bool,
    /// When a form or a beacon last sent something other than a GET.
    pub posted: Option<SystemTime>,
    /// Where `nav` has sent the tab, until the request is made.
    sent_to: Option<Url>,
    pub calls: VecDeque<Exchange>,
    /// The writes that the tap has set off as a form in a frame or as a beacon, by request.
    other_writes: HashMap<String, Visit>,
    /// Whether the run that has the tab has set off a write.
    pub has_written: bool,
    count: u64,
    /// The requests that have no answer yet: each one's frame, and whether it is a call or a script, which may make one.
    open: HashMap<String, (String, bool)>,
    /// When any request last stirred, and when a call did.
    pub stirred: [Option<Instant>; 2],
    acted: Option<Instant>,
}

impl Traffic {
    pub fn acted(&mut self) {
        self.acted = Some(Instant::now());
    }

    pub fn since_input(&self) -> Option<Duration> {
        self.acted.map(|time| time.elapsed())
    }

    /// The time since the last request stirred, if the tap's input has led to a reply that did not become the page.
    pub fn since_abandoned(&self) -> Option<Duration> {
        let was_answered = self.abandoned.as_ref().is_some_and(|(_, visit)| visit.is_ours && visit.status != Some(204));
        self.stirred[0].filter(|_| was_answered && self.acted.is_some()).map(|time| time.elapsed())
    }

    pub fn follows_input(&self) -> bool {
        self.acted.is_some_and(|it| it.elapsed() < EFFECT)
    }

    pub fn start_over(&mut self, url: &Url) {
        self.sent_to = Some(url.clone());
        self.starts_over = true;
        self.calls.clear();
    }

    pub fn begin_visit(&mut self, event: &Value, policy: &Policy) {
        let (id, Some(mut visit)) = (text(&event["requestId"]), Visit::new(event)) else { return };
        match &mut self.next {
            Some((known, earlier)) if known == id => {
                earlier.time_reply(&event["redirectResponse"]);
                earlier.url = visit.url;
            }
            _ => {
                // A page that moves on by itself has redirected the visit that brought it.
                let deliberate = self.sent_to.take().is_some() || self.follows_input();
                if let Some(page) = self.page.as_ref().filter(|_| !deliberate) {
                    visit.asked = page.asked.clone();
                }
                visit.is_ours = self.acted.is_some() || is_by_tap(event);
                self.note_post(&visit, policy);
                self.next = Some((id.into(), visit));
            }
        }
    }

    pub fn commit_visit(&mut self, loader: &str) {
        let is_it = |(id, _): &mut (String, Visit)| id == loader;
        self.page = self.next.take_if(is_it).or_else(|| self.abandoned.take_if(is_it)).map(|(_, visit)| visit);
        // What the new page sends by itself is no effect of the input that led to it.
        (self.page_request, self.acted) = (loader.into(), None);
        if std::mem::take(&mut self.starts_over) {
            self.calls.clear();
        }
        self.open.clear();
        self.other_writes.clear();
        self.stirred = [Some(Instant::now()), None];
    }

    pub fn moved_within(&mut self, url: &str) {
        self.starts_over &= self.sent_to.is_none();
        let deliberate = self.sent_to.take().is_some() || self.follows_input();
        if let (Some(page), Ok(url)) = (&mut self.page, Url::parse(url)) {
            page.asked = if deliberate { url.clone() } else { page.asked.clone() };
            page.url = url;
        }
    }

    fn note_post(&mut self, visit: &Visit, policy: &Policy) {
        self.has_written |= visit.is_ours && policy.effects.counts_as_write(&visit.method);
        if !visit.is_safe() {
            self.posted = Some(SystemTime::now());
        }
    }

    pub fn is_navigating(&self) -> bool {
        self.next.is_some()
    }

    /// Where a `nav` ended, if a server answered it.
    pub fn landing(&self, request: &str, stayed: bool) -> Option<NavResult> {
        let abandoned = self.abandoned.as_ref().filter(|(id, _)| id == request).map(|(_, visit)| visit);
        let visit = if stayed && !request.is_empty() { abandoned } else { self.page.as_ref() }?;
        Some(NavResult { url: visit.url.clone(), status: Some(visit.status?) })
    }

    /// Why the tab shows Chrome's error page, or only the start of the site's.
    pub fn failure(&self) -> Option<Error> {
        let page = self.page.as_ref()?;
        if page.status.is_none() { page.fault() } else { page.broken() }
    }

    pub fn begin(&mut self, session: &Session, event: &Value, policy: &Policy) {
        let (id, request) = (text(&event["requestId"]), &event["request"]);
        let Some(mut visit) = Visit::new(event).filter(|it| it.url.has_host()) else { return };
        if let Some(earlier) = self.visit(id) {
            earlier.time_reply(&event["redirectResponse"]);
            return earlier.url = visit.url;
        }
        let (by_tap, is_call) = (is_by_tap(event), event["type"] == "Fetch" || event["type"] == "XHR");
        // After an input, a page also sends beacons and calls to other sites, which only report on it.
        let is_effect = event["type"] == "Document" || (is_call && Some(site_of(&visit.asked)) == self.site());
        visit.is_ours = by_tap || (is_effect && self.follows_input());
        if visit.is_ours || event["type"] == "Document" {
            self.note_post(&visit, policy);
        }
        // The end of a frame's document, or of a worker's script, is told to another session.
        if !matches!(text(&event["type"]), "Document" | "Other" | "Preflight") && event["loaderId"] != "" {
            self.open.insert(id.into(), (text(&event["frameId"]).into(), is_call || event["type"] == "Script"));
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
                by_tap,
                after_any_input: is_effect && self.acted.is_some(),
                finished: false,
            });
            self.calls.drain(..self.calls.len().saturating_sub(policy.limits.calls));
        } else if visit.is_ours && !visit.is_safe() {
            self.other_writes.insert(id.into(), visit);
        }
        self.stirred(event);
    }

    pub fn sent(&mut self, event: &Value) {
        if let Some(visit) = self.visit(text(&event["requestId"])) {
            visit.sent();
        }
    }

    /// This and `failed` give the attempt, if the request is one that the tap answers for.
    pub fn answered(&mut self, event: &Value, policy: &Policy) -> Option<Attempt> {
        let (id, response) = (text(&event["requestId"]), &event["response"]);
        self.stirred(event);
        self.open.remove(id);
        let visit = self.visit(id).filter(|visit| visit.is_open())?;
        visit.status = response["status"].as_u64().and_then(|it| it.try_into().ok());
        visit.headers = Deserialize::deserialize(&response["headers"]).unwrap_or_default();
        visit.time_reply(response);
        self.attempt(id, policy)
    }

    /// `explain` gives the cause of the failure at an address.
    pub fn failed(&mut self, event: &Value, policy: &Policy, explain: impl Fn(&Url) -> String) -> Option<Attempt> {
        let id = text(&event["requestId"]);
        if let Some(visit) = self.visit(id) {
            visit.failure = Some(if event["canceled"] == true { CANCELLED.into() } else { explain(&visit.url) });
        }
        let attempt = self.attempt(id, policy);
        self.abandoned = self.next.take_if(|(known, _)| known == id).or(self.abandoned.take());
        self.finished(event);
        attempt.filter(|_| event["canceled"] != true)
    }

    fn attempt(&mut self, id: &str, policy: &Policy) -> Option<Attempt> {
        let kind = match self.call(id) {
            Some(call) if call.by_tap => AttemptKind::Fetch,
            Some(call) if !policy.effects.counts_as_write(&call.visit.method) || !call.after_any_input => return None,
            Some(call) if !call.visit.is_ours => AttemptKind::Background,
            _ => AttemptKind::Visit,
        };
        let attempt = self.visit(id).map(|visit| visit.attempt(kind, policy.effects.write_methods));
        self.other_writes.remove(id);
        attempt
    }

    fn visit(&mut self, id: &str) -> Option<&mut Visit> {
        let next = self.next.iter_mut().filter(|(known, _)| known == id).map(|(_, visit)| visit);
        let page = self.page.iter_mut().filter(|_| self.page_request == id);
        let calls = self.calls.iter_mut().rev().filter(|call| call.request == id).map(|call| &mut call.visit);
        next.chain(page).chain(self.other_writes.get_mut(id)).chain(calls).next()
    }

    pub fn finished(&mut self, event: &Value) {
        self.stirred(event);
        self.open.remove(text(&event["requestId"]));
        if let Some(call) = self.call(text(&event["requestId"])) {
            call.finished = true;
        }
    }

    pub fn stirred(&mut self, event: &Value) {
        let kinds = if event["type"] == "Script" || self.call(text(&event["requestId"])).is_some() { 2 } else { 1 };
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
    pub fn open_writes(&self, policy: &Policy) -> usize {
        let calls = self.calls.iter().filter(|it| it.visit.is_ours && self.open.contains_key(&it.request));
        let visits =
            calls.map(|it| &it.visit).chain(self.next.iter().map(|(_, visit)| visit)).chain(self.other_writes.values());
        visits.filter(|it| it.is_open() && policy.effects.counts_as_write(&it.method)).count()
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
    pub fn quiet_in(&self, idle: u64, calls_only: bool) -> Option<Duration> {
        let busy = self.is_navigating() || self.open.values().any(|(_, is_call)| *is_call || !calls_only);
        let since = self.stirred[usize::from(calls_only)].map_or(Duration::MAX, |it| it.elapsed());
        (!busy).then(|| Duration::from_millis(idle).saturating_sub(since))
    }
}

/// Whether the tap's own script made the request.
fn is_by_tap(event: &Value) -> bool {
    let frames = event["initiator"]["stack"]["callFrames"].as_array();
    frames.is_some_and(|frames| frames.iter().any(|frame| frame["url"] == PAGE_SCRIPT))
}
