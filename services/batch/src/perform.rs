//! Runs one job on this machine, for a local batch or for a worker.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Progress, Result};
use tap_runner::{Consent, JobContext, Options, Purpose, Report, RunRequest, Runner, RuntimeName, Tap, take_limit};

use crate::job::Job;

/// The flags of a batch that apply to each of its jobs, wherever it runs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobSettings {
    pub limit: Option<usize>,
    pub columns: Option<Vec<String>>,
    pub strict: bool,
    pub dry_run: bool,
    pub runtime: RuntimeName,
    pub rate: Option<f64>,
    pub timeout: Option<Duration>,
}

impl JobSettings {
    pub fn new(options: &Options, limit: Option<usize>, columns: Option<Vec<String>>) -> Self {
        let Options { strict, dry_run, rate, timeout, .. } = *options;
        let runtime = options.target.runtime.clone();
        Self { limit, columns, strict, dry_run, runtime, rate, timeout }
    }

    /// Combines these settings with the options of the process that runs the job. The slower of two rates wins, and 0
    /// means unlimited.
    fn merged_with(&self, local: &Options, job_context: JobContext) -> Options {
        let runtime = if local.target.runtime == RuntimeName::Auto { &self.runtime } else { &local.target.runtime };
        let rates = || self.rate.into_iter().chain(local.rate);
        Options {
            strict: self.strict || local.strict,
            dry_run: self.dry_run,
            rate: rates().filter(|rate| *rate > 0.0).reduce(f64::min).or(rates().next().map(|_| 0.0)),
            timeout: self.timeout.into_iter().chain(local.timeout).min(),
            consent: Consent { prompter: None, ..local.consent.clone() },
            purpose: Purpose::Job(job_context),
            progress: Progress::default(),
            ..local.clone().on(runtime.clone())
        }
    }
}

/// How a job ended: with rows, with an error, or with both if the rows are incomplete.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Box<RawValue>>,
    /// Whether the list goes on past the rows that were asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// Whether a write began, so that the job must not be run again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wrote: bool,
}

impl JobResult {
    pub fn failed(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    /// The result of a job that may have written, but left no result of its own.
    pub fn unknown(why: &str) -> Self {
        let error = Error::new(Code::OutcomeUnknown, format!("the job may or may not have taken effect: {why}"));
        Self { wrote: true, ..Self::failed(error) }
    }
}

/// Runs a job. Every failure, even a panic, is returned in the `JobResult`.
pub async fn perform(
    runner: &Arc<Runner>,
    job: Job,
    settings: &JobSettings,
    local: &Options,
    job_context: JobContext,
) -> JobResult {
    let crashed = |_| Err(Error::new(Code::Script, "tap itself failed on this job").hint("Please report it."));
    let run = AssertUnwindSafe(run(runner, job, settings, settings.merged_with(local, job_context))).catch_unwind();
    match run.await.unwrap_or_else(crashed) {
        Ok(Report { rows, more, warnings, incomplete, .. }) => JobResult {
            rows: Some(to_raw_value(&rows).expect("rows are JSON")),
            more,
            warnings,
            error: incomplete,
            ..JobResult::default()
        },
        Err(error) => JobResult::failed(error),
    }
}

async fn run(runner: &Arc<Runner>, mut job: Job, settings: &JobSettings, options: Options) -> Result<Report> {
    let is_path = job.tap.ends_with(".js") || job.tap.matches('/').count() > 1;
    let file = runner.library.named(&job.tap).filter(|_| !is_path).ok_or_else(|| {
        Error::new(Code::Usage, format!("`{}` is not a tap's name", excerpt(&job.tap, 80)))
            .hint("Write site/name or source:site/name. A job cannot name a file.")
    })??;
    let tap = Tap::load(file).await?;
    if job.sha256.is_some_and(|pinned| pinned != tap.sha256) {
        let message = format!("{} is not the code that the job pins: its SHA-256 is {}", tap.file.id(), tap.sha256);
        return Err(Error::new(Code::Denied, message).hint("Nothing was started. Update the tap there, or the pin."));
    }
    let limit = take_limit(&tap.manifest, &mut job.args)?.or(settings.limit);
    let columns = settings.columns.clone();
    runner.run(tap, RunRequest { args: job.args, columns, limit, options, ..RunRequest::default() }).await
}
