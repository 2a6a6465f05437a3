//! Runs a batch from its list to its last result. The number of jobs in flight is limited, so memory use does not grow
//! with the list.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::OptionFuture;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use tap_base::{Error, Result};
use tap_runner::{Options, Runner};
use tokio::task::JoinSet;

use crate::job::{Job, Line};
use crate::journal::{Header, Journal, JournalEntry};
use crate::list::List;
use crate::local::LocalExecutor;
use crate::perform::{JobResult, JobSettings};
use crate::queue::{Broker, BrokerAuth, QueueExecutor};

/// The number of jobs that are at the broker at once, unless `--jobs` is given.
const DEFAULT_QUEUED_JOBS: usize = 1024;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// Runs jobs, either on this machine or through a broker.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Runs one job. The job's own failure is in the `JobResult`; an `Err` means that the executor failed, and ends the
    /// batch.
    async fn execute(&self, job: Job, entry: &JournalEntry) -> Result<JobResult>;

    /// Runs alongside the jobs, and returns only if they can no longer be completed.
    async fn watch(&self) -> Error {
        std::future::pending().await
    }

    /// Releases the executor's resources. Called when the batch has ended and will not be resumed.
    async fn clean_up(&self) {}
}

/// Receives a batch's results and progress.
pub trait Reporter {
    /// Outputs a result. Returns `false` if the output's reader has gone, which stops the batch.
    fn result(&mut self, result: &ResultLine) -> Result<bool>;
    /// Called several times a second.
    fn progress(&mut self, counts: &Counts);
    fn notice(&mut self, text: &str);
}

/// One line of the output.
#[derive(Serialize)]
pub struct ResultLine {
    id: Box<RawValue>,
    /// The line number, given only for a line that is not a valid job.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(flatten)]
    outcome: JobResult,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub done: u64,
    /// Included in `done`.
    pub failed: u64,
    /// The results that were replayed from an earlier command's journal. Included in `done`.
    pub earlier: u64,
    pub total: Option<u64>,
    /// Whether the batch stopped early because the output's reader had gone.
    pub stopped_early: bool,
}

pub struct Batch {
    /// The file of jobs, or `-` for standard input.
    pub list: PathBuf,
    pub settings: JobSettings,
    pub options: Options,
    /// The broker to send the jobs to. With `None`, they run on this machine.
    pub queue: Option<BrokerAuth>,
    pub at_once: Option<usize>,
    /// Whether to discard an interrupted batch of the same file, instead of resuming it.
    pub restart: bool,
}

impl Batch {
    pub async fn run(self, runner: Arc<Runner>, reporter: &mut impl Reporter) -> Result<Counts> {
        let list = List::open(&self.list)?;
        let broker = self.queue.as_ref().map(|auth| Broker::connect(auth, "tap batch"));
        let broker = OptionFuture::from(broker).await.transpose()?;
        let header = self.header(broker.as_ref()).await?;
        let mut journal = match list.path.as_ref().filter(|_| !self.settings.dry_run) {
            Some(path) => Journal::open(&runner.home, path, header, self.restart)?,
            None => Journal::disabled(header),
        };
        if journal.is_resumed {
            let started = &journal.header.started;
            reporter.notice(&format!("resuming the batch begun at {started}: its results so far are printed again"));
        }
        let (executor, default_concurrency): (Arc<dyn Executor>, _) = match broker {
            Some(broker) => (Arc::new(QueueExecutor::new(broker, &journal, self.settings).await?), DEFAULT_QUEUED_JOBS),
            None => {
                let jobs = crate::default_jobs(&self.options.target.runtime);
                (Arc::new(LocalExecutor { runner, settings: self.settings, options: self.options }), jobs)
            }
        };
        let at_once = self.at_once.unwrap_or(default_concurrency);
        let counts = tokio::select! {
            counts = run_jobs(list, &mut journal, &executor, at_once, reporter) => counts?,
            error = executor.watch() => return Err(error),
        };
        if !(counts.stopped_early && journal.is_persistent()) {
            journal.remove()?;
            executor.clean_up().await;
        }
        Ok(counts)
    }

    async fn header(&self, broker: Option<&Broker>) -> Result<Header> {
        let queue = OptionFuture::from(broker.map(Broker::identity)).await.transpose()?;
        let JobSettings { limit, columns, strict, .. } = &self.settings;
        let settings = [
            ("limit", json!(limit)),
            ("columns", json!(columns)),
            ("strict", json!(strict)),
            ("profile", json!(self.options.target.profile)),
            ("queue", json!(queue)),
        ];
        Ok(Header::new(settings.into_iter().map(|(flag, value)| (flag.into(), value)).collect()))
    }
}

async fn run_jobs(
    mut list: List,
    journal: &mut Journal,
    executor: &Arc<dyn Executor>,
    at_once: usize,
    reporter: &mut impl Reporter,
) -> Result<Counts> {
    let (mut running, mut counts, mut has_more) = (JoinSet::new(), Counts::default(), true);
    let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    while has_more || !running.is_empty() {
        tokio::select! {
            biased;
            _ = ticks.tick() => reporter.progress(&Counts { total: list.total.get().copied(), ..counts }),
            Some(ended) = running.join_next() => {
                let (result, is_earlier): (ResultLine, bool) = ended.expect("a job's panic is its error")?;
                counts.done += 1;
                counts.failed += u64::from(result.outcome.error.is_some());
                counts.earlier += u64::from(is_earlier);
                if !reporter.result(&result)? {
                    return Ok(Counts { stopped_early: true, ..counts });
                }
            }
            line = list.lines.recv(), if has_more && running.len() < at_once => match line.transpose()? {
                Some(line) => {
                    let entry = line.job.as_ref().ok().map(|job| journal.entry(line.digest(job)));
                    running.spawn(run_line(line, entry, executor.clone()));
                }
                None => has_more = false,
            },
        }
    }
    Ok(counts)
}

/// Runs a line's job, unless the journal already has its result. Also returns whether the result came from the journal.
async fn run_line(line: Line, entry: Option<JournalEntry>, executor: Arc<dyn Executor>) -> Result<(ResultLine, bool)> {
    let id = line.id();
    let (job, entry) = match line.job {
        Ok(job) => (job, entry.expect("a job has a journal entry")),
        Err(error) => {
            return Ok((ResultLine { id, line: Some(line.number), outcome: JobResult::failed(error) }, false));
        }
    };
    let (outcome, is_earlier) = match entry.earlier_result()? {
        Some(outcome) => (outcome, true),
        None => {
            let outcome = executor.execute(job, &entry).await?;
            entry.record_result(&outcome)?;
            (outcome, false)
        }
    };
    Ok((ResultLine { id, line: None, outcome: JobResult { wrote: false, ..outcome } }, is_earlier))
}
