//! `tap list` and `tap <site>`.

use clap::Command;
use serde_json::json;
use tap_base::Result;
use tap_base::text::closest;
use tap_library::TapFile;
use tap_runner::{Report, Runner, Summary, matches_query};

use crate::flags::SharedFlags;
use crate::output::Output;

const COLUMNS: [&str; 5] = ["site", "name", "source", "intent", "description"];

pub async fn all(words: &[String], shared: &SharedFlags, output: &Output) -> Result<()> {
    let runner = Runner::new()?;
    runner.library.load_errors().iter().for_each(|error| output.warn(&error.message));
    list(&runner, &runner.library.all(), words, shared, output).await
}

/// Lists one site's taps. An unknown site may be a mistyped command, so the error suggests the closest one.
pub async fn site(site: &str, commands: &Command, shared: &SharedFlags, output: &Output) -> Result<()> {
    let runner = Runner::new()?;
    let files = runner.library.site(site).map_err(|error| {
        match closest(site, commands.get_subcommands().map(Command::get_name)) {
            Some(suggestion) => error.hint(format!("Did you mean `tap {suggestion}`?")),
            None => error,
        }
    })?;
    list(&runner, &files, &[], shared, output).await
}

async fn list(
    runner: &Runner,
    files: &[TapFile],
    words: &[String],
    shared: &SharedFlags,
    output: &Output,
) -> Result<()> {
    let (mut rows, mut warnings) = (vec![], vec![]);
    for (file, summary) in files.iter().zip(runner.index.summaries(files).await) {
        match summary {
            Ok(Summary { intent, description }) => {
                if matches_query(file, &description, words.iter().map(String::as_str)) {
                    let (site, name, source) = (json!(file.site), json!(file.name), json!(file.source.name()));
                    rows.push([site, name, source, json!(intent), description.into()]);
                }
            }
            Err(error) => warnings.push(format!("{} does not load: {error}", file.id())),
        }
    }
    output.report(&Report { warnings, ..shared.table(COLUMNS, rows)? })
}
