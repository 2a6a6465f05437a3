//! The executor that runs jobs on this machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tap_base::Result;
use tap_runner::{JobContext, Options, Runner, WriteGuard};

use crate::batch::Executor;
use crate::job::Job;
use crate::journal::{JournalEntry, State};
use crate::perform::{JobResult, JobSettings, perform};

pub struct LocalExecutor {
    pub runner: Arc<Runner>,
    pub settings: JobSettings,
    pub options: Options,
}

#[async_trait]
impl Executor for LocalExecutor {
    async fn execute(&self, job: Job, entry: &JournalEntry) -> Result<JobResult> {
        if entry.had_begun() {
            return Ok(JobResult::unknown("the batch was interrupted while it ran"));
        }
        let guard = Arc::new(JournalGuard { entry: entry.clone(), has_begun: false.into() });
        let job_context = JobContext { write_guard: guard.clone(), rate_store: None, is_remote: false };
        let outcome = perform(&self.runner, job, &self.settings, &self.options, job_context).await;
        Ok(JobResult { wrote: guard.has_begun.load(Ordering::Relaxed), ..outcome })
    }
}

/// Records in the journal that a job has begun to write, so that a resumed batch does not run it again.
struct JournalGuard {
    entry: JournalEntry,
    has_begun: AtomicBool,
}

#[async_trait]
impl WriteGuard for JournalGuard {
    async fn before_write(&self) -> Result<()> {
        self.entry.append_synced(State::Begun).await.map(|()| self.has_begun.store(true, Ordering::Relaxed))
    }
}
