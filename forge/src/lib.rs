//! From a URL to a saved, tested tap, and back to health when it breaks. The CLI and the MCP server both call this.
//!
//! What reads a page and drafts a tap is JavaScript, in `js/`.

mod credentials;
mod demo;
mod diagnose;
mod doctor;
mod edit;
mod grounding;
mod inspect;
mod learn;
mod save;
pub mod scripts;
mod test;
mod verify;
mod versions;

use std::sync::Arc;

pub use demo::{Demo, demo};
pub use doctor::Check;
use serde_json::{Map, Value};
use tap_base::Result;
use tap_library::TapFile;
use tap_net::wall::PageSnapshot;
use tap_runner::{Observer, Options, Report, RunRequest, Runner, RuntimeName, Tap};
pub use test::Tested;

/// The MCP prompt that teaches an agent to forge.
pub const PROMPT: &str = include_str!("../prompt.md");

pub type Args = Map<String, Value>;

pub struct Forge {
    pub runner: Arc<Runner>,
    pub options: Options,
}

impl Forge {
    /// A run, and the last page that it saw.
    async fn observe(&self, tap: Tap, args: Args, options: Options) -> (Result<Report>, Option<PageSnapshot>) {
        let observer = Observer::default();
        let options = Options { observer: Some(observer.clone()), ..options };
        let outcome =
            self.runner.run(tap, RunRequest { args, options, ..RunRequest::default() }).await.and_then(Report::whole);
        (outcome, observer.lock().take())
    }

    async fn run(&self, file: &TapFile, args: &Args, options: Options) -> Result<Report> {
        let tap = self.runner.load(file.clone()).await?;
        self.runner.run(tap, RunRequest { args: args.clone(), options, ..RunRequest::default() }).await?.whole()
    }

    /// The options, kept to `http` if no browser can be had.
    fn at_hand(&self) -> Options {
        let lacks_browser =
            self.options.target.runtime == RuntimeName::Auto && !self.options.has_browser(&self.runner.home);
        if lacks_browser { self.options.clone().on(RuntimeName::Http) } else { self.options.clone() }
    }

    /// For code that the caller wrote.
    fn own_script(&self) -> Options {
        let mut options = self.at_hand();
        options.consent.own_script = true;
        options
    }

    /// The taps that `site`, `site/name` or a file's path means.
    fn select(&self, which: &str) -> Result<Vec<TapFile>> {
        match which.contains('/') || which.ends_with(".js") {
            true => self.runner.library.resolve(which).map(|it| vec![it]),
            false => self.runner.library.site(which),
        }
    }
}

/// The arguments to try a tap with: those given, or else its first example.
fn trial_args(tap: &Tap, given: Args) -> Args {
    if given.is_empty() { tap.manifest.examples.first().cloned().unwrap_or_default() } else { given }
}

/// A few rows with their long texts cut, for someone who pays by the word.
fn sample(rows: &[tap_runner::Row], count: usize) -> Value {
    let brief = |(name, value): (&String, &Value)| {
        let text = tap_runner::plain(value);
        let cut = tap_base::text::excerpt(&text, 160);
        (name.clone(), if cut == text { value.clone() } else { cut.into() })
    };
    rows.iter().take(count).map(|row| Value::Object(row.iter().take(40).map(brief).collect())).collect()
}
