//! What a failed exchange means to the user, and whether the server can have acted on it.

use tap_base::{Code, Error};
use url::Url;

use crate::display_url;

pub struct Failure {
    pub error: Error,
    /// Whether a retry could succeed.
    pub is_transient: bool,
    /// Whether the request may have reached the server.
    pub maybe_sent: bool,
}

impl Failure {
    pub fn of(url: &Url, error: &reqwest::Error) -> Self {
        if let Some(refusal) = causes(error).find_map(|cause| cause.downcast_ref::<Error>()) {
            return refusal.clone().into();
        }
        if !error.is_connect() {
            return Self::connection_lost(url, error);
        }
        let cause = root_cause(error);
        let mut failure = Error::new(Code::Network, format!("cannot reach {}: {cause}", crate::hosts::authority(url)));
        let untrusted = is_certificate_error(error);
        if untrusted {
            failure = failure.hint("If the site signs its own certificate, or a proxy signs your traffic, point SSL_CERT_FILE at that certificate.");
        }
        // A connection timeout is not retried, since TCP has already retried.
        Self { error: failure, is_transient: !untrusted && !error.is_timeout(), maybe_sent: false }
    }

    pub fn connection_lost(url: &Url, error: &(impl std::error::Error + 'static)) -> Self {
        Self { error: incomplete_reply(url, &root_cause(error)), is_transient: true, maybe_sent: true }
    }

    pub fn timeout(url: &Url, seconds: f64) -> Self {
        let error = Error::new(Code::Timeout, format!("{} sent nothing for {seconds} s", display_url(url)));
        Self { error, is_transient: false, maybe_sent: true }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_transient: false, maybe_sent: false }
    }
}

/// The error for a reply that ended before it was complete.
pub fn incomplete_reply(url: &Url, cause: &str) -> Error {
    Error::new(Code::Network, format!("the reply from {} broke off: {cause}", display_url(url)))
}

type Cause<'a> = &'a (dyn std::error::Error + 'static);

fn causes(error: Cause<'_>) -> impl Iterator<Item = Cause<'_>> {
    // An `io::Error` hides what it wraps from `source`.
    std::iter::successors(Some(error), |cause| {
        match cause.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref()) {
            Some(inner) => Some(inner as Cause),
            None => cause.source(),
        }
    })
}

pub fn root_cause(error: Cause<'_>) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

fn is_certificate_error(error: &reqwest::Error) -> bool {
    causes(error).any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))))
}
