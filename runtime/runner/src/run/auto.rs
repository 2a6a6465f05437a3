//! Runs an `extract` tap that declares no `needs`: on `http`, and again in a browser unless that answer is known to be
//! the browser's.

use tap_base::{Code, Error, Result};
use tap_engine::RunInput;
use tap_kernel::Uncertainty;

use super::attempt::{self, Attempted, Prepared};
use super::context::{RunContext, TapCall};
use crate::check::learned::Fact;
use crate::check::verdict::{Observations, RunOutput};
use crate::runtimes::Tabs;
use crate::tap::Tap;

const NO_BROWSER_NEEDED: &str = "If the page's markup holds all the rows, declare `needs: []` in the tap.";

pub async fn run(context: &RunContext, prepared: Prepared<'_>) -> Result<RunOutput> {
    // The cookies that a site gives an anonymous visitor must not follow the tap into the user's browser.
    let http = if context.is_sub_tap() { context.tabs.http() } else { Tabs::throwaway_http() };
    let Attempted { outcome: first, observed } = attempt::run(context, prepared, http).await;
    let uncertainty = observed.kernel.uncertainty.as_ref();
    let agreement = uncertainty.map(|uncertainty| Fact::RuntimesAgree { resources: &uncertainty.resources });
    let unchecked = uncertainty.filter(|_| !agreement.as_ref().is_some_and(|fact| prepared.learned.holds(fact)));
    let fault = reason_to_move(&first, &observed);
    let unconfirmed = unchecked.filter(|_| first.is_ok()).map(|uncertainty| uncertainty.reason.clone());
    let Some(reason) = fault.clone().or(unconfirmed) else { return first };
    if has_written(&observed) {
        return first;
    }

    tracing::info!("{} moves to a browser: {reason}", prepared.call.tap.file.id());
    context.rewind_tape();
    match (first, run_in_browser(context, prepared, uncertainty).await) {
        (first, Ok(second)) => {
            let agrees = first.is_ok_and(|first| first.rows == second.rows && first.gap.is_none());
            // Rows that a failed request has cut short in both prove nothing.
            if let Some(agreement) = agreement.filter(|_| second.all_requests_succeeded && !second.rows.is_empty()) {
                prepared.learned.record(&agreement, agrees);
            }
            if !agrees && !second.rows.is_empty() {
                prepared.learned.record_needed_browser();
            }
            Ok(second)
        }
        (first, Err(failure)) if failure.code == Code::NoBrowser && !context.tabs.browser.status().is_started => {
            without_browser(first, failure, unchecked, fault)
        }
        (Ok(first), Err(failure))
            if unchecked.is_none() && !first.rows.is_empty() && failure.code != Code::OutcomeUnknown =>
        {
            Ok(unconfirmed_by(&failure, first))
        }
        (_, second) => second,
    }
}

pub fn has_written(observed: &Observations) -> bool {
    observed.history.open_writes > 0 || observed.history.attempts.iter().any(|attempt| attempt.is_write)
}

pub async fn run_in_browser(
    context: &RunContext,
    prepared: Prepared<'_>,
    uncertainty: Option<&Uncertainty>,
) -> Result<RunOutput> {
    context.tabs.browser.check_available()?;
    // Page code has run in the first engine.
    let tap = Tap::load(prepared.call.tap.file.clone()).await?;
    let input = RunInput {
        is_trial: false,
        awaits_late_changes: uncertainty.is_some() || prepared.input.awaits_late_changes,
        ..prepared.input
    };
    let prepared = Prepared { call: TapCall { tap: &tap, ..prepared.call }, input, ..prepared };
    attempt::run(context, prepared, context.tabs.browser.clone()).await.outcome
}

/// The outcome where no browser could be started. `unchecked` is why only a browser can be trusted, and `fault` is what
/// went wrong on `http`.
fn without_browser(
    first: Result<RunOutput>,
    failure: Error,
    unchecked: Option<&Uncertainty>,
    fault: Option<String>,
) -> Result<RunOutput> {
    match (first, unchecked) {
        (first, Some(uncertainty)) if !first.as_ref().is_err_and(is_refusal) => Err(Error {
            message: format!("{}, so only a browser's rows can be trusted: {failure}", uncertainty.reason),
            hint: format!("{NO_BROWSER_NEEDED} {}", failure.hint),
            steps: fault.into_iter().map(|fault| format!("with no browser: {fault}")).collect(),
            ..failure
        }),
        (Ok(output), _) => Ok(unconfirmed_by(&failure, output)),
        (Err(mut error), _) => {
            error.steps.push(format!("no browser could try it again: {failure}"));
            Err(error)
        }
    }
}

fn unconfirmed_by(failure: &Error, mut output: RunOutput) -> RunOutput {
    output.warnings.push(format!("no browser could confirm this: {failure}"));
    output
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.code, Code::LoginRequired | Code::Blocked) || matches!(error.status, Some(401 | 403))
}

/// Why a browser might do better than `http` did, if something went wrong there.
pub fn reason_to_move(outcome: &Result<RunOutput>, observed: &Observations) -> Option<String> {
    use Code::*;
    let failures = || observed.history.failures.iter().map(|(_, error)| error);
    if failures().chain(outcome.as_ref().err()).any(|error| error.code == RateLimited) {
        return None;
    }
    match outcome {
        Err(error) if is_refusal(error) || matches!(error.code, Script | NotFound | Empty | Drift | Unsupported) => {
            Some(error.message.clone())
        }
        // With every request answered, it was waiting for the page to change.
        Err(error) if error.code == Timeout && failures().next().is_none() => Some(error.message.clone()),
        Err(_) => None,
        Ok(output) if output.rows.is_empty() => Some("it found nothing".into()),
        Ok(output) => failures().find(|error| is_refusal(error)).map(Error::to_string).or(output.shortfall.clone()),
    }
}
