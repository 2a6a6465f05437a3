//! Runs a tap once on one runtime, and validates the outcome. Every runtime goes through here.

use std::sync::Arc;

use tap_base::{Code, Error, Files, Result};
use tap_engine::{Host, RunInput, ScriptOutput};
use tap_kernel::{Capabilities, Confinement, Kernel, KernelConfig, Markup, Primitive, Runtime};
use tap_net::{Effects, Hosts, Network, NetworkConfig};

use super::context::{CallerTap, RunContext, TapCall};
use super::sub_taps::SubTapRunner;
use crate::check::learned::{Fact, LearnedFacts};
use crate::check::verdict::{Observations, RunOutput, Validator};
use crate::manifest::fields::{Intent, Manifest};
use crate::policy::rate_limit::Requester;
use crate::policy::requests::TapRequests;

/// A tap that is ready to run.
#[derive(Clone, Copy)]
pub struct Prepared<'a> {
    pub call: TapCall<'a>,
    pub input: RunInput<'a>,
    pub hosts: &'a Hosts,
    pub learned: &'a LearnedFacts,
    /// The `limit` that the tap was given.
    pub limit: Option<usize>,
}

pub struct Attempted {
    pub outcome: Result<RunOutput>,
    pub observed: Observations,
}

struct Attempt<'a> {
    context: &'a RunContext,
    prepared: Prepared<'a>,
    runtime: Arc<dyn Runtime>,
}

pub async fn run(context: &RunContext, prepared: Prepared<'_>, runtime: Arc<dyn Runtime>) -> Attempted {
    let attempt = Attempt { context, prepared, runtime };
    let opened = match context.before_deadline(attempt.open()).await {
        Ok(opened) => opened,
        Err(error) => return Attempted { outcome: Err(error), observed: Observations::default() },
    };
    let sub_taps = Arc::new(SubTapRunner::new(attempt.context_of_sub_taps(), opened.network.clone()));
    let outcome =
        context.before_deadline(prepared.call.tap.engine.run(attempt.host(&opened, &sub_taps), &prepared.input)).await;
    let (outcome, observed) = attempt.observe(&opened, outcome).await;
    Attempted { outcome: attempt.clean_up_and_validate(outcome, &observed, &sub_taps).await, observed }
}

/// A tap's ways of reaching a site.
struct Opened {
    kernel: Arc<dyn Kernel>,
    network: Arc<Network>,
}

