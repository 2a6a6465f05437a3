//! Restricts the script that a tap runs in a page to the tap's hosts.
//!
//! Once such a script has run, a request's stack trace proves nothing: the script can have the page's own code send it.
//! So until the document is replaced, it may reach only the tap's hosts and those that the page had already used. This
//! module decides on each paused request. Channels that cannot be paused are closed in `guard`.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use serde_json::Value;
use tap_base::{Error, Result};
use tap_kernel::Confinement;
use tap_net::{Hosts, authority, check_read_only};
use url::Url;

use super::Policy;
use super::traffic::PAGE_SCRIPT;
use crate::connection::text;

/// The time after a navigation in which the workers of the document before may still be sending.
const WORKER_LINGER: Duration = Duration::from_secs(1);

/// What a confined tap's script may do.
#[derive(Clone)]
pub struct Restrictions {
    pub hosts: Hosts,
    pub is_read_only: bool,
}

/// Tracks whether a document has been exposed to a confined tap's script, and what it may still reach.
#[derive(Default)]
pub struct Exposure {
    /// The restrictions of the last confined script that the tab has run.
    pub restrictions: Option<Restrictions>,
    /// Whether the document that the tab now shows may hold that script.
    pub has_script: bool,
    /// The hosts that the page used while it held no such script, and the page's origin.
    used: BTreeSet<String>,
    origin: String,
    /// The loader ids of the document and its frames, and when the document committed.
    loaders: BTreeSet<String>,
    committed: Option<Instant>,
    /// Who sent each request, by request id.
    senders: HashMap<String, Sender>,
    /// The hosts that the user has been told of.
    reported: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sender {
    /// A document that held no confined script.
    Page,
    /// The tap's script itself.
    Tap,
    Unknown,
}

/// What to do with a paused request.
pub enum Verdict {
    Allow,
    /// The verdict depends on who sent the request, which Chrome has not yet reported.
    Wait,
    /// Block it and fail the tap, which asked for it.
    Refuse(Error),
    /// Block it, though it may have been the page that asked.
    Drop(Error),
}

impl Exposure {
    /// Records the sender from `Network.requestWillBeSent`. A redirect keeps the sender of its first hop.
    pub fn note_request(&mut self, event: &Value, is_page: bool) {
        let loader = text(&event["loaderId"]);
        let is_frame = event["type"] == "Document" && !is_page;
        let is_new_here = self.loaders.contains(loader) || is_frame || is_page;
        let sender = match &event["initiator"]["stack"]["callFrames"][0]["url"] {
            script if script == PAGE_SCRIPT => Sender::Tap,
            _ if !self.has_script && (self.restrictions.is_none() || is_new_here) => Sender::Page,
            _ => Sender::Unknown,
        };
        if *self.senders.entry(text(&event["requestId"]).into()).or_insert(sender) == Sender::Page && !is_page {
            if is_frame {
                self.loaders.insert(loader.into());
            }
            self.note_used(text(&event["request"]["url"]));
        }
    }

    pub fn note_socket(&mut self, url: &str) {
        if !self.has_script {
            self.note_used(url);
        }
    }

    fn note_used(&mut self, url: &str) {
        self.used.extend(Url::parse(url).ok().filter(Url::has_host).map(|url| authority(&url).into()));
    }

    pub fn forget_request(&mut self, id: &str) {
        self.senders.remove(id);
    }

    pub fn knows_sender(&self, id: &str) -> bool {
        self.senders.contains_key(id)
    }

    /// Starts afresh for a document that a server has just sent, which cannot hold the tap's script.
    pub fn begin_document(&mut self, url: &Url, loader: &str) {
        let origin = url.origin().ascii_serialization();
        if origin != self.origin {
            self.used.clear();
        }
        self.senders.retain(|_, sender| *sender != Sender::Page);
        (self.has_script, self.origin, self.loaders) = (false, origin, [loader.into()].into());
        self.committed = Some(Instant::now());
    }

