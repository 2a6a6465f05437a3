use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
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

/// Every bound on a run. `docs/limits.md` lists them for users.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A whole run, sub-taps included.
    pub run: Duration,
    /// Evaluating a tap's module, to read its manifest.
    pub load: Duration,
    /// JavaScript that runs without once waiting for anything.
    pub busy: Duration,
    /// A server that sends nothing.
    pub silence: Duration,
    /// The longest `Retry-After` that is waited out.
    pub retry_after: Duration,
    pub heap: Megabytes,
    /// One reply after decompression, one parsed document, or one module.
    pub reply: Megabytes,
    /// One page that is converted to Markdown.
    pub page: Megabytes,
    /// One saved download.
    pub download: Megabytes,
    /// One file that is uploaded through a script, where the browser cannot read it for itself.
    pub upload: Megabytes,
    /// Rows on standard input.
    pub input: Megabytes,
    /// The JavaScript of one installed source.
    pub source: Megabytes,
    pub source_files: usize,
    pub rows: usize,
    /// Taps that run taps.
    pub tap_depth: usize,
    /// Elements inside elements.
    pub nesting: usize,
    pub redirects: usize,
    /// Requests under way at once. More wait their turn.
    pub requests: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            run: Duration::from_secs(300),
            load: Duration::from_secs(5),
            busy: Duration::from_secs(15),
            silence: Duration::from_secs(30),
            retry_after: Duration::from_secs(30),
            heap: Megabytes(512),
            reply: Megabytes(64),
            page: Megabytes(32),
            download: Megabytes(4096),
            upload: Megabytes(48),
            input: Megabytes(128),
            source: Megabytes(256),
            source_files: 20_000,
            rows: 1_000_000,
            tap_depth: 8,
            nesting: 2048,
            redirects: 20,
            requests: 64,
        }
    }
}

impl Limits {
    /// A time that the user gives replaces each of our guesses at how long is too long.
    #[must_use]
    pub fn within(self, time: Duration) -> Self {
        Self { run: time, busy: time, silence: time, retry_after: time, ..self }
    }
}
