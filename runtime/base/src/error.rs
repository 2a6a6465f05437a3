//! The one error type. It crosses Rust, JavaScript and the command line whole, so nothing is classified by its text.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error, which decides its exit status and its default hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Script,
    NotFound,
    NotActionable,
    StaleRef,
    Limit,
    OutcomeUnknown,
    Refused,
    JobsFailed,
    Usage,
    Drift,
    Empty,
    Network,
    HttpStatus,
    NoBrowser,
    Unsupported,
    Incomplete,
    Timeout,
    RateLimited,
    LoginRequired,
    Blocked,
    Denied,
    Config,
}

impl Code {
    /// Whether something on the page, or earlier in the run, may be the real cause.
    pub fn is_symptom(self) -> bool {
        use Code::*;
        matches!(self, Script | NotFound | NotActionable | Empty | Drift | Timeout)
    }

    /// The process's exit status. It follows `sysexits.h` where OpenCLI does, since its users' scripts rely on that.
    pub fn exit_status(self) -> u8 {
        use Code::*;
        match self {
            Script | NotFound | NotActionable | StaleRef | Limit | OutcomeUnknown | Refused | JobsFailed => 1,
            Usage => 2,
            Drift => 65,
            Empty => 66,
            Network | HttpStatus | NoBrowser | Unsupported => 69,
            Incomplete => 74,
            Timeout | RateLimited => 75,
            LoginRequired | Blocked | Denied => 77,
            Config => 78,
        }
    }

    /// The hint for an error that is given no more specific one.
    fn default_hint(self) -> &'static str {
        use Code::*;
        match self {
            Script => "The tap has a fault, or the site has changed. Run it with -v to see each request.",
            NotFound => "Compare the target with what the page shows. If it used to match, the site has changed.",
            NotActionable => "The target is there. Deal first with what stands in its way, or wait longer for it.",
            StaleRef => "Ask for the page's state again, and use a ref from that.",
            Drift => {
                "The site may have changed. For a tap of your own, `tap repair SITE/NAME` (over MCP, forge_repair) looks for the same data again."
            }
            Incomplete => "The rows are only part of the answer. Run it again for the whole.",
            Limit => "Ask for less at a time.",
            OutcomeUnknown => "Look at the site to see whether it happened before you run this again.",
            Refused => "The site did not take what was entered. Check the arguments.",
            JobsFailed => "Each has a line with its `error` on standard output.",
            Usage => "Add --help to see the arguments.",
            Empty => "Check the arguments. If the site shows data for them, the tap no longer finds it.",
            Network => "Check your connection, and HTTPS_PROXY if you use a proxy.",
            HttpStatus => "Check the arguments, and that the address still works in a browser.",
            NoBrowser | Unsupported => "This needs a runtime with a browser, such as --runtime chrome.",
            Timeout => "Try again, or allow more time with --timeout SECONDS.",
            RateLimited => "Wait a while before you run this again.",
            LoginRequired => "Sign in with `tap login SITE`, then run this again.",
            Blocked => "The site wants a person at a browser. Wait before you try again: repeats prolong a block.",
            Denied => "A tap may do only what it declares.",
            Config => "Check the settings named here.",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A place in a tap's source. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The text of that line.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
    /// The HTTP status that caused the error, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Box<Location>>,
    /// What was tried, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: code.default_hint().into(),
            status: None,
            location: None,
            steps: vec![],
        }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// Whether the hint is still the default for its code, so that a caller who knows the cause should replace it.
    pub fn has_default_hint(&self) -> bool {
        self.hint == self.code.default_hint()
    }

    /// Appends to the hint the `--bound` flag for the limit that was exceeded. See [`crate::Limits`].
    #[must_use]
    pub fn bound(self, name: &str) -> Self {
        Self { hint: format!("{} `--bound {name}=N` moves the limit.", self.hint), ..self }
    }

    #[must_use]
    pub fn status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    #[must_use]
    pub fn without_secrets(mut self) -> Self {
        for text in [&mut self.message, &mut self.hint].into_iter().chain(&mut self.steps) {
            *text = crate::redact(text).into();
        }
        self
    }

    /// The error for a file that the user has named, and that cannot be read.
    pub fn unreadable(name: impl fmt::Display, why: impl fmt::Display) -> Self {
        Self::new(Code::Usage, format!("cannot read {name}: {why}")).hint("Check the file's path.")
    }

    pub fn unsupported(what: &str, runtime: &str) -> Self {
        Self::new(Code::Unsupported, format!("the {runtime} runtime cannot do `{what}`"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
