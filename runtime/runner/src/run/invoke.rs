//! Runs one tap of a run, and logs it.

use futures_util::FutureExt;
use tap_base::{Code, Error, Result};

use super::context::{RunContext, TapCall};
use super::{installed, prepare};
use crate::check::verdict::RunOutput;
use crate::check::writes;
use crate::log::{LogGuard, Record};

pub async fn run(context: &RunContext, call: TapCall<'_>) -> Result<RunOutput> {
    let (tap, is_replay) = (call.tap, context.options.is_replay());
    let if_cut_short = if context.dry_run.is_some() { "dry_run" } else { "cancelled" };
    let mut log = LogGuard::new(&context.runner.home, Record::of(tap, call.args, initiator(context), if_cut_short));
    let earlier_writes = context.write_log.ended().len();
    // A replay sends nothing, and has nothing of the user's.
    let needs_grants = tap.file.source.is_installed() && context.access.is_none() && !is_replay;
    let mut outcome = match &tap.manifest.unsupported {
        Some(why) => Err(Error::new(Code::Unsupported, format!("{} cannot run here: {why}", tap.file.id()))
            .hint("Nothing was started. docs/adapters.md lists what a command can use.")),
        None if needs_grants => installed::run(context, call, &log).boxed().await,
        None => prepare::run(context, call, &log).await,
    };
    let error = outcome.as_mut().map_or_else(Some, |output| output.gap.as_mut().map(|gap| &mut gap.error));
    if let Some(error) = error.filter(|_| !is_replay) {
        let write_log = &context.write_log;
        *error = writes::explain(error.clone(), &write_log.ended()[earlier_writes..], write_log.has_begun());
    }
    let record = &mut log.record;
    match &outcome {
        Ok(RunOutput { rows, runtime, gap, .. }) => {
            let whole = if is_replay { "replayed" } else { "ok" };
            record.outcome = gap.as_ref().map_or(whole.into(), |gap| gap.error.code.to_string());
            (record.rows, record.runtime) = (Some(rows.len()), Some(runtime.clone()));
        }
        Err(error) => record.outcome = error.code.to_string(),
    }
    outcome
}

/// Runs a tap that another has called. Another source's tap gets tabs of its own under an installed caller.
pub async fn run_sub_tap(context: &RunContext, call: TapCall<'_>) -> Result<RunOutput> {
    match installed::admit_sub_tap(context, call).await? {
        Some(isolated) => installed::rejoin(context, &isolated, call.tap, run(&isolated, call).await).await,
        None => run(context, call).await,
    }
}

/// What the log says started the tap, if not the user.
fn initiator(RunContext { callers, options, .. }: &RunContext) -> Option<String> {
    match (callers.last(), options.purpose.job()) {
        (Some(caller), _) => Some(caller.file.id()),
        _ if options.consent.agent => Some("mcp".into()),
        (None, job) => job.map(|job| if job.is_remote { "worker" } else { "batch" }.into()),
    }
}
