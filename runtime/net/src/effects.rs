//! What a run may change on a site: it reads, it is a dry run, or it writes. The HTTP client and the browsers share this.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::SetOnce;

use crate::history::WriteLog;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    /// Whether the tap is one that writes, so that its input may change things in ways that no request shows.
    pub is_write: bool,
    /// The methods that count as writes. A write that is lost on the way has an unknown outcome.
    pub write_methods: WriteMethods,
    /// Whether a method that changes data is refused, as it is for an installed tap that says it reads.
    pub is_read_only: bool,
    /// Set in a dry run. The run is stopped in this process, so a browser in the daemon never needs it.
    #[serde(skip)]
    pub dry_run: Option<Arc<DryRun>>,
    #[serde(skip)]
    pub write_log: Arc<WriteLog>,
}

impl Effects {
    pub fn counts_as_write(&self, method: &str) -> bool {
        self.write_methods.include(method)
    }

    /// Call this before each step that could change something. In a dry run it never returns, so that a tap cannot
    /// catch an error and go on.
    pub async fn before_step(&self, describe: impl FnOnce() -> String) {
        if let Some(dry_run) = &self.dry_run {
            dry_run.stop(describe(), Map::new()).await;
        }
    }

    /// Whether this is a dry run that acts on its page, while the browser holds back what the page would send.
    pub fn is_rehearsal(&self) -> bool {
        self.dry_run.as_ref().is_some_and(|dry_run| dry_run.is_rehearsal.load(Ordering::Relaxed))
    }
}

/// Which of a tap's requests count as writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteMethods {
    /// The tap says that it reads, so its POST is a search or a query.
    #[default]
    ExceptPost,
    /// Any method but GET, HEAD and OPTIONS.
    AnyUnsafe,
}

impl WriteMethods {
    pub fn include(self, method: &str) -> bool {
        !matches!(method, "GET" | "HEAD" | "OPTIONS") && (method != "POST" || self == Self::AnyUnsafe)
    }
}

/// A run that ends before its first step that could change anything.
#[derive(Debug, Default)]
pub struct DryRun {
    stopped_before: SetOnce<(String, Map<String, Value>)>,
    is_rehearsal: AtomicBool,
}

impl DryRun {
    pub fn begin_rehearsal(&self) {
        self.is_rehearsal.store(true, Ordering::Relaxed);
    }

    /// Ends the run before a step, and never returns. `details` are more columns for the run's row.
    pub async fn stop(&self, step: String, details: Map<String, Value>) {
        _ = self.stopped_before.set((step, details));
        std::future::pending().await
    }

    /// Waits until the run has stopped, and returns the step that it did not take, with its details.
    pub async fn stopped(&self) -> &(String, Map<String, Value>) {
        self.stopped_before.wait().await
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped_before.initialized()
    }
}
