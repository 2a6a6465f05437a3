//! A worker takes jobs from a broker, runs them with its own taps, logins and consent, and stores their results.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{AckKind, Message};
use parking_lot::Mutex;
use tap_base::text::count;
use tap_base::{Code, Error, Limits, Result};
use tap_runner::{JobContext, Options, Runner};
use tokio::sync::SetOnce;
use tokio::task::JoinSet;

use super::broker::RETRY_DELAY;
use super::claim::NatsClaim;
use super::rate_store::NatsRateStore;
use super::{Broker, BrokerAuth, Envelope, Ticket, VERSION};
use crate::perform::{JobResult, perform};

/// The consumer that all workers share.
pub const WORKERS_CONSUMER: &str = "workers";
/// The broker redelivers a job to another worker after this long without a heartbeat.
const ACK_WAIT: Duration = Duration::from_secs(10);
const HEARTBEAT: Duration = Duration::from_secs(3);

/// What has become of a delivered job.
enum Handled {
    HasResult,
    RunningElsewhere,
    /// It writes, and its batch is not there to record that.
    Dropped,
}

pub struct Worker {
    runner: Arc<Runner>,
    options: Options,
    broker: Broker,
    rate_store: Arc<NatsRateStore>,
    /// The jobs in progress here. A broker that has restarted may redeliver one of them.
    running: Mutex<HashSet<Ticket>>,
}

impl Worker {
    pub async fn connect(auth: &BrokerAuth, runner: Arc<Runner>, options: Options) -> Result<Arc<Self>> {
        let broker = Broker::connect(auth, "tap worker").await?;
        let rate_store = NatsRateStore::new(broker.clone()).await?.into();
        Ok(Arc::new(Self { runner, options, broker, rate_store, running: Mutex::default() }))
    }

    pub fn broker(&self) -> &str {
        &self.broker.name
    }

    /// Runs jobs until the process is asked to terminate, and then finishes those in progress.
    pub async fn serve(self: Arc<Self>, at_once: usize) -> Result<()> {
        let (mut jobs, shutdown) = (JoinSet::new(), Arc::new(SetOnce::new()));
        let signal = shutdown.clone();
        tokio::spawn(async move {
            tap_platform::termination().await;
            signal.set(())
        });
        let mut consumer = self.consumer().await?;
        while !shutdown.initialized() {
            while jobs.try_join_next().is_some() {}
            if jobs.len() >= at_once {
                jobs.join_next().await;
                continue;
            }
            // Ask for no more jobs than can start now, so that the others stay available to other workers.
            let free_slots = at_once - jobs.len();
            if !Broker::pull(&consumer, free_slots, |message| _ = jobs.spawn(self.clone().handle_message(message)))
                .await
            {
                tokio::time::sleep(RETRY_DELAY).await;
            }
            // If the broker restarted without its data, the consumer must be created again, once a batch has recreated
            // the streams.
            if jobs.is_empty() {
                tokio::select! {
                    again = self.consumer() => consumer = again.unwrap_or(consumer),
                    _ = shutdown.wait() => {}
                }
            }
        }
        jobs.join_all().await;
        _ = tokio::time::timeout(HEARTBEAT, self.broker.client.flush()).await;
        Ok(())
    }

    async fn consumer(&self) -> Result<PullConsumer> {
        self.broker
            .consumer(&self.broker.jobs, WORKERS_CONSUMER, pull::Config { ack_wait: ACK_WAIT, ..Default::default() })
            .await
    }

    async fn handle_message(self: Arc<Self>, message: Message) {
        let Some(ticket) = Ticket::from_job_subject(&message.subject) else { return drop(message.ack().await) };
        if !self.running.lock().insert(ticket.clone()) {
            return;
        }
        let heartbeat = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                _ = message.ack_with(AckKind::Progress).await;
            }
        };
        tokio::select! {
            handled = self.ensure_result(&ticket, &message) => match handled {
                Ok(Handled::HasResult) => _ = message.ack().await,
                Ok(Handled::RunningElsewhere) => {}
                Ok(Handled::Dropped) => {
                    // The batch may send it again at once, and it must not then pass for this delivery.
                    self.running.lock().remove(&ticket);
                    _ = message.double_ack().await;
                    return drop(self.broker.report_dropped(&ticket).await);
                }
                Err(error) => tracing::warn!("a job is left for the broker to hand out again: {error}"),
            },
            () = heartbeat => {}
        }
        self.running.lock().remove(&ticket);
    }

    /// Runs the job if it needs to be run, and stores its result.
    async fn ensure_result(&self, ticket: &Ticket, message: &Message) -> Result<Handled> {
        let (broker, deliveries) = (&self.broker, message.info().map_or(1, |info| info.delivered));
        if deliveries > 1 && broker.last_message(&broker.results, &ticket.result()).await?.is_some() {
            return Ok(Handled::HasResult);
        }
        let claim = Arc::new(NatsClaim::new(broker.clone(), ticket.clone()));
        if !claim.is_held_by_another().await? {
            let outcome = self.run(message, deliveries, claim.clone()).await;
            if claim.found_no_batch() {
                return Ok(Handled::Dropped);
            }
            // Do not store our failure as the result if another worker has meanwhile begun the write.
            if outcome.error.is_none() || !claim.is_held_by_another().await? {
                return broker
                    .store_result(ticket, &JobResult { wrote: claim.is_ours(), ..outcome })
                    .await
                    .map(|()| Handled::HasResult);
            }
        }
        if claim.is_holder_alive().await {
            return Ok(Handled::RunningElsewhere);
        }
        broker
            .store_result(ticket, &JobResult::unknown("its worker was lost while it ran"))
            .await
            .map(|()| Handled::HasResult)
    }

    async fn run(&self, message: &Message, deliveries: i64, claim: Arc<NatsClaim>) -> JobResult {
        let max_deliveries = Limits::current().deliveries;
        if deliveries > max_deliveries as i64 {
            let error = Error::new(Code::Limit, format!("this job has outlived {}", count(max_deliveries, "worker")));
            return JobResult::failed(
                error.hint("Run it alone with `tap run`, to see what it does to a machine.").bound("deliveries"),
            );
        }
        let Some(Envelope { job, settings, .. }) =
            serde_json::from_slice(&message.payload).ok().filter(|envelope: &Envelope| envelope.version <= VERSION)
        else {
            let error = Error::new(Code::Config, "the worker cannot read this job");
            return JobResult::failed(error.hint("Run the same version of tap on every machine."));
        };
        let job_context = JobContext { write_guard: claim, rate_store: Some(self.rate_store.clone()), is_remote: true };
        perform(&self.runner, job, &settings, &self.options, job_context).await
    }
}
