//! What a batch adds to each of its runs.

use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;

use crate::RateStore;

/// A run with a duty is paced even where it has no login, and its time does not run while it waits for its turn.
#[derive(Clone)]
pub struct JobContext {
    pub claim: Arc<dyn WriteGuard>,
    /// In place of this machine's.
    pub rate_store: Option<Arc<dyn RateStore>>,
    /// Whether the arguments came from another machine, and so name none of this one's files.
    pub is_remote: bool,
}

/// Keeps a job that writes from being started twice.
#[async_trait]
pub trait WriteGuard: Send + Sync {
    /// Called before each tap of the run that writes. It returns once a crash could no longer hide that the write began.
    async fn before_write(&self) -> Result<()>;
}
