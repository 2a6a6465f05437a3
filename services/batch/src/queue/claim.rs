//! A claim is the exclusive right to run a job that writes. One worker acquires it before the write begins, and it is
//! never released. The batch's journal keeps it, and so does the broker, for other workers to see.

use std::sync::OnceLock;
use std::time::Duration;

use async_nats::jetstream::message::PublishMessage;
use async_nats::{Request, RequestErrorKind};
use async_trait::async_trait;
use futures_util::StreamExt;
use tap_base::{Code, Error, Result};
use tap_runner::WriteGuard;
use tokio::sync::OnceCell;
use tokio::task::JoinSet;

use super::broker::RETRY_DELAY;
use super::permission::Permission;
use super::{Broker, Ticket, unique_id};

/// How many pings the holder may miss before it counts as dead. It needs a moment to reconnect after the broker
/// restarts.
const MAX_PINGS: usize = 12;
const PING_TIMEOUT: Duration = Duration::from_secs(1);

pub struct NatsClaim {
    broker: Broker,
    ticket: Ticket,
    /// Set after the one attempt to acquire the claim. On success, it holds the task that answers other workers' pings.
    acquired: OnceCell<Result<JoinSet<()>>>,
    /// What the batch said, once it has been asked.
    permission: OnceLock<Permission>,
}

impl NatsClaim {
    pub fn new(broker: Broker, ticket: Ticket) -> Self {
        Self { broker, ticket, acquired: OnceCell::new(), permission: OnceLock::new() }
    }

    pub fn is_ours(&self) -> bool {
        self.acquired.get().is_some_and(Result::is_ok)
    }

    pub async fn is_held_by_another(&self) -> Result<bool> {
        let is_taken = self.permission.get() == Some(&Permission::Taken);
        Ok(is_taken || (!self.is_ours() && self.holder().await?.is_some()))
    }

    pub fn found_no_batch(&self) -> bool {
        self.permission.get() == Some(&Permission::NoBatch)
    }

    /// Returns the ID that the claim's holder stored, or `None` if the job is unclaimed.
    async fn holder(&self) -> Result<Option<bytes::Bytes>> {
        Ok(self.broker.last_message(&self.broker.results, &self.ticket.claim()).await?.map(|message| message.payload))
    }

    /// Whether the worker that holds the claim is still running the job.
    pub async fn is_holder_alive(&self) -> bool {
        for _ in 0..MAX_PINGS {
            let ping = Request::new().timeout(Some(PING_TIMEOUT));
            match self.broker.client.send_request(self.ticket.holder(), ping).await {
                Ok(_) => return true,
                Err(error) if error.kind() == RequestErrorKind::NoResponders => tokio::time::sleep(RETRY_DELAY).await,
                Err(_) => {}
            }
        }
        false
    }

    async fn acquire(&self) -> Result<JoinSet<()>> {
        let (Self { broker, ticket, .. }, name) = (self, unique_id());
        let mut pings = broker.retry(|| async { Ok(broker.client.subscribe(ticket.holder()).await?) }).await?;
        let permission = broker.ask_to_begin(ticket, &name).await;
        if *self.permission.get_or_init(|| permission) != Permission::Given {
            return Err(Error::new(Code::Denied, "the job's batch has not let it begin"));
        }
        let is_first = broker.put(&ticket.claim(), 0, PublishMessage::build().payload(name.clone().into())).await?;
        if !is_first && self.holder().await?.is_none_or(|holder| holder != name) {
            return Err(Error::new(Code::OutcomeUnknown, "another worker has begun this job"));
        }
        let (client, mut responder) = (broker.client.clone(), JoinSet::new());
        responder.spawn(async move {
            while let Some(reply_to) = pings.next().await.and_then(|message| message.reply) {
                _ = client.publish(reply_to, "".into()).await;
            }
        });
        Ok(responder)
    }
}

#[async_trait]
impl WriteGuard for NatsClaim {
    async fn before_write(&self) -> Result<()> {
        self.acquired.get_or_init(|| self.acquire()).await.as_ref().map(drop).map_err(Error::clone)
    }
}
