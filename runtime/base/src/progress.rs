//! Progress reports from long-running work.

use std::sync::Arc;

type Listener = dyn Fn(&str) + Send + Sync;

/// Passes a short line of status to whoever waits for the work: a terminal, or an MCP host. The default has no listener.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Listener>>);

impl Progress {
    /// `listener` may be called for each chunk of a download, so it should only keep the latest line.
    pub fn to(listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn report(&self, status: impl FnOnce() -> String) {
        if let Some(listener) = &self.0 {
            listener(&status());
        }
    }
}
