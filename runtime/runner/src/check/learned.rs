//! What past runs have shown of a tap's page, and so need not be checked on every run.
//!
//! A finding is about one tap's code, on one origin. It holds for a day, for the arguments that it was made with, and for
//! any once it has been made with several. It only saves time, so a file that cannot be read or written is no failure.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tap_library::sha256;
use tap_library::store::{self, StoredFormat};
use url::Url;

use crate::tap::Tap;

/// In seconds.
const LIFETIME_SECONDS: i64 = 24 * 60 * 60;
/// So many sets of arguments stand for all.
const ENOUGH_ARGUMENTS: usize = 3;

pub enum Fact<'a> {
    /// `http` gave the browser's rows, on a page with these scripts and style sheets.
    RuntimesAgree { resources: &'a str },
    /// The page did not change once it looked finished.
    NoLateChanges,
}

/// By the digest of a finding: the digest of each set of arguments that it was made with, and when.
#[derive(Default, Serialize, Deserialize)]
struct CheckedFile {
    findings: BTreeMap<String, BTreeMap<String, i64>>,
}

impl StoredFormat for CheckedFile {
    const VERSION: u32 = 1;
}

/// The taps whose rows a browser gave and `http` did not: each one's SHA-256, and when.
#[derive(Default, Serialize, Deserialize)]
struct MovedFile {
    taps: BTreeMap<String, i64>,
}

impl StoredFormat for MovedFile {
    const VERSION: u32 = 1;
}

/// The findings about one run's tap, page and arguments.
pub struct LearnedFacts {
    /// Where they are kept. With none, nothing is remembered.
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

    /// One run against a finding ends it for all arguments.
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
