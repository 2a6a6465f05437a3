//! When a request is sent again. Only GET and HEAD ever are.

use std::time::{Duration, SystemTime};

use crate::Head;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const BACKOFF_FACTOR: u32 = 3;

/// The wait after try number `tried`, where the server names none.
pub fn backoff(tried: u32) -> Duration {
    FIRST_BACKOFF * BACKOFF_FACTOR.pow(tried - 1)
}

/// How long to wait before asking again, if this reply is one that passes.
pub fn retry_delay(head: &Head, tried: u32) -> Option<Duration> {
    let is_transient =
        (head.is_rate_limit() || matches!(head.status, 502..=504)) && !crate::wall::announces_challenge(head);
    is_transient.then(|| retry_after(head).unwrap_or_else(|| backoff(tried)))
}

/// The names that APIs give the count of requests that are left, and the time when it is renewed.
const QUOTA_HEADERS: [(&str, &str); 3] = [
    ("x-ratelimit-remaining", "x-ratelimit-reset"),
    ("x-rate-limit-remaining", "x-rate-limit-reset"),
    ("ratelimit-remaining", "ratelimit-reset"),
];
/// A `reset` above this is a time in seconds since 1970, and below it, a wait.
const EARLIEST_EPOCH: f64 = 1e9;

/// If the reply says that no request is left: the header that may say until when.
pub fn exhausted_quota(head: &Head) -> Option<&'static str> {
    let is_zero = |name| head.header(name).and_then(|value| value.trim().parse().ok()) == Some(0.0);
    QUOTA_HEADERS.into_iter().find(|(remaining, _)| is_zero(remaining)).map(|(_, reset)| reset)
}

/// `Retry-After`, in seconds or as a date, or else the time until an exhausted quota is renewed. A date is read against
/// the server's own clock.
pub fn retry_after(head: &Head) -> Option<Duration> {
    let now = head.header("date").and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    let until = |time: SystemTime| time.duration_since(now).unwrap_or_default();
    let value = head.header("retry-after").or_else(|| head.header(exhausted_quota(head)?))?.trim();
    let Ok(seconds) = value.parse::<f64>() else { return httpdate::parse_http_date(value).ok().map(until) };
    let length = Duration::try_from_secs_f64(seconds).ok()?;
    if seconds < EARLIEST_EPOCH { Some(length) } else { SystemTime::UNIX_EPOCH.checked_add(length).map(until) }
}