impl Attempt<'_> {
    fn is_in_browser(&self) -> bool {
        Arc::ptr_eq(&self.runtime, &self.context.tabs.browser)
    }

    fn requester(&self) -> Requester {
        let (manifest, args) = (&self.prepared.call.tap.manifest, self.prepared.input.args);
        let has_secret = manifest.without_secrets(args).len() < args.len();
        Requester { has_secret, site_rate: manifest.rate, ..Requester::default() }
    }

    async fn open(&self) -> Result<Opened> {
        let (context, tap, hosts) = (self.context, self.prepared.call.tap, self.prepared.hosts);
        let RunContext { runner, options, access, .. } = context;
        // Someone who explores a site, or replays it, is not a loop that could get the user blocked.
        let is_rate_limited = !options.purpose.is_exploring() && !options.is_replay();
        let policy = TapRequests {
            home: runner.home.clone(),
            consent: options.consent.clone(),
            tap: tap.file.full_id(),
            browser: (self.is_in_browser() || self.prepared.input.stored_pages.is_some())
                .then(|| context.tabs.browser.clone()),
            rate_limiter: is_rate_limited.then(|| context.rate_limiter.clone()),
            requester: self.requester(),
            answers: Default::default(),
        };
        let network = Arc::new(Network::new(NetworkConfig {
            client: runner.client.clone(),
            jar: self.runtime.clone().cookie_jar(),
            hosts: hosts.clone(),
            policy: Arc::new(policy),
            limits: options.limits(),
            effects: Effects {
                is_write: self.prepared.input.writes,
                write_methods: tap.manifest.write_methods,
                is_read_only: (access.is_some() || options.consent.is_query) && tap.manifest.intent == Intent::Read,
                dry_run: context.dry_run.clone(),
                write_log: context.write_log.clone(),
            },
            tape: options.tape.clone(),
            progress: options.progress.clone(),
        }));
        let confinement = match access {
            Some(_) => Confinement::Page,
            None if tap.manifest.declares("hosts") || hosts.bars_any() => Confinement::Calls,
            None => Confinement::Navigation,
        };
        let config = KernelConfig { network: network.clone(), evaluator: tap.engine.evaluator(), confinement };
        let kernel = self.runtime.clone().open(config).await?;
        check_needs(&tap.manifest, &kernel.capabilities())?;
        Ok(Opened { kernel, network })
    }

    fn context_of_sub_taps(&self) -> RunContext {
        let (Prepared { call, input, hosts, .. }, mut context) = (self.prepared, self.context.clone());
        context.callers.push(CallerTap { file: call.tap.file.clone(), args: call.args.clone(), hosts: hosts.clone() });
        context.is_write_agreed |= input.writes;
        context
    }

    fn host(&self, Opened { kernel, network }: &Opened, sub_taps: &Arc<SubTapRunner>) -> Host {
        let context = self.context;
        // An agent names the files, so they leave the machine only in a write, whose arguments the user has seen.
        let may_upload = !context.options.consent.agent || context.is_write_agreed || self.prepared.input.writes;
        Host {
            kernel: kernel.clone(),
            network: network.clone(),
            sub_taps: sub_taps.clone(),
            files: if may_upload { context.files.clone() } else { Files::default() },
            downloads: context.runner.home.downloads(),
        }
    }

    fn validator(&self) -> Validator<'_> {
        let Prepared { call, input, limit, .. } = self.prepared;
        Validator {
            manifest: &call.tap.manifest,
            limits: self.context.options.limits(),
            args: input.args,
            limit,
            trusts_static: !input.is_trial,
            is_exploring: self.context.options.purpose.is_exploring(),
        }
    }

    /// Collects what the kernel and the network saw. Some of it overrules a tap that has caught an error and gone on.
    async fn observe(
        &self,
        Opened { kernel, network }: &Opened,
        outcome: Result<ScriptOutput>,
    ) -> (Result<ScriptOutput>, Observations) {
        let (context, is_in_browser) = (self.context, self.is_in_browser());
        let looks_right = || outcome.as_ref().is_ok_and(|output| self.validator().looks_valid(output));
        let needs_markup = !is_in_browser || context.options.observer.is_some() || !looks_right();
        let snapshot =
            context.with_grace(kernel.snapshot(if needs_markup { Markup::Always } else { Markup::IfSparse })).await;
        let mut observed = Observations { page: None, history: network.history().clone(), kernel: kernel.evidence() };
        observed.history.open_writes += observed.kernel.open_writes;
        if self.prepared.input.is_trial && observed.kernel.read_blank_page {
            observed.kernel.needs_browser.get_or_insert_with(|| "the page that an earlier command left open".into());
        }
        let mut outcome = observed.kernel.fatal.clone().map_or(outcome, Err);
        match snapshot {
            Ok(page) => observed.page = page,
            Err(error) if matches!(error.code, Code::Denied | Code::Network) => outcome = Err(error),
            Err(_) => {}
        }
        if let (Some(observer), Some(page)) = (&context.options.observer, &observed.page) {
            *observer.lock() = Some(page.clone());
        }
        if !is_in_browser {
            // A caller that goes on in a browser expects the page where its sub-tap ended.
            let browser = &context.tabs.browser;
            let url = self.runtime.location().await;
            browser.continue_at(url.filter(|_| context.is_sub_tap() && !browser.status().has_page));
        }
        (outcome, observed)
    }

    /// Runs the tap's `cleanup`, which can no longer spoil the evidence, and validates the outcome.
    async fn clean_up_and_validate(
        &self,
        outcome: Result<ScriptOutput>,
        observed: &Observations,
        sub_taps: &SubTapRunner,
    ) -> Result<RunOutput> {
        let (context, tap) = (self.context, self.prepared.call.tap);
        let changed_late = outcome.as_ref().ok().and_then(|output| output.changed_late);
        let cleanup = if tap.manifest.has_cleanup { context.with_grace(tap.engine.clean_up()).await } else { Ok(()) };
        let validated = sub_taps.results().and_then(|inherited| {
            let validated = self.validator().validate(outcome, observed);
            self.report_refusal(&validated, observed);
            validated.map(|output| inherited.add_to(output))
        });
        let mut output = validated.map_err(|error| self.explain(error, observed))?;
        if let Some(changed_late) = changed_late.filter(|_| output.all_requests_succeeded) {
            self.prepared.learned.record(&Fact::NoLateChanges, !changed_late);
        }
        output.notes.extend(cleanup.err().map(|error| format!("cleanup failed: {error}")));
        output.notes.extend_from_slice(&observed.kernel.notes);
        // A tap that never asked for its browser has in effect run without one.
        let used = if self.runtime.status().is_started { self.runtime.clone() } else { context.tabs.http() };
        Ok(RunOutput { runtime: used.info().name.clone(), ..output })
    }

    /// Tells the rate limiter which origin has refused the run. The error of a cooldown has no status, and is no new
    /// refusal.
    fn report_refusal(&self, validated: &Result<RunOutput>, observed: &Observations) {
        let error = validated.as_ref().map_or_else(Some, RunOutput::cause_of_gap);
        let Some(error) = error.filter(|error| error.status.is_some()) else { return };
        let rate_limiter = &self.context.rate_limiter;
        if let Some((url, _)) = observed.history.failures.iter().find(|(_, failure)| failure.code == error.code) {
            rate_limiter.refused(url, None, self.requester());
        } else if let Some(page) = &observed.page {
            rate_limiter.refused(&page.head.asked, tap_net::retry_after(&page.head), self.requester());
        }
    }

    fn explain(&self, mut error: Error, observed: &Observations) -> Error {
        if let Some(hint) = self.runtime.info().sign_in_hint.filter(|_| error.code == Code::LoginRequired) {
            error.hint = hint.into();
        }
        Error { steps: [observed.kernel.notes.clone(), error.steps].concat(), ..error }
    }
}

/// Refuses a tap that declares a need which the kernel lacks, and so could only fail half-way.
fn check_needs(manifest: &Manifest, capabilities: &Capabilities) -> Result<()> {
    let is_lacking = |need: &&String| match serde_json::from_value::<Primitive>(need.as_str().into()) {
        Ok(primitive) => !capabilities.kernel.contains(&primitive),
        Err(_) => *need == "scripts" && !capabilities.scripts,
    };
    let Some(need) = manifest.needs.iter().flatten().find(is_lacking) else { return Ok(()) };
    Err(Error::new(
        Code::Unsupported,
        format!("the tap needs {need}, which the {} runtime lacks", capabilities.runtime),
    ))
}
