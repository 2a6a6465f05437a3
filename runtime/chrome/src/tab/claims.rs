//! The claims that a tab holds on the proxy of our own Chrome, which cannot see through TLS.

use std::collections::HashMap;

use serde_json::Value;
use tap_net::WriteMethods;
use url::Url;

use super::state::State;
use crate::connection::text;
use crate::proxy::{Claim, ClaimGuard, host_and_port};

#[derive(Default)]
pub struct Claims {
    /// The writes in flight, by request id.
    writes: HashMap<String, ClaimGuard>,
    /// The page that the tab shows, and the last one that it began to navigate to.
    page: Option<ClaimGuard>,
    next_page: Option<ClaimGuard>,
    /// The last window that the page opened. We do not see its requests, and a form may have been posted into it, so it
    /// counts as a write.
    window: Option<ClaimGuard>,
    /// The hosts that must stay public, by `name:port`.
    public: HashMap<String, ClaimGuard>,
}

impl State {
    fn hold(&self, claim: fn(String) -> Claim, url: &str) -> Option<ClaimGuard> {
        let url = Url::parse(url).ok().filter(Url::has_host)?;
        Some(self.config.proxy.as_ref()?.hold(claim(host_and_port(&url))))
    }

    /// Updates the claims for each hop of a request, before it is sent.
    pub fn claim_request(&mut self, id: &str, request: &Value, is_page: bool) {
        let url = text(&request["url"]);
        match self.hold(Claim::Write, url).filter(|_| WriteMethods::AnyUnsafe.include(text(&request["method"]))) {
            Some(held) => self.claims.writes.insert(id.into(), held),
            None => self.claims.writes.remove(id),
        };
        if is_page {
            self.claims.next_page = self.hold(Claim::Page, url);
        }
    }

    /// Claims the host as public if it is an installed tap's and the user has not named it, since such a host must not
    /// resolve to a private address. Returns whether the request may proceed, because the proxy does not check again a
    /// connection that is already open.
    pub fn claim_public(&mut self, url: &Url) -> bool {
        let hosts = self.exposure.restrictions.as_ref().map_or(&self.policy.hosts, |restrictions| &restrictions.hosts);
        if !self.guard.is_active || hosts.check(url).is_err() || hosts.is_named(url) {
            return true;
        }
        if let Some(held) = self.hold(Claim::Public, url.as_str()) {
            self.claims.public.insert(host_and_port(url), held);
        }
        !self.config.proxy.as_ref().is_some_and(|proxy| proxy.is_known_private(url))
    }

    pub fn release_public(&mut self) {
        self.claims.public.clear();
    }

    pub fn release_request(&mut self, id: &str) {
        self.claims.writes.remove(id);
    }

    pub fn claim_page(&mut self, url: &str) {
        (self.claims.page, self.claims.next_page) = (self.hold(Claim::Page, url), None);
        self.claims.window = None;
    }

    pub fn claim_window(&mut self, url: &str) {
        self.claims.window = self.hold(Claim::Write, url);
    }
}
