//! Many runs: a list of jobs, done on this machine or by workers on NATS.
//!
//! A batch reads the list, gives each job to a crew, and notes its outcome in a journal before anyone sees it. A job that
//! reads may be run any number of times. One that writes first makes a lasting claim, and is never started again.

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

/// The jobs that one machine runs at once, where `--jobs` says nothing. Most of a job's time is spent waiting for a site.
pub fn usual_jobs() -> usize {
    8 * std::thread::available_parallelism().map_or(2, usize::from)
}
