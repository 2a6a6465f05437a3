//! Standard error: a tap's `console`, warnings, and with `-v` what the run is doing.

use std::fmt::{Debug, Write as _};
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::field::Field;
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::cells::harmless;

static VERBOSE: AtomicBool = AtomicBool::new(false);
/// Set by the last line. A script that is being stopped may still log, from its own thread.
static CLOSED: Mutex<bool> = Mutex::new(false);

pub fn install() {
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Lines));
}

pub fn set_verbose(verbose: bool) {
    VERBOSE.store(verbose, Ordering::Relaxed);
}

pub fn line(text: &str) {
    write(text, "\n", false);
}

pub fn prompt(text: &str) {
    write(text, "", false);
}

pub fn last_line(text: &str) {
    write(text, "\n", true);
}

fn write(text: &str, end: &str, last: bool) {
    let mut closed = CLOSED.lock().expect("nothing panics while it holds standard error");
    if !*closed {
        _ = std::io::stderr().write_all(format!("{}{end}", harmless(text)).as_bytes());
        *closed = last;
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
        line(&tap_kernel::concealed(&text));
    }
}
