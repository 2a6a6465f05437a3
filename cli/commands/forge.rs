//! `tap forge`, `tap test` and `tap doctor`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};
use tap_base::{Code, Error, Result};
use tap_forge::{Attendance, Check, Forge, Question, StepsQuestion, TestResult};
use tap_runner::{Intent, Runner};

use super::page::session_of;
use crate::flags::SharedFlags;
use crate::input;
use crate::output::Output;
use crate::terminal::wait_for_enter;

#[derive(Args)]
#[command(arg_required_else_help = true, subcommand_negates_reqs = true, subcommand_precedence_over_arg = true)]
pub struct ForgeArgs {
    #[command(flatten)]
    question: QuestionArgs,
    /// What to call the tap
    #[arg(long = "as", value_name = "SITE/NAME", required = true)]
    id: Option<String>,
    #[command(subcommand)]
    step: Option<Step>,
}

#[derive(Args)]
struct QuestionArgs {
    /// A list, a search, a record, a feed or a JSON API. More addresses of one kind show what varies
    #[arg(required = true, value_name = "URL")]
    urls: Vec<String>,
    /// Make this value of the address, or of the API call behind it, an argument; it may be repeated
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = parse_pair)]
    marks: Vec<(String, String)>,
    /// A value on the page, and the name for its column; it may be repeated
    #[arg(long = "example", value_name = "NAME=VALUE", value_parser = parse_pair)]
    examples: Vec<(String, String)>,
    /// How many pages of a list the tap reads by default [default: 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pages: Option<u32>,
    /// Take this finding of `inspect`, such as another list
    #[arg(long)]
    key: Option<String>,
}

impl QuestionArgs {
    fn parse(self) -> Result<Question> {
        let Self { urls, marks, examples, pages, key } = self;
        Ok(Question {
            urls,
            marks: by_name("arg", marks)?,
            examples: by_name("example", examples)?,
            pages,
            key,
            steps: None,
        })
    }
}

#[derive(Args)]
struct StepsArgs {
    /// What to call the tap
    #[arg(long = "as", value_name = "SITE/NAME")]
    id: String,
    /// Make this value, which was typed or chosen, an argument; it may be repeated
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = parse_pair)]
    marks: Vec<(String, String)>,
    /// Whether the steps read or write [default: as their requests show]
    #[arg(long, value_parser = ["read", "write"])]
    intent: Option<String>,
}

impl StepsArgs {
    fn parse(self) -> Result<StepsQuestion> {
        let (site, name) = split_id(&self.id)?;
        let intent = self.intent.map(|intent| if intent == "read" { Intent::Read } else { Intent::Write });
        Ok(StepsQuestion { site: site.into(), name: name.into(), marks: by_name("arg", self.marks)?, intent })
    }
}

fn split_id(id: &str) -> Result<(&str, &str)> {
    id.split_once('/').ok_or_else(|| {
        Error::new(Code::Usage, format!("`{id}` is not a site and a name")).hint("Write them as in --as github/stars.")
    })
}

fn by_name(flag: &str, pairs: Vec<(String, String)>) -> Result<Map<String, Value>> {
    pairs.into_iter().try_fold(Map::new(), |mut all, (name, value)| match all.insert(name.clone(), value.into()) {
        None => Ok(all),
        Some(_) => {
            Err(Error::new(Code::Usage, format!("--{flag} names `{name}` twice")).hint("Give each name one value."))
        }
    })
}

fn parse_pair(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write a name, `=` and a value, as in title=Dune")?;
    Ok((name.trim().into(), value.into()))
}

impl ForgeArgs {
    pub fn is_verify(&self) -> bool {
        matches!(self.step, Some(Step::Verify { .. }))
    }
}

