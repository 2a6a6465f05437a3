//! A run's requests and replies, recorded so that the run can be replayed with no network.

mod har;
mod scrub;

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use tap_base::{Code, Error};
use url::Url;

use crate::display_url;

/// Parameters that carry the time of the request, and so differ on every run.
const TIMESTAMP_PARAMETERS: [&str; 5] = ["_", "t", "_t", "ts", "timestamp"];

/// One request and its reply. Each redirect is an entry of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TapeEntry {
    pub method: String,
    pub url: Url,
    pub sent_headers: Vec<(String, String)>,
    pub sent_body: String,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// The reply's body, after decompression.
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub body: Vec<u8>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recording {
    pub entries: Vec<TapeEntry>,
    /// When it began, in milliseconds since 1970. A replay's clock starts there.
    pub began: Option<i64>,
    pub notes: Notes,
}

/// Data that HAR has no field for. It is stored in `log._tap`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub runtime: Option<String>,
    /// Local storage by origin: a page may keep its token there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub storage: BTreeMap<String, BTreeMap<String, String>>,
    /// The arguments of the run. `tap test` replays with them, and expects `rows`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub args: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<Map<String, Value>>>,
}

/// A recording that is being made or replayed.
pub struct Tape {
    pub replays: bool,
    state: Mutex<TapeState>,
}

#[derive(Default)]
struct TapeState {
    recording: Recording,
    /// Values that are known to be credentials, wherever they turn up.
    secrets: BTreeSet<String>,
    /// The indexes of the entries that have been replayed.
    played: BTreeSet<usize>,
}

impl Tape {
    /// An empty tape to record on.
    pub fn blank() -> Self {
        let recording = Recording { began: Some(jiff::Timestamp::now().as_millisecond()), ..Recording::default() };
        Self { replays: false, state: TapeState { recording, ..TapeState::default() }.into() }
    }

    pub fn replaying(recording: Recording) -> Self {
        Self { replays: true, state: TapeState { recording, ..TapeState::default() }.into() }
    }

    pub fn add(&self, entries: impl IntoIterator<Item = TapeEntry>) {
        self.state.lock().recording.entries.extend(entries);
    }

    /// Registers values that must be removed from the recording.
    pub fn add_secrets(&self, secrets: impl IntoIterator<Item = String>) {
        self.state.lock().secrets.extend(secrets);
    }

    pub fn annotate<T>(&self, change: impl FnOnce(&mut Notes) -> T) -> T {
        change(&mut self.state.lock().recording.notes)
    }

    /// Resets the tape for a run that starts again on another runtime.
    pub fn rewind(&self) {
        let mut state = self.state.lock();
        state.played.clear();
        if !self.replays {
            state.recording.entries.clear();
        }
    }

    /// The offset that a replay adds to the clock, in milliseconds.
    pub fn clock_shift(&self) -> i64 {
        let began = self.state.lock().recording.began.filter(|_| self.replays);
        began.map_or(0, |began| began - jiff::Timestamp::now().as_millisecond())
    }

    /// Returns the recording. This is the only way to get it, so a new one always has its credentials removed.
    pub fn recording(&self) -> Recording {
        let state = self.state.lock();
        let mut recording = state.recording.clone();
        if !self.replays {
            scrub::scrub(&mut recording, state.secrets.clone());
        }
        recording
    }

    /// Returns the recorded reply to a request. Repeats of a request get their replies in order, and then the last one
    /// again.
    pub fn play(&self, method: &str, url: &Url, body: &str) -> Result<TapeEntry, Error> {
        let mut state = self.state.lock();
        let entries = || state.recording.entries.iter().enumerate().filter(|(_, entry)| entry.method == method);
        let mut matches: Vec<_> =
            entries().filter(|(_, entry)| entry.matches_request(url, body, str::eq)).map(|(index, _)| index).collect();
        if matches.is_empty() {
            matches = entries()
                .filter(|(_, entry)| entry.matches_request(url, body, matches_loosely))
                .map(|(index, _)| index)
                .collect();
        }
        let Some(&index) = matches.iter().find(|index| !state.played.contains(index)).or(matches.last()) else {
            return Err(Error::new(Code::Network, format!("the recording holds no {method} {}", display_url(url)))
                .hint("A replay sends nothing. Give the arguments that it was recorded with, or record it again."));
        };
        state.played.insert(index);
        Ok(state.recording.entries[index].clone())
    }
}

impl TapeEntry {
    fn matches_request(&self, url: &Url, body: &str, same: fn(&str, &str) -> bool) -> bool {
        let alike = |recorded: &str, requested: &str| {
            let (recorded, requested) = (split_values(recorded), split_values(requested));
            recorded.len() == requested.len() && recorded.iter().zip(requested).all(|(a, b)| same(a, b))
        };
        let sent =
            |url: &Url| format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterQuery]);
        alike(&sent(&self.url), &sent(url)) && alike(&self.sent_body, body)
    }
}

/// Splits a URL or a body at the characters that separate values.
fn split_values(text: &str) -> Vec<&str> {
    text.split(['/', '?', '&', '"', '\n']).collect()
}

/// Compares two values, where a redacted one matches anything, and a timestamp parameter matches any timestamp.
fn matches_loosely(recorded: &str, requested: &str) -> bool {
    let pairs = recorded.split_once('=').zip(requested.split_once('=')).filter(|((a, _), (b, _))| a == b);
    let is_timestamp = |value: &str| matches!(value.len(), 10 | 13) && value.bytes().all(|b| b.is_ascii_digit());
    recorded == requested
        || recorded.split_once(scrub::PLACEHOLDER).is_some_and(|(prefix, _)| requested.starts_with(prefix))
        || pairs.is_some_and(|((name, a), (_, b))| {
            TIMESTAMP_PARAMETERS.contains(&name) && is_timestamp(a) && is_timestamp(b)
        })
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
