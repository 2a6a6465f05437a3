//! The log of what a page has sent that could write. It tells which step sent a write, and what the site answered.

use std::collections::VecDeque;
use std::time::SystemTime;

use serde_json::Value;
use tap_kernel::optional::Submission;
use tap_net::{WriteMethods, is_query, site_of};
use url::Url;

use super::Tab;
use super::calls::milliseconds;
use crate::connection::text;

const MAX_SUBMISSIONS: usize = 500;
const MAX_BODY_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Submissions {
    /// Each with the id of its request.
    all: VecDeque<(String, Submission)>,
    /// The ids and addresses of the open sockets.
    sockets: Vec<(String, Url)>,
}

impl Submissions {
    pub fn list(&self) -> Vec<Submission> {
        self.all.iter().map(|(_, submission)| submission.clone()).collect()
    }

    /// Applies an event of the `Network` domain. `page` is the address of the tab, and `call` the request's number if it
    /// is an API call.
    pub fn apply(&mut self, method: &str, event: &Value, page: Option<&Url>, call: Option<u64>) {
        let id = text(&event["requestId"]);
        match (method, self.find(id)) {
            // A beacon only reports on the page.
            ("Network.requestWillBeSent", known) if event["type"] != "Ping" => match known {
                Some(known) => known.call = known.call.or(call),
                None => self.add_request(id, &event["request"], page, call),
            },
            ("Network.responseReceived", Some(known)) => {
                known.status = event["response"]["status"].as_u64().and_then(|status| status.try_into().ok());
                known.is_open = false;
            }
            ("Network.loadingFailed", Some(known)) => known.is_open = false,
            ("Network.webSocketCreated", _) => {
                self.sockets.extend(text(&event["url"]).parse().ok().map(|url| (id.into(), url)))
            }
            ("Network.webSocketClosed", _) => self.sockets.retain(|(known, _)| known != id),
            ("Network.webSocketFrameSent", _) => {
                if let Some((_, url)) = self.sockets.iter().find(|(known, _)| known == id) {
                    let message = new_submission("SEND", url.clone(), text(&event["response"]["payloadData"]), page);
                    self.push("", Submission { is_open: false, ..message });
                }
            }
            _ => {}
        }
    }

    /// Marks a paused request as one that never left. Chrome may pause it before it reports it.
    pub fn hold(&mut self, event: &Value, page: Option<&Url>) {
        let id = text(&event["networkId"]);
        if self.find(id).is_none() && event["resourceType"] != "Ping" {
            self.add_request(id, &event["request"], page, None);
        }
        if let Some(held) = self.find(id) {
            (held.is_held, held.is_open) = (true, false);
        }
    }

    fn find(&mut self, id: &str) -> Option<&mut Submission> {
        self.all.iter_mut().rev().find(|(known, _)| known == id && !id.is_empty()).map(|(_, submission)| submission)
    }

    fn add_request(&mut self, id: &str, request: &Value, page: Option<&Url>, call: Option<u64>) {
        let method = text(&request["method"]);
        if let (true, Ok(url)) = (WriteMethods::AnyUnsafe.include(method), text(&request["url"]).parse()) {
            self.push(id, Submission { call, ..new_submission(method, url, text(&request["postData"]), page) });
        }
    }

    /// Where there are too many, a socket's messages go first, since a page may send those without end.
    fn push(&mut self, id: &str, submission: Submission) {
        self.all.push_back((id.into(), submission));
        if self.all.len() > MAX_SUBMISSIONS {
            let oldest = self.all.iter().position(|(id, known)| id.is_empty() || known.is_query);
            self.all.remove(oldest.unwrap_or_default());
        }
    }
}

fn new_submission(method: &str, url: Url, body: &str, page: Option<&Url>) -> Submission {
    Submission {
        method: method.into(),
        body: body[..body.floor_char_boundary(MAX_BODY_BYTES)].into(),
        began: milliseconds(SystemTime::now()),
        is_own_site: page.is_some_and(|page| site_of(page) == site_of(&url)),
        is_query: is_query(method, &url, body),
        url,
        is_open: true,
        is_held: false,
        status: None,
        call: None,
    }
}

impl Tab {
    /// Those that went to the tap's hosts, and those that went nowhere.
    pub(super) fn submissions(&self) -> Vec<Submission> {
        let state = self.state.borrow();
        let mut all = state.steps.lock().submissions.list();
        all.retain(|it| it.is_held || it.method == "SEND" || state.policy.hosts.check_page(&it.url).is_ok());
        all
    }
}
