//! One tap inside a run, on the runtime that it is given.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Map, Value};
use tap_base::{Code, Error, Files, Result};
use tap_daemon::{BrowserHandle, BrowserKernel, BrowserKind, Confinement, KernelConfig};
use tap_engine::{Host, Input, Output};
use tap_http::{HttpKernel, Tab};
use tap_kernel::Kernel;
use tap_library::{Secrets, TapFile};
use tap_net::{CookieJar, DryRun, Hosts, Network, RequestPolicy, WriteLog, WriteMethods};

use crate::check::learned::{Fact, LearnedFacts};
use crate::check::verdict::{Evidence, RunOutput, Validator};
use crate::check::writes;
use crate::log::{LogGuard, Record};
use crate::manifest::args;
use crate::policy::access::Access;
use crate::policy::rate_limit::RateLimiter;
use crate::run::choice::Choice;
use crate::run::sub_taps::SubTapRunner;
use crate::{Dialect, Intent, Options, Runner, Tap, parse_rows};

/// `args.limit` for an `extract` tap, where nothing sets it.
const USUAL_LIMIT: usize = 20;
/// The time that a browser has to take its tab back.
const RELEASE: Duration = Duration::from_secs(10);
const WEEK: Duration = Duration::from_hours(7 * 24);

/// Where a tap runs: in which tab, until when, and inside which other taps.
#[derive(Clone)]
pub struct RunContext {
    pub runner: Arc<Runner>,
    pub options: Options,
    /// The tab on `http`, and the one in a browser.
    pub tab: Arc<Tab>,
    pub browser: Arc<BrowserHandle>,
    /// Every seat of the run. A guest has one of its own.
    pub browsers: Arc<Mutex<Vec<Arc<BrowserHandle>>>>,
    /// Set for an installed tap, and for those that run under its grants.
    pub access: Option<Arc<Access>>,
    pub files: Files,
    pub rate_limiter: Arc<RateLimiter>,
    /// The hosts of the tap that has called this one.
    pub reach: Hosts,
    pub deadline: Instant,
    /// Whether a caller is a write that the user has agreed to, which covers what it runs.
    pub consented: bool,
    /// Set in a dry run.
    pub dry_run_handle: Option<Arc<DryRun>>,
    pub write_log: Arc<WriteLog>,
    pub callers: Vec<(TapFile, Map<String, Value>)>,
}

/// What one try of a tap is given.
pub(crate) struct Task<'a> {
    /// The frame of its sub-taps.
    inner: RunContext,
    pub input: Input<'a>,
    pub learned: LearnedFacts,
    /// The `limit` that the tap was given.
    wanted: Option<usize>,
    hosts: Hosts,
}

impl RunContext {
    pub async fn run(&self, tap: &Tap, given: Map<String, Value>, rows: Option<Value>) -> Result<RunOutput> {
        let by =
            self.callers.last().map(|(caller, _)| caller.id()).or(self.options.consent.agent.then(|| "mcp".into()));
        let by =
            by.or(self.options.job_context.as_ref().map(|it| if it.is_remote { "worker" } else { "batch" }.into()));
        let cut_short = if self.dry_run_handle.is_some() { "dry_run" } else { "cancelled" };
        let mut logged = LogGuard::new(&self.runner.home, Record::of(tap, &given, by, cut_short));
        let earlier_writes = self.write_log.ended().len();
        // A replay sends nothing, and has nothing of the user's.
        let needs_access = tap.file.source.is_installed() && self.access.is_none() && !self.options.replays();
        let mut outcome = match &tap.manifest.unsupported {
            Some(why) => Err(Error::new(Code::Unsupported, format!("{} cannot run here: {why}", tap.file.id()))
                .hint("Nothing was started. docs/adapters.md lists what a command can use.")),
            None if needs_access => self.run_installed(tap, given, rows, &logged).boxed().await,
            None => self.run_logged(tap, given, rows, &logged).await,
        };
        if let Some(error) =
            outcome.as_mut().map_or_else(Some, |accepted| accepted.gap.as_mut().map(|gap| &mut gap.error))
            && !self.options.replays()
        {
            *error =
                writes::explain(error.clone(), &self.write_log.ended()[earlier_writes..], self.write_log.has_begun());
        }
        let record = &mut logged.record;
        match &outcome {
            Ok(RunOutput { rows, runtime, gap, .. }) => {
                let whole = if self.options.replays() { "replayed" } else { "ok" };
                record.outcome = gap.as_ref().map_or(whole.into(), |gap| gap.error.code.to_string());
                (record.rows, record.runtime) = (Some(rows.len()), Some((*runtime).into()));
            }
            Err(error) => record.outcome = error.code.to_string(),
        }
        outcome
    }

