//! Runs an installed tap, which gets nothing of the user's unasked: no login, no secret, and no other source's rows.
//!
//! With no grant for a login it runs as a guest, so a public tap on a public site meets no question. All that is known
//! to be needed is asked for at once, before the tap starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Map;
use tap_base::{Code, Error, Result};
use tap_kernel::{Logins, Runtime, RuntimeInfo};
use tap_library::TapFile;

use super::context::{RunContext, TapCall};
use super::prepare;
use crate::check::verdict::RunOutput;
use crate::log::LogGuard;
use crate::manifest::args;
use crate::manifest::fields::{Intent, Manifest};
use crate::policy::access::{Access, AccessConfig, AssetRequest};
use crate::policy::allowlist::{hosts_from_args, hosts_of};
use crate::policy::consent::Question;
use crate::policy::grants::Asset;
use crate::runtimes::{RuntimeName, Tabs, TabsConfig, Target, login_sites};
use crate::tap::Tap;

/// Runs an installed tap that no other has called, or that another source's has.
pub async fn run(caller: &RunContext, call: TapCall<'_>, log: &LogGuard<'_>) -> Result<RunOutput> {
    let Tap { file, manifest, .. } = call.tap;
    let RuntimeInfo { name: runtime, can_confine, .. } = caller.tabs.browser.info();
    if !can_confine {
        let message =
            format!("{} is an installed tap, and the {runtime} runtime cannot keep one to its hosts", file.id());
        return Err(Error::new(Code::Unsupported, message).hint(
            "Nothing was started. Use --runtime chrome, or read the tap and make it your own with `tap forge save`.",
        ));
    }
    let args = args::resolve(manifest, file, call.args.clone(), None)?;
    let access = Arc::new(access_of(caller, call).await?);
    let mut context = RunContext { access: Some(access.clone()), ..caller.clone() };

    let (mut needed, write) = (access.missing_assets()?, caller.permit().write_question(call.tap, &args)?);
    // If it is asked anything, its logins are in the same question.
    if !needed.is_empty() || needs_login(manifest) || (write.is_some() && caller.options.consent.prompter.is_some()) {
        needed.extend(access.withheld_logins());
    }
    if !needed.is_empty() {
        context.is_write_agreed |= write.is_some();
        ask(caller, &access, needed, write).await?;
    }

    let GrantedRun { outcome, guest_refusal } = run_with_grants(&context, &access, call, log).await;
    let mut withheld = access.withheld_logins();
    if withheld.is_empty() && guest_refusal.is_some() {
        withheld = access.possible_logins();
    }
    if withheld.is_empty() {
        return outcome;
    }
    let Some(cause) = guest_refusal.or(outcome.as_ref().err().filter(|error| wants_login(error)).cloned()) else {
        return note_withheld_logins(caller, call.tap, access.command(&withheld, None), outcome).await;
    };

    // The site turned the guest away. A tap that has written nothing can run again with the login.
    let explain = |error: Error| Error { steps: vec![format!("without it: {cause}")], ..error };
    if manifest.intent == Intent::Write || caller.write_log.has_begun() {
        return Err(explain(access.denial(&withheld, None)));
    }
    ask(caller, &access, withheld, None).await.map_err(explain)?;
    caller.rewind_tape();
    run_with_grants(&context, &access, TapCall { tap: &Tap::load(file.clone()).await?, ..call }, log).await.outcome
}

/// Gets the grants that a sub-tap of an installed tap needs. Returns a context with tabs of its own for a sub-tap that
/// does not share its caller's grants.
pub async fn admit_sub_tap(caller: &RunContext, call: TapCall<'_>) -> Result<Option<RunContext>> {
    let Some(access) = &caller.access else { return Ok(None) };
    let needed = access.add_sub_tap(call.tap, call.args)?;
    if !needed.is_empty() {
        ask(caller, access, needed, None).await.inspect_err(|error| access.keep_refusal(error))?;
    }
    if access.is_shared_with(&call.tap.file) {
        return Ok(None);
    }
    Ok(Some(RunContext { access: None, ..isolate(caller, &call.tap.file, Tabs::new)? }))
}

/// Gives back the tabs of an isolated context. A guest's caller goes on from the address where the guest ended.
pub async fn rejoin(
    caller: &RunContext,
    isolated: &RunContext,
    tap: &Tap,
    outcome: Result<RunOutput>,
) -> Result<RunOutput> {
    if isolated.tabs.browser.info().is_guest && caller.is_sub_tap() {
        caller.tabs.continue_after(&isolated.tabs).await;
    }
    let warning = isolated.release_tab(tap, outcome.is_ok()).await;
    let mut output = outcome?;
    output.warnings.extend(warning);
    Ok(output)
}

