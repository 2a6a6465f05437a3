//! The forge turns a URL into a saved, tested tap, and diagnoses taps that have broken. The CLI and the MCP server both
//! use it.
//!
//! The code that reads a page and drafts a tap is JavaScript, in `js/`.

mod credentials;
pub mod demo;
mod diagnose;
mod doctor;
mod edit;
mod grounding;
mod inspect;
mod learn;
mod plan;
mod repair;
mod save;
pub mod scripts;
mod session;
mod test;
mod verify;
mod versions;

use std::sync::Arc;

pub use doctor::Check;
pub use inspect::Question;
pub use repair::Attendance;
use serde_json::{Map, Value};
pub use session::StepsQuestion;
use tap_base::Result;
use tap_library::TapFile;
use tap_net::wall::PageSnapshot;
use tap_runner::{Observer, Options, Report, RunRequest, Runner, RuntimeName, Tap};
pub use test::TestResult;

/// The MCP prompt that teaches an agent to forge.
pub const PROMPT: &str = include_str!("../prompt.md");

const SAMPLE_TEXT_LENGTH: usize = 160;
const SAMPLE_COLUMNS: usize = 40;

pub type Args = Map<String, Value>;

pub struct Forge {
    pub runner: Arc<Runner>,
    pub options: Options,
}

impl Forge {
    /// Runs a tap, and returns its result with a snapshot of the last page that it saw.
    async fn run_observed(&self, tap: Tap, args: Args, options: Options) -> (Result<Report>, Option<PageSnapshot>) {
        let observer = Observer::default();
        let options = Options { observer: Some(observer.clone()), ..options };
        let outcome = self
            .runner
            .run(tap, RunRequest { args, options, ..RunRequest::default() })
            .await
            .and_then(Report::require_complete);
        (outcome, observer.lock().take())
    }

    async fn run(&self, file: &TapFile, args: &Args, options: Options) -> Result<Report> {
        let tap = self.runner.load(file.clone()).await?;
        self.runner
            .run(tap, RunRequest { args: args.clone(), options, ..RunRequest::default() })
            .await?
            .require_complete()
    }

    /// The options, with `auto` replaced by the `http` runtime if no browser is available.
    fn available_options(&self) -> Options {
        let lacks_browser =
            self.options.target.runtime == RuntimeName::Auto && !self.options.has_browser(&self.runner.home);
        if lacks_browser { self.options.clone().on(RuntimeName::Http) } else { self.options.clone() }
    }

    /// The options for running code that the caller wrote.
    fn own_script_options(&self) -> Options {
        let mut options = self.available_options();
        options.consent.own_script = true;
        options
    }

    /// Finds the taps that `target` names: a site, `site/name` or a file's path.
    fn resolve_taps(&self, target: &str) -> Result<Vec<TapFile>> {
        if target.contains('/') || target.ends_with(".js") {
            self.runner.library.resolve(target).map(|file| vec![file])
        } else {
            self.runner.library.site(target)
        }
    }
}

/// The arguments to try a tap with: those given, or else its first example.
fn trial_args(tap: &Tap, given: Args) -> Args {
    if given.is_empty() { tap.manifest.examples.first().cloned().unwrap_or_default() } else { given }
}

/// The first `count` rows, with long values truncated to save an agent's tokens.
fn sample(rows: &[tap_runner::Row], count: usize) -> Value {
    let shorten = |(name, value): (&String, &Value)| {
        let text = tap_runner::plain(value);
        let shortened = tap_base::text::excerpt(&text, SAMPLE_TEXT_LENGTH);
        (name.clone(), if shortened == text { value.clone() } else { shortened.into() })
    };
    rows.iter().take(count).map(|row| Value::Object(row.iter().take(SAMPLE_COLUMNS).map(shorten).collect())).collect()
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().expect("it is an object").retain(|_, value| !value.is_null());
    object
}

/// Adds to the warnings of a result.
fn add_warnings(result: &mut Value, warnings: impl IntoIterator<Item = Value>) {
    let all: Vec<_> = result["warnings"].as_array().into_iter().flatten().cloned().chain(warnings).collect();
    if !all.is_empty() {
        result["warnings"] = all.into();
    }
}
