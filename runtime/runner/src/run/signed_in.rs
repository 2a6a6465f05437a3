//! Runs a read on `http` with a login's cookies and tokens, and in the browser unless that answer is known to be its own.
//!
//! An answer is trusted if the page has no scripts. Otherwise the browser must have given the same rows, and the site must
//! refuse a login that has ended: where it gives a guest's rows instead, only its scripts could tell, or renew the login.

use std::collections::BTreeMap;
use std::sync::Arc;

use tap_base::{Code, Error, Result};
use tap_engine::RunInput;
use tap_kernel::{PageTokens, Runtime, StoredLogin};

use super::attempt::{self, Attempted, Prepared};
use super::auto::{has_written, reason_to_move, run_in_browser};
use super::context::{RunContext, TapCall};
use crate::check::learned::Fact;
use crate::check::verdict::{Observations, RunOutput};
use crate::options::Purpose;
use crate::tap::Tap;

type Pages = BTreeMap<String, PageTokens>;

pub async fn run(context: &RunContext, prepared: Prepared<'_>) -> Result<RunOutput> {
    let browser = &context.tabs.browser;
    let Some(StoredLogin { cookies, mut pages }) = browser.stored_login().await? else {
        return attempt::run(context, prepared, browser.clone()).await.outcome;
    };
    pages.retain(|origin, _| origin.parse().is_ok_and(|url| prepared.hosts.check_page(&url).is_ok()));
    let http = context.tabs.signed_in_http(Some(&cookies));
    let Attempted { outcome: first, observed } = try_on_http(context, prepared, &pages, http).await;
    let uncertainty = observed.kernel.uncertainty.as_ref();
    let resources = uncertainty.map(|uncertainty| format!("login\n{}", uncertainty.resources));
    let agreement = resources.as_ref().map(|resources| Fact::RuntimesAgree { resources });
    let fault = reason_to_move(&first, &observed).or_else(|| failed_request(&first, &observed));
    let is_declared = prepared.call.tap.manifest.needs_only_credentials();
    let is_check = matches!(context.options.purpose, Purpose::Check);
    let is_trusted = match (&fault, &first) {
        (Some(_), _) => false,
        (None, Err(_)) => true,
        (None, Ok(_)) if is_declared => !is_check || refuses_ended_login(context, prepared, &pages).await,
        (None, Ok(_)) => agreement.as_ref().is_none_or(|fact| prepared.learned.holds(fact)),
    };
    if is_trusted || has_written(&observed) {
        return first;
    }

    let reason = fault.as_ref().or(uncertainty.map(|uncertainty| &uncertainty.reason));
    tracing::info!(
        "{} moves to a browser: {}",
        prepared.call.tap.file.id(),
        reason.map_or("the site serves guests too", |reason| reason)
    );
    let second = run_in_browser(context, prepared, uncertainty.filter(|_| !is_declared)).await?;
    if is_declared || second.rows.is_empty() || !second.all_requests_succeeded {
        return Ok(second);
    }
    // The browser may only have renewed a token, and `http` deserves another try with that.
    let is_renewal = first.as_ref().is_err_and(|error| matches!(error.code, Code::LoginRequired | Code::Unsupported));
    if is_renewal && !prepared.learned.holds(&Fact::RenewedLogin) {
        prepared.learned.record(&Fact::RenewedLogin, true);
        return Ok(second);
    }
    let agrees = first.is_ok_and(|first| first.rows == second.rows && first.gap.is_none())
        && refuses_ended_login(context, prepared, &pages).await;
    agreement.iter().for_each(|agreement| prepared.learned.record(agreement, agrees));
    if agrees {
        prepared.learned.record(&Fact::RenewedLogin, false);
    } else {
        prepared.learned.record_needed_browser();
    }
    Ok(second)
}

/// A site may refuse our client by dropping its connection, and hide a page from an ended login behind any status.
fn failed_request(outcome: &Result<RunOutput>, observed: &Observations) -> Option<String> {
    let own = outcome.as_ref().map_or_else(Some, RunOutput::cause_of_gap);
    let mut errors = observed.history.failures.iter().map(|(_, error)| error).chain(own);
    let is_rate_limited = errors.clone().any(|error| error.code == Code::RateLimited);
    let failed =
        errors.find(|error| matches!(error.code, Code::Network | Code::Timeout | Code::HttpStatus | Code::Incomplete));
    failed.filter(|_| !is_rate_limited).map(Error::to_string)
}

async fn try_on_http(context: &RunContext, prepared: Prepared<'_>, pages: &Pages, http: Arc<dyn Runtime>) -> Attempted {
    let input = RunInput { is_trial: true, stored_pages: Some(pages), ..prepared.input };
    attempt::run(context, Prepared { input, ..prepared }, http).await
}

/// Whether the tap fails with no cookies and with spoiled tokens.
async fn refuses_ended_login(context: &RunContext, prepared: Prepared<'_>, pages: &Pages) -> bool {
    let Ok(tap) = Tap::load(prepared.call.tap.file.clone()).await else { return false };
    let spoiled = pages.iter().map(|(origin, tokens)| (origin.clone(), tokens.clone().spoiled())).collect();
    let prepared = Prepared { call: TapCall { tap: &tap, ..prepared.call }, ..prepared };
    // The page that it ends on is not the run's.
    let mut context = context.clone();
    context.options.observer = None;
    let Attempted { outcome, observed } =
        try_on_http(&context, prepared, &spoiled, context.tabs.signed_in_http(None)).await;
    // A script may throw only because its storage no longer parses, which says nothing of the site.
    let is_sites = |error: &Error| error.code != Code::Script || !observed.history.failures.is_empty();
    outcome.as_ref().is_err_and(is_sites) && reason_to_move(&outcome, &observed).is_some()
}
