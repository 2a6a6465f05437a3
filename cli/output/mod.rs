//! Everything that `tap` prints. Data goes to standard output, and everything else to standard error.

mod cells;
mod formats;
mod log;

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::ValueEnum;
pub use formats::Format;
pub use log::{BatchProgress, erase_progress, prompt, terminal_progress};
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_platform::Blocking;
use tap_runner::Report;

use crate::flags::SharedFlags;

#[derive(Clone)]
pub struct Output {
    format: Format,
    /// Whether the user chose the format with a flag.
    pub is_explicit: bool,
}

impl Output {
    /// Scans the raw words for the format, because an error that occurs before the flags are parsed must still be
    /// printed in the requested format.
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
            // Clap keeps both flags when a subcommand stands between them. `new` has already picked the later one.
            (Some(_), true) => self.format,
            (None, true) => Format::Json,
            (named, false) => named.unwrap_or_else(default_format),
        };
        self.is_explicit = shared.format.is_some() || shared.json;
        log::set_verbose(shared.verbose);
    }

    /// Uses the format that a tap declares, unless the user chose one.
    pub fn set_default_format(&mut self, name: &str) {
        self.format = self.explicit_format().or(Format::from_str(name, true).ok()).unwrap_or(self.format);
    }

    pub fn explicit_format(&self) -> Option<Format> {
        self.is_explicit.then_some(self.format)
    }

    pub fn is_table(&self) -> bool {
        self.format == Format::Table
    }

    /// Prints a report's warnings and rows. If the rows are incomplete, it prints them and then returns that error.
    pub fn report(&self, report: &Report) -> Result<()> {
        self.deliver(report).map(drop)
    }

    /// Like [`Self::report`], but returns false if the reader has closed the pipe.
    pub fn deliver(&self, report: &Report) -> Result<bool> {
        report.warnings.iter().for_each(|warning| self.warn(warning));
        let is_written = try_write_out(|out| self.format.write(report, out))?;
        report.incomplete.clone().map_or(Ok(is_written), Err)
    }

    /// Prints a result that is not a table: as JSON in a JSON format, and otherwise as YAML.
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

    /// Prints a page's text. Text that was not converted is written to a pipe unchanged.
    pub fn document(&self, text: &str, is_converted: bool) -> Result<()> {
        if is_converted || io::stdout().is_terminal() { self.text(text) } else { self.raw(text) }
    }

    /// Prints one line of JSON Lines. Returns false if the reader has closed the pipe.
    pub fn line(&self, value: &impl serde::Serialize) -> Result<bool> {
        try_write_out(|out| formats::json_line(value, out))
    }

    /// Prints text exactly as it is, without sanitizing it.
    pub fn raw(&self, text: &str) -> Result<()> {
        write_out(|out| out.write_all(text.as_bytes()))
    }

    /// Prints a message for the user on standard error.
    pub fn say(&self, text: &str) {
        log::line(text);
    }

    pub fn warn(&self, warning: &str) {
        log::line(&format!("warning: {warning}"));
    }

    /// Prints an error, as one line of JSON if the format is JSON. Nothing is written to standard error after it.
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

/// Writes to standard output. A reader that closes the pipe early, as `head` does, is not an error.
fn write_out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    try_write_out(write).map(drop)
}

/// Like [`write_out`], but returns false if the reader has closed the pipe.
fn try_write_out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool> {
    if io::stdout().is_terminal() {
        erase_progress();
    }
    let mut out = BufWriter::new(Blocking(io::stdout().lock()));
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if !matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset) => {
            let error = Error::new(Code::Config, format!("cannot write to standard output: {error}"));
            Err(error.hint("Check the file or the disk that it goes to."))
        }
        outcome => Ok(outcome.is_ok()),
    }
}
