//! Rate-limits each origin across processes, and puts one that has refused us in a cooldown, so that a shell loop does
//! not get an account banned.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_library::sha256;
use url::Url;

use super::rate_store::RateStore;

/// The rate limit where `--rate` is not given.
const DEFAULT_RATE: Rate = Rate { per_second: 2.0, burst: 10.0 };
const COOLDOWN_AFTER_429: Duration = Duration::from_secs(60);
const COOLDOWN_AFTER_BLOCK: Duration = Duration::from_secs(300);
const MIN_COOLDOWN: Duration = Duration::from_secs(10);
const MAX_COOLDOWN: Duration = Duration::from_secs(3600);
/// The longest cooldown after a 429 that a job of a batch waits out. Without waiting, all the jobs behind it would fail
/// at once.
const MAX_COOLDOWN_WAIT_MS: i64 = 300_000;

#[derive(Clone, Copy)]
struct Rate {
    per_second: f64,
    /// How many requests may go at once after a pause.
    burst: f64,
}

/// One origin's stored state. Times are in milliseconds since 1970. Losing it does no harm, so a record that cannot be
/// read is treated as new.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct RateRecord {
    version: u32,
    /// The time at which the token bucket is full again.
    due: i64,
    /// The origin's last cooldown, which may have ended.
    rest: Option<Cooldown>,
}

/// A period in which no request is sent to an origin that has refused a run.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cooldown {
    until: i64,
    code: Code,
    /// Whether the cooldown applies to browsers too. A site that blocks a plain HTTP client may well serve a browser.
    binds_browser: bool,
}

impl RateRecord {
    /// Takes a token if one is available, and returns zero or less. Otherwise returns the milliseconds to wait before
    /// trying again. Nothing is reserved ahead, so a run that is killed leaves no backlog.
    fn try_acquire(&mut self, now: i64, Rate { per_second, burst }: Rate) -> i64 {
        let step = 1000.0 / per_second;
        let due = self.due.min(now + (burst * step).ceil() as i64).max(now);
        let wait = due - now - (step * (burst - 1.0)) as i64;
        self.due = if wait > 0 { due } else { due + step.ceil() as i64 };
        wait
    }
}

/// A queue for each origin, of this process's waiting requests. They go in order, so none starves, and only the first
/// polls the store.
#[derive(Default)]
pub struct WaitQueues(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl WaitQueues {
    fn of(&self, key: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut queues = self.0.lock();
        queues.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, known| known.strong_count() > 0);
            queues.insert(key.into(), Arc::downgrade(&queue));
            queue
        })
    }
}

/// Measures the time during which at least one request of a run has been waiting.
#[derive(Default)]
struct WaitClock {
    finished: Duration,
    waiters: usize,
    since: Option<Instant>,
}

/// Keeps a [`WaitClock`] running until it is dropped.
struct WaitGuard<'a>(&'a Mutex<WaitClock>);

impl<'a> WaitGuard<'a> {
    fn begin(all: &'a Mutex<WaitClock>) -> Self {
        let mut waits = all.lock();
        waits.waiters += 1;
        waits.since.get_or_insert_with(Instant::now);
        Self(all)
    }
}

impl Drop for WaitGuard<'_> {
    fn drop(&mut self) {
        let waits = &mut *self.0.lock();
        waits.waiters -= 1;
        if waits.waiters == 0
            && let Some(since) = waits.since.take()
        {
            waits.finished += since.elapsed();
        }
    }
}

/// Applies rate limits and cooldowns to the requests of one run.
pub struct RateLimiter {
    store: Arc<dyn RateStore>,
    queues: Arc<WaitQueues>,
    rate: Option<f64>,
    /// Set only for a run that is one of many.
    waits: Option<Mutex<WaitClock>>,
    /// The URL that last refused this run, and its `Retry-After`.
    refusal: Mutex<Option<(Url, Option<Duration>)>>,
}

pub struct RateLimiterConfig {
    pub store: Arc<dyn RateStore>,
    pub queues: Arc<WaitQueues>,
    /// The value of `--rate`.
    pub rate: Option<f64>,
    /// Whether the run is a job of a batch, or a row of `--follow`.
    pub is_one_of_many: bool,
}

/// Who is about to send a request.
#[derive(Clone, Copy)]
pub struct Requester {
    /// Whether the default rate applies though no rate was given, as it does with a login.
    pub is_limited: bool,
    pub is_browser: bool,
}

