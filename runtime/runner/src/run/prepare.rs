//! Resolves a tap's arguments and hosts, chooses its runtime and gets consent, and then has it run.

use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use tap_base::{Code, Error, Result, register_secret};
use tap_engine::{RunInput, UndeclaredArg};
use tap_library::Secrets;
use tap_net::{Hosts, WriteMethods};
use url::Url;

use super::attempt::{self, Prepared};
use super::choice::{Choice, choose};
use super::context::{RunContext, TapCall};
use super::{auto, signed_in};
use crate::check::learned::{Fact, LearnedFacts};
use crate::check::verdict::RunOutput;
use crate::log::LogGuard;
use crate::manifest::arg_spec::plain;
use crate::manifest::args;
use crate::manifest::fields::{Dialect, Intent, Manifest};
use crate::policy::allowlist::hosts_of;
use crate::rows::report::parse_rows;
use crate::tap::Tap;

/// `args.limit` for an `extract` tap, where nothing sets it.
const DEFAULT_LIMIT: usize = 20;
const WEEK: Duration = Duration::from_hours(7 * 24);

/// A tap's arguments, converted and with their defaults.
struct Arguments {
    values: Map<String, Value>,
    undeclared: Vec<UndeclaredArg>,
    /// The `limit` that the tap was given, before any default of ours.
    limit: Option<usize>,
    /// A `transform`'s rows, if they came as an argument.
    rows: Option<Value>,
}

pub async fn run(context: &RunContext, call: TapCall<'_>, log: &LogGuard<'_>) -> Result<RunOutput> {
    let (tap @ Tap { file, manifest, .. }, options) = (call.tap, &context.options);
    let hosts = hosts_of(tap, call.args, context.caller_hosts(), &context.runner.home)?;
    let args = resolve_arguments(context, call)?;
    let address = address_of(tap, &args.values).await;
    // The arguments of our own commands are code, so nothing learned of one run would hold for the next.
    let folder = context.tabs.cache_folder.clone().filter(|_| !options.is_replay() && !file.source.is_command());
    let learned = LearnedFacts::new(folder, tap, &args.values, address.as_ref());

    let (choice, reason) = choose(context, manifest, address.as_ref(), &learned).await?;
    let hosts = authorize(context, tap, &args.values, choice, hosts).await?;
    let is_write = manifest.intent == Intent::Write;
    if is_write && !options.dry_run && !options.is_replay() {
        if let Some(job) = options.purpose.job() {
            job.write_guard.before_write().await?;
        }
        log.begin_write()?;
    }

    // A script cannot tell a wait on the rate limiter from a slow site, so the run's deadline is then the only bound.
    let min_try_time = if context.rate_limiter.pauses_deadline() { WEEK } else { options.timeout.unwrap_or_default() };
    let given: Vec<_> =
        call.args.keys().map(|name| manifest.arg(name).map_or(name, |spec| &spec.name).as_str()).collect();
    let time_left = context.deadline.saturating_duration_since(Instant::now());
    let reads_a_page = address.is_some() || manifest.dialect == Dialect::Run;
    let may_use_browser = matches!(choice, Choice::Browser | Choice::SignedInHttpFirst);
    let logins = expected_logins(context, may_use_browser)?;
    let input = RunInput {
        args: &args.values,
        given: &given,
        time_left: (!context.rate_limiter.pauses_deadline()).then_some(time_left.as_millis() as u64),
        rows: args.rows.as_ref().or(call.rows),
        undeclared: &args.undeclared,
        writes: is_write,
        post_is_write: manifest.write_methods == WriteMethods::AnyUnsafe,
        is_trial: choice == Choice::HttpFirst,
        awaits_late_changes: may_use_browser && reads_a_page && !learned.holds(&Fact::NoLateChanges),
        min_timeout: min_try_time.as_millis() as u64,
        dry_run: options.dry_run,
        clock_shift: options.tape.as_ref().map_or(0, |tape| tape.clock_shift()),
        logins: logins.as_deref(),
        stored_pages: None,
    };
    let prepared = Prepared { call, input, hosts: &hosts, learned: &learned, limit: args.limit };
    let runtime = if choice == Choice::Browser { context.tabs.browser.clone() } else { context.tabs.http() };
    tracing::info!("{} runs on {}: {reason}", file.id(), runtime.info().name);
    let outcome = match choice {
        Choice::HttpFirst => auto::run(context, prepared).await,
        Choice::SignedInHttpFirst => signed_in::run(context, prepared).await,
        Choice::Http | Choice::Browser => attempt::run(context, prepared, runtime).await.outcome,
    };
    let output = outcome.map_err(|error| args::blame_secret(error, manifest, file))?;
    apply_warnings(context, manifest, &args.undeclared, output)
}

