//! An `extract` tap that declares no `needs`: it runs on `http`, and again in a browser unless that answer is known to
//! be the browser's.

use std::sync::Arc;

use tap_base::{Code, Error, Result};
use tap_engine::Input;

use crate::Tap;
use crate::check::learned::Fact;
use crate::check::verdict::{Evidence, RunOutput};
use crate::run::context::{RunContext, Task};

const NO_BROWSER_NEEDED: &str = "If the page's markup holds all the rows, declare `needs: []` in the tap.";

impl RunContext {
    pub(crate) async fn on_http_first(&self, tap: &Tap, task: &Task<'_>) -> Result<RunOutput> {
        // What a site hands a stranger here must not follow the tap into the user's browser.
        let tab = if self.callers.is_empty() { Arc::default() } else { self.tab.clone() };
        let (first, evidence) = self.on_http(tap, task, tab, false).await;
        let uncertainty = evidence.uncertainty.as_ref();
        let agreement = uncertainty.map(|it| Fact::RuntimesAgree { resources: &it.resources });
        let unchecked = uncertainty.filter(|_| !agreement.as_ref().is_some_and(|it| task.learned.holds(it)));
        let doubt = reason_to_move(&first, &evidence);
        let unconfirmed = unchecked.filter(|_| first.is_ok()).map(|it| it.reason.clone());
        let Some(why) = doubt.clone().or(unconfirmed) else { return first };
        if evidence.history.open_writes > 0 || evidence.history.attempts.iter().any(|attempt| attempt.is_write) {
            return first;
        }
        tracing::info!("{} moves to a browser: {why}", tap.file.id());
        if let Some(tape) = &self.options.tape
            && self.callers.is_empty()
        {
            tape.rewind();
        }
        let second = match self.browser.can_open() {
            // Page code has run in the first engine.
            Ok(()) => {
                let input = Input { awaits_late_changes: uncertainty.is_some(), ..task.input };
                self.in_browser(&Tap::load(tap.file.clone()).await?, task, &input).await
            }
            Err(error) => Err(error),
        };
        match (first, second) {
            (first, Ok(second)) => {
                let agrees = first.is_ok_and(|first| first.rows == second.rows && first.gap.is_none());
                // Rows that a failed request has cut short in both prove nothing.
                if let Some(agreement) = agreement.as_ref().filter(|_| second.is_untroubled && !second.rows.is_empty())
                {
                    task.learned.record(agreement, agrees);
                }
                if !agrees && !second.rows.is_empty() {
                    task.learned.record_move();
                }
                Ok(second)
            }
            (first, Err(failure)) if failure.code == Code::NoBrowser && !self.browser.is_open() => {
                match (first, unchecked) {
                    (first, Some(uncertainty)) if !first.as_ref().is_err_and(is_refusal) => Err(Error {
                        message: format!("{}, so only a browser's rows can be trusted: {failure}", uncertainty.reason),
                        hint: format!("{NO_BROWSER_NEEDED} {}", failure.hint),
                        steps: doubt.into_iter().map(|doubt| format!("with no browser: {doubt}")).collect(),
                        ..failure
                    }),
                    (Ok(mut accepted), _) => {
                        accepted.warnings.push(format!("no browser could confirm this: {failure}"));
                        Ok(accepted)
                    }
                    (Err(mut error), _) => {
                        error.steps.push(format!("no browser could try it again: {failure}"));
                        Err(error)
                    }
                }
            }
            (Ok(mut accepted), Err(failure))
                if unchecked.is_none() && !accepted.rows.is_empty() && failure.code != Code::OutcomeUnknown =>
            {
                accepted.warnings.push(format!("no browser could confirm this: {failure}"));
                Ok(accepted)
            }
            (_, second) => second,
        }
    }
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.code, Code::LoginRequired | Code::Blocked) || matches!(error.status, Some(401 | 403))
}

/// Why a browser might do better than `http` did, if something went wrong there.
fn reason_to_move(outcome: &Result<RunOutput>, evidence: &Evidence) -> Option<String> {
    use Code::*;
    let failures = || evidence.history.failures.iter().map(|(_, error)| error);
    if failures().chain(outcome.as_ref().err()).any(|it| it.code == RateLimited) {
        return None;
    }
    match outcome {
        Err(error) if is_refusal(error) || matches!(error.code, Script | NotFound | Empty | Drift | Unsupported) => {
            Some(error.message.clone())
        }
        // With every request answered, it was waiting for the page to change.
        Err(error) if error.code == Timeout && failures().next().is_none() => Some(error.message.clone()),
        Err(_) => None,
        Ok(accepted) if accepted.rows.is_empty() => Some("it found nothing".into()),
        Ok(accepted) => failures().find(|it| is_refusal(it)).map(Error::to_string).or(accepted.shortfall.clone()),
    }
}
