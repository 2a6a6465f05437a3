//! A dry run: it ends before the first step that could change anything.

use tokio::sync::SetOnce;

/// Holds the step that the run stopped before.
#[derive(Default)]
pub struct DryRun(SetOnce<String>);

impl DryRun {
    /// Never returns, so that a tap cannot catch it and go on.
    pub async fn stop_before<T>(&self, step: String) -> T {
        _ = self.0.set(step);
        std::future::pending().await
    }

    pub async fn stopped(&self) -> &str {
        self.0.wait().await
    }

    pub fn has_stopped(&self) -> bool {
        self.0.initialized()
    }
}
