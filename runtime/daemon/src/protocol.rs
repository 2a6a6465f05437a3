//! The messages on the daemon's socket: one JSON object per line.

use std::path::PathBuf;

use futures_util::{Sink, SinkExt, Stream, StreamExt, future};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_base::{Build, Limits, Result};
use tap_chrome::{Call, Launch, Policy, TabEvents, TapeMode};
use tap_net::Cookie;
use tap_platform::Socket;
use tokio_util::codec::{Framed, LinesCodec, LinesCodecError};
use url::Url;

use crate::LoginExport;

/// The protocol's version, which changes whenever a message does. [`Request::Hello`], [`Request::Stop`] and [`Reply`]
/// must never change shape, so that any two versions can exchange them.
pub const PROTOCOL: u32 = 10;

/// The browser that a run wants, and how to launch or reach it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum BrowserSource {
    Own { profile: String, launch: Box<Launch> },
    Remote(Url),
    Extension,
}

/// Which tab a run wants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TabRequest {
    /// The session that the user named.
    pub session: Option<String>,
    /// A file that the session's owner keeps locked. The session ends when that process does, however it ends.
    pub owner_lock: Option<PathBuf>,
    /// The tap's site. A run with no session may use the tab that the site's last tap left open.
    pub site: String,
    /// The tap's name. The extension's popup shows it with the site.
    pub name: String,
    /// An existing tab of the user's, in a browser that is not ours.
    pub tab: Option<String>,
    pub guest: Option<Guest>,
    pub tape_mode: Option<TapeMode>,
    pub limits: Limits,
}

/// A run that gets none of the profile's cookies, storage or open pages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guest {
    /// The source of the tap. Taps of one source may hand a page on to each other.
    pub source: String,
    /// Whether the tap that called it has a page, which it would otherwise act on.
    pub caller_has_page: bool,
}

/// A session of an external runtime.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionName {
    pub runtime: String,
    pub session: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProgramRequest {
    pub launch: tap_external::Launch,
    pub session: String,
    /// As in [`TabRequest`].
    pub owner_lock: Option<PathBuf>,
    pub limits: Limits,
}

impl ProgramRequest {
    pub(crate) fn name(&self) -> SessionName {
        SessionName { runtime: self.launch.name.clone(), session: self.session.clone() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// The handshake, which is sent first. Returns false if the daemon is shutting down, as it does for a newer binary.
    Hello {
        protocol: u32,
        build: Build,
    },
    Status,
    /// Stops the daemon. Returns once every browser has closed.
    Stop,

    /// Leases a browser for the rest of the connection, and returns its user agent.
    Open(BrowserSource, Box<TabRequest>),
    Call(Call, Box<Policy>),
    /// Returns once the run has set off a write in its tab, which may be while a call is under way.
    WatchWrites,
    Cookies(Url),
    SetCookies(Vec<Cookie>),
    /// Gives that profile's Chrome the renewed cookies, and returns all that it has, or null if it is not running.
    SyncCookies(String),
    /// Gives the tab back. With `keep`, a tab of the run's own becomes its site's session.
    Release {
        keep: bool,
    },
    Tabs,
    CloseSession,
    /// Returns the notes for the user that the session's tab has collected, if there is such a tab.
    SessionNotes,
    /// Returns the steps that were taken in the run's tab, or else in the session's.
    Steps,

    /// Locks an external runtime's session for the rest of the connection. Starts the program unless it is running.
    OpenProgram(Box<ProgramRequest>),
    CallProgram(Box<tap_external::Call>),
    /// Lists the sessions of the external runtime of that name.
    ProgramTabs(String),
    CloseProgram(SessionName),

    /// Returns once the tab that the user signs in at has closed.
    WatchLogin,
    FinishLogin(Url),
    Export(Option<String>),
    Import(LoginExport),
    Forget(String),
}

/// A request with the id that its reply will carry.
#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub id: u64,
    pub request: Request,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub id: u64,
    pub result: Result<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub events: Option<TabEvents>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub browsers: Vec<BrowserInfo>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BrowserInfo {
    pub browser: String,
    pub pid: Option<u32>,
    pub headed: bool,
    pub runs: usize,
    pub sessions: Vec<String>,
}

/// Splits a socket into a sink and a stream of JSON lines. The stream ends at the first line that cannot be read.
pub fn framed<Out: Serialize, In: DeserializeOwned>(
    socket: Socket,
) -> (impl Sink<Out, Error = LinesCodecError>, impl Stream<Item = In>) {
    let (lines_out, lines_in) = Framed::new(socket, LinesCodec::new()).split();
    let sink = lines_out.with(|message: Out| future::ok(serde_json::to_string(&message).expect("messages are JSON")));
    (sink, lines_in.scan((), |(), line| future::ready(line.ok().and_then(|text| serde_json::from_str(&text).ok()))))
}
