//! Weighs what a tap gave against what happened on the way, and names the cause rather than the symptom.
//!
//! A tap that meets a sign-in page finds no rows, or throws on a null. One that swallows a 503 returns `[]`. Each
//! would pass for an empty site, or a broken tap, if the rows were all that was looked at.

use serde_json::{Map, Value};
use tap_base::{Code, Error, Limits, Result};
use tap_engine::Output;
use tap_kernel::Evidence;
use tap_net::RequestHistory;
use tap_net::wall::{self, PageSnapshot};

use super::series::{Gap, find_gap};
use super::{contract, writes};
use crate::manifest::fields::{Dialect, Intent, Manifest};
use crate::rows::report::Row;

/// What happened during an attempt, beside the tap's own result.
#[derive(Default)]
pub struct Observations {
    pub page: Option<PageSnapshot>,
    pub history: RequestHistory,
    pub kernel: Evidence,
}

pub struct Validator<'a> {
    pub manifest: &'a Manifest,
    pub limits: Limits,
    pub args: &'a Map<String, Value>,
    /// The `limit` that the tap was given.
    pub wanted: Option<usize>,
    /// Whether the user or the tap's author chose a runtime with no browser, and so accepts its answers.
    pub trusts_static: bool,
    pub is_exploring: bool,
}

#[derive(Default)]
pub struct RunOutput {
    pub rows: Vec<Row>,
    /// About the rows: `--strict` makes a failure of them.
    pub warnings: Vec<String>,
    /// About anything else.
    pub notes: Vec<String>,
    /// The first way in which the rows fall short of their contract.
    pub shortfall: Option<String>,
    /// Set if rows are known to be missing.
    pub gap: Option<Gap>,
    /// Whether every request was answered well, the page's own too.
    pub is_untroubled: bool,
    pub runtime: String,
}

impl RunOutput {
    pub fn new(rows: Vec<Row>) -> Self {
        Self { rows, ..Self::default() }
    }

    pub fn cause_of_gap(&self) -> Option<&Error> {
        self.gap.as_ref().map(|gap| &gap.cause)
    }
}