async fn access_of(context: &RunContext, TapCall { tap, args, .. }: TapCall<'_>) -> Result<Access> {
    let (runner, target) = (&context.runner, &context.options.target);
    let mut required = runner.catalog().requirements(&tap.file, &tap.manifest, args).await;
    required.may_use_browser =
        target.runtime != RuntimeName::Http && (required.may_use_browser || target.requires_browser());
    let config = AccessConfig {
        home: runner.home.clone(),
        file: tap.file.clone(),
        target: runner.library.target(&tap.file),
        hosts_from_args: &hosts_from_args(tap, args, context.caller_hosts()) - &required.hosts,
        login_sites: match context.tabs.browser.info().logins {
            Logins::Listed(_) => Some(login_sites(&[target.profile(&runner.home)?])?),
            Logins::InCookies | Logins::Unknown => None,
        },
    };
    Access::new(config, required)
}

async fn ask(context: &RunContext, access: &Access, assets: BTreeSet<Asset>, write: Option<Question>) -> Result<()> {
    let consent = &context.options.consent;
    // Over MCP a question may start the call again, which must not repeat a write.
    let may_have_written = context.write_log.has_begun() || (context.is_write_agreed && context.is_sub_tap());
    access.ask(consent, AssetRequest { assets, write, may_ask: !(consent.agent && may_have_written) }).await
}

struct GrantedRun {
    outcome: Result<RunOutput>,
    /// Set if the tap could not run as a guest at all.
    guest_refusal: Option<Error>,
}

/// Runs the tap in the user's tabs if it has been granted a login, and else as a guest.
async fn run_with_grants(context: &RunContext, access: &Access, call: TapCall<'_>, log: &LogGuard<'_>) -> GrantedRun {
    let (file, mut guest_refusal) = (&call.tap.file, None);
    let run = async {
        if !access.granted_logins().is_empty() {
            return prepare::run(context, call, log).await;
        }
        let guest = isolate(context, file, |config| context.tabs.for_guest(config, file.source.name()))?;
        let outcome = rejoin(context, &guest, call.tap, prepare::run(&guest, call, log).await).await;
        guest_refusal = why_no_guest(&*context.tabs.browser, &*guest.tabs.browser);
        outcome
    };
    let outcome = run.await;
    GrantedRun { outcome: access.take_refusal().map_or(outcome, Err), guest_refusal }
}

/// A guest of the extension's browser runs in our own Chrome, which may not be installed.
fn why_no_guest(users: &dyn Runtime, guests: &dyn Runtime) -> Option<Error> {
    let status = guests.status();
    let is_substitute = status.is_requested && users.info().name != guests.info().name;
    status.guest_refusal.or_else(|| is_substitute.then(|| guests.check_available().err()).flatten())
}

/// A context with tabs of its own, for a tap that must not share its caller's cookies.
fn isolate(caller: &RunContext, file: &TapFile, open: impl FnOnce(&TabsConfig) -> Result<Tabs>) -> Result<RunContext> {
    let mut target: Target = caller.options.target.clone();
    if caller.is_sub_tap() {
        // The caller holds that tab.
        (target.session, target.tab) = (None, None);
    }
    let tabs = open(&TabsConfig {
        target: &target,
        ..caller.options.tabs_config(&caller.runner.home, &file.site, &file.name)
    })?;
    caller.browsers.lock().push(tabs.browser.clone());
    Ok(RunContext { tabs, ..caller.clone() })
}

/// Says that a guest's rows may not be those that the user would see, if the user may have a login there.
async fn note_withheld_logins(
    context: &RunContext,
    tap: &Tap,
    command: String,
    mut outcome: Result<RunOutput>,
) -> Result<RunOutput> {
    let browser = &context.tabs.browser;
    let may_have_login = match browser.info().logins {
        Logins::Listed(_) => true,
        Logins::InCookies => {
            let hosts = hosts_of(tap, &Map::new(), context.caller_hosts(), &context.runner.home)?;
            browser.has_login_for(None, &hosts).await
        }
        Logins::Unknown => !outcome.as_ref().is_ok_and(|output| output.runtime != browser.info().name),
    };
    if may_have_login {
        let notice = format!("it ran without your login. {command} grants that");
        match &mut outcome {
            Ok(output) => output.warnings.push(notice),
            Err(error) if error.code.is_symptom() || error.code == Code::HttpStatus => error.steps.push(notice),
            Err(_) => {}
        }
    }
    outcome
}

fn wants_login(error: &Error) -> bool {
    error.code == Code::LoginRequired || (error.code == Code::HttpStatus && error.status == Some(403))
}

/// A write that a guest made would be someone else's, so a declared write needs the login too.
fn needs_login(manifest: &Manifest) -> bool {
    let says_write = manifest.intent == Intent::Write && (manifest.declares("intent") || manifest.declares("access"));
    says_write
        || manifest.health.requires_auth
        || manifest.needs.iter().flatten().any(|need| need == "login" || need == "credentials")
}
