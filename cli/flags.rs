//! The flags that every command shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::error::{ContextKind, ErrorKind};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde_json::Value;
use tap_base::{Code, Error, Limits, Result};
use tap_changes::Mode;
use tap_runner::{Consent, Options, Report, RuntimeName, Target};
use url::Url;

use crate::output::{Format, Output, terminal_progress};
use crate::runtime_flag::RuntimeParser;
use crate::terminal::Terminal;

#[derive(Args, Debug)]
#[command(next_help_heading = "Shared flags", about = None, long_about = None)]
pub struct SharedFlags {
    /// A terminal gets a table, and a pipe gets JSON
    #[arg(short, long, global = true, ignore_case = true, overrides_with = "json")]
    pub format: Option<Format>,
    /// The same as -f json
    #[arg(long, global = true, overrides_with = "format")]
    pub json: bool,
    /// Print only these columns, in this order
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',', value_parser = parse_column)]
    pub columns: Option<Vec<String>>,
    /// Print at most this many rows
    #[arg(long, global = true, value_name = "ROWS")]
    pub limit: Option<usize>,
    /// Run this tap on each row's url, and add its columns
    #[arg(long, global = true, value_name = "SITE/NAME")]
    pub follow: Option<String>,
    /// Print only the rows that no earlier --new run with these arguments has printed
    #[arg(long, global = true, conflicts_with = "diff")]
    new: bool,
    /// Print the rows that were added, changed or removed since the last --diff run with these arguments
    #[arg(long, global = true)]
    diff: bool,
    /// With --new or --diff: the columns that identify a row [default: the tap's key]
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',', value_parser = parse_column)]
    pub by: Option<Vec<String>>,
    /// If the site has changed, repair the tap and run it again
    #[arg(long, global = true)]
    pub repair: bool,
    /// Where the tap runs
    #[arg(long, global = true, value_parser = RuntimeParser, default_value = "auto")]
    runtime: RuntimeName,
    /// The browser profile, which holds logins [default: default]
    #[arg(long, global = true, value_name = "NAME")]
    profile: Option<String>,
    /// Use this session's tab, which lasts between commands
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Show the browser's window
    #[arg(long, global = true)]
    headed: bool,
    /// Use a browser or an Electron app that is already running
    #[arg(long, global = true, value_name = "URL", value_parser = parse_endpoint, conflicts_with_all = ["headed", "profile"])]
    cdp: Option<Url>,
    /// With --cdp: use this tab, by its id or part of its address or title
    #[arg(long, global = true, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    tab: Option<String>,
    /// The time that the run may take
    #[arg(long, global = true, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Move a limit, such as heap=1024 (megabytes) or connect=20 (seconds); it may be repeated
    #[arg(long, global = true, value_name = "NAME=AMOUNT", value_parser = |setting: &str| Limits::default().with(setting).map(drop))]
    bound: Vec<()>,
    /// Fail with `drift` on any warning about the rows
    #[arg(long, global = true)]
    strict: bool,
    /// Agree to a tap that writes
    #[arg(short, long, global = true)]
    yes: bool,
    /// Stop before the first step that could change anything, and say what it is
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Requests a second to each origin, across processes; 0 is no limit [default: 2 with a login, and in a batch]
    #[arg(long, global = true, value_name = "N", value_parser = parse_rate)]
    rate: Option<f64>,
    /// Save the run's requests and replies, with credentials removed
    #[arg(long, global = true, value_name = "FILE.har", conflicts_with = "replay")]
    pub record: Option<PathBuf>,
    /// Answer each request from a recording, and send nothing
    #[arg(long, global = true, value_name = "FILE.har")]
    pub replay: Option<PathBuf>,
    /// Show the runtime and each request, on standard error
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl SharedFlags {
    /// A clap command that has only these flags.
    pub fn command() -> Command {
        Self::augment_args(Command::new("tap")).args_override_self(true)
    }

    /// Parses the flags and configures `output` from them. Returns `None` if they asked for help, which has been
    /// printed.
    pub fn parse(words: &[String], output: &mut Output) -> Result<Option<Self>> {
        let matches = parse(&mut Self::command(), words, output)?;
        let shared = matches.map(|matches| Self::from_arg_matches(&matches).expect("clap made these matches"));
        Ok(shared.inspect(|flags| output.configure(flags)))
    }

    /// Rejects the flags that only a tap's run has, except those in `accepted`. A user relies on these flags to record or
    /// prevent requests, or to be told only what is new, so a command that cannot honour them must not ignore them.
    pub fn refuse_tap_flags(&self, accepted: &[&str]) -> Result<()> {
        let flags = [
            ("record", self.record.is_some()),
            ("replay", self.replay.is_some()),
            ("follow", self.follow.is_some()),
            ("dry-run", self.dry_run),
            ("new", self.new),
            ("diff", self.diff),
            ("by", self.by.is_some()),
            ("repair", self.repair),
        ];
        let Some((flag, _)) = flags.into_iter().find(|(name, given)| *given && !accepted.contains(name)) else {
            return Ok(());
        };
        Err(Error::new(Code::Usage, format!("this command has no --{flag}")).hint("It is for running a tap."))
    }

    /// What to compare a run's rows for, if anything.
    pub fn change_mode(&self) -> Result<Option<Mode>> {
        change_mode(self.new, self.diff, self.by.is_some())
    }

    /// Builds the report of a built-in command, applying `--limit` and `--columns`. Each row has its cells in the order
    /// of `columns`.
    pub fn table<const N: usize>(
        &self,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [Value; N]>,
    ) -> Result<Report> {
        let columns = columns.map(String::from);
        let rows = rows.into_iter().take(self.limit.unwrap_or(usize::MAX));
        let mut report =
            Report::new(&columns, rows.map(|cells| columns.iter().cloned().zip(cells).collect()).collect::<Vec<_>>());
        if let Some(columns) = &self.columns {
            report.select_columns(columns)?;
        }
        Ok(report)
    }

    pub fn options(&self) -> Options {
        let target = Target {
            runtime: self.runtime.clone(),
            profile: self.profile.clone(),
            session: self.session.clone(),
            headed: self.headed,
            cdp: self.cdp.clone(),
            tab: self.tab.clone(),
            ..Target::default()
        };
        Options {
            target,
            timeout: self.timeout,
            strict: self.strict,
            dry_run: self.dry_run,
            rate: self.rate,
            consent: Consent { yes: self.yes, prompter: Terminal::if_present(), ..Consent::default() },
            progress: terminal_progress(),
            renewer: Some(Arc::new(tap_logins::Renewer)),
            ..Options::default()
        }
    }
}

