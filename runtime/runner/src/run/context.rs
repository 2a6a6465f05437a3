//! The state that all stages of a run share.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::{Code, Error, Files, Result};
use tap_kernel::Runtime;
use tap_library::TapFile;
use tap_net::{DryRun, Hosts, WriteLog};

use crate::check::verdict::RunOutput;
use crate::manifest::fields::Dialect;
use crate::options::Options;
use crate::policy::access::Access;
use crate::policy::permit::Permit;
use crate::policy::rate_limit::RateLimiter;
use crate::runner::Runner;
use crate::runtimes::Tabs;
use crate::tap::Tap;

/// The time that a browser has to take its tab back.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(10);

/// Everything about a run that a tap inherits: its tabs, its deadline, its permissions, and the taps that called it.
#[derive(Clone)]
pub struct RunContext {
    pub runner: Arc<Runner>,
    pub options: Options,
    pub tabs: Tabs,
    /// Every browser tab of the run. A guest has one of its own.
    pub browsers: Arc<Mutex<Vec<Arc<dyn Runtime>>>>,
    /// Set for an installed tap, and for those that run under its grants.
    pub access: Option<Arc<Access>>,
    pub files: Files,
    pub rate_limiter: Arc<RateLimiter>,
    pub deadline: Instant,
    /// Whether a caller is a write that the user has agreed to, which covers the taps that it runs.
    pub is_write_agreed: bool,
    pub dry_run: Option<Arc<DryRun>>,
    pub write_log: Arc<WriteLog>,
    /// The taps that led to this one, outermost first.
    pub callers: Vec<CallerTap>,
    /// Where a tap's call to another re-enters the run.
    pub run_sub_tap: RunSubTap,
}

pub type RunSubTap = for<'a> fn(&'a RunContext, TapCall<'a>) -> BoxFuture<'a, Result<RunOutput>>;

#[derive(Clone)]
pub struct CallerTap {
    pub file: TapFile,
    pub args: Map<String, Value>,
    pub hosts: Hosts,
}

/// A tap with what it was given.
#[derive(Clone, Copy)]
pub struct TapCall<'a> {
    pub tap: &'a Tap,
    /// As they were given: not yet converted, and without defaults.
    pub args: &'a Map<String, Value>,
    /// The input of a `transform`.
    pub rows: Option<&'a Value>,
}

impl RunContext {
    pub fn is_sub_tap(&self) -> bool {
        !self.callers.is_empty()
    }

    pub fn caller_hosts(&self) -> Option<&Hosts> {
        self.callers.last().map(|caller| &caller.hosts)
    }

    pub fn permit(&self) -> Permit<'_> {
        Permit {
            home: &self.runner.home,
            library: &self.runner.library,
            consent: &self.options.consent,
            browser: &*self.tabs.browser,
            session: self.options.target.session.as_deref(),
            is_dry_run: self.options.dry_run,
            is_sub_tap: self.is_sub_tap(),
            is_write_agreed: self.is_write_agreed,
        }
    }

    /// Forgets what has been recorded or replayed, before the whole run starts again.
    pub fn rewind_tape(&self) {
        if let Some(tape) = &self.options.tape
            && !self.is_sub_tap()
        {
            tape.rewind();
        }
    }

    /// Gives the browser its tab back, and returns a warning if that failed. After a `run` tap that has succeeded, the
    /// tab may stay open for the site's next tap.
    pub async fn release_tab(&self, tap: &Tap, has_succeeded: bool) -> Option<String> {
        let keep = has_succeeded && tap.manifest.dialect == Dialect::Run && self.options.purpose.keeps_tab();
        Some(tokio::time::timeout(RELEASE_TIMEOUT, self.tabs.browser.release(keep)).await.ok()?.err()?.message)
    }

    pub async fn before_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.until(self.deadline, work).await
    }

    /// For the last steps of a run, which get a little time even after the deadline.
    pub async fn with_grace<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.until(self.deadline.max(self.now() + self.options.limits().cleanup), work).await
    }

    async fn until<T>(&self, time: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout_at((time + self.rate_limiter.waited()).into(), &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) if self.now() < time => {}
                Err(_) => {
                    let limit = self.options.limits().run.as_secs_f64();
                    return Err(Error::new(Code::Timeout, format!("the run passed its {limit} s")));
                }
            }
        }
    }

    /// The time on the run's own clock, which stops while a job of a batch waits on the rate limiter.
    fn now(&self) -> Instant {
        let waited = self.rate_limiter.waited();
        Instant::now() - waited
    }
}
