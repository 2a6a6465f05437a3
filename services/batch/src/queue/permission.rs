//! A worker asks the batch before it begins a write, and the batch says yes once for each job.
//!
//! A claim at the broker is not enough. By default NATS syncs to disk every two minutes, so a power cut can take a claim and
//! leave its job, and a client cannot see how a broker is set. The batch syncs its journal before it answers.

use std::time::Duration;

use async_nats::{Request, RequestErrorKind};
use serde::{Deserialize, Serialize};
use tap_base::Result;

use super::{Broker, Ticket};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// What a worker tells a batch.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkerMessage {
    /// Asks to begin a job's write. `holder` names this try, so that the question can be repeated after a lost answer.
    Begin { number: String, holder: String },
    /// The job was taken off the queue, since the batch was not there to answer.
    Dropped { number: String },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Given,
    /// Another try has been given it.
    Taken,
    /// No batch is waiting for the job now. One sends it again when it reconnects, or is resumed.
    NoBatch,
}

impl Broker {
    pub(super) async fn ask_to_begin(&self, ticket: &Ticket, holder: &str) -> Permission {
        let question = WorkerMessage::Begin { number: ticket.number.clone(), holder: holder.into() };
        let ask = || async {
            let request = Request::new().payload(question.to_bytes()).timeout(Some(ANSWER_TIMEOUT));
            match self.client.send_request(ticket.batch_inbox(), request).await {
                Err(error) if error.kind() == RequestErrorKind::NoResponders => Ok(Permission::NoBatch),
                answer => Ok(serde_json::from_slice(&answer?.payload)?),
            }
        };
        self.retry(ask).await.unwrap_or(Permission::NoBatch)
    }

    /// Call this once the job has left the queue. A batch that came back before then could not send it again.
    pub(super) async fn report_dropped(&self, ticket: &Ticket) -> Result<()> {
        let notice = WorkerMessage::Dropped { number: ticket.number.clone() };
        self.retry(|| async { Ok(self.client.publish(ticket.batch_inbox(), notice.to_bytes()).await?) }).await
    }
}

impl WorkerMessage {
    fn to_bytes(&self) -> bytes::Bytes {
        serde_json::to_vec(self).expect("a message is JSON").into()
    }
}
