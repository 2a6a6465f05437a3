//! Validates a tap's result against what happened during the run, and reports the cause rather than the symptom.
//!
//! A tap that meets a sign-in page finds no rows, or throws on a null. One that swallows a 503 returns `[]`. Each would
//! pass for an empty site, or a broken tap, if the rows were all that was looked at.

use serde_json::{Map, Value};
use tap_base::{Code, Error, Limits, Result};
use tap_engine::ScriptOutput;
use tap_kernel::Evidence;
use tap_net::RequestHistory;
use tap_net::wall::{self, PageSnapshot};

use super::series::{Gap, find_gap};
use super::{contract, writes};
use crate::manifest::fields::{Dialect, Intent, Manifest};
use crate::rows::report::{Rows, UsedPlan};

/// What happened during an attempt, beside the tap's own result.
#[derive(Default)]
pub struct Observations {
    pub page: Option<PageSnapshot>,
    pub history: RequestHistory,
    pub kernel: Evidence,
}

/// Decides whether an attempt succeeded, and which error to report if it did not.
pub struct Validator<'a> {
    pub manifest: &'a Manifest,
    pub limits: Limits,
    pub args: &'a Map<String, Value>,
    /// The `limit` that the tap was given.
    pub limit: Option<usize>,
    /// Whether the user or the tap's author chose a runtime with no browser, and so accepts its answers.
    pub trusts_static: bool,
    pub is_exploring: bool,
}

/// The rows of a run that passed validation, with what is known about them.
#[derive(Default)]
pub struct RunOutput {
    pub rows: Rows,
    /// Warnings about the rows, which `--strict` turns into a failure.
    pub warnings: Vec<String>,
    /// Other messages for the user, which `--strict` ignores.
    pub notes: Vec<String>,
    /// The first way in which the rows fall short of their contract.
    pub shortfall: Option<String>,
    /// Set if rows are known to be missing.
    pub gap: Option<Gap>,
    /// Whether the rows are the first of a longer list, as the user or the tap asked.
    pub more: bool,
    pub plan: Option<UsedPlan>,
    /// Whether every request succeeded, including the page's own.
    pub all_requests_succeeded: bool,
    pub runtime: String,
}

impl RunOutput {
    pub fn new(rows: impl Into<Rows>) -> Self {
        Self { rows: rows.into(), ..Self::default() }
    }

    pub fn cause_of_gap(&self) -> Option<&Error> {
        self.gap.as_ref().map(|gap| &gap.cause)
    }
}

