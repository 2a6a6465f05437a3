//! A cache of what past runs have shown about a tap's page, so that it need not be checked on every run.
//!
//! A fact is about one tap's code, on one origin. It holds for a day, for the arguments that it was confirmed with, and
//! for any arguments once it has been confirmed with several. The cache only saves time, so a failure to read or write
//! it is ignored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tap_library::sha256;
use tap_library::store::{self, StoredFormat};
use url::Url;

use crate::tap::Tap;

const LIFETIME_SECONDS: i64 = 24 * 60 * 60;
/// A fact that was confirmed with this many sets of arguments holds for all.
const ENOUGH_ARGUMENTS: usize = 3;

pub enum Fact<'a> {
    /// `http` gave the browser's rows, on a page with these scripts and style sheets.
    RuntimesAgree { resources: &'a str },
    /// The page did not change once it looked finished.
    NoLateChanges,
    /// `http` lacked a token, or was refused, where the browser was not.
    RenewedLogin,
}

/// The contents of `checked.json`. It maps each fact's key to the digests of the arguments that the fact was confirmed
/// with, and each of those to a Unix time.
#[derive(Default, Serialize, Deserialize)]
struct CheckedFile {
    findings: BTreeMap<String, BTreeMap<String, i64>>,
}

impl StoredFormat for CheckedFile {
    const VERSION: u32 = 1;
}

/// The contents of `moved.json`: the taps whose rows a browser gave and `http` did not. It maps each tap's SHA-256 to a
/// Unix time.
#[derive(Default, Serialize, Deserialize)]
struct MovedFile {
    taps: BTreeMap<String, i64>,
}

impl StoredFormat for MovedFile {
    const VERSION: u32 = 1;
}

/// The cached facts about one run's tap, page and arguments.
pub struct LearnedFacts {
    /// The cache's folder. With `None`, nothing is remembered.
    folder: Option<PathBuf>,
    tap: String,
    origin: String,
    args: String,
}

impl LearnedFacts {
    /// `address` is the tap's page, where that is known before it runs.
    pub fn new(folder: Option<PathBuf>, tap: &Tap, args: &Map<String, Value>, address: Option<&Url>) -> Self {
        let mut args = json!([tap.manifest.selection(args), address.map(Url::path)]);
        args.sort_all_objects();
        Self {
            folder,
            tap: tap.sha256.clone(),
            origin: address.map(|url| url.origin().ascii_serialization()).unwrap_or_default(),
            args: digest(&args.to_string()),
        }
    }

    pub fn holds(&self, fact: &Fact) -> bool {
        let CheckedFile { mut findings } = self.read("checked.json");
        let mut confirmed = findings.remove(&self.key(fact)).unwrap_or_default();
        confirmed.retain(|_, time| is_recent(time));
        confirmed.contains_key(&self.args) || confirmed.len() >= ENOUGH_ARGUMENTS
    }

    /// Records whether a run confirmed the fact. One run that contradicts it clears it for all arguments.
    pub fn record(&self, fact: &Fact, holds: bool) {
        self.update("checked.json", |CheckedFile { findings }| {
            findings.values_mut().for_each(|confirmed| confirmed.retain(|_, time| is_recent(time)));
            let confirmed = findings.entry(self.key(fact)).or_default();
            if holds {
                confirmed.insert(self.args.clone(), Timestamp::now().as_second());
            } else {
                confirmed.clear();
            }
            findings.retain(|_, confirmed| !confirmed.is_empty());
        });
    }

    /// Whether, within the last day, a browser gave this tap rows that `http` did not.
    pub fn needed_browser(&self) -> bool {
        self.read::<MovedFile>("moved.json").taps.get(&self.tap).is_some_and(is_recent)
    }

    pub fn record_needed_browser(&self) {
        self.update("moved.json", |MovedFile { taps }| {
            taps.retain(|_, time| is_recent(time));
            taps.insert(self.tap.clone(), Timestamp::now().as_second());
        });
    }

    fn key(&self, fact: &Fact) -> String {
        let (kind, detail) = match fact {
            Fact::RuntimesAgree { resources } => ("agree", *resources),
            Fact::NoLateChanges => ("finished", ""),
            Fact::RenewedLogin => ("renewed", ""),
        };
        format!("{kind}:{}", digest(&[&self.tap, &self.origin, detail].join("\n")))
    }

    fn read<T: StoredFormat>(&self, name: &str) -> T {
        self.folder.as_ref().and_then(|folder| store::read(&folder.join(name)).ok()).unwrap_or_default()
    }

    fn update<T: StoredFormat>(&self, name: &str, change: impl FnOnce(&mut T)) {
        if let Some(folder) = &self.folder {
            _ = store::update(&folder.join(name), change);
        }
    }
}

fn digest(text: &str) -> String {
    sha256(text)[..24].into()
}

fn is_recent(time: &i64) -> bool {
    (0..LIFETIME_SECONDS).contains(&(Timestamp::now().as_second() - time))
}
