//! The flags that every command shares.

use std::time::Duration;

use clap::error::{ContextKind, ErrorKind};
use clap::{ArgMatches, Args, Command, ValueEnum};
use tap_kernel::{Code, Error, Result};
use tap_runner::{Options, Runtime};

use crate::output::{Format, Output};

#[derive(Args, Debug)]
#[command(next_help_heading = "Shared flags", about = None, long_about = None)]
pub struct Shared {
    /// A terminal gets a table, and a pipe gets JSON
    #[arg(short, long, global = true, ignore_case = true, overrides_with = "json")]
    pub format: Option<Format>,
    /// The same as -f json
    #[arg(long, global = true, overrides_with = "format")]
    pub json: bool,
    /// Print only these columns, in this order
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',', value_parser = trimmed)]
    pub columns: Option<Vec<String>>,
    /// Print at most this many rows
    #[arg(long, global = true, value_name = "ROWS")]
    pub limit: Option<usize>,
    /// Where the tap runs
    #[arg(long, global = true, ignore_case = true, default_value = "auto")]
    runtime: RuntimeName,
    /// The time that the run may take
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Fail with `drift` on any warning about the rows
    #[arg(long, global = true)]
    strict: bool,
    /// Agree to a tap that writes
    #[arg(short, long, global = true)]
    yes: bool,
    /// Show the runtime and each request, on standard error
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum RuntimeName {
    Auto,
    Http,
    #[value(alias = "playwright")]
    Chrome,
    Extension,
}

impl Shared {
    pub fn options(&self) -> Options {
        let runtime = match self.runtime {
            RuntimeName::Auto => Runtime::Auto,
            RuntimeName::Http => Runtime::Http,
            RuntimeName::Chrome => Runtime::Chrome,
            RuntimeName::Extension => Runtime::Extension,
        };
        Options { runtime, timeout: self.timeout, strict: self.strict }
    }
}

fn trimmed(text: &str) -> Result<String, String> {
    Some(text.trim().to_owned()).filter(|it| !it.is_empty()).ok_or_else(|| "a column's name is empty".into())
}

fn seconds(text: &str) -> Result<Duration, String> {
    const WEEK: f64 = 604_800.0;
    let seconds = text.parse().ok().filter(|it| *it > 0.0 && *it <= WEEK);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number of seconds above 0, and at most {WEEK}"))
}

/// Gives nothing if the words asked for help or the version, which has then been printed.
pub fn parse(command: &mut Command, words: &[String], output: &Output) -> Result<Option<ArgMatches>> {
    let error = match command.try_get_matches_from_mut(std::iter::once("tap").chain(words.iter().map(String::as_str))) {
        Ok(matches) => return Ok(Some(matches)),
        Err(error) => error,
    };
    let text = error.to_string();
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        return output.text(&text).map(|()| None);
    }
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let usage = Error::new(Code::Usage, message.split_whitespace().collect::<Vec<_>>().join(" "));
    let kinds = [ContextKind::SuggestedArg, ContextKind::SuggestedValue, ContextKind::SuggestedSubcommand];
    Err(match kinds.into_iter().find_map(|kind| error.get(kind)) {
        Some(meant) => usage.hint(format!("Did you mean `{meant}`?")),
        None => usage,
    })
}
