//! The limits that `--bound` can change. `docs/limits.md` lists them for users.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::closest;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Megabytes(pub u32);

impl Megabytes {
    pub const fn bytes(self) -> usize {
        (self.0 as usize) << 20
    }
}

impl fmt::Display for Megabytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MB", self.0)
    }
}

/// What a limit is measured in.
trait Unit: Sized {
    const NAME: &str;
    fn from_amount(amount: f64) -> Option<Self>;
}

impl Unit for Duration {
    const NAME: &str = "a number of seconds";
    fn from_amount(amount: f64) -> Option<Self> {
        Self::try_from_secs_f64(amount).ok()
    }
}

impl Unit for Megabytes {
    const NAME: &str = "a whole number of megabytes";
    fn from_amount(amount: f64) -> Option<Self> {
        usize::from_amount(amount).map(|count| Self(count as u32))
    }
}

impl Unit for usize {
    const NAME: &str = "a whole number";
    fn from_amount(amount: f64) -> Option<Self> {
        (amount.fract() == 0.0).then_some(amount as Self)
    }
}

const WEEK: u32 = 604_800;

/// Defines `Limits`. Each line has a limit's name, unit and default, and the range that a user may set it within.
macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $unit:ty = $default:expr, $min:literal to $max:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Limits {
            $($(#[$doc])* pub $name: $unit,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: Unit::from_amount(f64::from($default)).expect("the usual amount is one"),)* }
            }
        }

        impl Limits {
            const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// Returns `None` if no limit has that name, and an error if the amount is missing or invalid.
            fn set(&mut self, name: &str, amount: Option<f64>) -> Option<Result<(), String>> {
                $(if name == stringify!($name) {
                    let valid = amount.filter(|amount| (f64::from($min)..=f64::from($max)).contains(amount)).and_then(Unit::from_amount);
                    let wanted = || format!("give {} from {} to {}", <$unit>::NAME, $min, $max);
                    return Some(valid.map(|value| self.$name = value).ok_or_else(wanted));
                })*
                None
            }
        }
    };
}

