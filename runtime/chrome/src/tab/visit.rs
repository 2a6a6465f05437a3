//! One request as a browser tells of it, and what its end means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_kernel::{Code, Error, Limits};
use tap_net::{Head, display_url, unknown_outcome, wall};
use url::Url;

use crate::connection::text;

/// Failures that come before a byte of the request has left.
const UNSENT: [&str; 7] = ["REFUSED", "NOT_RESOLVED", "UNREACHABLE", "CERT", "SSL", "PROXY", "DISCONNECTED"];

/// One request, through its redirects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    pub asked: Url,
    pub url: Url,
    /// These two are of the first hop. `asked` may be older: that of a page which moved on by itself.
    pub first: Url,
    pub method: String,
    pub status: Option<u16>,
    pub headers: BTreeMap<String, String>,
    pub failure: Option<String>,
}

impl Visit {
    pub(super) fn new(request: &Value) -> Option<Self> {
        let url = Url::parse(&[text(&request["url"]), text(&request["urlFragment"])].concat()).ok()?;
        let (asked, first, method) = (url.clone(), url.clone(), text(&request["method"]).into());
        Some(Self { asked, url, first, method, status: None, headers: BTreeMap::new(), failure: None })
    }

    pub fn head(&self) -> Option<Head> {
        Some(Head::new(self.asked.clone(), self.url.clone(), self.status?, &self.headers))
    }

    pub(super) fn is_safe(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }

    pub(super) fn is_open(&self) -> bool {
        self.status.is_none() && self.failure.is_none()
    }

    pub(super) fn fault(&self) -> Option<Error> {
        let Some(head) = self.head() else { return Some(network_error(&self.url, self.failure.as_ref()?)) };
        // The body is not at hand, so a sign-in form is known by its address alone.
        let html = if head.is_html() { "<html>" } else { "" };
        wall::certain(&head, html, &Limits::current()).or_else(|| head.status_error())
    }

    /// For a request that may have changed something.
    pub(super) fn doubt(&self) -> Option<Error> {
        let lost = self.failure.as_ref().is_some_and(|why| !UNSENT.iter().any(|it| why.contains(it)));
        let in_doubt = !self.is_safe() && self.status.map_or(lost, |status| status >= 500);
        self.fault().filter(|_| in_doubt).map(|cause| unknown_outcome(&self.method, cause))
    }
}

pub fn network_error(url: &Url, why: &str) -> Error {
    Error::new(Code::Network, format!("cannot load {}: {why}", display_url(url)))
}