    /// A Content Security Policy that restricts WebSockets to the allowed hosts, or with `is_full`, every request.
    pub fn content_policy(&self, is_full: bool) -> String {
        let allowed = self.restrictions.iter().flat_map(|restrictions| restrictions.hosts.as_csp_sources());
        let hosts: Vec<_> = allowed.chain(self.used.iter().cloned()).collect();
        let sources_for = |schemes: [&str; 2]| -> String {
            hosts.iter().flat_map(|host| schemes.map(|scheme| format!(" {scheme}://{host}"))).collect()
        };
        let (sockets, web) = (sources_for(["ws", "wss"]), sources_for(["http", "https"]));
        if is_full {
            format!(
                "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:{web}{sockets}; form-action 'self'{web}"
            )
        } else {
            format!("connect-src http: https: blob: data:{sockets}")
        }
    }

    /// The reason that the tap's script may not reach `url`, or `None` if it may.
    pub fn host_error(&self, url: &Url) -> Option<Error> {
        let restrictions =
            self.restrictions.as_ref().filter(|_| self.has_script && !self.used.contains(authority(url)))?;
        restrictions.hosts.check_page(url).err()
    }

    /// Marks the host as reported to the user, and returns whether this is the first time.
    pub fn is_first_report(&mut self, url: &Url) -> bool {
        self.reported.insert(authority(url).into())
    }

    pub fn forget_reports(&mut self) {
        self.reported.clear();
    }

    /// Decides on a `Fetch.requestPaused` event. With `has_waited`, an unknown sender is not waited for again.
    pub fn decide(&mut self, event: &Value, url: &Url, is_page: bool, policy: &Policy, has_waited: bool) -> Verdict {
        let sender = self.senders.get(text(&event["networkId"])).copied();
        let Some(restrictions) = self.restrictions.as_ref().filter(|_| self.has_script || !is_page) else {
            return match (policy.confinement, sender) {
                (Confinement::Calls, _) if is_page => Verdict::Allow,
                (Confinement::Calls, None | Some(Sender::Tap)) => match policy.hosts.check(url) {
                    Err(_) if sender.is_none() && !has_waited => Verdict::Wait,
                    Err(error) if sender.is_some() => Verdict::Refuse(error),
                    _ => Verdict::Allow,
                },
                // This includes a worker's requests, which are not reported to any session of ours.
                _ => self.allow_for_page(url, is_page),
            };
        };
        let method = if restrictions.is_read_only { check_method(&event["request"], url) } else { Ok(()) };
        let is_used = method.is_ok() && self.used.contains(authority(url));
        let Err(error) = method.and_then(|()| restrictions.hosts.check_page(url)) else { return Verdict::Allow };
        let old_workers_ended =
            self.committed.is_some_and(|time| time.elapsed() > WORKER_LINGER + super::screening::SENDER_WAIT);
        match sender {
            _ if is_page => Verdict::Refuse(error),
            None if !has_waited => Verdict::Wait,
            Some(Sender::Page) => Verdict::Allow,
            Some(Sender::Tap) => Verdict::Refuse(error),
            _ if is_used => Verdict::Allow,
            None if !self.has_script && old_workers_ended => self.allow_for_page(url, is_page),
            _ => Verdict::Drop(error),
        }
    }

    fn allow_for_page(&mut self, url: &Url, is_page: bool) -> Verdict {
        if !is_page {
            self.used.insert(authority(url).into());
        }
        Verdict::Allow
    }
}

pub fn check_method(request: &Value, url: &Url) -> Result<()> {
    let headers = request["headers"].as_object().into_iter().flatten();
    let headers: Vec<_> = headers.map(|(name, value)| (name.clone(), text(value).into())).collect();
    check_read_only(text(&request["method"]), url, &headers, text(&request["postData"]).as_bytes())
}
