//! Stores and reads a job's result at the broker. A result that is too large for one message is stored in parts, which
//! a header on the result message names.

use async_nats::HeaderMap;
use async_nats::jetstream::message::PublishMessage;
use bytes::Bytes;
use tap_base::{Code, Error, Result};

use super::{Broker, Ticket, unique_id};
use crate::perform::JobResult;

/// The header's value is an ID that is unique to this attempt at the job, a space, and the number of parts.
const PARTS_HEADER: &str = "Tap-Parts";

impl Broker {
    /// Stores a job's result, unless it already has one.
    pub(super) async fn store_result(&self, ticket: &Ticket, outcome: &JobResult) -> Result<()> {
        let whole = Bytes::from(serde_json::to_vec(outcome).expect("an outcome is JSON"));
        // Leave room, since a stored message is read back in Base64, which is larger.
        let size = self.client.max_payload() / 2;
        let mut result = PublishMessage::build().payload(whole.clone());
        if whole.len() > size {
            let (name, parts) = (unique_id(), whole.chunks(size));
            result = PublishMessage::build().header(PARTS_HEADER, format!("{name} {}", parts.len()));
            for (index, part) in parts.enumerate() {
                let part = PublishMessage::build().payload(whole.slice_ref(part));
                self.put(&format!("{}.{name}.{index}", ticket.part()), 0, part).await?;
            }
        }
        self.put(&ticket.result(), 0, result).await.map(drop)
    }

    pub(super) async fn read_result(&self, ticket: &Ticket, headers: &HeaderMap, payload: &[u8]) -> Result<JobResult> {
        let mut whole = payload.to_vec();
        if let Some((name, count)) = headers.get(PARTS_HEADER).and_then(|header| header.as_str().split_once(' ')) {
            for index in 0..count.parse().unwrap_or(0_u32) {
                let subject = format!("{}.{name}.{index}", ticket.part());
                let Some(part) = self.last_message(&self.results, &subject).await? else { break };
                whole.extend(part.payload);
            }
        }
        let read = serde_json::from_slice(&whole)
            .ok()
            .filter(|result: &JobResult| result.rows.is_some() || result.error.is_some());
        Ok(read.unwrap_or_else(|| {
            let error = Error::new(Code::Config, "the job has ended, but its result at the broker cannot be read");
            JobResult { wrote: true, ..JobResult::failed(error.hint("Run the same version of tap on every machine.")) }
        }))
    }
}
