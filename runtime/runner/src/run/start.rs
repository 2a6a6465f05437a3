//! A run from its order to its report.

use std::sync::Arc;
use std::time::Instant;

use tap_base::interrupt::{Guard, on_interrupt};
use tap_base::{Code, Error, Files, Result, redact};
use tap_http::Tab;
use tap_net::WriteLog;

use crate::check::verdict::RunOutput;
use crate::policy::rate_limit::RateLimiter;
use crate::run::context::RunContext;
use crate::{Dialect, Intent, Report, RunRequest, Runner, Tap};

impl Runner {
    pub async fn run(self: &Arc<Self>, tap: Tap, mut order: RunRequest) -> Result<Report> {
        let started = Instant::now();
        let cut = order.limit.filter(|_| tap.manifest.arg("limit").is_none());
        if let Some(limit) = order.limit {
            order.args.entry("limit").or_insert(limit.into());
        }
        let (tab, job_context) = (Arc::<Tab>::default(), order.options.job_context.as_ref());
        let write_log = order.options.write_log.clone().unwrap_or_default();
        // A batch's journal keeps what each of its jobs has begun.
        let _notice =
            (job_context.is_none() && !order.options.replays()).then(|| warn_if_interrupted(write_log.clone()));
        let browser = Arc::new(order.options.browser(&self.home, [&tap.file.site, &tap.file.name], tab.jar.clone())?);
        let frame = RunContext {
            runner: self.clone(),
            browsers: Arc::new(vec![browser.clone()].into()),
            browser,
            access: None,
            tab,
            files: Files::named_in(order.args.values().filter(|_| !job_context.is_some_and(|it| it.is_remote))),
            deadline: started + order.options.limits().run,
            rate_limiter: Arc::new(RateLimiter::new(self, order.options.rate, job_context)),
            reach: Default::default(),
            consented: false,
            dry_run_handle: order.options.dry_run.then(Arc::default),
            write_log: write_log.clone(),
            options: order.options,
            callers: vec![],
        };
        let stopped = async {
            let Some(dry_run_handle) = &frame.dry_run_handle else { return std::future::pending().await };
            let row = [
                ("dry_run".into(), true.into()),
                ("stopped_before".into(), redact(dry_run_handle.stopped().await).into()),
            ];
            RunOutput::new(vec![row.into_iter().collect()], vec![], None)
        };
        let outcome = tokio::select! {
            outcome = frame.run(&tap, order.args, order.rows) => outcome,
            stopped = stopped => Ok(stopped),
        };
        let browsers = frame.browsers().clone();
        if let (Some(error), false) = (
            outcome.as_ref().map_or_else(Some, RunOutput::cause_of_gap),
            frame.options.replays() || frame.options.probing,
        ) {
            frame.rate_limiter.conclude(error, browsers.iter().any(|browser| browser.is_open())).await;
        }
        let was_stopped = frame.dry_run_handle.as_ref().is_some_and(|it| it.has_stopped());
        if let Some(tape) = frame.options.tape.as_ref().filter(|it| !it.replays) {
            let runtime =
                browsers.iter().find(|browser| browser.has_page()).map_or("http", |browser| browser.place.runtime());
            tape.annotate(|notes| notes.runtime = Some(runtime.into()));
        }
        let keep = outcome.is_ok() && !was_stopped && tap.manifest.entry == Dialect::Run && !frame.options.tidies;
        let history = frame.release(keep).await;
        let RunOutput { rows, mut warnings, runtime, gap, .. } = outcome.map_err(Error::without_secrets)?;
        warnings.iter_mut().for_each(|it| *it = redact(it).into());
        warnings.extend(history);

        if was_stopped {
            return Ok(Report { elapsed: started.elapsed(), ..Report::new(&[], rows) });
        }
        let incomplete = gap.map(|gap| gap.error.without_secrets());
        let mut report = Report { warnings, incomplete, ..Report::new(&tap.manifest.columns, rows) };
        report.rows.truncate(cut.unwrap_or(usize::MAX));
        if let Some(Err(error)) = order.columns.map(|columns| report.pick(&columns)) {
            // A write has happened by now, and its receipt must not be lost to a typo.
            if tap.manifest.intent == Intent::Read && !write_log.has_begun() {
                return Err(error);
            }
            report.warnings.push(error.message);
        }
        Ok(Report { runtime: Some(runtime), elapsed: started.elapsed(), ..report })
    }
}

fn warn_if_interrupted(writes: Arc<WriteLog>) -> Guard {
    let message = "the run was interrupted after it had sent a write, which may or may not have taken effect";
    on_interrupt(move || writes.has_begun().then(|| Error::new(Code::OutcomeUnknown, message)))
}
