//! All that `tap` prints. Data goes to standard output, and everything else to standard error.

mod cells;
mod formats;
mod log;

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::ValueEnum;
pub use formats::Format;
pub use log::{Progress, prompt};
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_platform::Blocking;
use tap_runner::Report;

use crate::flags::SharedFlags;

#[derive(Clone)]
pub struct Output {
    format: Format,
    /// Whether the user named it.
    pub is_explicit: bool,
}

impl Output {
    /// An error can come before the flags have been parsed, and must still be in the format that was asked for.
    pub fn new(words: &[String]) -> Self {
        log::install();
        let named = words.iter().enumerate().rev().find_map(|(index, word)| {
            let name = match word.as_str() {
                "--json" => "json",
                "-f" | "--format" => words.get(index + 1)?,
                word => word.strip_prefix("--format=").or(word.strip_prefix("-f"))?,
            };
            Format::from_str(name, true).ok()
        });
        Self { format: named.unwrap_or_else(default_format), is_explicit: named.is_some() }
    }

    pub fn configure(&mut self, shared: &SharedFlags) {
        self.format = match (shared.format, shared.json) {
            // Clap keeps both when a command's name stands between them. `new` has seen which came last.
            (Some(_), true) => self.format,
            (None, true) => Format::Json,
            (named, false) => named.unwrap_or_else(default_format),
        };
        self.is_explicit = shared.format.is_some() || shared.json;
        log::set_verbose(shared.verbose);
    }

    /// A tap's own format, which yields to the user's.
    pub fn set_default_format(&mut self, name: &str) {
        self.format = self.explicit_format().or(Format::from_str(name, true).ok()).unwrap_or(self.format);
    }

    pub fn explicit_format(&self) -> Option<Format> {
        self.is_explicit.then_some(self.format)
    }

    pub fn is_table(&self) -> bool {
        self.format == Format::Table
    }

    /// Rows that are incomplete are printed, and then fail.
    pub fn report(&self, report: &Report) -> Result<()> {
        report.warnings.iter().for_each(|warning| self.warn(warning));
        write_out(|out| self.format.write(report, out))?;
        report.incomplete.clone().map_or(Ok(()), Err)
    }

    /// One finding that is no table: JSON for a program, and YAML for a person.
    pub fn object(&self, value: &Value) -> Result<()> {
        if self.format.is_json() {
            write_out(|out| formats::json_line(value, out))
        } else {
            self.text(&serde_saphyr::to_string(value).expect("JSON can be written as YAML"))
        }
    }

    pub fn text(&self, text: &str) -> Result<()> {
        write_out(|out| writeln!(out, "{}", cells::sanitize(text.trim_end())))
    }

    /// Text that was not converted goes into a pipe as it came.
    pub fn document(&self, text: &str, is_converted: bool) -> Result<()> {
        if is_converted || io::stdout().is_terminal() { self.text(text) } else { self.raw(text) }
    }

    /// One line of a stream. Gives whether anyone still reads it.
    pub fn line(&self, value: &impl serde::Serialize) -> Result<bool> {
        try_write_out(|out| formats::json_line(value, out))
    }

    /// The content of a file, as it is.
    pub fn raw(&self, text: &str) -> Result<()> {
        write_out(|out| out.write_all(text.as_bytes()))
    }

    /// For the person at the terminal.
    pub fn say(&self, text: &str) {
        log::line(text);
    }

    pub fn warn(&self, warning: &str) {
        log::line(&format!("warning: {warning}"));
    }

    /// With a JSON format, this is one line of JSON. Either way it is the last thing on standard error.
    pub fn error(&self, error: &Error) {
        if self.format.is_json() {
            return log::last_line(&cells::sanitize_json(&json!({ "error": error })));
        }
        let mut lines = vec![format!("error[{}]: {}", error.code, error.message)];
        if let Some(at) = error.location.as_ref().filter(|at| !at.text.is_empty()) {
            lines.push(format!("  {} | {}", at.line, at.text.trim()));
        }
        lines.extend(error.steps.iter().map(|step| format!("  - {step}")));
        lines.push(format!("hint: {}", error.hint));
        log::last_line(&lines.join("\n"));
    }
}

fn default_format() -> Format {
    if io::stdout().is_terminal() { Format::Table } else { Format::Json }
}

/// A reader that has seen enough, as `head` has, is no failure.
fn write_out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    try_write_out(write).map(drop)
}

/// Gives whether it was taken.
fn try_write_out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool> {
    let mut out = BufWriter::new(Blocking(io::stdout().lock()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if !matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
            let error = Error::new(Code::Config, format!("cannot write to standard output: {error}"));
            Err(error.hint("Check the file or the disk that it goes to."))
        }
        outcome => Ok(outcome.is_ok()),
    }
}
