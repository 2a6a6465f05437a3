//! A job queue on NATS JetStream, which stores jobs, delivers each to one worker, and redelivers it if that worker
//! stops responding.
//!
//! A job, its claim and its result each have a subject of their own, and the broker accepts only the first message on
//! each. So any step may be retried after a lost reply, and a job that is run twice still has one result.

mod auth;
mod broker;
mod claim;
mod permission;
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

/// The version of `Envelope`. A worker refuses a job of a later version, since it might ignore a field that matters.
/// Version 2 has the same fields, and keeps out the workers that would write without asking the batch.
const VERSION: u32 = 2;

/// The message that carries a job to a worker.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u32,
    job: Job,
    #[serde(rename = "terms")]
    settings: JobSettings,
}

/// Identifies a job at the broker. Its methods return the job's NATS subjects.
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

    /// A wildcard for every job of a batch, for use in a subject filter.
    fn all(batch: &str) -> Self {
        Self { batch: batch.into(), number: ">".into() }
    }

    fn job(&self) -> String {
        format!("tap.jobs.{}.{}", self.batch, self.number)
    }

    fn claim(&self) -> String {
        format!("tap.claim.{}.{}", self.batch, self.number)
    }

    /// The subject on which the claim's holder answers pings while it runs the job.
    fn holder(&self) -> String {
        format!("tap.busy.{}.{}", self.batch, self.number)
    }

    /// The subject on which the job's batch hears from workers.
    fn batch_inbox(&self) -> String {
        format!("tap.busy.{}", self.batch)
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