impl RateLimiter {
    pub(crate) fn new(RateLimiterConfig { store, queues, rate, is_one_of_many }: RateLimiterConfig) -> Self {
        Self { store, queues, rate, waits: is_one_of_many.then(Mutex::default), refusal: Mutex::default() }
    }

    /// Whether the run's deadline is paused while it waits on the rate limiter, so that it may wait for a long time.
    pub fn pauses_deadline(&self) -> bool {
        self.waits.is_some() && self.rate != Some(0.0)
    }

    /// Time spent waiting on the rate limiter, which does not count against the deadline. It is zero except in a job.
    pub fn waited(&self) -> Duration {
        let total =
            |waits: MutexGuard<WaitClock>| waits.finished + waits.since.map_or(Duration::ZERO, |since| since.elapsed());
        self.waits.as_ref().map(Mutex::lock).map_or(Duration::ZERO, total)
    }

    async fn change<T: Send>(&self, key: &str, change: impl Fn(&mut RateRecord, i64) -> T + Sync) -> Result<T> {
        let mut result = None;
        let mut update = |text: &str, now| {
            let mut record = RateRecord { version: 1, ..serde_json::from_str(text).unwrap_or_default() };
            result = Some(change(&mut record, now));
            serde_json::to_string(&record).expect("it is JSON")
        };
        self.store.change(key, &mut update).await?;
        Ok(result.expect("a change that succeeds has amended"))
    }

    /// Waits until the origin's rate limit allows a request. Fails during its cooldown.
    pub async fn wait(&self, url: &Url, Requester { is_limited, is_browser }: Requester) -> Result<()> {
        if self.rate == Some(0.0) {
            return Ok(());
        }
        let (key, is_one_of_many) = (key_of(url), self.waits.is_some());
        let rate = self
            .rate
            .map(|per_second| Rate { per_second, burst: 1.0 })
            .or((is_limited || is_one_of_many).then_some(DEFAULT_RATE));
        if rate.is_none() && !self.store.may_hold(&key) {
            return Ok(());
        }
        let time_to_wait = |record: &mut RateRecord, now| match record.rest {
            Some(Cooldown { until, code, binds_browser }) if until > now && (binds_browser || !is_browser) => {
                let is_waited = is_one_of_many && code == Code::RateLimited && until - now <= MAX_COOLDOWN_WAIT_MS;
                if is_waited { Ok(until - now) } else { Err(cooldown_error(url, code, until - now)) }
            }
            _ => Ok(rate.map_or(0, |rate| record.try_acquire(now, rate))),
        };
        let (_waiting, queue) = (self.waits.as_ref().map(WaitGuard::begin), self.queues.of(&key));
        let _first = queue.lock().await;
        while let wait @ 1.. = self.change(&key, time_to_wait).await?? {
            tokio::time::sleep(Duration::from_millis(wait as u64)).await;
        }
        Ok(())
    }

    /// Remembers that `url` refused a request, for [`Self::begin_cooldown`]. `wait` is the reply's `Retry-After`.
    pub fn refused(&self, url: &Url, wait: Option<Duration>) {
        let mut refusal = self.refusal.lock();
        let earlier = refusal.take().filter(|(refused, _)| refused.origin() == url.origin()).and_then(|(_, wait)| wait);
        *refusal = Some((url.clone(), wait.or(earlier)));
    }

    /// Begins a cooldown for the origin that last refused the run, if the run ended in a rate limit or a block.
    pub async fn begin_cooldown(&self, error: &Error, in_browser: bool) {
        let default_length = match error.code {
            Code::RateLimited => COOLDOWN_AFTER_429,
            Code::Blocked => COOLDOWN_AFTER_BLOCK,
            _ => return,
        };
        let Some((url, retry_after)) = self.refusal.lock().take() else { return };
        let length = retry_after.unwrap_or(default_length).clamp(MIN_COOLDOWN, MAX_COOLDOWN).as_millis() as i64;
        let (code, binds_browser) = (error.code, in_browser || error.code == Code::RateLimited);
        let cooldown = |now| Some(Cooldown { until: now + length, code, binds_browser });
        _ = self.change(&key_of(&url), |record, now| record.rest = cooldown(now)).await;
    }
}

fn key_of(url: &Url) -> String {
    sha256(url.origin().ascii_serialization())[..24].into()
}

fn cooldown_error(url: &Url, code: Code, milliseconds: i64) -> Error {
    let (origin, left) = (url.origin().ascii_serialization(), (milliseconds + 999) / 1000);
    Error::new(code, format!("{origin} refused an earlier run, and rests for {left} s more"))
        .hint("Nothing was sent. Wait, or end the rest for one run with --rate 0.")
}
