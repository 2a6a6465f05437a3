//! Standard error: a tap's `console`, warnings, and with `-v` what the run is doing.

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

const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

static VERBOSE: AtomicBool = AtomicBool::new(false);
static STDERR: Mutex<StderrState> = Mutex::new(StderrState { is_closed: false, progress_length: 0 });

struct StderrState {
    /// Set by the last line. A script that is being stopped may still log, from its own thread.
    is_closed: bool,
    /// The length of a line of progress that the next text takes the place of.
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

/// One line that is drawn again and again, on a terminal that shows nothing else. Elsewhere, a line now and then.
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
