//! Records the result of each of a tap's requests, even if the tap caught the error.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error};
use url::Url;

use crate::{Request, display_url};

/// How much of a request's body is kept. A longer one is a file, which says nothing of the request's place in a series.
const MAX_BODY_BYTES: usize = 16 << 10;

/// What caused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttemptKind {
    /// The tap asked for data.
    Fetch,
    /// The tap opened a page, or ran another tap. A failure here does not by itself fail the run.
    Visit,
    /// The page's own script sent it, after the tap's input.
    Background,
}

/// One request, after its last try.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub kind: AttemptKind,
    pub method: String,
    pub url: Url,
    pub body: String,
    pub status: Option<u16>,
    pub error: Option<Error>,
    /// Whether it counts as a write, and may have reached the site.
    pub is_write: bool,
}

impl Attempt {
    pub fn new(kind: AttemptKind, method: &str, url: &Url, body: &[u8]) -> Self {
        let body = String::from_utf8_lossy(&body[..body.len().min(MAX_BODY_BYTES)]).into();
        Self { kind, method: method.into(), url: url.clone(), body, status: None, error: None, is_write: false }
    }

    pub fn of(kind: AttemptKind, request: &Request) -> Self {
        Self::new(kind, &request.method, &request.url, request.body.as_deref().unwrap_or_default())
    }

    /// Whether the reply was a 404 or a 410. That is a valid answer, which a tap may well handle.
    pub fn is_missing(&self) -> bool {
        self.error
            .as_ref()
            .is_some_and(|error| error.code == Code::HttpStatus && matches!(error.status, Some(404 | 410)))
    }

    /// The error, unless it is a 404 or a 410.
    pub fn failure(&self) -> Option<&Error> {
        self.error.as_ref().filter(|_| !self.is_missing())
    }

    /// Whether the site rejected the request without acting on it: with a 4xx, a sign-in form or a challenge.
    pub fn is_refused(&self) -> bool {
        self.status.is_some_and(|status| status < 500) && self.error.is_some()
    }

    /// The method and URL, such as `POST https://example.com/pay`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, display_url(&self.url))
    }
}

#[derive(Clone, Debug, Default)]
pub struct RequestHistory {
    /// Every request, in the order in which they ended.
    pub attempts: Vec<Attempt>,
    /// The failures, in order. One is dropped when the same URL later succeeds, unless it is a write whose outcome is
    /// unknown.
    pub failures: Vec<(Url, Error)>,
    /// The last 404 or 410, which does not count as a failure by itself.
    pub missing: Option<Error>,
    pub successes: usize,
    /// The number of writes that have been sent, and not yet answered.
    pub open_writes: usize,
}

impl RequestHistory {
    pub fn add(&mut self, attempt: Attempt) {
        let is_in_doubt = attempt.error.as_ref().is_some_and(|error| error.code == Code::OutcomeUnknown);
        if attempt.kind == AttemptKind::Fetch || is_in_doubt {
            self.forget(&attempt.url);
            match &attempt.error {
                None => self.successes += 1,
                Some(error) if attempt.is_missing() => self.missing = Some(error.clone()),
                Some(error) => self.failures.push((attempt.url.clone(), error.clone())),
            }
        }
        self.attempts.push(attempt);
    }

    /// Drops the failures for a URL, except for writes whose outcome is unknown.
    pub fn forget(&mut self, url: &Url) {
        self.failures.retain(|(earlier, error)| earlier != url || error.code == Code::OutcomeUnknown);
    }
}

/// The writes of a whole run, its sub-taps' included.
#[derive(Debug, Default)]
pub struct WriteLog {
    has_begun: AtomicBool,
    ended: Mutex<Vec<Attempt>>,
}

impl WriteLog {
    pub fn begin(&self) {
        self.has_begun.store(true, Ordering::Relaxed);
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    pub fn ended(&self) -> MutexGuard<'_, Vec<Attempt>> {
        self.ended.lock()
    }
}
