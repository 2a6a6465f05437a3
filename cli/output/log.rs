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

use super::cells::harmless;

static VERBOSE: AtomicBool = AtomicBool::new(false);
static SCREEN: Mutex<Screen> = Mutex::new(Screen { is_closed: false, status: 0 });

struct Screen {
    /// Set by the last line. A script that is being stopped may still log, from its own thread.
    is_closed: bool,
    /// The length of a line of progress that the next text takes the place of.
    status: usize,
}

pub fn install() {
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Lines));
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
    write(text, "\n", |screen| screen.is_closed = true);
}

fn write(text: &str, end: &str, then: impl FnOnce(&mut Screen)) {
    let mut screen = SCREEN.lock();
    if !screen.is_closed {
        let wipe = match std::mem::take(&mut screen.status) {
            0 => String::new(),
            length => format!("\r{:length$}\r", ""),
        };
        _ = tap_platform::Blocking(std::io::stderr()).write_all(format!("{wipe}{}{end}", harmless(text)).as_bytes());
        then(&mut screen);
    }
}

/// One line that is drawn again and again, on a terminal that shows nothing else. Elsewhere, a line now and then.
pub struct Progress {
    redraws: bool,
    last: Instant,
}

impl Progress {
    pub fn new() -> Self {
        Self { redraws: std::io::stderr().is_terminal() && !std::io::stdout().is_terminal(), last: Instant::now() }
    }

    pub fn show(&mut self, text: &str) {
        if self.redraws {
            write(text, "", |screen| screen.status = text.len());
        } else if self.last.elapsed() > Duration::from_secs(5) {
            self.last = Instant::now();
            line(text);
        }
    }
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn register_callsite(&self, site: &'static Metadata<'static>) -> Interest {
        let ours = site.target() == "console" || site.target().starts_with("tap");
        if ours { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, site: &Metadata, _: Context<S>) -> bool {
        *site.level() <= tracing::Level::WARN || VERBOSE.load(Ordering::Relaxed)
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut text = String::from(if event.metadata().target() == "console" { "" } else { "tap: " });
        event.record(&mut |_: &Field, value: &dyn Debug| _ = write!(text, "{value:?}"));
        line(&tap_base::redact(&text));
    }
}
