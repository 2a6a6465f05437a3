//! What a run may change on a site: it reads, it is a dry run, or it writes. The HTTP client and the browsers share this.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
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
            _ = dry_run.stopped_before.set(describe());
            std::future::pending().await
        }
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
    stopped_before: SetOnce<String>,
}

impl DryRun {
    /// Waits until the run has stopped, and returns the description of the step that it did not take.
    pub async fn stopped(&self) -> &str {
        self.stopped_before.wait().await
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped_before.initialized()
    }
}