impl Validator<'_> {
    pub fn judge(&self, outcome: Result<Output>, observed: &Observations) -> Result<RunOutput> {
        let after_input = |error| writes::after_input(error, observed.page.as_ref(), &self.limits);
        let has_written_by_input = self.manifest.intent == Intent::Write && observed.kernel.has_input;
        self.weigh(outcome, observed)
            .map_err(|error| if observed.kernel.has_unseen_writes { writes::after_unseen_write(error) } else { error })
            .map_err(|error| if has_written_by_input { after_input(error) } else { error })
    }

    fn weigh(&self, outcome: Result<Output>, observed: &Observations) -> Result<RunOutput> {
        if let Some(error) = write_in_doubt(&outcome, &observed.history) {
            return Err(error);
        }
        if self.is_exploring {
            return outcome.map(|Output { rows, warnings, .. }| RunOutput { warnings, ..RunOutput::new(rows) });
        }
        match outcome.and_then(|output| self.check(output)) {
            Err(error)
                if error.code.is_symptom() && self.cause(observed).is_none() && observed.kernel.api_error.is_some() =>
            {
                let steps = observed.kernel.api_error.iter().map(|it| format!("the page's own request failed: {it}"));
                match observed
                    .kernel
                    .api_error
                    .clone()
                    .filter(|it| it.code != Code::HttpStatus && error.code != Code::Drift)
                {
                    Some(cause) => Err(Error { steps: vec![format!("then: {error}")], ..cause }),
                    None => Err(Error { steps: steps.chain(error.steps).collect(), ..error }),
                }
            }
            Err(error) if error.code.is_symptom() => {
                Err(match self.cause(observed).or_else(|| unread_reply(&error, observed)) {
                    Some(cause) if (cause.code, cause.status) != (error.code, error.status) => {
                        Error { steps: [cause.steps.clone(), vec![format!("then: {error}")]].concat(), ..cause }
                    }
                    _ => error,
                })
            }
            Ok(mut accepted) if accepted.rows.is_empty() => {
                self.cause(observed).or(accepted.cause_of_gap().cloned()).map_or_else(
                    || {
                        accepted.warnings.extend(
                            observed.kernel.api_error.iter().map(|it| format!("the page's own request failed: {it}")),
                        );
                        Ok(accepted)
                    },
                    Err,
                )
            }
            Ok(accepted) => self.doubt(accepted, observed),
            Err(error) => Err(error),
        }
    }

    /// Whether the rows call for no closer look at the page.
    pub fn is_sound(&self, output: &Output) -> bool {
        self.is_exploring
            || (!output.rows.is_empty() && contract::check(self.manifest, &output.rows, self.args, self.wanted).is_ok())
    }

    fn check(&self, Output { rows, unmet, warnings, gap, .. }: Output) -> Result<RunOutput> {
        let mut findings = contract::check(self.manifest, &rows, self.args, self.wanted)?;
        if let Some(selector) = unmet {
            let message = format!("nothing on the page matches the tap's `waitFor`, {selector}");
            if rows.is_empty() {
                return Err(Error::new(Code::NotFound, message));
            }
            findings.push(message);
        }
        let shortfall = findings.first().cloned();
        let gap = gap.map(|cause| Gap::new(cause, "a page of the list failed", vec![]));
        Ok(RunOutput { gap, shortfall, warnings: [warnings, findings].concat(), ..RunOutput::new(rows) })
    }

    /// Why there is no data.
    fn cause(&self, observed: &Observations) -> Option<Error> {
        let page = observed.page.as_ref();
        let wall = page.and_then(|page| wall::likely(&page.head, &page.html, &self.limits));
        let failures = || observed.history.failures.iter().map(|(_, error)| error.clone());
        wall.or_else(|| failures().next())
            .or_else(|| page.filter(|it| it.read)?.head.status_error())
            .or_else(|| Some(find_gap(&observed.history.attempts)?.cause))
            .or_else(|| observed.kernel.needs_browser.as_deref().map(needs_browser))
    }

    /// Rows that meet their contract may still have come from the wrong place.
    fn doubt(&self, mut accepted: RunOutput, observed: &Observations) -> Result<RunOutput> {
        let extracts = self.manifest.dialect == Dialect::Extract;
        // A page that was loaded only for its cookies gave none of the rows.
        let from_page = |page: &&PageSnapshot| {
            page.read && !(extracts && observed.history.successes > 0 && page.head.status >= 400)
        };
        if let Some(page) = observed.page.as_ref().filter(from_page) {
            if let Some(wall) = wall::certain(&page.head, &page.html, &self.limits) {
                return Err(wall);
            }
            match page.head.status_error() {
                Some(error) if extracts && !self.manifest.has_contract() => return Err(error),
                error => accepted.warnings.extend(error.map(|it| it.message)),
            }
        }
        accepted.gap = find_gap(&observed.history.attempts).or(accepted.gap);
        accepted.is_untroubled =
            accepted.gap.is_none() && observed.history.failures.is_empty() && observed.kernel.api_error.is_none();
        if let Some((_, first)) = observed.history.failures.first() {
            // Many taps report a refusal as their only row.
            let walled = matches!(first.code, Code::LoginRequired | Code::Blocked);
            if extracts && walled && observed.history.successes == 0 && accepted.rows.len() == 1 {
                return Err(first.clone());
            }
            let others = observed.history.failures.len() - 1;
            let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
            let warning = format!("the tap went on after a failed request: {first}{more}");
            accepted.warnings.extend(accepted.gap.is_none().then_some(warning));
        }
        match observed.kernel.needs_browser.as_deref().map(needs_browser) {
            Some(error) if !self.trusts_static => return Err(error),
            error => accepted.warnings.extend(error.map(|it| it.message)),
        }
        Ok(accepted)
    }
}

/// Whatever a tap went on to say, the user must hear of a write that may or may not have happened.
fn write_in_doubt(outcome: &Result<Output>, history: &RequestHistory) -> Option<Error> {
    let unanswered = || {
        let end = outcome.as_ref().err().map_or_else(|| "the tap ended".into(), Error::to_string);
        (history.open_writes > 0).then(|| Error::new(Code::OutcomeUnknown, format!("a write had no answer when {end}")))
    };
    history.failures.iter().map(|(_, it)| it).find(|it| it.code == Code::OutcomeUnknown).cloned().or_else(unanswered)
}

/// A tap whose only reply was a 404, and which then threw, has tried to read it as data.
fn unread_reply(error: &Error, observed: &Observations) -> Option<Error> {
    observed.history.missing.clone().filter(|_| error.code == Code::Script && observed.history.successes == 0)
}

fn needs_browser(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("the tap asked for {what}, which takes a browser to answer"))
        .hint("Use a browser runtime. With --runtime http, the answer from the markup alone is taken, with a warning.")
}
