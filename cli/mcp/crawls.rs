//! Crawls that outlast a call. Hosts give up on a call after a minute or so, and a crawl may take several.
//!
//! A call that may not wait any longer gives the pages so far, with a cursor to the rest. One that is cancelled can give
//! nothing, so its crawl is paused, and the same call again takes it up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tap_base::text::count;
use tap_base::{Error, Limits, Result};
use tap_reader::{Crawl, CrawlCounts, CrawlResult, Reader};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::paging::{Pages, page_size, unknown_cursor};

pub const CURSOR_PREFIX: &str = "crawl.";
/// How long a cancelled crawl's pages are fresh enough to answer the same call again.
const RESUME_WITHIN: Duration = Duration::from_secs(600);

/// The crawls whose pages have not all been given, newest first.
#[derive(Default)]
pub struct Crawls(Mutex<VecDeque<Arc<RunningCrawl>>>);

pub struct RunningCrawl {
    cursor: String,
    /// The arguments of the call that began it.
    args: Value,
    state: watch::Sender<CrawlState>,
    is_paused: watch::Sender<bool>,
    /// Set if the call that began it was cancelled, and no other has taken it up.
    cancelled_at: Mutex<Option<Instant>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct CrawlState {
    /// The parts of pages that have not been given yet.
    entries: Vec<Value>,
    read: usize,
    has_answered: bool,
    outcome: Option<Result<CrawlCounts>>,
}

/// What a call that waits for a crawl works with.
pub struct Caller<'a> {
    pub pages: &'a Pages,
    pub progress: &'a tap_base::Progress,
    /// Whether its host is thought to wait for as long as progress comes.
    pub is_patient: bool,
}

/// Pauses a crawl if the call that waits for it is dropped.
struct PauseOnCancel<'a>(&'a RunningCrawl);

impl Drop for PauseOnCancel<'_> {
    fn drop(&mut self) {
        self.0.is_paused.send_replace(true);
        *self.0.cancelled_at.lock() = (!self.0.state.borrow().has_answered).then(Instant::now);
    }
}

impl Crawls {
    /// `entries_of` turns a page into the entries of a result.
    pub fn start(
        &self,
        args: Value,
        crawl: Crawl,
        reader: Reader,
        entries_of: fn(CrawlResult) -> Vec<Value>,
    ) -> Arc<RunningCrawl> {
        let (state, (is_paused, pause)) = (watch::Sender::<CrawlState>::default(), watch::channel(false));
        let updates = state.clone();
        let task = tokio::spawn(async move {
            let take = |page: CrawlResult| {
                updates.send_modify(|state| {
                    state.read += usize::from(page.outcome.is_ok());
                    state.entries.extend(entries_of(page));
                });
                Ok(true)
            };
            let outcome = Crawl { pause: Some(pause), ..crawl }.run(reader, take).await;
            updates.send_modify(|state| state.outcome = Some(outcome));
        });
        let cursor = format!("{CURSOR_PREFIX}{:.8}", uuid::Uuid::new_v4().simple().to_string());
        let crawl = Arc::new(RunningCrawl {
            cursor,
            args,
            state,
            is_paused,
            cancelled_at: Mutex::default(),
            _task: AbortOnDropHandle::new(task),
        });
        let mut all = self.0.lock();
        all.truncate(Limits::current().mcp_results - 1);
        all.push_front(crawl.clone());
        crawl
    }

    /// Takes up the crawl of a recent call with these arguments that was cancelled.
    pub fn resume(&self, args: &Value) -> Option<Arc<RunningCrawl>> {
        let is_recent =
            |crawl: &RunningCrawl| crawl.cancelled_at.lock().take().is_some_and(|time| time.elapsed() < RESUME_WITHIN);
        self.0.lock().iter().find(|crawl| crawl.args == *args && is_recent(crawl)).cloned()
    }

    pub fn at(&self, cursor: &str) -> Result<Arc<RunningCrawl>> {
        self.0.lock().iter().find(|crawl| crawl.cursor == cursor).cloned().ok_or_else(unknown_cursor)
    }

    /// Waits for a crawl to end, or for as long as the caller can, and gives the pages that have not been given yet.
    pub async fn collect(&self, crawl: &RunningCrawl, caller: Caller<'_>) -> Result<Value> {
        crawl.is_paused.send_replace(false);
        let (pause_on_cancel, mut updates) = (PauseOnCancel(crawl), crawl.state.subscribe());
        let ended = updates.wait_for(|state| {
            caller.progress.report(|| format!("read {}", count(state.read, "page")));
            state.outcome.is_some()
        });
        let patience = if caller.is_patient { Duration::MAX } else { Limits::current().mcp_wait };
        drop(tokio::time::timeout(patience, ended).await);
        std::mem::forget(pause_on_cancel);

        let (mut entries, mut read, mut summary) = (vec![], 0, None);
        crawl.state.send_modify(|state| {
            (entries, read, state.has_answered) = (std::mem::take(&mut state.entries), state.read, true);
            summary = state
                .outcome
                .as_ref()
                .map(|outcome| outcome.as_ref().map(|counts| json!(counts)).map_err(Error::clone));
        });
        let mut results = in_results(entries);
        if summary.is_some() {
            self.0.lock().retain(|known| known.cursor != crawl.cursor);
        } else {
            results.last_mut().expect("there is always one")["cursor"] = json!(crawl.cursor);
        }
        let mut first = match summary {
            None => json!({ "read": read, "more": true }),
            Some(Ok(counts)) => counts,
            Some(Err(error)) if read > 0 => json!({ "stopped": error }),
            Some(Err(error)) => return Err(error),
        };
        first.as_object_mut().expect("it is an object").extend(results[0].as_object().cloned().unwrap_or_default());
        results[0] = first;
        Ok(caller.pages.first(results))
    }
}

/// Packs entries into results of a page's size. There is at least one.
fn in_results(entries: Vec<Value>) -> Vec<Value> {
    let (mut results, mut size) = (vec![vec![]], 0);
    for entry in entries {
        let length = entry.to_string().len();
        if size > 0 && size + length > page_size() {
            results.push(vec![]);
            size = 0;
        }
        size += length;
        results.last_mut().expect("there is always one").push(entry);
    }
    results.into_iter().map(|pages| json!({ "pages": pages })).collect()
}
