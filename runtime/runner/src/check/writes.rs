//! Rewrites the error of a run that has already sent a write. The usual advice, to try again, could write twice.

use tap_base::text::{excerpt, one_line};
use tap_base::{Code, Error, Limits};
use tap_dom::{Document, Selector, Syntax};
use tap_net::Attempt;
use tap_net::wall::PageSnapshot;

const AFTER_INPUT: &str =
    "The tap's input did not lead there. If the page refused what was entered, check the arguments.";
/// Where pages put the reason for refusing a form.
const ERROR_MESSAGE_SELECTOR: &str = ":is([role=alert], [class*=error i], [id*=error i], .alert, .flash, .invalid-feedback):not([hidden], script, style, html, body)";

/// Adjusts an error to what the tap has written. `writes` are the writes that have ended, in order. `has_begun` is also
/// true for a write whose end was not observed.
pub fn explain(error: Error, writes: &[Attempt], has_begun: bool) -> Error {
    let is_replaceable = error.has_default_hint() || error.hint == AFTER_INPUT;
    let answer = |write: &Attempt| {
        format!("The site answered the tap's {} with {}", write.name(), write.status.unwrap_or_default())
    };
    match (writes.iter().rfind(|write| !write.is_refused()), writes.last()) {
        _ if matches!(error.code, Code::OutcomeUnknown | Code::Refused) => error,
        (Some(write), _) if has_no_answer(&error) || write.error.is_some() => unknown_outcome(&write.name(), &error),
        (Some(write), _) if is_replaceable || error.code == Code::Incomplete => error.hint(format!(
            "{}, and may have taken it or refused it. Look there before you run this again.",
            answer(write)
        )),
        (None, Some(refused))
            if is_replaceable
                && (error.code.is_symptom() || error.status == refused.status && error.code == Code::HttpStatus) =>
        {
            error.hint(format!("{}: it refused what was sent. Check the arguments.", answer(refused)))
        }
        (None, None) if has_begun && error.code == Code::NoBrowser => unknown_outcome("a write", &error),
        _ => error,
    }
}

/// Adjusts an error for a runtime that cannot see whether the tap's input or script sent a write.
pub fn after_unseen_write(error: Error) -> Error {
    if has_no_answer(&error) { unknown_outcome("a write", &error) } else { error }
}

/// Whether the error leaves open what the site did, and would usually advise trying again.
fn has_no_answer(error: &Error) -> bool {
    matches!(error.code, Code::Timeout | Code::Network | Code::NoBrowser | Code::RateLimited | Code::Limit)
        || (error.code == Code::HttpStatus && error.status >= Some(500))
}

fn unknown_outcome(write: &str, error: &Error) -> Error {
    let message = format!("{write} may or may not have taken effect, and then: {error}");
    Error { status: error.status, steps: error.steps.clone(), ..Error::new(Code::OutcomeUnknown, message) }
}

/// Adjusts the error of a tap that filled in a page and then did not find what should follow. Adds the page's own error
/// message, if it shows one.
pub fn after_input(mut error: Error, page: Option<&PageSnapshot>, limits: &Limits) -> Error {
    if !matches!(error.code, Code::NotFound | Code::Timeout | Code::HttpStatus | Code::OutcomeUnknown) {
        return error;
    }
    if let Some(document) = page.and_then(|page| Document::parse(&page.html, Syntax::Page, limits).ok()) {
        let selector = Selector::parse(ERROR_MESSAGE_SELECTOR).expect("it is a selector");
        let mut texts = document.select(document.root(), &selector).map(|node| one_line(&node.text()));
        if let Some(text) = texts.find(|text| !text.is_empty()) {
            error.steps.push(format!("the page says {:?}", excerpt(&text, 200)));
        }
    }
    if error.code == Code::NotFound && error.has_default_hint() { error.hint(AFTER_INPUT) } else { error }
}
