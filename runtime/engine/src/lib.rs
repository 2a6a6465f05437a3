//! The embedded JavaScript engine. Each tap gets a fresh isolate on a thread of its own.
//!
//! The thread only runs JavaScript. Its ops do their work on the caller's Tokio runtime, so connections outlive the
//! isolate, and a script that never yields blocks nothing else.

mod isolate;
mod modules;
mod ops;
mod page_commands;
mod watchdog;
mod web;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use isolate::{Call, Job};
pub use modules::TapSource;
pub use page_commands::{PageAction, PageCommand};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::rows::Rows;
use tap_base::{Code, Error, Files, Limits, Result};
use tap_kernel::{Evaluator, Kernel, PageTokens, StaticPage};
use tap_net::Network;
use tokio::sync::{mpsc, oneshot};
use watchdog::Watchdog;

/// The name of the engine in this build, for `--version`.
pub fn name() -> String {
    if cfg!(feature = "quickjs") { "QuickJS".into() } else { format!("V8 {}", deno_core::v8::VERSION_STRING) }
}

/// Initialises the engine's platform. V8's memory protection keys are inherited only by threads that descend from the
/// one that initialised it. A program that starts engines from several threads must call this before it spawns them.
pub fn init_platform() -> Result<()> {
    /// V8 reserves 32 GB of address space at start-up, without using it, and aborts the process if it cannot.
    const ADDRESS_SPACE_GB: u64 = 34;
    if let Some(limit) = tap_platform::address_space_limit()
        && cfg!(feature = "v8")
        && limit < ADDRESS_SPACE_GB << 30
    {
        let message = format!(
            "the engine needs {ADDRESS_SPACE_GB} GB of virtual memory, and `ulimit -v` allows {} MB",
            limit >> 20
        );
        return Err(Error::new(Code::Config, message).hint(
            "It uses little of that. Lift that limit, and cap real memory with `ulimit -d` or `--bound heap=N`.",
        ));
    }
    deno_core::JsRuntime::init_platform(None);
    Ok(())
}

/// Everything that a running tap can access. While its module loads, a tap has no host and can access nothing.
#[derive(Clone)]
pub struct Host {
    pub kernel: Arc<dyn Kernel>,
    pub sub_taps: Arc<dyn SubTaps>,
    pub network: Arc<Network>,
    pub files: Files,
    pub downloads: PathBuf,
}

/// The `tap` primitive, which the runner implements.
#[async_trait]
pub trait SubTaps: Send + Sync {
    /// Runs another tap in the same tab, and returns its rows.
    async fn run(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value>;
}

/// The arguments and settings of one run, which are passed to the stdlib as JSON.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunInput<'a> {
    pub args: &'a Map<String, Value>,
    /// The names of the arguments that the user gave, and that are not defaults.
    pub given: &'a [&'a str],
    /// The input rows of a `transform`.
    pub rows: Option<&'a Value>,
    /// The arguments that the user gave and that the tap does not declare.
    pub undeclared: &'a [UndeclaredArg],
    pub writes: bool,
    pub post_is_write: bool,
    /// Whether `extract` is being tried on `http`, and should stop as soon as its result may differ from a browser's.
    pub is_trial: bool,
    /// Whether `extract` or a plan, in a browser, waits for a page that looks finished to change again.
    pub awaits_late_changes: bool,
    /// The minimum timeout for one attempt of `extract`, in milliseconds.
    pub min_timeout: u64,
    /// The milliseconds until the run's deadline, if that is fixed. A list stops before it, and keeps its rows.
    pub time_left: Option<u64>,
    pub dry_run: bool,
    /// The offset that a replay adds to the clock, in milliseconds.
    pub clock_shift: i64,
    /// The `origin` and the `signs` of each login that the page is expected to show. With `None`, as in a replay, no page
    /// is checked for a login, whatever its plan says.
    pub logins: Option<&'a [Value]>,
    /// Set if the run is on `http` with a browser's logins: what each signed-in page last held, by its origin.
    pub stored_pages: Option<&'a BTreeMap<String, PageTokens>>,
}

/// The source of one of the stdlib's files, by its path from the project's root. Our own commands import its page code,
/// so that they read a page as a tap will.
pub fn stdlib_source(path: &str) -> Option<&'static str> {
    static STDLIB: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../stdlib");
    STDLIB.get_file(path.strip_prefix("stdlib/")?)?.contents_utf8()
}

