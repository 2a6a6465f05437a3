//! Decides whether to retry a request, and after how long. Only GET and HEAD are ever retried.

use std::time::{Duration, SystemTime};

use crate::Head;

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const BACKOFF_FACTOR: u32 = 3;

/// The exponential backoff after attempt number `tried`, counted from 1, for when the server names no delay.
pub fn backoff(tried: u32) -> Duration {
    FIRST_BACKOFF * BACKOFF_FACTOR.pow(tried - 1)
}

/// How long to wait before a retry, or `None` if the reply is not a transient failure.
pub fn retry_delay(head: &Head, tried: u32) -> Option<Duration> {
    let is_transient =
        (head.is_rate_limit() || matches!(head.status, 502..=504)) && !crate::wall::announces_challenge(head);
    is_transient.then(|| retry_after(head).unwrap_or_else(|| backoff(tried)))
}

/// Pairs of rate limit headers: the number of requests remaining, and when the quota resets.
const QUOTA_HEADERS: [(&str, &str); 3] = [
    ("x-ratelimit-remaining", "x-ratelimit-reset"),
    ("x-rate-limit-remaining", "x-rate-limit-reset"),
    ("ratelimit-remaining", "ratelimit-reset"),
];
/// A value from this up is a time in seconds since 1970. A smaller one is a delay in seconds.
const EARLIEST_EPOCH: f64 = 1e9;

/// If the reply says that no requests remain, returns the name of the header that may say when the quota resets.
pub fn exhausted_quota(head: &Head) -> Option<&'static str> {
    let is_zero = |name| head.header(name).and_then(|value| value.trim().parse().ok()) == Some(0.0);
    QUOTA_HEADERS.into_iter().find(|(remaining, _)| is_zero(remaining)).map(|(_, reset)| reset)
}

/// The delay from `Retry-After`, in seconds or as a date, or else the time until an exhausted quota resets. A date is
/// compared with the server's own clock.
pub fn retry_after(head: &Head) -> Option<Duration> {
    let now = head.header("date").and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    let until = |time: SystemTime| time.duration_since(now).unwrap_or_default();
    let value = head.header("retry-after").or_else(|| head.header(exhausted_quota(head)?))?.trim();
    let Ok(seconds) = value.parse::<f64>() else { return httpdate::parse_http_date(value).ok().map(until) };
    let length = Duration::try_from_secs_f64(seconds).ok()?;
    if seconds < EARLIEST_EPOCH { Some(length) } else { SystemTime::UNIX_EPOCH.checked_add(length).map(until) }
}
