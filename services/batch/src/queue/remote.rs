//! The executor that sends jobs to a broker, and waits for the results that workers store there.

use std::collections::HashMap;
use std::time::Duration;

use async_nats::HeaderMap;
use async_nats::jetstream::consumer::{DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use parking_lot::Mutex;
use tap_base::{Code, Error, Result};
use tokio::sync::oneshot;

use super::broker::{RETENTION, RETRY_DELAY};
use super::worker::WORKERS_CONSUMER;
use super::{Broker, Envelope, Ticket, VERSION, unique_id};
use crate::batch::Executor;
use crate::job::Job;
use crate::journal::{Journal, JournalEntry, State};
use crate::perform::{JobResult, JobSettings};

/// A job that was sent longer ago than this is not sent again, since the broker may have forgotten that it wrote.
const MAX_RESEND_AGE: Duration = RETENTION.saturating_sub(Duration::from_hours(24));
/// How long the broker keeps the consumer of a batch whose process has gone.
const CONSUMER_EXPIRY: Duration = Duration::from_hours(24);
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_secs(3);
/// The space to leave in a message for its headers.
const HEADER_BYTES: usize = 512;
const RESULTS_PER_PULL: usize = 256;

pub struct QueueExecutor {
    broker: Broker,
    batch: String,
    settings: JobSettings,
    /// Receives only the results stored since this command began. Earlier results are looked up one by one.
    consumer: PullConsumer,
    /// The jobs that await a result, by the result's subject. A duplicate result finds no entry, and is ignored.
    waiting: Mutex<HashMap<String, oneshot::Sender<(HeaderMap, Bytes)>>>,
}

impl QueueExecutor {
    pub async fn new(broker: Broker, journal: &Journal, settings: JobSettings) -> Result<Self> {
        if let Some(old) = &journal.abandoned {
            purge_batch(&broker, &old.batch).await;
        }
        let batch = journal.header.batch.clone();
        let config = pull::Config {
            filter_subject: Ticket::all(&batch).result(),
            deliver_policy: DeliverPolicy::New,
            ack_wait: 2 * HEALTH_CHECK_INTERVAL,
            inactive_threshold: CONSUMER_EXPIRY,
            ..Default::default()
        };
        let consumer = broker.consumer(&broker.results, &unique_id(), config).await?;
        Ok(Self { broker, batch, settings, consumer, waiting: Mutex::default() })
    }

    /// Sends a job to the broker. Returns its result if that is already known, or `None` if the caller must wait for
    /// it.
    async fn send(&self, job: Job, entry: &JournalEntry, ticket: &Ticket) -> Result<Option<JobResult>> {
        let (broker, now) = (&self.broker, Timestamp::now().as_second());
        let envelope = serde_json::to_vec(&Envelope { version: VERSION, job, settings: self.settings.clone() });
        let envelope = envelope.expect("a job is JSON");
        if let Some(State::Sent(sent_at)) = entry.earlier {
            if let Some(result) = broker.last_message(&broker.results, &ticket.result()).await? {
                return broker.read_result(ticket, &result.headers, &result.payload).await.map(Some);
            }
            if now - sent_at > MAX_RESEND_AGE.as_secs() as i64 {
                return Ok(Some(JobResult::unknown("it was sent so long ago that the broker may have forgotten it")));
            }
        } else if envelope.len() + HEADER_BYTES > broker.client.max_payload() {
            let error = Error::new(Code::Limit, "the job is larger than a message of this broker may be");
            return Ok(Some(JobResult::failed(error.hint("Raise the broker's max_payload."))));
        } else {
            entry.append_synced(State::Sent(now)).await?;
        }
        let message = PublishMessage::build().payload(envelope.into()).message_id(ticket.job());
        broker.put(&ticket.job(), 0, message).await.map(|_| None)
    }

    async fn receive_results(&self) -> Error {
        loop {
            let deliver = |message: async_nats::jetstream::Message| {
                let (message, acker) = message.split();
                let waiter = self.waiting.lock().remove(message.subject.as_str());
                if let Some(waiter) = waiter {
                    _ = waiter.send((message.headers.unwrap_or_default(), message.payload));
                }
                tokio::spawn(async move { acker.ack().await });
            };
            if !Broker::pull(&self.consumer, RESULTS_PER_PULL, deliver).await {
                tokio::time::sleep(RETRY_DELAY).await;
            }
        }
    }

    /// Returns once the broker is unreachable or has lost this batch's consumer, since no result can then arrive. A
    /// lack of workers is only a warning, because a batch may start before them.
    async fn monitor_broker(&self) -> Result<()> {
        let (broker, mut has_warned) = (&self.broker, false);
        let consumer_exists = || async {
            use ConsumerInfoErrorKind::{NotFound, StreamNotFound};
            match self.consumer.get_info().await {
                Err(error) if matches!(error.kind(), NotFound | StreamNotFound) => Ok(false),
                info => Ok(info.map(|_| true)?),
            }
        };
        while broker.retry(consumer_exists).await? {
            tokio::time::sleep(HEALTH_CHECK_INTERVAL).await;
            let is_idle = broker
                .jobs
                .consumer_info(WORKERS_CONSUMER)
                .await
                .map(|info| info.num_waiting + info.num_ack_pending == 0);
            let is_connected = broker.client.connection_state() == async_nats::connection::State::Connected;
            if !has_warned && is_connected && is_idle.unwrap_or(true) && !self.waiting.lock().is_empty() {
                tracing::warn!("no worker is taking jobs: start one with `tap worker --queue`");
                has_warned = true;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Executor for QueueExecutor {
    async fn execute(&self, job: Job, entry: &JournalEntry) -> Result<JobResult> {
        let ticket = Ticket { batch: self.batch.clone(), number: entry.ticket.to_string() };
        let (waiter, result) = oneshot::channel();
        self.waiting.lock().insert(ticket.result(), waiter);
        if let Some(outcome) = self.send(job, entry, &ticket).await? {
            self.waiting.lock().remove(&ticket.result());
            return Ok(outcome);
        }
        let (headers, payload) = result.await.expect("a waiter is removed only to be answered");
        self.broker.read_result(&ticket, &headers, &payload).await
    }

    async fn watch(&self) -> Error {
        let lost = || {
            Error::new(Code::Network, format!("the broker at {} has lost this batch", self.broker.name))
                .hint("Give it a lasting --store_dir. Jobs with no result may have run: check any that write.")
        };
        tokio::select! {
            error = self.receive_results() => error,
            ended = self.monitor_broker() => ended.err().unwrap_or_else(lost),
        }
    }

    async fn clean_up(&self) {
        _ = self.broker.results.delete_consumer(&self.consumer.cached_info().name).await;
        purge_batch(&self.broker, &self.batch).await;
    }
}

/// Deletes a batch's jobs and results. This only frees space, since they would expire anyway. The claims stay, because
/// a job whose acknowledgement was lost may still be redelivered.
async fn purge_batch(broker: &Broker, batch: &str) {
    let all = Ticket::all(batch);
    for (stream, subjects) in
        [(&broker.jobs, all.job()), (&broker.results, all.result()), (&broker.results, all.part())]
    {
        _ = stream.purge().filter(subjects).await;
    }
}
