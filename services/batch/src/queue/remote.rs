//! The executor that sends jobs to a broker, and waits for the results that workers store there.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_nats::jetstream::consumer::{DeliverPolicy, PullConsumer, pull};
use async_nats::jetstream::context::ConsumerInfoErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::{HeaderMap, Subscriber};
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use parking_lot::Mutex;
use tap_base::{Code, Error, Result};
use tokio::sync::{Notify, oneshot};

use super::broker::{RETENTION, RETRY_DELAY};
use super::permission::{Permission, WorkerMessage};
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
    /// What workers tell this batch.
    inbox: tokio::sync::Mutex<Subscriber>,
    /// The jobs that await a result, by the result's subject.
    waiting: Mutex<HashMap<String, WaitingJob>>,
}

struct WaitingJob {
    entry: JournalEntry,
    /// Taken by the first result. A duplicate is ignored.
    result: Option<oneshot::Sender<(HeaderMap, Bytes)>>,
    /// The try that was let begin its write. It is empty if an earlier command let it.
    holder: Option<String>,
    /// Notified when the broker may no longer have the job.
    resend: Arc<Notify>,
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
        let subject = Ticket::all(&batch).batch_inbox();
        let inbox = broker.retry(|| async { Ok(broker.client.subscribe(subject.clone()).await?) }).await?.into();
        Ok(Self { broker, batch, settings, consumer, inbox, waiting: Mutex::default() })
    }

    fn ticket(&self, number: String) -> Ticket {
        Ticket { batch: self.batch.clone(), number }
    }

    /// Sends a job to the broker, and again whenever it may have been lost, until it has a result.
    async fn send_and_wait(&self, job: Job, entry: &JournalEntry, ticket: &Ticket) -> Result<JobResult> {
        let ((sender, mut result), resend) = (oneshot::channel(), Arc::<Notify>::default());
        let holder = entry.had_begun().then(String::new);
        let waiting = WaitingJob { entry: entry.clone(), result: Some(sender), holder, resend: resend.clone() };
        self.waiting.lock().insert(ticket.result(), waiting);

        let (broker, now) = (&self.broker, Timestamp::now().as_second());
        let envelope = serde_json::to_vec(&Envelope { version: VERSION, job, settings: self.settings.clone() });
        let envelope = Bytes::from(envelope.expect("a job is JSON"));
        let mut was_sent = entry.earlier.is_some();
        if !was_sent {
            if envelope.len() + HEADER_BYTES > broker.client.max_payload() {
                let error = Error::new(Code::Limit, "the job is larger than a message of this broker may be");
                return Ok(JobResult::failed(error.hint("Raise the broker's max_payload.")));
            }
            entry.append_synced(State::Sent(now)).await?;
        }
        loop {
            if was_sent && let Some(stored) = broker.last_message(&broker.results, &ticket.result()).await? {
                return broker.read_result(ticket, &stored.headers, &stored.payload).await;
            }
            if matches!(entry.earlier, Some(State::Sent(time)) if now - time > MAX_RESEND_AGE.as_secs() as i64) {
                return Ok(JobResult::unknown("it was sent so long ago that the broker may have forgotten it"));
            }
            broker.put(&ticket.job(), 0, PublishMessage::build().payload(envelope.clone())).await?;
            tokio::select! {
                biased;
                Ok((headers, payload)) = &mut result => return broker.read_result(ticket, &headers, &payload).await,
                () = resend.notified() => was_sent = true,
            }
        }
    }

    /// Lets the first try that asks begin a job's write, once the journal would show that after a power cut.
    async fn permit(&self, ticket: &Ticket, holder: String) -> Result<Permission> {
        let entry = {
            let mut waiting = self.waiting.lock();
            let Some(job) = waiting.get_mut(&ticket.result()) else { return Ok(Permission::NoBatch) };
            if *job.holder.get_or_insert_with(|| holder.clone()) != holder {
                return Ok(Permission::Taken);
            }
            job.entry.clone()
        };
        entry.append_synced(State::Begun).await.map(|()| Permission::Given)
    }

    async fn answer(&self, message: async_nats::Message) -> Result<()> {
        match (serde_json::from_slice(&message.payload), message.reply) {
            (Ok(WorkerMessage::Begin { number, holder }), Some(reply_to)) => {
                let permission = self.permit(&self.ticket(number), holder).await?;
                _ = self.broker.client.publish(reply_to, serde_json::json!(permission).to_string().into()).await;
            }
            (Ok(WorkerMessage::Dropped { number }), _) => {
                if let Some(job) = self.waiting.lock().get(&self.ticket(number).result()) {
                    job.resend.notify_one();
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns only if the journal cannot be written, or the client has closed.
    async fn answer_workers(&self) -> Result<()> {
        let mut inbox = self.inbox.lock().await;
        inbox.by_ref().map(Ok).try_for_each_concurrent(None, |message| self.answer(message)).await
    }

    async fn receive_results(&self) -> Error {
        loop {
            let deliver = |message: async_nats::jetstream::Message| {
                let (message, acker) = message.split();
                let waiter = self.waiting.lock().get_mut(message.subject.as_str()).and_then(|job| job.result.take());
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
        let connections = || broker.client.statistics().connects.load(Ordering::Relaxed);
        let mut known_connections = connections();
        while broker.retry(consumer_exists).await? {
            // A broker that has restarted may have lost jobs, and workers drop writes while this batch is away.
            let current = connections();
            if std::mem::replace(&mut known_connections, current) != current {
                self.waiting.lock().values().for_each(|job| job.resend.notify_one());
            }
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
        let ticket = self.ticket(entry.ticket.to_string());
        let outcome = self.send_and_wait(job, entry, &ticket).await?;
        let has_begun = self.waiting.lock().remove(&ticket.result()).is_some_and(|job| job.holder.is_some());
        // A later try that failed before it could ask says nothing of the one that began.
        Ok(if has_begun && !outcome.wrote { JobResult::unknown("its worker was lost while it ran") } else { outcome })
    }

    async fn watch(&self) -> Error {
        let lost = || {
            Error::new(Code::Network, format!("the broker at {} has lost this batch", self.broker.name))
                .hint("Give it a lasting --store_dir. Jobs with no result may have run: check any that write.")
        };
        tokio::select! {
            error = self.receive_results() => error,
            ended = self.answer_workers() => ended.err().unwrap_or_else(lost),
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
