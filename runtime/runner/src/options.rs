//! What a caller asks of a run.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::{Limits, Progress, Result};
use tap_library::Home;
use tap_net::WriteLog;
use tap_net::tape::Tape;
use tap_net::wall::PageSnapshot;

use crate::policy::consent::Consent;
use crate::policy::rate_store::RateStore;
use crate::runtimes::{RuntimeName, Tabs, TabsConfig, Target};

#[derive(Clone, Default)]
pub struct RunRequest {
    /// Text is converted by each argument's declared type.
    pub args: Map<String, Value>,
    /// The input of a `transform`.
    pub rows: Option<Value>,
    pub columns: Option<Vec<String>>,
    pub limit: Option<usize>,
    /// A tap to run on each row's `url`, whose columns are added to the row.
    pub follow: Option<String>,
    pub options: Options,
}

/// The part of a request that sub-taps inherit.
#[derive(Clone, Default)]
pub struct Options {
    /// Where the run happens.
    pub target: Target,
    /// What the user has agreed to.
    pub consent: Consent,
    /// Why the run happens.
    pub purpose: Purpose,

    pub timeout: Option<Duration>,
    /// Whether a warning about the rows is a failure.
    pub strict: bool,
    pub dry_run: bool,
    /// Requests a second to each origin. 0 turns off rate limits and cooldowns.
    pub rate: Option<f64>,

    /// Records the run's requests, or answers them from a recording.
    pub tape: Option<Arc<Tape>>,
    pub observer: Option<Observer>,
    pub progress: Progress,
    /// Receives the run's writes, for a caller that would otherwise run the tap again.
    pub write_log: Option<Arc<WriteLog>>,
    /// Signs in again when a read meets an ended login.
    pub renewer: Option<Arc<dyn LoginRenewer>>,
}

/// Makes a remembered login again. It runs a tap to do so, and so stands on the runner.
#[async_trait]
pub trait LoginRenewer: Send + Sync {
    /// Returns whether a run that met an ended login should try again. If it was made anew after that run began, as when
    /// several runs meet it at once, it is not made once more.
    async fn renew(&self, ended: EndedLogin<'_>) -> Result<bool>;
}

pub struct EndedLogin<'a> {
    pub options: &'a Options,
    pub site: &'a str,
    pub run_began: SystemTime,
    /// Whether the run's word is enough, even if the site's page still looks signed in. An installed tap's is not.
    pub is_certain: bool,
}

/// Receives the last page of a run, whether or not the run succeeds.
pub type Observer = Arc<Mutex<Option<PageSnapshot>>>;

#[derive(Clone, Default)]
pub enum Purpose {
    /// A user or an agent wants the tap's rows.
    #[default]
    Rows,
    /// Someone is exploring a site, and wants each page as it is, a sign-in form or an error page too.
    Explore,
    /// The run is one of several checks of a tap.
    Check,
    /// The reader needs a page's markup once its scripts have run.
    Render,
    /// The run is one of many that `--follow` makes, so it is rate-limited even where it has no login.
    Follow,
    /// The run is a job of a batch.
    Job(JobContext),
}

impl Purpose {
    pub(crate) fn is_exploring(&self) -> bool {
        matches!(self, Self::Explore)
    }

    /// Whether a site's refusal begins a cooldown. After one check a cooldown would hide the results of the others, and
    /// the reader begins its own.
    pub(crate) fn begins_cooldown(&self) -> bool {
        !matches!(self, Self::Check | Self::Render)
    }

    /// Whether the run's tab may be left open for the site's next tap.
    pub(crate) fn keeps_tab(&self) -> bool {
        !matches!(self, Self::Render | Self::Follow | Self::Job(_))
    }

    pub(crate) fn job(&self) -> Option<&JobContext> {
        if let Self::Job(job) = self { Some(job) } else { None }
    }
}

/// What a batch gives each of its runs. A job is rate-limited even where it has no login, and the time that it waits on
/// the rate limiter does not count against its deadline.
#[derive(Clone)]
pub struct JobContext {
    pub write_guard: Arc<dyn WriteGuard>,
    /// Replaces this machine's rate store, where workers share one.
    pub rate_store: Option<Arc<dyn RateStore>>,
    /// Whether the arguments came from another machine, and so name none of this one's files.
    pub is_remote: bool,
}

/// Keeps a job that writes from being started twice.
#[async_trait]
pub trait WriteGuard: Send + Sync {
    /// Called before each tap of the run that writes. It returns once a crash could no longer hide that the write
    /// began.
    async fn before_write(&self) -> Result<()>;
}

impl Options {
    pub fn limits(&self) -> Limits {
        self.timeout.map_or_else(Limits::current, |time| Limits::current().within(time))
    }

    pub(crate) fn is_replay(&self) -> bool {
        self.tape.as_ref().is_some_and(|tape| tape.replays)
    }

    #[must_use]
    pub fn on(mut self, runtime: RuntimeName) -> Self {
        self.target.runtime = runtime;
        self
    }

    /// Narrows `Auto` to its browser. A runtime that the user has named stays.
    #[must_use]
    pub fn in_browser(self) -> Self {
        if self.target.runtime == RuntimeName::Auto { self.on(RuntimeName::Browser) } else { self }
    }

    pub fn has_browser(&self, home: &Home) -> bool {
        self.target.runtime != RuntimeName::Http
            && self.tabs(home, "", "").and_then(|tabs| tabs.browser.check_available()).is_ok()
    }

    /// The tabs for a run of the tap with that site and name. Nothing is started.
    pub fn tabs(&self, home: &Home, site: &str, name: &str) -> Result<Tabs> {
        Tabs::new(&self.tabs_config(home, site, name))
    }

    pub fn tabs_config<'a>(&'a self, home: &'a Home, site: &'a str, name: &'a str) -> TabsConfig<'a> {
        TabsConfig { home, target: &self.target, site, name, tape: self.tape.as_deref(), limits: self.limits() }
    }
}
