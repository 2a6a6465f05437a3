//! `tap batch` and `tap worker`: runs a list of jobs, on this machine or on workers connected through NATS.
//!
//! A batch reads the list, gives each job to an executor, and records the result in a journal before reporting it. A
//! job that only reads may be run any number of times. A job that writes first stores a durable claim, and is never
//! started again.

mod batch;
mod job;
mod journal;
mod list;
mod local;
mod perform;
mod queue;

pub use batch::{Batch, Counts, Reporter, ResultLine};
pub use perform::JobSettings;
pub use queue::{BrokerAuth, Worker};
use tap_runner::RuntimeName;

/// The number of jobs that one machine runs at once, unless `--jobs` is given. Most of a job's time is spent waiting
/// for a site, except on an external runtime, where each job starts a browser.
pub fn default_jobs(runtime: &RuntimeName) -> usize {
    let per_core = if matches!(runtime, RuntimeName::External(_)) { 1 } else { 8 };
    per_core * std::thread::available_parallelism().map_or(2, usize::from)
}
