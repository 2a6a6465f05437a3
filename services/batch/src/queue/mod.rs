//! Jobs on NATS JetStream, which stores them, hands each to one worker, and hands it out again if that one falls silent.
//!
//! A job, its claim and its result each have a subject of their own, and the broker takes only the first message on it. So any
//! step may be tried again after a lost reply, and a job that is run twice still has one result.

mod auth;
mod broker;
mod claim;
mod rate_store;
mod remote;
mod results;
mod worker;

pub use auth::BrokerAuth;
pub use broker::Broker;
pub use remote::QueueExecutor;
use serde::{Deserialize, Serialize};
pub use worker::Worker;

use crate::job::Job;
use crate::perform::JobSettings;

/// A worker refuses a job of a later version, since it might pass over something that matters.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u32,
    job: Job,
    #[serde(rename = "terms")]
    settings: JobSettings,
}

/// A job's name at the broker.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Ticket {
    batch: String,
    number: String,
}

impl Ticket {
    fn from_job_subject(subject: &str) -> Option<Self> {
        let (batch, number) = subject.strip_prefix("tap.jobs.")?.split_once('.')?;
        Some(Self { batch: batch.into(), number: number.into() })
    }

    /// Stands for every job of a batch, in a filter.
    fn all(batch: &str) -> Self {
        Self { batch: batch.into(), number: ">".into() }
    }

    fn job(&self) -> String {
        format!("tap.jobs.{}.{}", self.batch, self.number)
    }

    fn claim(&self) -> String {
        format!("tap.claim.{}.{}", self.batch, self.number)
    }

    /// Where the holder of the claim answers, while it lives.
    fn holder(&self) -> String {
        format!("tap.busy.{}.{}", self.batch, self.number)
    }

    fn result(&self) -> String {
        format!("tap.out.{}.result.{}", self.batch, self.number)
    }

    fn part(&self) -> String {
        format!("tap.out.{}.part.{}", self.batch, self.number)
    }
}

fn unique_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
