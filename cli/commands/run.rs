//! `tap <site> <name>` and `tap run`.

use std::io::IsTerminal;
use std::sync::Arc;

use serde_json::Value;
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result};
use tap_changes::Changes;
use tap_forge::Forge;
use tap_library::{TapFile, store};
use tap_net::tape::{Recording, Tape};
use tap_runner::{Dialect, Manifest, Report, RunRequest, Runner, Tap, parse_rows};

use crate::flags::SharedFlags;
use crate::output::Output;
use crate::{argv, help, input};

/// Runs `tap <site> <name>`. `before` holds the flags before the tap's name, and `after` the words after it.
pub async fn by_name(
    site: &str,
    name: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<()> {
    let runner = Runner::new()?;
    let file = runner.library.find(site, name, None)?;
    run(&runner, file, &format!("tap {} {}", shell_quote(site), shell_quote(name)), before, after, output).await
}

/// Runs the tap that `target` names: `site/name`, `source:site/name` or a file's path.
pub async fn by_target(target: &str, before: Vec<String>, after: Vec<String>, output: &mut Output) -> Result<()> {
    let runner = Runner::new()?;
    let file = runner.library.resolve(target)?;
    run(&runner, file, &format!("tap run {}", shell_quote(target)), before, after, output).await
}

async fn run(
    runner: &Arc<Runner>,
    file: TapFile,
    invocation: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<()> {
    // Help uses the indexed manifest, so the tap need not be loaded.
    if after.iter().any(|word| argv::is_help(word))
        && let Some(Ok(manifest)) = runner.index.manifests(std::slice::from_ref(&file)).await.pop()
        && argv::split_tap_words(after.clone(), &manifest, &SharedFlags::command())?.help
    {
        return parse_request(&manifest, invocation, before, after, output).map(drop);
    }
    let (tap, origin_note) = if before.iter().chain(&after).any(|word| may_not_connect(word)) {
        (runner.load(file).await?, None)
    } else {
        runner.load_and_connect(file).await.map(|(tap, note)| (tap, Some(note)))?
    };
    let Some((mut request, shared)) = parse_request(&tap.manifest, invocation, before, after, output)? else {
        return Ok(());
    };
    let Some(mode) = shared.change_mode()? else {
        output.report(&run_with_tape(runner, tap, request, &shared).await?)?;
        origin_note.into_iter().for_each(|note| runner.remember_origin(note));
        return Ok(());
    };
    shared.refuse_tap_flags(&["record", "follow", "new", "diff", "by", "repair"])?;
    let mut changes = Changes::begin(&runner.home, &tap, &mut request, mode, shared.by.clone()).await?;
    let report = changes.compare(run_with_tape(runner, tap, request, &shared).await?)?;
    origin_note.into_iter().for_each(|note| runner.remember_origin(note));
    if output.deliver(&report)? { changes.commit() } else { Ok(()) }
}

/// Whether a word is a flag under which our own client may send nothing.
fn may_not_connect(word: &str) -> bool {
    const FLAGS: [&str; 8] = ["--replay", "--dry", "--runtime", "--cdp", "--session", "--headed", "--tab", "--profile"];
    argv::is_help(word) || FLAGS.iter().any(|flag| word.starts_with(flag))
}

/// Runs a tap, applying `--record` or `--replay`. A failed run is recorded too, since that is the one to investigate.
pub async fn run_with_tape(
    runner: &Arc<Runner>,
    tap: Tap,
    mut request: RunRequest,
    shared: &SharedFlags,
) -> Result<Report> {
    if shared.repair && (shared.replay.is_some() || shared.record.is_some()) {
        return Err(Error::new(Code::Usage, "--repair does not go with --record or --replay")
            .hint("A repair makes a recording of its own."));
    }
    if let Some(path) = &shared.replay {
        let recording = Recording::from_har(&input::text(Some(path))?, &path.display().to_string())?;
        request.options.tape = Some(Arc::new(Tape::replaying(recording)));
    }
    let Some(path) = &shared.record else {
        let forge = Forge { runner: runner.clone(), options: shared.options() };
        return if shared.repair { forge.run_repairing(tap, request).await } else { runner.run(tap, request).await };
    };
    let tape = request.options.tape.insert(Arc::new(Tape::blank())).clone();
    let outcome = runner.run(tap, request).await;
    let saved = store::replace(path, tape.recording().to_har().as_bytes());
    // Failing to save the recording is only a warning, so that a full disk does not lose the result of a write.
    outcome.map(|mut report| {
        report.warnings.extend(saved.err().map(|error| error.message));
        report
    })
}

/// Builds a run request from the command line. Returns `None` if the words asked for help, which has been printed.
pub fn parse_request(
    manifest: &Manifest,
    invocation: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<Option<(RunRequest, SharedFlags)>> {
    let tap_words = argv::split_tap_words(after, manifest, &SharedFlags::command())?;
    if tap_words.help {
        return output.text(&help::render(invocation, manifest, &SharedFlags::command())).map(|()| None);
    }
    let Some(shared) = SharedFlags::parse(&[before, tap_words.shared].concat(), output)? else { return Ok(None) };
    if let Some(format) = &manifest.format {
        output.set_default_format(format);
    }
    tap_words.warnings.iter().for_each(|warning| output.warn(warning));
    let piped = manifest.dialect == Dialect::Transform && !tap_words.args.contains_key("rows");
    let rows = piped.then(|| read_rows(output)).transpose()?;
    let (options, columns, follow) = (shared.options(), shared.columns.clone(), shared.follow.clone());
    Ok(Some((RunRequest { args: tap_words.args, rows, options, columns, follow, limit: shared.limit }, shared)))
}

fn read_rows(output: &Output) -> Result<Value> {
    if std::io::stdin().is_terminal() {
        return Err(Error::new(Code::Usage, "this tap reads rows from standard input")
            .hint("Pipe another tap into it, or give --rows with JSON or CSV."));
    }
    let text = input::text(None)?;
    if text.is_empty() {
        output.warn("standard input was empty");
    }
    parse_rows(&text)
}