limits! {
    /// The timeout for a whole run, sub-taps included.
    run: Duration = 300, 0.001 to WEEK;
    /// How long JavaScript may run without yielding to the event loop.
    busy: Duration = 15, 0.001 to WEEK;
    /// The timeout for a server that sends nothing, or a page that does not load.
    silence: Duration = 30, 0.001 to WEEK;
    /// The longest `Retry-After` that a request waits for before it is retried.
    retry_after: Duration = 30, 0 to WEEK;
    /// The same for `paginate`, which waits longer because it has more to lose.
    paging_wait: Duration = 120, 0 to WEEK;
    /// The timeout for evaluating a tap's module to read its manifest.
    load: Duration = 5, 0.001 to WEEK;
    /// The timeout for each cleanup step of a run that has timed out.
    cleanup: Duration = 2, 0.001 to WEEK;
    /// The timeout for opening a connection, so that a network that drops packets fails in seconds.
    connect: Duration = 6, 0.001 to WEEK;
    /// How long `tap read` waits for a page's scripts to finish.
    settle: Duration = 10, 0.001 to WEEK;
    /// The timeout for reading the text of one PDF.
    pdf: Duration = 60, 0.001 to WEEK;
    /// The timeout for one frame's answer, so that a frame that hangs, as an advertisement may, does not hide the rest.
    frame_wait: Duration = 2, 0.001 to WEEK;
    browser_start: Duration = 60, 0.001 to WEEK;
    /// How long a browser may be unresponsive before it is replaced.
    browser_answer: Duration = 10, 0.001 to WEEK;
    cdp_connect: Duration = 15, 0.001 to WEEK;
    /// How long to wait for the extension, which tries to connect every 5 seconds.
    extension_connect: Duration = 10, 0.001 to WEEK;
    /// How long a crawl keeps an MCP host waiting that takes no progress. The TypeScript SDK gives up after 60 seconds.
    mcp_wait: Duration = 45, 0.001 to WEEK;

    heap: Megabytes = 512, 32 to 65_536;
    /// The size of one decompressed reply, parsed document or module. It must fit in a JavaScript string.
    reply: Megabytes = 64, 1 to 500;
    /// One page that is converted to Markdown.
    page: Megabytes = 32, 1 to 500;
    /// One saved download.
    download: Megabytes = 4096, 1 to 16_777_216;
    /// One file that is uploaded through a script, where the browser cannot read it for itself.
    upload: Megabytes = 48, 1 to 256;
    /// Standard input, or a file that a flag names.
    input: Megabytes = 128, 1 to 65_536;
    /// The JavaScript of one installed source.
    source: Megabytes = 256, 1 to 65_536;
    /// Each of the two files of a log.
    log: Megabytes = 2, 1 to 65_536;
    /// The size of one job, in bytes. It must fit in one broker message, whose default limit is twice this.
    job_line: usize = 524_288, 1 to 67_108_864;
    /// The size of one page of an MCP result, in bytes. The default is about 5,000 tokens.
    mcp_page: usize = 20_000, 1000 to 100_000_000;

    /// How deeply taps may call other taps.
    tap_depth: usize = 8, 0 to 100;
    /// How deeply elements may be nested. Converting a page is recursive, so the stack size sets the maximum.
    nesting: usize = 2048, 16 to 4096;
    frame_depth: usize = 6, 0 to 100;

    rows: usize = 1_000_000, 1 to 1_000_000_000;
    source_files: usize = 20_000, 1 to 10_000_000;
    redirects: usize = 20, 0 to 1000;
    /// The number of attempts at a request that is safe to repeat.
    tries: usize = 3, 1 to 10;
    /// The number of concurrent requests. Any more are queued.
    requests: usize = 64, 1 to 4096;
    /// The number of matches that `find` returns.
    found: usize = 20, 1 to 100_000;
    /// The number of a page's network calls that are remembered. The oldest are dropped first.
    calls: usize = 1000, 1 to 1_000_000;
    /// The number of sites whose last tab stays open, when no session is named.
    tabs: usize = 8, 1 to 1000;
    /// The number of sitemaps that one crawl fetches.
    sitemaps: usize = 100, 1 to 1_000_000;
    /// The number of refusals in a row at which a crawl fails.
    refusals: usize = 3, 1 to 1000;
    /// The number of MCP results whose later pages are kept. The oldest are dropped first.
    mcp_results: usize = 32, 1 to 100_000;
    /// How often one job may be delivered. Beyond that, it is assumed to be what crashes its workers.
    deliveries: usize = 10, 1 to 1000;
}

static CURRENT: OnceLock<Limits> = OnceLock::new();

impl Limits {
    /// The limits of this process.
    pub fn current() -> Self {
        *CURRENT.get_or_init(Self::default)
    }

    /// Sets the limits of this process. Panics if they have already been read or set.
    pub fn make_current(self) {
        CURRENT.set(self).expect("nothing has read the limits yet");
    }

    /// Applies one `NAME=AMOUNT` setting, as given to `--bound`.
    pub fn with(mut self, setting: &str) -> Result<Self, String> {
        let (name, amount) = setting.split_once('=').ok_or("write NAME=AMOUNT, such as heap=1024")?;
        let name = name.trim().to_lowercase().replace('-', "_");
        let unknown = || match closest(&name, Self::NAMES.iter().copied()) {
            Some(suggestion) => format!("there is no such limit; did you mean {}?", suggestion.replace('_', "-")),
            None => format!("the limits are {}", Self::NAMES.join(", ").replace('_', "-")),
        };
        self.set(&name, amount.trim().parse().ok()).ok_or_else(unknown)?.map(|()| self)
    }

    /// Applies `--timeout`. It sets `run`, and also `busy`, `silence` and `retry_after` where the user has left them at
    /// their defaults.
    #[must_use]
    pub fn within(self, timeout: Duration) -> Self {
        let defaults = Self::default();
        let unless_set =
            |field: fn(&Self) -> Duration| if field(&self) == field(&defaults) { timeout } else { field(&self) };
        let (busy, silence) = (unless_set(|limits| limits.busy), unless_set(|limits| limits.silence));
        Self { run: timeout, busy, silence, retry_after: unless_set(|limits| limits.retry_after), ..self }
    }
}
