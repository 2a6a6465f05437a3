//! Progress notifications, which keep a host from giving up on a long call.

use std::convert::Infallible;
use std::time::Duration;

use serde_json::json;
use tap_base::Progress;
use tokio::sync::watch;

use super::{Context, typed};

/// The least time between two notifications, and the most.
const MIN_INTERVAL: Duration = Duration::from_millis(100);
const MAX_INTERVAL: Duration = Duration::from_secs(2);

/// Returns where a call reports its status, and the work that sends it on. Nothing is sent unless the host has asked.
pub fn of_call(context: &Context) -> (Progress, impl Future<Output = Infallible>) {
    let (sender, mut status) = watch::channel("working".to_owned());
    let token = context.meta.get_progress_token();
    let progress = Progress::to(move |text| _ = sender.send_replace(text.into()));
    let notify = async move {
        let Some(token) = token else { return std::future::pending().await };
        // The protocol wants a number that grows with each notification, even where no total is known.
        let mut number = 0;
        loop {
            _ = tokio::time::timeout(MAX_INTERVAL, status.changed()).await;
            number += 1;
            let message = status.borrow_and_update().clone();
            let params = json!({ "progressToken": token, "progress": number, "message": message });
            _ = context.peer.notify_progress(typed(params)).await;
            tokio::time::sleep(MIN_INTERVAL).await;
        }
    };
    (progress, notify)
}