pub fn change_mode(new: bool, diff: bool, has_key: bool) -> Result<Option<Mode>> {
    match (new, diff) {
        (true, true) => {
            Err(Error::new(Code::Usage, "--new and --diff contradict each other").hint("Give one of them."))
        }
        (false, false) if has_key => {
            Err(Error::new(Code::Usage, "--by names the key for --new or --diff").hint("Add one of them."))
        }
        _ => Ok(new.then_some(Mode::New).or(diff.then_some(Mode::Diff))),
    }
}

/// Reads the `--bound` flags before the rest. A tap's flags can be parsed only after it has loaded, and the limits
/// apply to loading too. Invalid values are skipped here, and clap rejects them later.
pub fn limits_in(words: &[String]) -> Limits {
    let flags: Vec<_> = words.iter().map(String::as_str).take_while(|word| *word != "--").collect();
    let settings = flags.iter().enumerate().filter_map(|(index, word)| match *word {
        "--bound" => flags.get(index + 1).copied(),
        _ => word.strip_prefix("--bound="),
    });
    settings.fold(Limits::default(), |limits, setting| limits.with(setting).unwrap_or(limits))
}

fn parse_column(text: &str) -> Result<String, String> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or_else(|| "a column's name is empty".into())
}

/// Parses the value of `--cdp`. A bare port means that port on this machine.
fn parse_endpoint(text: &str) -> Result<Url, String> {
    let address = match text.parse::<u16>() {
        Ok(port) => format!("http://127.0.0.1:{port}"),
        Err(_) if text.contains("://") => text.into(),
        Err(_) => format!("http://{text}"),
    };
    let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
    url.ok_or_else(|| "give a port, or an http:// or ws:// address".into())
}

fn parse_rate(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|rate| *rate == 0.0 || (0.001..=1e6).contains(rate))
        .ok_or_else(|| "give 0, or a number from 0.001".into())
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    const WEEK: f64 = 604_800.0;
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= WEEK);
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number of seconds above 0, and at most {WEEK}"))
}

/// Runs clap, and converts its errors to usage errors. Returns `None` if the words asked for help or the version, which
/// has been printed.
pub fn parse(command: &mut Command, words: &[String], output: &Output) -> Result<Option<ArgMatches>> {
    let error = match command.try_get_matches_from_mut(std::iter::once("tap").chain(words.iter().map(String::as_str))) {
        Ok(matches) => return Ok(Some(matches)),
        Err(error) => error,
    };
    let text = error.to_string();
    if matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::DisplayVersion
    ) {
        return output.text(&text).map(|()| None);
    }
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let usage = Error::new(Code::Usage, tap_base::text::one_line(message));
    let kinds = [ContextKind::SuggestedArg, ContextKind::SuggestedValue, ContextKind::SuggestedSubcommand];
    Err(match kinds.into_iter().find_map(|kind| error.get(kind)) {
        Some(suggestion) => usage.hint(format!("Did you mean `{suggestion}`?")),
        None => usage,
    })
}
