//! When a request is sent again. Only GET and HEAD ever are.

use std::time::{Duration, SystemTime};

use crate::Head;

/// The wait after try number `tried`, where the server names none.
pub fn back_off(tried: u32) -> Duration {
    Duration::from_millis(200) * 3u32.pow(tried - 1)
}

/// How long to wait before asking again, if this reply is one that passes.
pub fn wait_after(head: &Head, tried: u32) -> Option<Duration> {
    let passing = matches!(head.status, 429 | 502 | 503 | 504) && !crate::wall::announces_challenge(head);
    passing.then(|| asked_wait(head).unwrap_or_else(|| back_off(tried)))
}

/// `Retry-After`, in seconds or as a date. A date is read against the server's own clock.
pub fn asked_wait(head: &Head) -> Option<Duration> {
    let asked = head.header("retry-after")?.trim();
    if let Ok(seconds) = asked.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let now = head.header("date").and_then(|it| httpdate::parse_http_date(it).ok()).unwrap_or_else(SystemTime::now);
    Some(httpdate::parse_http_date(asked).ok()?.duration_since(now).unwrap_or_default())
}
