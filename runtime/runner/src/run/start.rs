//! Sets up a run, and turns its outcome into a report.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use tap_base::interrupt::{Guard, on_interrupt};
use tap_base::{Code, Error, Files, Result, redact};
use tap_net::WriteLog;

use super::context::{RunContext, TapCall};
use super::invoke;
use crate::check::verdict::RunOutput;
use crate::manifest::fields::Intent;
use crate::options::RunRequest;
use crate::rows::report::{Report, Row};
use crate::runner::Runner;
use crate::runtimes::RuntimeName;
use crate::tap::Tap;

impl Runner {
    pub(super) async fn run_once(self: &Arc<Self>, tap: Tap, mut request: RunRequest) -> Result<Report> {
        let started = Instant::now();
        // A tap that declares `limit` applies it itself.
        let max_rows = request.limit.filter(|_| tap.manifest.arg("limit").is_none());
        if let Some(limit) = request.limit {
            request.args.entry("limit").or_insert(limit.into());
        }
        let context = self.context(&tap, &request, started)?;
        // A batch's journal keeps what each of its jobs has begun.
        let warns = context.options.purpose.job().is_none() && !context.options.is_replay();
        let _interrupt_guard = warns.then(|| warn_if_interrupted(context.write_log.clone()));

        let call = TapCall { tap: &tap, args: &request.args, rows: request.rows.as_ref() };
        let outcome = tokio::select! {
            outcome = invoke::run(&context, call) => outcome,
            output = end_of_dry_run(&context) => Ok(output),
        };
        record_outcome(&context, &outcome).await;
        let was_stopped = context.dry_run.as_ref().is_some_and(|dry_run| dry_run.has_stopped());
        let release_warning = context.release_tab(&tap, outcome.is_ok() && !was_stopped).await;

        let RunOutput { rows, warnings, runtime, gap, more, plan, .. } = outcome.map_err(Error::without_secrets)?;
        if was_stopped {
            return Ok(Report { elapsed: started.elapsed(), ..Report::new(&[], rows) });
        }
        let warnings = warnings.iter().map(|warning| redact(warning).into()).chain(release_warning).collect();
        let incomplete = gap.map(|gap| gap.error.without_secrets());
        let more = more || max_rows.is_some_and(|max| rows.len() > max);
        let mut report = Report { warnings, incomplete, more, plan, ..Report::new(&tap.manifest.columns, rows) };
        report.rows.truncate(max_rows.unwrap_or(usize::MAX));
        if let Some(Err(error)) = request.columns.map(|columns| report.select_columns(&columns)) {
            // A write has happened by now, and its receipt must not be lost to a typo.
            if tap.manifest.intent == Intent::Read && !context.write_log.has_begun() {
                return Err(error);
            }
            report.warnings.push(error.message);
        }
        Ok(Report { runtime: Some(runtime), elapsed: started.elapsed(), ..report })
    }

    fn context(self: &Arc<Self>, tap: &Tap, request: &RunRequest, started: Instant) -> Result<RunContext> {
        let mut options = request.options.clone();
        if options.target.runtime == RuntimeName::Auto
            && let Some(runtime) =
                tap.manifest.runtime.as_deref().and_then(|name| RuntimeName::registered(name, &self.home))
        {
            options.target.runtime = runtime;
        }
        let tabs = options.tabs(&self.home, &tap.file.site, &tap.file.name)?;
        let is_remote = options.purpose.job().is_some_and(|job| job.is_remote);
        Ok(RunContext {
            runner: self.clone(),
            browsers: Arc::new(vec![tabs.browser.clone()].into()),
            tabs,
            access: None,
            files: if is_remote { Files::default() } else { Files::named_in(request.args.values()) },
            rate_limiter: self.rate_limiter(&options).into(),
            deadline: started + options.limits().run,
            is_write_agreed: false,
            dry_run: options.dry_run.then(Arc::default),
            write_log: options.write_log.clone().unwrap_or_default(),
            callers: vec![],
            run_sub_tap: |context, call| Box::pin(invoke::run_sub_tap(context, call)),
            options,
        })
    }
}

/// Resolves when a dry run reaches the step that it must not take, with a row that names it.
async fn end_of_dry_run(context: &RunContext) -> RunOutput {
    let Some(dry_run) = &context.dry_run else { return std::future::pending().await };
    let (step, details) = dry_run.stopped().await;
    let row = [("dry_run".into(), true.into()), ("stopped_before".into(), redact(step).into())];
    // Redaction may cut into an escape of the JSON. The details are then left out.
    let details: Row = serde_json::from_str(&redact(&Value::from(details.clone()).to_string())).unwrap_or_default();
    RunOutput::new(vec![row.into_iter().chain(details).collect()])
}

/// Keeps what later runs need to know of this one: a site's refusal, and the runtime that made a recording.
async fn record_outcome(context: &RunContext, outcome: &Result<RunOutput>) {
    let (options, browsers) = (&context.options, context.browsers.lock().clone());
    if options.is_replay() {
        return;
    }
    if let Some(error) = outcome.as_ref().map_or_else(Some, RunOutput::cause_of_gap)
        && options.purpose.begins_cooldown()
    {
        let mut statuses = browsers.iter().map(|browser| browser.status());
        let was_as_browser = statuses.any(|status| status.is_started || status.has_sent_login);
        context.rate_limiter.begin_cooldown(error, was_as_browser).await;
    }
    if let Some(tape) = &options.tape {
        let used = browsers.iter().find(|browser| browser.status().has_page);
        tape.annotate(|notes| notes.runtime = Some(used.unwrap_or(&context.tabs.http()).info().name.clone()));
    }
}

fn warn_if_interrupted(writes: Arc<WriteLog>) -> Guard {
    let message = "the run was interrupted after it had sent a write, which may or may not have taken effect";
    on_interrupt(move || writes.has_begun().then(|| Error::new(Code::OutcomeUnknown, message)))
}
