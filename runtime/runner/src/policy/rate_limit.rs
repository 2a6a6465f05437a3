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
    /// The end of a pause that the site asked for without refusing a request.
    backoff: i64,
}

/// A period in which no request is sent to an origin that has refused a run.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cooldown {
    until: i64,
    code: Code,
    /// Whether the cooldown applies to browsers too. A site that blocks a plain HTTP client may well serve a browser.
    binds_browser: bool,
    /// Whether it applies only to runs with no secret. A site counts a token's requests apart from those of a guest.
    #[serde(default)]
    binds_only_guests: bool,
}

impl Cooldown {
    fn binds(&self, Requester { is_browser, has_secret, .. }: Requester) -> bool {
        (self.binds_browser || !is_browser) && !(self.binds_only_guests && has_secret)
    }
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
    /// The longest backoff that a run by itself waits out.
    max_backoff: Duration,
    refusal: Mutex<Option<Refusal>>,
}

/// The last time that a site refused a run.
struct Refusal {
    url: Url,
    retry_after: Option<Duration>,
    had_secret: bool,
}

pub struct RateLimiterConfig {
    pub store: Arc<dyn RateStore>,
    pub queues: Arc<WaitQueues>,
    /// The value of `--rate`.
    pub rate: Option<f64>,
    /// Whether the run is a job of a batch, or a row of `--follow`.
    pub is_one_of_many: bool,
    /// The `retry-after` limit.
    pub max_backoff: Duration,
}

/// Who is about to send a request.
#[derive(Clone, Copy, Default)]
pub struct Requester {
    /// Whether the default rate applies though no rate was given, as it does with a login.
    pub is_limited: bool,
    pub is_browser: bool,
    /// Whether its tap was given a secret.
    pub has_secret: bool,
    /// The requests a second that its tap says the site allows.
    pub site_rate: Option<f64>,
}

impl RateLimiter {
    pub(crate) fn new(
        RateLimiterConfig { store, queues, rate, is_one_of_many, max_backoff }: RateLimiterConfig,
    ) -> Self {
        Self { store, queues, rate, waits: is_one_of_many.then(Mutex::default), max_backoff, refusal: Mutex::default() }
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
    pub async fn wait(&self, url: &Url, requester: Requester) -> Result<()> {
        if self.rate == Some(0.0) {
            return Ok(());
        }
        let (key, is_one_of_many) = (key_of(url), self.waits.is_some());
        let evenly = |per_second| Rate { per_second, burst: 1.0 };
        let usual = self.rate.map(evenly).or((requester.is_limited || is_one_of_many).then_some(DEFAULT_RATE));
        // A tap's own rate can only slow it, or an installed tap could lift the limit that guards the user's account.
        let declared = requester.site_rate.map(|rate| usual.map_or(rate, |usual| usual.per_second.min(rate)));
        let rate = declared.map(evenly).or(usual);
        let max_backoff = if is_one_of_many { MAX_COOLDOWN_WAIT_MS } else { self.max_backoff.as_millis() as i64 };
        if rate.is_none() && !self.store.may_hold(&key) {
            return Ok(());
        }
        let time_to_wait = |record: &mut RateRecord, now| match record.rest {
            Some(cooldown @ Cooldown { until, code, .. }) if until > now && cooldown.binds(requester) => {
                let is_waited = is_one_of_many && code == Code::RateLimited && until - now <= MAX_COOLDOWN_WAIT_MS;
                if is_waited { Ok(until - now) } else { Err(cooldown_error(url, code, until - now)) }
            }
            _ if record.backoff - now > max_backoff => Err(backoff_error(url, record.backoff - now)),
            _ if record.backoff > now => Ok(record.backoff - now),
            _ => Ok(rate.map_or(0, |rate| record.try_acquire(now, rate))),
        };
        let (_waiting, queue) = (self.waits.as_ref().map(WaitGuard::begin), self.queues.of(&key));
        let _first = queue.lock().await;
        while let wait @ 1.. = self.change(&key, time_to_wait).await?? {
            tokio::time::sleep(Duration::from_millis(wait as u64)).await;
        }
        Ok(())
    }

    /// Makes every request to the origin wait, from now.
    pub async fn back_off(&self, url: &Url, wait: Duration) {
        let length = wait.min(MAX_COOLDOWN).as_millis() as i64;
        _ = self.change(&key_of(url), |record, now| record.backoff = record.backoff.max(now + length)).await;
    }

    /// Remembers that `url` refused a request, for [`Self::begin_cooldown`]. `wait` is the reply's `Retry-After`.
    pub fn refused(&self, url: &Url, wait: Option<Duration>, Requester { has_secret, .. }: Requester) {
        let mut refusal = self.refusal.lock();
        let earlier = refusal.take().filter(|earlier| earlier.url.origin() == url.origin());
        let retry_after = wait.or(earlier.and_then(|earlier| earlier.retry_after));
        *refusal = Some(Refusal { url: url.clone(), retry_after, had_secret: has_secret });
    }

    /// Begins a cooldown for the origin that last refused the run, if the run ended in a rate limit or a block.
    pub async fn begin_cooldown(&self, error: &Error, in_browser: bool) {
        let default_length = match error.code {
            Code::RateLimited => COOLDOWN_AFTER_429,
            Code::Blocked => COOLDOWN_AFTER_BLOCK,
            _ => return,
        };
        let Some(Refusal { url, retry_after, had_secret }) = self.refusal.lock().take() else { return };
        let length = retry_after.unwrap_or(default_length).clamp(MIN_COOLDOWN, MAX_COOLDOWN).as_millis() as i64;
        let (code, binds_browser) = (error.code, in_browser || error.code == Code::RateLimited);
        let binds_only_guests = code == Code::RateLimited && !had_secret;
        let cooldown = |now| Some(Cooldown { until: now + length, code, binds_browser, binds_only_guests });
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

fn backoff_error(url: &Url, milliseconds: i64) -> Error {
    let (origin, left) = (url.origin().ascii_serialization(), (milliseconds + 999) / 1000);
    Error::new(Code::RateLimited, format!("{origin} has asked for a pause, which lasts {left} s more"))
        .hint("Nothing was sent. Try again then, or wait for it with a longer --timeout.")
}
