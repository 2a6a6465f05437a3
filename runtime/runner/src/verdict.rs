//! Weighs what a tap gave against what happened on the way, and names the cause rather than the symptom.
//!
//! A tap that meets a sign-in page finds no rows, or throws on a null. One that swallows a 503 returns `[]`. Each
//! would pass for an empty site, or a broken tap, if the rows were all that was looked at.

use tap_engine::Output;
use tap_http::Seen;
use tap_kernel::{Code, Error, Limits, Result};
use tap_net::Trouble;
use tap_net::wall::{self, Wall};

use crate::{Entry, Manifest, Row, contract};

pub struct Evidence {
    pub page: Option<Seen>,
    pub trouble: Trouble,
    /// The first thing that the tap asked for and that only a browser can answer.
    pub unanswered: Option<String>,
}

pub struct Case<'a> {
    pub manifest: &'a Manifest,
    pub limits: &'a Limits,
    /// The `limit` that the tap was given.
    pub wanted: Option<usize>,
    /// Whether the user or the tap's author chose a runtime with no browser, and so accepts its answers.
    pub trusts_static: bool,
}

pub struct Accepted {
    pub rows: Vec<Row>,
    pub warnings: Vec<String>,
}

impl Case<'_> {
    pub fn judge(&self, outcome: Result<Output>, evidence: &Evidence) -> Result<Accepted> {
        let result = outcome.and_then(|output| self.check(output));
        match result {
            Err(error) if error.code == Code::Timeout && evidence.trouble.open_writes > 0 => {
                Err(Error::new(Code::OutcomeUnknown, format!("a request that writes had no answer when {error}")))
            }
            Err(error) if is_symptom(&error) => Err(match self.cause(evidence) {
                Some(cause) if (cause.code, cause.status) != (error.code, error.status) => {
                    Error { steps: [cause.steps.clone(), vec![format!("then: {error}")]].concat(), ..cause }
                }
                _ => error,
            }),
            Ok(accepted) if accepted.rows.is_empty() => self.cause(evidence).map_or(Ok(accepted), Err),
            Ok(accepted) => self.doubt(accepted, evidence),
            Err(error) => Err(error),
        }
    }

    fn check(&self, Output { rows, unmet, mut warnings }: Output) -> Result<Accepted> {
        warnings.extend(contract::check(self.manifest, &rows, self.wanted)?);
        if let Some(selector) = unmet {
            let message = format!("nothing on the page matches the tap's `waitFor`, {selector}");
            if rows.is_empty() {
                return Err(Error::new(Code::NotFound, message));
            }
            warnings.push(message);
        }
        Ok(Accepted { rows, warnings })
    }

    /// Why there is no data.
    fn cause(&self, evidence: &Evidence) -> Option<Error> {
        let page = evidence.page.as_ref();
        let wall = page.and_then(|page| wall::detect(&page.head, &page.html, true, self.limits));
        let failures = || evidence.trouble.failures.iter().map(|(_, error)| error.clone());
        (failures().find(|it| it.code == Code::OutcomeUnknown))
            .or(wall.map(|(Wall::Certain(error) | Wall::Possible(error))| error))
            .or_else(|| failures().next())
            .or_else(|| page.filter(|it| it.read)?.head.status_error())
            .or_else(|| evidence.unanswered.as_deref().map(needs_browser))
    }

    /// Rows that meet their contract may still have come from the wrong place.
    fn doubt(&self, mut accepted: Accepted, evidence: &Evidence) -> Result<Accepted> {
        let extracts = self.manifest.entry == Entry::Extract;
        // A page that was loaded only for its cookies gave none of the rows.
        let from_page =
            |page: &&Seen| page.read && !(extracts && evidence.trouble.successes > 0 && page.head.status >= 400);
        if let Some(page) = evidence.page.as_ref().filter(from_page) {
            if let Some(Wall::Certain(wall)) = wall::detect(&page.head, &page.html, false, self.limits) {
                return Err(wall);
            }
            match page.head.status_error() {
                Some(error) if extracts && !self.manifest.has_contract() => return Err(error),
                error => accepted.warnings.extend(error.map(|it| it.message)),
            }
        }
        if let Some((_, first)) = evidence.trouble.failures.first() {
            // Many taps report a refusal as their only row.
            let walled = matches!(first.code, Code::LoginRequired | Code::Blocked);
            if extracts && walled && evidence.trouble.successes == 0 && accepted.rows.len() == 1 {
                return Err(first.clone());
            }
            let others = evidence.trouble.failures.len() - 1;
            let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
            accepted.warnings.push(format!("the tap went on after a failed request: {first}{more}"));
        }
        match evidence.unanswered.as_deref().map(needs_browser) {
            Some(error) if !self.trusts_static => return Err(error),
            error => accepted.warnings.extend(error.map(|it| it.message)),
        }
        Ok(accepted)
    }
}

/// Whether something earlier may be the real cause of this error.
fn is_symptom(error: &Error) -> bool {
    use Code::*;
    matches!(error.code, Script | NotFound | NotActionable | Empty | Drift | Timeout)
}

fn needs_browser(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("the tap asked for {what}, which takes a browser to answer"))
        .hint("Use a browser runtime. With --runtime http, the answer from the markup alone is taken, with a warning.")
}
