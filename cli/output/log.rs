//! Writes to standard error: a tap's `console` output, warnings, progress, and with `-v` the run's trace.

use std::fmt::{Debug, Write as _};
use std::io::{IsTerminal, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tap_base::Progress;
use tap_base::text::excerpt;
use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::cells::sanitize;

/// The time between progress lines when they cannot be redrawn in place.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// How long work goes on before its status is shown, so that a quick command prints none.
const STATUS_DELAY: Duration = Duration::from_secs(1);
const STATUS_INTERVAL: Duration = Duration::from_millis(100);
/// A status must fit on one line, or it could not be erased.
const STATUS_LENGTH: usize = 70;

static VERBOSE: AtomicBool = AtomicBool::new(false);
static STDERR: Mutex<StderrState> = Mutex::new(StderrState { is_closed: false, progress_length: 0, status: None });

struct StderrState {
    /// Set by [`last_line`] to discard later output. A script that is being stopped may still log from its own thread.
    is_closed: bool,
    /// The length of the progress line on the screen, which the next write erases.
    progress_length: usize,
    /// A status that is yet to be drawn. Any other write drops it, so that it never lands in a prompt or among rows.
    status: Option<String>,
}

pub fn install() {
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(StderrLayer));
}

pub fn set_verbose(verbose: bool) {
    VERBOSE.store(verbose, Ordering::Relaxed);
}

pub fn line(text: &str) {
    STDERR.lock().write(text, "\n");
}

pub fn prompt(text: &str) {
    STDERR.lock().write(text, "");
}

pub fn last_line(text: &str) {
    let mut state = STDERR.lock();
    state.write(text, "\n");
    state.is_closed = true;
}

pub fn erase_progress() {
    STDERR.lock().write("", "");
}

impl StderrState {
    fn write(&mut self, text: &str, end: &str) {
        self.status = None;
        if !self.is_closed {
            let erase = match std::mem::take(&mut self.progress_length) {
                0 => String::new(),
                length => format!("\r{:length$}\r", ""),
            };
            _ = tap_platform::Blocking(std::io::stderr())
                .write_all(format!("{erase}{}{end}", sanitize(text)).as_bytes());
        }
    }

    fn draw(&mut self, text: &str) {
        self.write(text, "");
        self.progress_length = text.len();
    }
}

/// Shows the status of long work on one line of a terminal. Elsewhere it shows nothing.
pub fn terminal_progress() -> Progress {
    static DRAWING: Once = Once::new();
    if !std::io::stderr().is_terminal() {
        return Progress::default();
    }
    Progress::to(|status| {
        STDERR.lock().status = Some(excerpt(status, STATUS_LENGTH));
        DRAWING.call_once(|| _ = std::thread::spawn(draw_statuses));
    })
}

fn draw_statuses() {
    std::thread::sleep(STATUS_DELAY);
    loop {
        let mut state = STDERR.lock();
        if let Some(status) = state.status.take() {
            state.draw(&status);
        }
        drop(state);
        std::thread::sleep(STATUS_INTERVAL);
    }
}

/// A batch's progress line. It is redrawn in place if standard error is a terminal and standard output is not. Otherwise a new
/// line is printed every few seconds.
pub struct BatchProgress {
    redraws: bool,
    last_printed: Instant,
}

impl BatchProgress {
    pub fn new() -> Self {
        Self {
            redraws: std::io::stderr().is_terminal() && !std::io::stdout().is_terminal(),
            last_printed: Instant::now(),
        }
    }

    pub fn show(&mut self, text: &str) {
        if self.redraws {
            STDERR.lock().draw(text);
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
