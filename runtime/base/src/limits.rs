//! Every bound that `--bound` can move. `docs/limits.md` lists them for users.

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

/// Each line gives a limit's name, its unit, its usual amount, and the least and the most that a user may set.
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

            /// Gives nothing for a name that is no limit's.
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
    /// A whole run, sub-taps included.
    run: Duration = 300, 0.001 to WEEK;
    /// JavaScript that runs without once waiting for anything.
    busy: Duration = 15, 0.001 to WEEK;
    /// A server that sends nothing.
    silence: Duration = 30, 0.001 to WEEK;
    /// The longest `Retry-After` that is waited out.
    retry_after: Duration = 30, 0 to WEEK;
    /// The same for `paginate`, which has more to lose.
    paging_wait: Duration = 120, 0 to WEEK;
    /// Evaluating a tap's module, to read its manifest.
    load: Duration = 5, 0.001 to WEEK;
    /// Each last step of a run that has used up its time.
    cleanup: Duration = 2, 0.001 to WEEK;
    /// Opening a connection: a network that drops packets must fail in seconds too.
    connect: Duration = 6, 0.001 to WEEK;
    /// For the scripts of a page that is read.
    settle: Duration = 10, 0.001 to WEEK;
    /// One frame that hangs, as an advertisement may, must not hide the rest.
    frame_wait: Duration = 2, 0.001 to WEEK;
    browser_start: Duration = 60, 0.001 to WEEK;
    /// Before a browser that says nothing is replaced.
    browser_answer: Duration = 10, 0.001 to WEEK;
    cdp_connect: Duration = 15, 0.001 to WEEK;
    /// The extension tries for a connection every 5 seconds.
    extension_connect: Duration = 10, 0.001 to WEEK;

    heap: Megabytes = 512, 32 to 65_536;
    /// One reply after decompression, one parsed document, or one module. It must fit in a string of the engine.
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
    /// In bytes. A job must fit in one message of a broker, which by default takes twice this.
    job_line: usize = 524_288, 1 to 67_108_864;
    /// In bytes: some 5,000 tokens.
    mcp_page: usize = 20_000, 1000 to 100_000_000;

    /// Taps that run taps.
    tap_depth: usize = 8, 0 to 100;
    /// Elements inside elements. Converting a page recurses, so the stack sets the most.
    nesting: usize = 2048, 16 to 4096;
    frame_depth: usize = 6, 0 to 100;

    rows: usize = 1_000_000, 1 to 1_000_000_000;
    source_files: usize = 20_000, 1 to 10_000_000;
    redirects: usize = 20, 0 to 1000;
    /// Of a request that is safe to repeat.
    tries: usize = 3, 1 to 10;
    /// Requests under way at once. More wait their turn.
    requests: usize = 64, 1 to 4096;
    /// Matches from `find`.
    found: usize = 20, 1 to 100_000;
    /// A page's calls that are remembered. The oldest go first.
    calls: usize = 1000, 1 to 1_000_000;
    /// The sites whose last tab is kept, with no session named.
    tabs: usize = 8, 1 to 1000;
    /// Those that one crawl fetches.
    sitemaps: usize = 100, 1 to 1_000_000;
    /// After so many in a row, a site has had enough of a crawl.
    refusals: usize = 3, 1 to 1000;
    /// The results whose later pages are kept. The oldest go first.
    mcp_results: usize = 32, 1 to 100_000;
    /// A job that has been handed out more often is taken to be what ends its workers.
    deliveries: usize = 10, 1 to 1000;
}

static CURRENT: OnceLock<Limits> = OnceLock::new();

impl Limits {
    /// Those of this process.
    pub fn current() -> Self {
        *CURRENT.get_or_init(Self::default)
    }

    /// Must come before anything reads them.
    pub fn make_current(self) {
        CURRENT.set(self).expect("nothing has read the limits yet");
    }

    /// Takes `NAME=AMOUNT`, as the user writes it.
    pub fn with(mut self, setting: &str) -> Result<Self, String> {
        let (name, amount) = setting.split_once('=').ok_or("write NAME=AMOUNT, such as heap=1024")?;
        let name = name.trim().to_lowercase().replace('-', "_");
        let unknown = || match closest(&name, Self::NAMES.iter().copied()) {
            Some(suggestion) => format!("there is no such limit; did you mean {}?", suggestion.replace('_', "-")),
            None => format!("the limits are {}", Self::NAMES.join(", ").replace('_', "-")),
        };
        self.set(&name, amount.trim().parse().ok()).ok_or_else(unknown)?.map(|()| self)
    }

    /// A time that the user gives replaces each of our guesses at how long is too long, but none of their own.
    #[must_use]
    pub fn within(self, timeout: Duration) -> Self {
        let defaults = Self::default();
        let unless_set =
            |field: fn(&Self) -> Duration| if field(&self) == field(&defaults) { timeout } else { field(&self) };
        let (busy, silence) = (unless_set(|limits| limits.busy), unless_set(|limits| limits.silence));
        Self { run: timeout, busy, silence, retry_after: unless_set(|limits| limits.retry_after), ..self }
    }
}
