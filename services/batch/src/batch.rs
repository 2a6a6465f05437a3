//! A batch from its list to its last result. Only so many jobs are under way at once, so its memory does not grow with the list.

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
use crate::journal::{Header, Journal, Slip};
use crate::list::List;
use crate::local::Local;
use crate::perform::{Outcome, Terms};
use crate::queue::{Access, Broker, Remote};

/// The jobs that are with a broker at once, where `--jobs` says nothing.
const USUAL_QUEUED: usize = 1024;
const TICK: Duration = Duration::from_millis(250);

/// Those who do the jobs.
#[async_trait]
pub trait Crew: Send + Sync {
    /// An error is not the job's, and ends the batch.
    async fn work(&self, job: Job, slip: &Slip) -> Result<Outcome>;

    /// Runs beside the jobs, and returns only if they can no longer be done.
    async fn watch(&self) -> Error {
        std::future::pending().await
    }

    /// Every result has been given.
    async fn disband(&self) {}
}

pub trait Audience {
    /// Gives whether anyone still reads.
    fn result(&mut self, result: &Printed) -> Result<bool>;
    /// Called several times a second.
    fn progress(&mut self, tally: &Tally);
    fn notice(&mut self, text: &str);
}

/// One line of the output.
#[derive(Serialize)]
pub struct Printed {
    id: Box<RawValue>,
    /// For a line that is no job.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub done: u64,
    /// Both are among those that are done.
    pub failed: u64,
    pub earlier: u64,
    pub total: Option<u64>,
    /// Whether the reader went away before the end.
    pub is_cut_short: bool,
}

pub struct Batch {
    /// `-` is standard input.
    pub list: PathBuf,
    pub terms: Terms,
    pub options: Options,
    pub queue: Option<Access>,
    pub at_once: Option<usize>,
    /// Whether to forget an interrupted batch of the same file.
    pub restart: bool,
}

impl Batch {
    pub async fn run(self, runner: Arc<Runner>, audience: &mut impl Audience) -> Result<Tally> {
        let list = List::open(&self.list)?;
        let broker = self.queue.as_ref().map(|it| Broker::connect(it, "tap batch"));
        let broker = OptionFuture::from(broker).await.transpose()?;
        let header = self.header(broker.as_ref()).await?;
        let mut journal = match list.path.as_ref().filter(|_| !self.terms.dry_run) {
            Some(path) => Journal::open(&runner.home, path, header, self.restart)?,
            None => Journal::none(header),
        };
        if journal.is_resumed {
            let started = &journal.header.started;
            audience.notice(&format!("resuming the batch begun at {started}: its results so far are printed again"));
        }
        let (crew, usual): (Arc<dyn Crew>, _) = match broker {
            Some(broker) => (Arc::new(Remote::new(broker, &journal, self.terms).await?), USUAL_QUEUED),
            None => (Arc::new(Local { runner, terms: self.terms, options: self.options }), crate::usual_jobs()),
        };
        let tally = tokio::select! {
            tally = drive(list, &mut journal, &crew, self.at_once.unwrap_or(usual), audience) => tally?,
            error = crew.watch() => return Err(error),
        };
        if !(tally.is_cut_short && journal.is_kept()) {
            journal.remove()?;
            crew.disband().await;
        }
        Ok(tally)
    }

    async fn header(&self, broker: Option<&Broker>) -> Result<Header> {
        let queue = OptionFuture::from(broker.map(Broker::identity)).await.transpose()?;
        let Terms { limit, columns, strict, .. } = &self.terms;
        let settings = [
            ("limit", json!(limit)),
            ("columns", json!(columns)),
            ("strict", json!(strict)),
            ("profile", json!(self.options.profile)),
            ("queue", json!(queue)),
        ];
        Ok(Header::new(settings.into_iter().map(|(flag, value)| (flag.into(), value)).collect()))
    }
}

async fn drive(
    mut list: List,
    journal: &mut Journal,
    crew: &Arc<dyn Crew>,
    at_once: usize,
    audience: &mut impl Audience,
) -> Result<Tally> {
    let (mut running, mut tally, mut has_more) = (JoinSet::new(), Tally::default(), true);
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    while has_more || !running.is_empty() {
        tokio::select! {
            biased;
            _ = ticks.tick() => audience.progress(&Tally { total: list.total.get().copied(), ..tally }),
            Some(ended) = running.join_next() => {
                let (result, is_earlier): (Printed, bool) = ended.expect("a job's panic is its error")?;
                tally.done += 1;
                tally.failed += u64::from(result.outcome.error.is_some());
                tally.earlier += u64::from(is_earlier);
                if !audience.result(&result)? {
                    return Ok(Tally { is_cut_short: true, ..tally });
                }
            }
            line = list.lines.recv(), if has_more && running.len() < at_once => match line.transpose()? {
                Some(line) => {
                    let slip = line.job.as_ref().ok().map(|job| journal.slip(line.digest(job)));
                    running.spawn(settle(line, slip, crew.clone()));
                }
                None => has_more = false,
            },
        }
    }
    Ok(tally)
}

/// Beside the result comes whether it is an earlier command's.
async fn settle(line: Line, slip: Option<Slip>, crew: Arc<dyn Crew>) -> Result<(Printed, bool)> {
    let id = line.id();
    let (job, slip) = match line.job {
        Ok(job) => (job, slip.expect("a job has a slip")),
        Err(error) => return Ok((Printed { id, line: Some(line.number), outcome: Outcome::failed(error) }, false)),
    };
    let (outcome, is_earlier) = match slip.settled()? {
        Some(outcome) => (outcome, true),
        None => (crew.work(job, &slip).await.and_then(|it| slip.conclude(&it).map(|()| it))?, false),
    };
    Ok((Printed { id, line: None, outcome: Outcome { wrote: false, ..outcome } }, is_earlier))
}