    pub(crate) fn browsers(&self) -> MutexGuard<'_, Vec<Arc<BrowserHandle>>> {
        self.browsers.lock()
    }

    /// Gives the tab back, and with it what went wrong in that. With `keep`, it stays open for the site's next tap.
    pub(crate) async fn release(&self, keep: bool) -> Option<String> {
        Some(tokio::time::timeout(RELEASE, self.browser.release(keep)).await.ok()?.err()?.message)
    }

    pub(crate) async fn run_logged(
        &self,
        tap: &Tap,
        given: Map<String, Value>,
        rows: Option<Value>,
        logged: &LogGuard<'_>,
    ) -> Result<RunOutput> {
        let Tap { file, manifest, .. } = tap;
        let (hosts, secrets) =
            (self.hosts_of(tap, &given)?, (!self.options.replays()).then(|| Secrets::of(&self.runner.home)));
        let mut inner = self.clone();
        inner.callers.push((file.clone(), given.clone()));
        let mut args = args::resolve(manifest, file, given, secrets.as_ref())?;
        // A tap may hand all its arguments to another, which needs only some.
        let undeclared = if self.callers.is_empty() { args::undeclared(manifest, &args) } else { vec![] };
        // Ours read only what they declare.
        if let Some(stray) = undeclared.first().filter(|_| file.source.is_builtin()) {
            return Err(stray.error.clone());
        }
        let wanted = args.get("limit").and_then(Value::as_u64).map(|it| it as usize);
        if manifest.entry == Dialect::Extract {
            args.entry("limit").or_insert(USUAL_LIMIT.into());
        }
        let rows = match (manifest.entry, args.get("rows")) {
            (Dialect::Transform, Some(Value::String(text))) => Some(parse_rows(text)?),
            (Dialect::Transform, Some(rows)) => Some(rows.clone()),
            _ => rows,
        };
        // The script cannot tell a wait for its turn from a slow site, so the run's own time is then the only bound.
        let patience = if self.rate_limiter.is_patient() { Some(WEEK) } else { self.options.timeout };
        let patience = patience.unwrap_or_default().as_millis() as u64;
        let (writes, dry_run) = (manifest.intent == Intent::Write, self.dry_run_handle.is_some());
        let clock_shift = self.options.tape.as_ref().map_or(0, |it| it.clock_shift());
        let plain = manifest.without_secrets(&args);
        for secret in args.iter().filter(|(name, _)| !plain.contains_key(*name)).map(|(_, it)| crate::plain(it)) {
            tap_base::register_secret(&secret);
            self.options.tape.iter().for_each(|tape| tape.keep_secret([secret.clone()]));
        }

        let address = if manifest.entry == Dialect::Extract { tap.engine.address(&args).await.ok() } else { None };
        let address = address.and_then(|address| address.parse().ok());
        let learned = self.learned(tap, &args, address.as_ref());
        let (choice, why) = self.choose(tap, address.as_ref(), &learned).await?;
        let hosts = self.permit(tap, &args, choice, hosts).await?;
        if writes && !dry_run && !self.options.replays() {
            if let Some(job_context) = &self.options.job_context {
                job_context.claim.before_write().await?;
            }
            logged.begin_write()?;
        }
        let hosts = self.access.iter().fold(hosts, |hosts, access| access.limit(hosts, &self.browser));
        (inner.reach, inner.consented) = (hosts.clone(), inner.consented || writes);
        let input = Input {
            args: &args,
            rows: rows.as_ref(),
            undeclared: &undeclared,
            writes,
            post_is_write: manifest.writes == WriteMethods::AnyUnsafe,
            is_trial: choice == Choice::HttpFirst,
            awaits_late_changes: choice == Choice::Browser && address.is_some() && !learned.holds(&Fact::NoLateChanges),
            patience,
            dry_run,
            clock_shift,
        };
        let task = Task { inner, input, learned, wanted, hosts };
        let place = if choice == Choice::Browser { self.browser.place.runtime() } else { "http" };
        tracing::info!("{} runs on {place}: {why}", file.id());
        let mut accepted = match choice {
            Choice::Http => self.on_http(tap, &task, self.tab.clone(), true).await.0,
            Choice::HttpFirst => self.on_http_first(tap, &task).await,
            Choice::Browser => self.in_browser(tap, &task, &input).await,
        }
        .map_err(|error| args::blame_secret(error, manifest, file))?;
        // The tap has read these, if only by sending all its arguments on.
        let typos = undeclared.iter().filter_map(|stray| Some((&stray.name, args::meant(manifest, &stray.name)?)));
        accepted.notes.extend(typos.map(|(name, meant)| format!("this tap has no --{name}. Did you mean --{meant}?")));
        if self.options.strict && !accepted.warnings.is_empty() && accepted.gap.is_none() {
            let error = Error::new(Code::Drift, accepted.warnings.join("; "));
            return Err(error.hint("Without --strict, this is a warning and the rows are printed."));
        }
        accepted.warnings.append(&mut accepted.notes);
        Ok(accepted)
    }

    pub(crate) async fn on_http(
        &self,
        tap: &Tap,
        task: &Task<'_>,
        tab: Arc<Tab>,
        trusted: bool,
    ) -> (Result<RunOutput>, Evidence) {
        let (network, calls) = self.services(tap, task, tab.jar.clone(), self.gate(tap, false));
        let kernel = Arc::new(HttpKernel::new(tab.clone(), network.clone(), tap.engine.evaluator(), calls.clone()));
        let outcome = self.execute(tap, task, &task.input, kernel.clone(), network.clone()).await;
        let (page, notes, history) = (kernel.seen(), kernel.notes(), network.history().clone());
        let left_open =
            (!trusted && kernel.read_no_page()).then(|| "the page that an earlier command left open".into());
        let unanswered = notes.unanswered.or(left_open);
        let evidence = Evidence { page, history, unanswered, uncertainty: notes.uncertainty, ..Evidence::default() };
        self.browser.leave_at(tab.url().filter(|_| !self.callers.is_empty() && !self.browser.has_page()));
        (self.conclude(tap, task, &calls, notes.garbled.map_or(outcome, Err), &evidence, trusted).await, evidence)
    }

    pub(crate) async fn in_browser(&self, tap: &Tap, task: &Task<'_>, input: &Input<'_>) -> Result<RunOutput> {
        let (network, calls) = self.services(tap, task, self.browser.clone(), self.gate(tap, true));
        let confinement = match &self.access {
            Some(_) => Confinement::Page,
            None if tap.manifest.declares("hosts") || task.hosts.bars_any() => Confinement::Calls,
            None => Confinement::Navigation,
        };
        let setting = KernelConfig::new(self.browser.place, self.files_for(task), input.writes, confinement);
        let runtime = setting.runtime;
        let kernel = Arc::new(BrowserKernel::new(self.browser.clone(), setting, network.clone(), calls.clone()));
        let outcome = self.execute(tap, task, input, kernel.clone(), network.clone()).await;
        // A tap that catches errors has gone on without the browser, and without its rows.
        let mut outcome = self.browser.loss().map_or(outcome, Err);
        let changed_late = outcome.as_ref().ok().and_then(|output| output.changed_late);

        let is_sound = outcome.as_ref().is_ok_and(|it| self.case(tap, task, true).is_sound(it));
        let mut evidence = Evidence { has_acted: input.writes && kernel.has_acted(), ..Evidence::default() };
        match self.at_last(kernel.witness(!is_sound || self.options.observer.is_some())).await {
            Ok((page, refusal)) => (evidence.page, evidence.refusal) = (page, refusal),
            Err(error) if matches!(error.code, Code::Denied | Code::Network) => outcome = Err(error),
            Err(_) => {}
        }
        evidence.history = network.history().clone();
        evidence.history.open_writes += kernel.open_writes();
        let result = self.conclude(tap, task, &calls, outcome, &evidence, true).await;
        if let Some(changed_late) =
            changed_late.filter(|_| result.as_ref().is_ok_and(|accepted| accepted.is_untroubled))
        {
            task.learned.record(&Fact::NoLateChanges, !changed_late);
        }
        let notes = kernel.take_notes();
        match result {
            Ok(accepted) => Ok(RunOutput {
                notes: [accepted.notes, notes].concat(),
                runtime: if self.browser.is_open() { runtime } else { accepted.runtime },
                ..accepted
            }),
            Err(mut error) => {
                if error.code == Code::LoginRequired && self.browser.place == BrowserKind::Extension {
                    error.hint =
                        "Sign in at your browser. For a login made with `tap login`, add --runtime chrome.".into();
                }
                Err(Error { steps: [notes, error.steps].concat(), ..error })
            }
        }
    }

    fn services(
        &self,
        tap: &Tap,
        task: &Task<'_>,
        jar: Arc<dyn CookieJar>,
        gate: Arc<dyn RequestPolicy>,
    ) -> (Arc<Network>, Arc<SubTapRunner>) {
        let network = Network::new(self.runner.client.clone(), jar, task.hosts.clone(), self.options.limits());
        let mut network = network.with(Some(gate), self.options.tape.clone(), self.dry_run_handle.clone());
        (network.writes, network.write_log) = (tap.manifest.writes, self.write_log.clone());
        network.is_read_only = self.access.is_some() && tap.manifest.intent == Intent::Read;
        let network = Arc::new(network);
        (network.clone(), Arc::new(SubTapRunner::new(task.inner.clone(), network)))
    }

    async fn execute(
        &self,
        tap: &Tap,
        task: &Task<'_>,
        input: &Input<'_>,
        kernel: Arc<dyn Kernel>,
        network: Arc<Network>,
    ) -> Result<Output> {
        let host = Host { kernel, network, files: self.files_for(task), downloads: self.runner.home.downloads() };
        self.until(self.deadline, tap.engine.run(host, input)).await
    }

    /// An agent names the files, so they leave the machine only in a write, whose arguments the user has seen.
    fn files_for(&self, task: &Task<'_>) -> Files {
        if self.options.consent.agent && !task.inner.consented { Files::default() } else { self.files.clone() }
    }

    fn case<'a>(&self, tap: &'a Tap, task: &Task<'a>, trusts_static: bool) -> Validator<'a> {
        let Options { unjudged, .. } = self.options;
        Validator {
            manifest: &tap.manifest,
            limits: self.options.limits(),
            args: task.input.args,
            wanted: task.wanted,
            trusts_static,
            unjudged,
        }
    }

    /// The evidence has been taken, so `cleanup` cannot spoil it.
    async fn conclude(
        &self,
        tap: &Tap,
        task: &Task<'_>,
        calls: &SubTapRunner,
        outcome: Result<Output>,
        evidence: &Evidence,
        trusts_static: bool,
    ) -> Result<RunOutput> {
        if let (Some(observer), Some(page)) = (&self.options.observer, &evidence.page) {
            *observer.lock() = Some(page.clone());
        }
        let cleaned = if tap.manifest.has_cleanup { self.at_last(tap.engine.clean_up()).await } else { Ok(()) };
        let findings = calls.findings()?;
        let judged = self.case(tap, task, trusts_static).judge(outcome, evidence);
        // A rest is no new refusal, and carries no status.
        if let Some(error) =
            judged.as_ref().map_or_else(Some, RunOutput::cause_of_gap).filter(|error| error.status.is_some())
        {
            let failed =
                evidence.history.failures.iter().find(|(_, it)| it.code == error.code).map(|(url, _)| (url, None));
            let page = evidence.page.as_ref().map(|page| (&page.head.asked, tap_net::retry_after(&page.head)));
            failed.or(page).inspect(|(url, wait)| self.rate_limiter.refused(url, *wait));
        }
        let mut accepted = judged?;
        accepted.warnings.extend(findings.warnings);
        accepted.gap = accepted.gap.or(findings.gap);
        accepted.notes.extend(cleaned.err().map(|error| format!("cleanup failed: {error}")));
        Ok(accepted)
    }

    async fn at_last<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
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

    /// On the run's own clock, which for a job of a batch stands still while it waits for its turn.
    fn now(&self) -> Instant {
        let waited = self.rate_limiter.waited();
        Instant::now() - waited
    }
}