#[derive(Subcommand)]
enum Step {
    /// Make a tap of the steps that `tap page` has taken since its last nav. It sends nothing
    Session(StepsArgs),
    /// Open a window, and make a tap of what you do there
    Record {
        url: String,
        #[command(flatten)]
        steps: StepsArgs,
    },
    /// Report where a page's data comes from, with a draft of a tap
    Inspect(QuestionArgs),
    /// Run an expression on a page, or a whole tap, and compare its rows with the page
    Verify {
        #[arg(required_unless_present = "file")]
        url: Option<String>,
        /// JavaScript that gives rows
        #[arg(required_unless_present = "file", conflicts_with = "file", allow_hyphen_values = true)]
        expression: Option<String>,
        /// A tap's file, or - for standard input
        #[arg(long, value_name = "F")]
        file: Option<PathBuf>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Go back to a tap's previous version, with its recording and plan
    Undo {
        #[arg(value_name = "SITE/NAME")]
        tap: String,
    },
    /// Add a tap to your own, with a learned contract and a recording
    Save {
        site: String,
        name: String,
        /// The tap's file, or - for standard input
        #[arg(long, value_name = "F")]
        file: PathBuf,
        #[command(flatten)]
        trial: Trial,
    },
}

#[derive(Args)]
struct Trial {
    /// The arguments to run the tap with [default: its first example]
    #[arg(long, value_name = "JSON", value_parser = parse_object)]
    args: Option<Map<String, Value>>,
}

fn parse_object(text: &str) -> Result<Map<String, Value>, serde_json::Error> {
    serde_json::from_str(&tap_base::json::quote_unsafe_integers(text))
}

fn new_forge(shared: &SharedFlags) -> Result<Forge> {
    Ok(Forge { runner: Runner::new()?, options: shared.options() })
}

pub async fn run(ForgeArgs { question, id, step }: ForgeArgs, shared: &SharedFlags, output: &Output) -> Result<()> {
    let forge = new_forge(shared)?;
    output.object(&match step {
        Some(Step::Session(steps)) => forge.forge_session(&session_of(shared), &steps.parse()?).await?,
        Some(Step::Record { url, steps }) => {
            forge.forge_recorded(&url, &steps.parse()?, wait_for_enter("Do the steps", output)).await?
        }
        Some(Step::Undo { tap }) => forge.undo(&forge.runner.library.resolve(&tap)?)?,
        Some(Step::Inspect(question)) => forge.inspect(&question.parse()?).await?,
        Some(Step::Verify { url, file: Some(file), trial, .. }) => {
            match (file.to_string_lossy(), trial.args.unwrap_or_default()) {
                (path, args) if path == "-" => forge.verify_code(&input::text(None)?, args, url.as_deref()).await?,
                (path, args) => forge.verify_tap(forge.runner.library.resolve(&path)?, args, url.as_deref()).await?,
            }
        }
        Some(Step::Verify { url, expression, .. }) => {
            forge.verify_expression(&url.unwrap_or_default(), &expression.unwrap_or_default()).await?
        }
        Some(Step::Save { site, name, file, trial }) => {
            forge.save(&site, &name, &input::text(Some(&file))?, trial.args.unwrap_or_default()).await?
        }
        None => {
            let id = id.unwrap_or_default();
            let (site, name) = split_id(&id)?;
            forge.forge(&question.parse()?, site, name).await?
        }
    })
}

pub async fn repair(target: &str, shared: &SharedFlags, output: &Output) -> Result<()> {
    let forge = new_forge(shared)?;
    output.object(&forge.repair(&forge.runner.library.resolve(target)?, Attendance::Attended).await?)
}

pub async fn test(target: Option<&str>, shared: &SharedFlags, output: &Output) -> Result<()> {
    let results = new_forge(shared)?.test(target).await?;
    let rows = results.iter().map(|TestResult { tap, outcome }| {
        let (status, detail) = match outcome {
            Some(Ok(rows)) => ("passed", tap_base::text::count(*rows, "row")),
            Some(Err(error)) => ("failed", error.to_string()),
            None => ("untested", "it has no recording: `tap forge save` makes one for a tap that reads".into()),
        };
        [json!(tap), json!(status), json!(detail)]
    });
    output.report(&shared.table(["tap", "status", "detail"], rows)?)?;
    if results.iter().all(|result| result.outcome.is_none()) {
        output.warn("nothing was tested");
    }
    first_failure(results.into_iter().filter_map(|result| Some((result.tap, result.outcome?.err()?))).collect())
}

pub async fn doctor(target: Option<&str>, shared: &SharedFlags, output: &Output) -> Result<()> {
    let checks = new_forge(shared)?.doctor(target, shared.repair).await?;
    let cells = |check: &Check| [json!(check.name), json!(check.status), json!(check.detail), check.repair.clone()];
    let mut report = shared.table(["check", "status", "detail", "repair"], checks.iter().map(cells))?;
    if output.is_table() && shared.columns.is_none() {
        report.columns.pop();
    }
    output.report(&report)?;
    first_failure(checks.into_iter().filter_map(|check| Some((check.name, check.failure?))).collect())
}

/// Returns the first failure, which sets the exit status. The caller has already printed them all as rows.
fn first_failure(failures: Vec<(String, Error)>) -> Result<()> {
    let more = if failures.len() > 1 { format!(" (and {} more)", failures.len() - 1) } else { String::new() };
    failures
        .into_iter()
        .next()
        .map_or(Ok(()), |(name, error)| Err(Error { message: format!("{name}: {error}{more}"), ..error }))
}