impl Validator<'_> {
    /// Returns the tap's rows if they can be trusted, and otherwise the error that best explains the run.
    pub fn validate(&self, outcome: Result<ScriptOutput>, observed: &Observations) -> Result<RunOutput> {
        let after_input = |error| writes::after_input(error, observed.page.as_ref(), &self.limits);
        let has_written_by_input = self.manifest.intent == Intent::Write && observed.kernel.has_input;
        self.validate_outcome(outcome, observed)
            .map_err(|error| if observed.kernel.has_unseen_writes { writes::after_unseen_write(error) } else { error })
            .map_err(|error| if has_written_by_input { after_input(error) } else { error })
    }

    fn validate_outcome(&self, outcome: Result<ScriptOutput>, observed: &Observations) -> Result<RunOutput> {
        if let Some(error) = write_in_doubt(&outcome, &observed.history) {
            return Err(error);
        }
        if self.is_exploring {
            return outcome.map(|ScriptOutput { rows, warnings, .. }| RunOutput { warnings, ..RunOutput::new(rows) });
        }
        // A plan has checked the pages that its rows came from, so a later page's failure is no cause of their faults.
        let has_planned_rows = outcome.as_ref().is_ok_and(|output| output.plan.is_some() && !output.rows.is_empty());
        match outcome.and_then(|output| self.check(output)) {
            Err(error) if has_planned_rows => Err(error),
            Err(error)
                if error.code.is_symptom()
                    && self.root_cause(observed).is_none()
                    && observed.kernel.api_error.is_some() =>
            {
                let steps =
                    observed.kernel.api_error.iter().map(|failure| format!("the page's own request failed: {failure}"));
                match observed
                    .kernel
                    .api_error
                    .clone()
                    .filter(|failure| failure.code != Code::HttpStatus && error.code != Code::Drift)
                {
                    Some(cause) => Err(Error { steps: vec![format!("then: {error}")], ..cause }),
                    None => Err(Error { steps: steps.chain(error.steps).collect(), ..error }),
                }
            }
            Err(error) if error.code.is_symptom() => {
                Err(match self.root_cause(observed).or_else(|| unhandled_not_found(&error, observed)) {
                    Some(cause) if (cause.code, cause.status) != (error.code, error.status) => {
                        Error { steps: [cause.steps.clone(), vec![format!("then: {error}")]].concat(), ..cause }
                    }
                    _ => error,
                })
            }
            Ok(mut output) if output.rows.is_empty() => {
                if let Some(cause) = self.root_cause(observed).or(output.cause_of_gap().cloned()) {
                    return Err(cause);
                }
                if let Some(failure) = &observed.kernel.api_error {
                    output.warnings.push(format!("the page's own request failed: {failure}"));
                }
                Ok(output)
            }
            Ok(output) => self.check_provenance(output, observed),
            Err(error) => Err(error),
        }
    }

    /// Whether the rows look right by themselves, so that the page's markup need not be fetched to explain them.
    pub fn looks_valid(&self, output: &ScriptOutput) -> bool {
        self.is_exploring
            || (!output.rows.is_empty() && contract::check(self.manifest, output, self.args, self.limit).is_ok())
    }

    /// Checks the output against the tap's contract and its `waitFor`.
    fn check(&self, output: ScriptOutput) -> Result<RunOutput> {
        let mut findings = contract::check(self.manifest, &output, self.args, self.limit)?;
        let ScriptOutput { rows, unmet, warnings, gap, more, notice, plan, first_page, .. } = output;
        if let Some(selector) = unmet {
            let message = format!("nothing on the page matches the tap's `waitFor`, {selector}");
            if rows.is_empty() {
                return Err(Error::new(Code::NotFound, message));
            }
            findings.push(message);
        }
        let shortfall = findings.first().cloned();
        let gap = gap.map(|cause| match cause.code {
            Code::Incomplete => Gap { error: cause.clone(), cause },
            _ => Gap::new(cause, "a page of the list failed", vec![]),
        });
        Ok(RunOutput {
            gap,
            shortfall,
            more,
            plan: plan.map(|fields| UsedPlan { fields, first_page }),
            notes: notice.into_iter().collect(),
            warnings: [warnings, findings].concat(),
            ..RunOutput::new(rows)
        })
    }

    /// Returns the most likely reason why there is no data, if anything that was observed explains it.
    fn root_cause(&self, observed: &Observations) -> Option<Error> {
        let page = observed.page.as_ref();
        let wall = page.and_then(|page| wall::likely(&page.head, &page.html, &self.limits));
        let failures = || observed.history.failures.iter().map(|(_, error)| error.clone());
        wall.or_else(|| failures().next())
            .or_else(|| page.filter(|page| page.read)?.head.status_error())
            .or_else(|| Some(find_gap(&observed.history.attempts)?.cause))
            .or_else(|| observed.kernel.needs_browser.as_deref().map(needs_browser))
    }

    /// Checks where the rows came from. Rows that meet their contract may still be from a sign-in page, an error page
    /// or an incomplete series of requests.
    fn check_provenance(&self, mut output: RunOutput, observed: &Observations) -> Result<RunOutput> {
        let extracts = self.manifest.dialect == Dialect::Extract;
        // A page that was loaded only for its cookies gave none of the rows.
        let from_page = |page: &&PageSnapshot| {
            page.read && !(extracts && observed.history.successes > 0 && page.head.status >= 400)
        };
        // A plan checks each page as it reads it, and has made a gap of one that failed.
        if let Some(page) = observed.page.as_ref().filter(from_page).filter(|_| output.plan.is_none()) {
            if let Some(wall) = wall::certain(&page.head, &page.html, &self.limits) {
                return Err(wall);
            }
            match page.head.status_error() {
                Some(error) if extracts && !self.manifest.has_contract() => return Err(error),
                error => output.warnings.extend(error.map(|error| error.message)),
            }
        }
        output.gap = find_gap(&observed.history.attempts).or(output.gap);
        output.all_requests_succeeded =
            output.gap.is_none() && observed.history.failures.is_empty() && observed.kernel.api_error.is_none();
        if let Some((_, first)) = observed.history.failures.first() {
            // Many taps report a refusal as their only row.
            let walled = matches!(first.code, Code::LoginRequired | Code::Blocked);
            if extracts && walled && observed.history.successes == 0 && output.rows.len() == 1 {
                return Err(first.clone());
            }
            let others = observed.history.failures.len() - 1;
            let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
            if output.gap.is_none() {
                output.warnings.push(format!("the tap went on after a failed request: {first}{more}"));
            }
        }
        match observed.kernel.needs_browser.as_deref().map(needs_browser) {
            Some(error) if !self.trusts_static => return Err(error),
            error => output.warnings.extend(error.map(|error| error.message)),
        }
        Ok(output)
    }
}

/// Returns an error for a write that may or may not have happened. The user must be told, whatever the tap returned.
fn write_in_doubt(outcome: &Result<ScriptOutput>, history: &RequestHistory) -> Option<Error> {
    let unanswered = || {
        let end = outcome.as_ref().err().map_or_else(|| "the tap ended".into(), Error::to_string);
        (history.open_writes > 0).then(|| Error::new(Code::OutcomeUnknown, format!("a write had no answer when {end}")))
    };
    history
        .failures
        .iter()
        .map(|(_, error)| error)
        .find(|error| error.code == Code::OutcomeUnknown)
        .cloned()
        .or_else(unanswered)
}

/// Returns the 404 or 410 of a tap that got no successful reply and then threw, since it has tried to read that as
/// data.
fn unhandled_not_found(error: &Error, observed: &Observations) -> Option<Error> {
    observed.history.missing.clone().filter(|_| error.code == Code::Script && observed.history.successes == 0)
}

fn needs_browser(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("the tap asked for {what}, which takes a browser to answer"))
        .hint("Use a browser runtime. With --runtime http, the answer from the markup alone is taken, with a warning.")
}
