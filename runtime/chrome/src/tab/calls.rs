//! Lets a tap inspect its page's requests, and wait for them to end.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::network::GetResponseBodyParams;
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_kernel::optional::{ApiCall, DocumentInfo, IdleWait};
use tap_net::{Decoded, Head, Reply, incomplete_reply};

use super::Tab;
use super::traffic::CallRecord;
use crate::connection::text;

impl Tab {
    /// Waits for the network to be idle. Returns `false` on timeout.
    pub(super) async fn wait_until_idle(&self, IdleWait { timeout, idle, calls_only }: IdleWait) -> bool {
        let wait = async {
            // A request that an action has set off may not have begun.
            if !calls_only {
                self.update(|state| state.traffic.last_activity = Some(Instant::now()));
            }
            loop {
                self.wait_for(|state| state.traffic.time_until_idle(idle, calls_only).is_some()).await;
                let remaining = self.state.borrow().traffic.time_until_idle(idle, calls_only);
                match remaining {
                    Some(Duration::ZERO) => break,
                    remaining => tokio::time::sleep(remaining.unwrap_or_default()).await,
                }
            }
        };
        self.dismissing_dialogs(tokio::time::timeout(Duration::from_millis(timeout), wait)).await.is_ok()
    }

    pub(super) fn requests(&self) -> Result<Vec<ApiCall>> {
        let state = self.state.borrow();
        state.check_frame(&self.id)?;
        let describe = |call: &CallRecord| {
            let headers = call.sent_headers.as_object().cloned().unwrap_or_default();
            ApiCall {
                id: call.number,
                method: call.exchange.method.clone(),
                url: call.exchange.asked.clone(),
                began: milliseconds(call.began),
                by_tap: call.by_tap,
                credentials: ApiCall::credential_names(&headers),
                headers,
                body: call.sent_body.as_str().map(Into::into),
                status: call.exchange.status,
                content_type: call.exchange.head().map(|head| head.content_type()),
                finished: call.finished,
                fault: call.exchange.fault(),
            }
        };
        Ok(state
            .traffic
            .calls
            .iter()
            .filter(|call| state.policy.hosts.check_page(&call.exchange.url).is_ok())
            .map(describe)
            .collect())
    }

    /// The response body of a call, or `None` while it may be incomplete.
    pub(super) async fn response(&self, number: u64) -> Result<Option<String>> {
        let gone = || {
            Error::new(Code::NotFound, "the browser no longer has that reply")
                .hint("It keeps a reply until the page navigates, or later ones take its room. Ask for it sooner.")
        };
        let (session, request, finished, exchange) = self.update(|state| {
            let call = state.traffic.calls.iter().find(|call| call.number == number).ok_or_else(gone)?;
            state.check_frame(&self.id).and(state.policy.hosts.check_page(&call.exchange.url))?;
            Ok::<_, Error>((call.session.clone(), call.request.clone(), call.finished, call.exchange.clone()))
        })?;
        if let Some(error) = exchange.broken() {
            return Err(error);
        }
        let (reply, head) =
            (self.dismissing_dialogs(session.send(GetResponseBodyParams::new(request))).await, exchange.head());
        if finished && exchange.failure.is_none() {
            return text_of(&reply.map_err(|_| gone())?, head).map(Some);
        }
        // Chrome never finishes a reply that the page does not read, so the body itself must show that it is complete.
        let reply = reply.unwrap_or_default();
        let body = bytes_of(&reply);
        let length = head.as_ref().and_then(|head| head.header("content-length")?.parse().ok());
        let is_json = serde_json::from_slice::<Value>(&body).is_ok_and(|json| !json.is_number());
        if is_json || length == Some(body.len()) {
            text_of(&reply, head).map(Some)
        } else if finished {
            Err(incomplete_reply(&exchange.url, "the page gave it up"))
        } else {
            Ok(None)
        }
    }

    /// What `extract` needs to know of the page before it tries again.
    pub(super) async fn document(&self) -> Result<DocumentInfo> {
        let (request, first, posted) = self.update(|state| {
            let traffic = &state.traffic;
            state
                .check_frame(&self.id)
                .map(|()| (traffic.page_request.clone(), traffic.page.clone().map(|page| page.first), traffic.posted))
        })?;
        let source = self.dismissing_dialogs(self.session.send(GetResponseBodyParams::new(request))).await;
        let count = |body: Vec<u8>| body.windows(7).filter(|bytes| bytes.eq_ignore_ascii_case(b"<script")).count();
        let scripts = source.map_or(0, |reply| count(bytes_of(&reply)));
        Ok(DocumentInfo { first_url: first, scripts, posted_at: posted.map(milliseconds) })
    }
}

pub(super) fn milliseconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64
}

/// The text of a `getResponseBody` reply. Chrome sends text if it could decode the body, and otherwise base64.
fn text_of(reply: &Value, head: Option<Head>) -> Result<String> {
    let Some(head) = head.filter(|_| reply["base64Encoded"] == true) else { return Ok(text(&reply["body"]).into()) };
    match (Reply { head, body: bytes_of(reply).into() }).decode() {
        Decoded { text, error: None, .. } => Ok(text.into()),
        Decoded { error: Some(error), .. } => {
            Err(error.hint("To decode it yourself, request it with the global `fetch`."))
        }
    }
}

/// The body in a reply to `getResponseBody`.
pub fn bytes_of(reply: &Value) -> Vec<u8> {
    if reply["base64Encoded"] == true {
        BASE64_STANDARD.decode(text(&reply["body"])).unwrap_or_default()
    } else {
        text(&reply["body"]).into()
    }
}