/// An argument that the user gave and that the tap does not declare.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UndeclaredArg {
    pub name: String,
    /// The error that the run fails with if the tap never reads the argument.
    pub error: Error,
    /// Whether only code that spells out its name counts as reading it.
    pub must_be_named: bool,
}

/// The result of one run, before the runner validates it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScriptOutput {
    /// Whether the page changed after it had looked finished, if `extract` waited to see.
    pub changed_late: Option<bool>,
    /// The failure that cut a list short.
    pub gap: Option<Error>,
    /// Whether a list was cut where the user or the tap asked, and goes on.
    #[serde(default)]
    pub more: bool,
    /// What to tell a user who did not set that cut.
    pub notice: Option<String>,
    /// The first plan that the tap gave to `page.list` or `page.record`.
    pub plan: Option<Map<String, Value>>,
    /// How many of the rows a list's first page gave.
    pub first_page: Option<usize>,
    /// The `non_empty` columns that may be blank for this run's arguments.
    #[serde(default)]
    pub optional: Vec<String>,
    #[serde(skip)]
    pub rows: Rows,
    /// The tap's `waitFor`, if the page never matched it.
    pub unmet: Option<String>,
    pub warnings: Vec<String>,
}

/// One loaded tap. Dropping it stops the script, wherever it is.
pub struct Engine(Arc<EngineHandle>);

struct EngineHandle {
    jobs: mpsc::UnboundedSender<Job>,
    watchdog: Arc<Watchdog>,
}

impl Engine {
    /// Starts the isolate's thread and returns immediately. A tap is given to it by [`Engine::load`].
    pub fn start(limits: Limits) -> Result<Self> {
        let (jobs, queue) = mpsc::unbounded_channel();
        let watchdog = Watchdog::start(limits);
        let engine = Self(Arc::new(EngineHandle { jobs, watchdog: watchdog.clone() }));
        isolate::spawn(queue, watchdog)?;
        Ok(engine)
    }

    /// Evaluates the module, and returns its manifest.
    pub async fn load(&self, program: TapSource) -> Result<Value> {
        let limit = self.0.watchdog.limits.load;
        let loaded = tokio::select! {
            biased;
            manifest = self.0.call(Call::Load(program)) => Some(manifest),
            () = watchdog::sleep_awake(limit) => None,
        };
        let Some(manifest) = loaded else {
            let message = format!("the tap did not finish loading in {} s", limit.as_secs_f64());
            return Err(Error::new(Code::Limit, message)
                .hint("Move its work from the top of the file into `run`.")
                .bound("load"));
        };
        parse(&manifest?)
    }

    /// Returns the tap's `url` for these arguments, or an empty string if it has none.
    pub async fn tap_url(&self, args: &Map<String, Value>) -> Result<String> {
        self.0.call(Call::Address(serde_json::to_string(args).expect("the arguments are JSON"))).await
    }

    pub async fn run(&self, host: Host, input: &RunInput<'_>) -> Result<ScriptOutput> {
        self.0.watchdog.begin_run(host.network.limits);
        let input = serde_json::to_string(input).expect("the input is JSON");
        let given = ops::GivenRows::default();
        let output: ScriptOutput = parse(&self.0.call(Call::Run(host, input, given.clone())).await?)?;
        let rows = Rows::from_texts(std::mem::take(&mut given.lock())).map_err(unreadable)?;
        Ok(ScriptOutput { rows, ..output })
    }

    /// Runs the tap's `cleanup`, against the host of the last run.
    pub async fn clean_up(&self) -> Result<()> {
        self.0.call(Call::CleanUp).await.map(drop)
    }

    pub fn evaluator(&self) -> Arc<dyn Evaluator> {
        self.0.clone()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.0.watchdog.stop(Error::new(Code::Script, "the run has ended"));
    }
}

impl EngineHandle {
    async fn call(&self, call: Call) -> Result<String> {
        let (reply, answer) = oneshot::channel();
        _ = self.jobs.send(Job { call, reply });
        tokio::select! {
            biased;
            reason = self.watchdog.stopped() => Err(reason),
            answer = answer => answer.unwrap_or_else(|_| Err(Error::new(Code::Script, "the engine stopped"))),
        }
    }
}

#[async_trait]
impl Evaluator for EngineHandle {
    async fn evaluate(&self, page: Arc<dyn StaticPage>, source: String) -> Result<String> {
        self.call(Call::Evaluate(page, source)).await
    }
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::new(Code::Script, format!("cannot read what the tap gave: {error}"))
}
