//! `tap page`: runs one operation from the shell on a session's tab. Each command is a tap, defined with its operation
//! in `stdlib/`.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tap_base::text::{closest, excerpt};
use tap_base::{Code, Error, Result};
use tap_engine::PageCommand;
use tap_forge::Forge;
use tap_library::{TapFile, store};
use tap_runner::{Purpose, Report, Runner, Target};

use super::run;
use crate::flags::SharedFlags;
use crate::output::Output;

const DEFAULT_SESSION: &str = "default";

/// The commands that manage tabs, with their descriptions. They do not run in a tab, so they are not taps.
const TAB_COMMANDS: [(&str, &str); 3] = [
    ("steps", "Show what has been done since the last nav"),
    ("tabs", "List the sessions' tabs, or with --cdp, the browser's"),
    ("close", "Close the session's tab"),
];

/// The tap behind each operation, sorted by name.
pub fn operations() -> Vec<TapFile> {
    let defined = PageCommand::all().into_iter().map(|command| tap_runner::page_command(&command.name));
    let mut files: Vec<_> = defined.chain([tap_forge::scripts::network()]).collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}

pub async fn help(output: &Output) -> Result<()> {
    let files = operations();
    let described = files
        .iter()
        .zip(Runner::new()?.index.manifests(&files).await)
        .map(|(file, manifest)| Ok((file.name.as_str(), manifest?.description)));
    let all =
        described.chain(TAB_COMMANDS.map(|(name, about)| Ok((name, about.into())))).collect::<Result<Vec<_>>>()?;
    let lines: String = all.iter().map(|(name, about)| format!("  {name:17}{about}\n")).collect();
    output.text(&format!("Act on a tab that lasts between commands\n\nUsage: tap page <OPERATION> [ARGS] [--session NAME]\n\nOperations:\n{lines}"))
}

pub async fn run(name: &str, before: Vec<String>, after: Vec<String>, output: &mut Output) -> Result<()> {
    let runner = Runner::new()?;
    if let Some((_, about)) = TAB_COMMANDS.iter().find(|(command, _)| *command == name) {
        if after.iter().any(|word| crate::argv::is_help(word)) {
            return output.text(
                &SharedFlags::command()
                    .about(about)
                    .override_usage(format!("tap page {name}"))
                    .render_help()
                    .to_string(),
            );
        }
        let Some(shared) = SharedFlags::parse(&[before, after].concat(), output)? else { return Ok(()) };
        shared.refuse_tap_flags(&[])?;
        return output.report(&match name {
            "steps" => steps(runner, &shared).await?,
            _ => tabs(&runner, name == "close", &shared).await?,
        });
    }
    let tap = runner.load(find(name)?).await?;
    let (name, invocation) = (tap.file.name.clone(), format!("tap page {}", tap.file.name));
    let Some((mut request, shared)) = run::parse_request(&tap.manifest, &invocation, before, after, output)? else {
        return Ok(());
    };
    if let Some(unknown) = request.args.keys().find(|key| tap.manifest.arg(key).is_none()) {
        return Err(Error::new(Code::Usage, format!("`{invocation}` has no --{unknown}")));
    }
    shared.refuse_tap_flags(&["record", "replay", "follow", "dry-run"])?;
    let options = &mut request.options;
    options.purpose = if name == "tap" { Purpose::Rows } else { Purpose::Explore };
    options.target = session_of(&shared);
    let path = request.args.get("path").and_then(Value::as_str).map(String::from);
    let report = run::run_with_tape(&runner, tap, request, &shared).await?;
    if name == "state" && !output.is_explicit {
        report.warnings.iter().for_each(|warning| output.warn(warning));
        return output.text(&state_text(&report));
    }
    output.report(&match path {
        Some(path) => save_screenshot(report, Path::new(&path))?,
        None => report,
    })
}

/// The tab that the flags name, or else the default session's.
pub fn session_of(shared: &SharedFlags) -> Target {
    let target = shared.options().target;
    Target { session: target.session.or(target.tab.is_none().then(|| DEFAULT_SESSION.into())), ..target }
}

async fn steps(runner: Arc<Runner>, shared: &SharedFlags) -> Result<Report> {
    const COLUMNS: [&str; 3] = ["action", "target", "value"];
    let steps = Forge { runner, options: shared.options() }.steps(&session_of(shared)).await?;
    shared.table(COLUMNS, steps.iter().map(|step| COLUMNS.map(|name| step[name].clone())))
}

/// Finds an operation's tap, ignoring case, `-` and `_`: `press-key` and `presskey` both find `pressKey`.
pub fn find(name: &str) -> Result<TapFile> {
    let (files, normalized) = (operations(), name.replace(['-', '_'], ""));
    files.iter().find(|file| file.name.eq_ignore_ascii_case(&normalized)).cloned().ok_or_else(|| {
        let suggestion =
            closest(name, files.iter().map(|file| file.name.as_str()).chain(TAB_COMMANDS.map(|(name, _)| name)));
        Error::new(Code::Usage, format!("there is no operation `{name}`")).hint(
            suggestion
                .map_or("`tap page` lists them.".into(), |suggestion| format!("Did you mean `tap page {suggestion}`?")),
        )
    })
}

/// Renders the result of `tap page state` as plain text, since JSON would only add escapes.
pub fn state_text(report: &Report) -> String {
    let field = |name| report.rows.first().and_then(|row| row.get(name)).map(tap_runner::plain).unwrap_or_default();
    let [title, url, text, part, parts] = ["title", "url", "text", "part", "parts"].map(field);
    let more = if parts == "1" { String::new() } else { format!("\n(part {part} of {parts})") };
    format!("{}\n{}\n\n{text}{more}", excerpt(&title, 100), excerpt(&url, 300))
}

fn save_screenshot(report: Report, path: &Path) -> Result<Report> {
    let url = report.rows.first().and_then(|row| row.get("image")?.as_str()).unwrap_or_default();
    let bytes = BASE64_STANDARD.decode(url.rsplit(',').next().unwrap_or_default()).unwrap_or_default();
    if bytes.is_empty() {
        return Err(Error::new(Code::Usage, "there is no picture to save").hint("Leave out --limit and --columns."));
    }
    store::replace(path, &bytes).map_err(|error| error.hint("Check the file's path."))?;
    let row = [("path".into(), json!(path)), ("bytes".into(), json!(bytes.len()))].into_iter().collect();
    Ok(Report { warnings: report.warnings, ..Report::new(&[], vec![row]) })
}

async fn tabs(runner: &Runner, close: bool, shared: &SharedFlags) -> Result<Report> {
    let mut options = shared.options();
    options.target.session.get_or_insert_with(|| DEFAULT_SESSION.into());
    let browser = options.tabs(&runner.home, "page", if close { "close" } else { "tabs" })?.browser;
    if close {
        return shared.table(["closed"], [[json!(browser.close_session().await?)]]);
    }
    let tabs = browser.tabs().await?;
    let rows = tabs.into_iter().map(|tab| [json!(tab.session), json!(tab.id), json!(tab.url), json!(tab.title)]);
    shared.table(["session", "id", "url", "title"], rows)
}
