//! One request and its response as the browser reports them, and how to classify the outcome.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_base::{Code, Error, Limits};
use tap_net::{Attempt, AttemptKind, Head, WriteMethods, display_url, incomplete_reply, unknown_outcome, wall};
use url::Url;

use crate::connection::text;

/// Parts of the names of the errors that occur before any byte of the request has been sent.
const UNSENT_ERRORS: [&str; 9] =
    ["REFUSED", "NOT_RESOLVED", "UNREACHABLE", "CERT", "SSL", "PROXY", "TUNNEL", "DISCONNECTED", "BLOCKED_BY"];
/// The error of a request that the page aborted, or navigated away from.
pub const CANCELLED: &str = "net::ERR_ABORTED";
/// An upper bound on the skew between the clocks of two processes, in seconds.
const CLOCK_ERROR: f64 = 0.01;

/// One request and its response, followed through redirects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    /// The URL that was asked for. If a page navigated by itself, this is still the URL that was asked for before.
    pub asked: Url,
    /// The URL of the latest hop.
    pub url: Url,
    /// The URL of the first hop. `method` and `body` are also the first hop's.
    pub first: Url,
    pub method: String,
    pub status: Option<u16>,
    pub headers: BTreeMap<String, String>,
    /// Chrome's network error. If there is also a status, the body was cut off.
    pub failure: Option<String>,
    body: String,
    /// Whether the tap's script or its input triggered the request.
    pub(super) is_ours: bool,
    /// The Unix epoch on Chrome's monotonic clock, in seconds.
    epoch: f64,
    /// A time on that clock by which the request had been sent.
    sent_by: Option<f64>,
    was_resent: bool,
}

impl Exchange {
    /// Reads a `Network.requestWillBeSent` event.
    pub(super) fn new(event: &Value) -> Option<Self> {
        let request = &event["request"];
        let url = Url::parse(&[text(&request["url"]), text(&request["urlFragment"])].concat()).ok()?;
        let [steady, wall] = ["timestamp", "wallTime"].map(|name| event[name].as_f64().unwrap_or_default());
        Some(Self {
            asked: url.clone(),
            first: url.clone(),
            url,
            method: text(&request["method"]).into(),
            status: None,
            headers: BTreeMap::new(),
            failure: None,
            body: text(&request["postData"]).into(),
            is_ours: false,
            // Another machine's clock may be ahead of ours, and the event cannot have come before it was made.
            epoch: steady - wall.min(now()),
            sent_by: None,
            was_resent: false,
        })
    }

    /// Records that the request has been sent. Chrome reports the first time that a hop is sent, but no resend.
    pub(super) fn sent(&mut self) {
        self.sent_by.get_or_insert(self.epoch + now());
    }

    /// Detects that a browser without our proxy has resent the request, from the timing of the first hop's reply or
    /// redirect. After a resend, the send that was answered began after the first one had ended.
    pub(super) fn detect_resend(&mut self, response: &Value) {
        let [requested, sent] = ["requestTime", "sendStart"].map(|name| response["timing"][name].as_f64());
        if let (Some(first), Some(requested), Some(sent), true) =
            (self.sent_by, requested, sent, self.url == self.first)
        {
            self.was_resent |= requested < first && requested + sent / 1000.0 > first + CLOCK_ERROR;
        }
    }

    pub fn head(&self) -> Option<Head> {
        Some(Head::new(self.asked.clone(), self.url.clone(), self.status?, &self.headers))
    }

    pub(super) fn is_safe(&self) -> bool {
        !WriteMethods::AnyUnsafe.include(&self.method)
    }

    pub(super) fn is_open(&self) -> bool {
        self.status.is_none() && self.failure.is_none()
    }

    /// The error that this exchange amounts to, if any: a network failure, a wall, a bad status or a truncated body.
    pub(super) fn fault(&self) -> Option<Error> {
        let Some(head) = self.head() else { return Some(network_error(&self.url, self.failure.as_ref()?)) };
        // The body is not available, so a sign-in form is recognized by its URL alone.
        let html = if head.is_html() { "<html>" } else { "" };
        wall::certain(&head, html, &Limits::current()).or_else(|| head.status_error()).or_else(|| self.broken())
    }

    /// The error for a reply whose body was cut off, if it was.
    pub(super) fn broken(&self) -> Option<Error> {
        let why = self.failure.as_ref().filter(|why| self.status.is_some() && *why != CANCELLED)?;
        Some(incomplete_reply(&self.url, why))
    }

    /// Summarizes the exchange for the run's history. A write that had no clear answer has an unknown outcome.
    pub(super) fn attempt(&self, kind: AttemptKind, writes: WriteMethods) -> Attempt {
        let was_sent = self.status.is_some()
            || self.failure.as_ref().is_some_and(|why| !UNSENT_ERRORS.iter().any(|fragment| why.contains(fragment)));
        let is_write = was_sent && writes.include(&self.method);
        let resent = || Error::new(Code::Network, "its connection dropped, and the browser sent it again");
        let is_unclear = self.status.is_none_or(|status| status >= 500) || self.broken().is_some();
        let error = match self.fault() {
            _ if is_write && self.was_resent => Some(unknown_outcome(&self.method, resent())),
            Some(fault) if is_write && is_unclear && kind != AttemptKind::Background => {
                Some(unknown_outcome(&self.method, fault))
            }
            fault => fault,
        };
        let is_write = is_write && (self.is_ours || kind == AttemptKind::Background);
        Attempt {
            status: self.status,
            error,
            is_write,
            ..Attempt::new(kind, &self.method, &self.first, self.body.as_bytes())
        }
    }
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

pub fn network_error(url: &Url, why: &str) -> Error {
    Error::new(Code::Network, format!("cannot load {}: {why}", display_url(url)))
}
