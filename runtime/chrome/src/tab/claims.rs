//! What a tab tells the proxy of our own Chrome, which cannot see through TLS.

use std::collections::HashMap;

use serde_json::Value;
use tap_net::Writes;
use url::Url;

use super::state::State;
use crate::connection::text;
use crate::proxy::{Claim, Held, host_of};

#[derive(Default)]
pub struct Claims {
    /// By request.
    writes: HashMap<String, Held>,
    /// The page that the tab shows, and the last one that it set out for.
    page: Option<Held>,
    next_page: Option<Held>,
    /// A window that the page opened is not ours to watch, and a form may have been posted into it.
    window: Option<Held>,
}

impl State {
    fn hold(&self, claim: fn(String) -> Claim, url: &str) -> Option<Held> {
        let url = Url::parse(url).ok().filter(Url::has_host)?;
        Some(self.manner.proxy.as_ref()?.hold(claim(host_of(&url))))
    }

    /// Comes for each hop of a request, before it is sent.
    pub fn claim_request(&mut self, id: &str, request: &Value, is_page: bool) {
        let url = text(&request["url"]);
        match self.hold(Claim::Write, url).filter(|_| Writes::AnyUnsafe.include(text(&request["method"]))) {
            Some(held) => self.claims.writes.insert(id.into(), held),
            None => self.claims.writes.remove(id),
        };
        if is_page {
            self.claims.next_page = self.hold(Claim::Page, url);
        }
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
