//! Opens a connection before there is a request for it.
//!
//! `reqwest` has no call for that. So a request is begun whose connector keeps the connection back and fails, and the
//! next request to that origin is handed it. The first request never has a connection, and so cannot be sent.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tower_service::Service;

/// An older connection is not used, since the server may have closed it.
const MAX_AGE: Duration = Duration::from_secs(1);

type BoxError = Box<dyn std::error::Error + Send + Sync>;

tokio::task_local! {
    /// Set while the request that must not be sent is polled.
    pub static IS_PRECONNECTING: ();
}

struct EarlyConnection {
    destination: String,
    began: Instant,
    /// The type of a connection is private to `reqwest`.
    opening: tokio::task::JoinHandle<Option<Box<dyn Any + Send>>>,
}

#[derive(Clone)]
pub struct Connector<S> {
    inner: S,
    early: Arc<Mutex<Option<EarlyConnection>>>,
}

impl<S> Connector<S> {
    pub fn new(inner: S) -> Self {
        Self { inner, early: Arc::default() }
    }
}

impl<S, Destination> Service<Destination> for Connector<S>
where
    S: Service<Destination, Error = BoxError, Response: Send + 'static, Future: Send + 'static>,
    Destination: Debug,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<S::Response, BoxError>>;

    fn poll_ready(&mut self, context: &mut Context) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, to: Destination) -> Self::Future {
        let (destination, connecting) = (format!("{to:?}"), self.inner.call(to));
        if IS_PRECONNECTING.try_get().is_ok() {
            let opening = tokio::spawn(async { Some(Box::new(connecting.await.ok()?) as _) });
            *self.early.lock() = Some(EarlyConnection { destination, began: Instant::now(), opening });
            return async { Err("the connection is kept for a later request".into()) }.boxed();
        }
        let early =
            self.early.lock().take_if(|early| early.destination == destination && early.began.elapsed() < MAX_AGE);
        async {
            let Some(early) = early else { return connecting.await };
            match early.opening.await.ok().flatten().and_then(|opened| opened.downcast().ok()) {
                Some(connection) => Ok(*connection),
                None => connecting.await,
            }
        }
        .boxed()
    }
}