/// The logins that the run's pages must show, if they are on their sites.
fn expected_logins(context: &RunContext, may_use_browser: bool) -> Result<Option<Vec<Value>>> {
    let options = &context.options;
    if options.is_replay() || options.purpose.is_exploring() {
        return Ok(None);
    }
    let has_logins = may_use_browser && !context.tabs.browser.info().is_guest;
    let sign_ins = if has_logins { options.target.sign_ins(&context.runner.home)? } else { vec![] };
    Ok(Some(sign_ins.iter().map(|it| json!({ "origin": it.origin, "signs": it.signs })).collect()))
}

fn resolve_arguments(context: &RunContext, call: TapCall) -> Result<Arguments> {
    let (Tap { file, manifest, .. }, options) = (call.tap, &context.options);
    let secrets = (!options.is_replay()).then(|| Secrets::of(&context.runner.home));
    let mut values = args::resolve(manifest, file, call.args.clone(), secrets.as_ref())?;
    // A tap may hand all its arguments to another, which needs only some.
    let undeclared = if context.is_sub_tap() { vec![] } else { args::undeclared(manifest, &values) };
    // The built-in taps read only what they declare.
    if let Some(arg) = undeclared.first().filter(|_| file.source.is_builtin()) {
        return Err(arg.error.clone());
    }
    let limit = values.get("limit").and_then(Value::as_u64).map(|limit| limit as usize);
    if manifest.dialect == Dialect::Extract {
        values.entry("limit").or_insert(DEFAULT_LIMIT.into());
    }
    let rows = match values.get("rows").filter(|_| manifest.dialect == Dialect::Transform) {
        Some(Value::String(text)) => Some(parse_rows(text)?),
        rows => rows.cloned(),
    };
    let public = manifest.without_secrets(&values);
    for secret in values.iter().filter(|(name, _)| !public.contains_key(*name)).map(|(_, value)| plain(value)) {
        register_secret(&secret);
        if let Some(tape) = &options.tape {
            tape.add_secrets([secret]);
        }
    }
    Ok(Arguments { values, undeclared, limit, rows })
}

/// The page of an `extract` tap, which is known before it runs.
async fn address_of(tap: &Tap, args: &Map<String, Value>) -> Option<Url> {
    if tap.manifest.dialect == Dialect::Extract { tap.engine.tap_url(args).await.ok()?.parse().ok() } else { None }
}

/// Gets the user's consent, and returns the hosts that the tap may then reach.
async fn authorize(
    context: &RunContext,
    tap: &Tap,
    args: &Map<String, Value>,
    choice: Choice,
    hosts: Hosts,
) -> Result<Hosts> {
    if context.options.is_replay() {
        return Ok(hosts);
    }
    let hosts = context.permit().check(tap, args, choice != Choice::Http, hosts).await?;
    Ok(match &context.access {
        Some(access) if !context.tabs.browser.info().is_guest => access.withhold_logins(hosts),
        _ => hosts,
    })
}

/// Applies `--strict`, and then adds the notes to the warnings.
fn apply_warnings(
    context: &RunContext,
    manifest: &Manifest,
    undeclared: &[UndeclaredArg],
    mut output: RunOutput,
) -> Result<RunOutput> {
    if context.options.strict && !output.warnings.is_empty() && output.gap.is_none() {
        let error = Error::new(Code::Drift, output.warnings.join("; "));
        return Err(error.hint("Without --strict, this is a warning and the rows are printed."));
    }
    output.warnings.append(&mut output.notes);
    // The tap has read these, if only by sending all its arguments on.
    let typos = undeclared.iter().filter_map(|arg| Some((&arg.name, args::suggest_arg(manifest, &arg.name)?)));
    output.warnings.extend(typos.map(|(name, meant)| format!("this tap has no --{name}. Did you mean --{meant}?")));
    Ok(output)
}
