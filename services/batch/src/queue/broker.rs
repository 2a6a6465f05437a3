//! The JetStream streams that tap uses, and the operations on them. Each operation is retried while the broker is
//! unavailable.

use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{Config, LastRawMessageErrorKind, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Context, Message};
use futures_util::StreamExt;
use tap_base::{Code, Error, Result};

use super::{BrokerAuth, unique_id};

/// How long the broker keeps a job, a claim or a result.
pub const RETENTION: Duration = Duration::from_hours(7 * 24);
/// How long the broker keeps rate limit state. It is longer than an origin's longest cooldown.
const RATE_LIMIT_RETENTION: Duration = Duration::from_hours(2);
/// How long an operation is retried. After that, a worker leaves its job for the broker to redeliver.
const RETRY_TIMEOUT: Duration = Duration::from_secs(60);
pub const RETRY_DELAY: Duration = Duration::from_millis(250);
const PULL_TIMEOUT: Duration = Duration::from_secs(2);

type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone)]
pub struct Broker {
    pub name: String,
    pub client: async_nats::Client,
    context: Context,
    pub jobs: Stream,
    /// Holds both results and claims.
    pub results: Stream,
    pub rate_limits: Stream,
}

impl Broker {
    /// Connects, and creates any stream that is missing. One that an operator has created is used as it is.
    pub async fn connect(auth: &BrokerAuth, role: &str) -> Result<Self> {
        let (client, name) = auth.connect(role).await?;
        let context = jetstream::new(client.clone());
        let stream = async |config: Config| {
            // If two processes create it at once, one is refused, and then finds the other's stream.
            let found = match context.get_or_create_stream(config.clone()).await {
                Ok(stream) => Ok(stream),
                Err(first) => context.get_stream(&config.name).await.map_err(|_| first),
            };
            found.map_err(|error| {
                Error::new(Code::Config, format!("cannot use the stream {} at {name}: {error}", config.name))
                    .hint("Start the broker with JetStream, as `nats-server -js -sd FOLDER`, and let this user use it.")
            })
        };
        let config_for = |name: &str, subjects: &[&str], max_age| Config {
            name: name.into(),
            subjects: subjects.iter().map(|subject| format!("tap.{subject}.>")).collect(),
            max_age,
            ..Config::default()
        };
        let jobs =
            stream(Config { retention: RetentionPolicy::WorkQueue, ..config_for("TAP_JOBS", &["jobs"], RETENTION) })
                .await?;
        let results = stream(config_for("TAP_RESULTS", &["out", "claim"], RETENTION)).await?;
        let rate_limits =
            stream(Config { max_messages_per_subject: 1, ..config_for("TAP_PACE", &["pace"], RATE_LIMIT_RETENTION) })
                .await?;
        Ok(Self { name, client, context, jobs, results, rate_limits })
    }

    /// Returns an ID for the broker's stored state. It changes if the broker loses its claims, but not if only its
    /// address changes.
    pub async fn identity(&self) -> Result<String> {
        const SUBJECT: &str = "tap.claim.queue";
        let known = self.last_message(&self.results, SUBJECT).await?;
        let identity =
            known.as_ref().map_or_else(unique_id, |message| String::from_utf8_lossy(&message.payload).into());
        // It is rewritten each time, so that it expires no sooner than any claim of this batch.
        let after = known.map_or(0, |message| message.sequence);
        if self.put(SUBJECT, after, PublishMessage::build().payload(identity.clone().into())).await? {
            Ok(identity)
        } else {
            Box::pin(self.identity()).await
        }
    }

    /// Repeats `step` until it succeeds or `RETRY_TIMEOUT` has passed.
    pub async fn retry<T, Step>(&self, step: impl Fn() -> Step) -> Result<T>
    where
        Step: Future<Output = Result<T, BoxError>>,
    {
        let began = Instant::now();
        loop {
            match step().await {
                Ok(value) => return Ok(value),
                Err(error) if began.elapsed() > RETRY_TIMEOUT => {
                    let message = format!("the broker at {} has failed us for {RETRY_TIMEOUT:?}: {error}", self.name);
                    return Err(Error::new(Code::Network, message).hint("Mend it, then run the same command again."));
                }
                Err(error) => tracing::info!("the broker failed, and is tried again: {error}"),
            }
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    pub async fn last_message(&self, stream: &Stream, subject: &str) -> Result<Option<StreamMessage>> {
        self.retry(|| async {
            match stream.get_last_raw_message_by_subject(subject).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
                found => Ok(Some(found?)),
            }
        })
        .await
    }

    /// Compare-and-set: stores a message only if the subject's last message has the sequence number `after`, where 0
    /// means that it has none. Returns whether it was stored. `false` may also mean that an earlier try of this same
    /// call stored it.
    pub async fn put(&self, subject: &str, after: u64, message: PublishMessage) -> Result<bool> {
        let message = message.expected_last_subject_sequence(after);
        self.retry(|| async {
            match self.context.send_publish(subject.to_owned(), message.clone()).await?.await {
                Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
                stored => Ok(stored.map(|_| true)?),
            }
        })
        .await
    }

    pub async fn consumer(&self, stream: &Stream, name: &str, config: pull::Config) -> Result<PullConsumer> {
        let config = pull::Config { durable_name: Some(name.into()), max_ack_pending: -1, ..config };
        self.retry(|| async { Ok(stream.get_or_create_consumer(name, config.clone()).await?) }).await
    }

    /// Passes up to `max_messages` messages to `on_message`, as they arrive within `PULL_TIMEOUT`. Returns `false` on
    /// an error.
    pub async fn pull(consumer: &PullConsumer, max_messages: usize, mut on_message: impl FnMut(Message)) -> bool {
        let Ok(mut messages) = consumer.batch().max_messages(max_messages).expires(PULL_TIMEOUT).messages().await
        else {
            return false;
        };
        while let Some(message) = messages.next().await {
            let Ok(message) = message else { return false };
            on_message(message);
        }
        true
    }
}
