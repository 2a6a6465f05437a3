//! Writes to standard error: a tap's `console` output, warnings, progress, and with `-v` the run's trace.

use std::fmt::{Debug, Write as _};
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::cells::sanitize;

/// The time between progress lines when they cannot be redrawn in place.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

static VERBOSE: AtomicBool = AtomicBool::new(false);
static STDERR: Mutex<StderrState> = Mutex::new(StderrState { is_closed: false, progress_length: 0 });

struct StderrState {
    /// Set by [`last_line`] to discard later output. A script that is being stopped may still log from its own thread.
    is_closed: bool,
    /// The length of the progress line on the screen, which the next write erases.
    progress_length: usize,
}

pub fn install() {
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(StderrLayer));
}

pub fn set_verbose(verbose: bool) {
    VERBOSE.store(verbose, Ordering::Relaxed);
}

pub fn line(text: &str) {
    write(text, "\n", |_| {});
}

pub fn prompt(text: &str) {
    write(text, "", |_| {});
}

pub fn last_line(text: &str) {
    write(text, "\n", |state| state.is_closed = true);
}

fn write(text: &str, end: &str, then: impl FnOnce(&mut StderrState)) {
    let mut state = STDERR.lock();
    if !state.is_closed {
        let erase = match std::mem::take(&mut state.progress_length) {
            0 => String::new(),
            length => format!("\r{:length$}\r", ""),
        };
        _ = tap_platform::Blocking(std::io::stderr()).write_all(format!("{erase}{}{end}", sanitize(text)).as_bytes());
        then(&mut state);
    }
}

/// A progress line. It is redrawn in place if standard error is a terminal and standard output is not. Otherwise a new
/// line is printed every few seconds.
pub struct Progress {
    redraws: bool,
    last_printed: Instant,
}

impl Progress {
    pub fn new() -> Self {
        Self {
            redraws: std::io::stderr().is_terminal() && !std::io::stdout().is_terminal(),
            last_printed: Instant::now(),
        }
    }

    pub fn show(&mut self, text: &str) {
        if self.redraws {
            write(text, "", |state| state.progress_length = text.len());
        } else if self.last_printed.elapsed() > PROGRESS_INTERVAL {
            self.last_printed = Instant::now();
            line(text);
        }
    }
}

/// Prints `tracing` events from our crates and from a tap's `console`, with secrets redacted.
struct StderrLayer;

impl<S: Subscriber> Layer<S> for StderrLayer {
    fn register_callsite(&self, callsite: &'static Metadata<'static>) -> Interest {
        let is_ours = callsite.target() == "console" || callsite.target().starts_with("tap");
        if is_ours { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, callsite: &Metadata, _: Context<S>) -> bool {
        *callsite.level() <= tracing::Level::WARN || VERBOSE.load(Ordering::Relaxed)
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::from(if event.metadata().target() == "console" { "" } else { "tap: " });
        event.record(&mut |_: &Field, value: &dyn Debug| _ = write!(text, "{value:?}"));
        line(&tap_base::redact(&text));
    }
}
