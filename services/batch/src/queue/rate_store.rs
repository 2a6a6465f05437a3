//! Keeps each origin's rate limit state at the broker, where all of its workers share it.

use async_nats::jetstream::message::PublishMessage;
use async_trait::async_trait;
use jiff::Timestamp;
use tap_base::Result;
use tap_runner::{RateStore, RateUpdate};

use super::{Broker, unique_id};

pub struct NatsRateStore {
    broker: Broker,
    /// How far the broker's clock is ahead of ours, in milliseconds. Workers use the broker's time, since their own
    /// clocks may differ.
    skew: i64,
}

impl NatsRateStore {
    pub async fn new(broker: Broker) -> Result<Self> {
        let subject = format!("tap.pace.clock.{}", unique_id());
        let before = Timestamp::now().as_millisecond();
        broker.put(&subject, 0, PublishMessage::build()).await?;
        let ours = before.midpoint(Timestamp::now().as_millisecond());
        let stamped = broker.last_message(&broker.rate_limits, &subject).await?;
        let skew = stamped.map_or(0, |message| (message.time.unix_timestamp_nanos() / 1_000_000) as i64 - ours);
        Ok(Self { broker, skew })
    }
}

#[async_trait]
impl RateStore for NatsRateStore {
    async fn change(&self, key: &str, update: RateUpdate<'_>) -> Result<()> {
        let subject = format!("tap.pace.origin.{key}");
        loop {
            let last_message = self.broker.last_message(&self.broker.rate_limits, &subject).await?;
            let (sequence, old) = last_message.map(|message| (message.sequence, message.payload)).unwrap_or_default();
            let new = update(&String::from_utf8_lossy(&old), Timestamp::now().as_millisecond() + self.skew);
            if new == old || self.broker.put(&subject, sequence, PublishMessage::build().payload(new.into())).await? {
                return Ok(());
            }
        }
    }
}
