//! A cache of manifests, so that listing taps does not evaluate them. A tap is evaluated again only when it, a file
//! that it imports, or the binary has changed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use futures_util::{FutureExt, StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use tap_base::{Build, Code, Limits, Result};
use tap_library::store::{self, StoredFormat};
use tap_library::{Home, TapFile, sha256};
use url::Url;

use crate::manifest::fields::{Intent, Manifest};
use crate::tap::{ModuleTexts, Tap};

/// How long a failure to load within the limits stays cached.
const RETRY_AFTER_SECONDS: i64 = 600;

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// The contents of `index.json`. It is only a cache, so a failure to read or write it is ignored.
#[derive(Default, Serialize, Deserialize)]
struct IndexFile {
    build: Value,
    /// Keyed by the URL of each tap's file.
    taps: BTreeMap<String, IndexEntry>,
}

impl StoredFormat for IndexFile {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct IndexEntry {
    /// The SHA-256 of each file that the tap read and that may change, or `None` for a file that could not be read.
    files: BTreeMap<Url, Option<String>>,
    loaded: Result<Loaded>,
    /// Set if loading exceeded a limit: the limits at the time, and the Unix time at which to try again. The failure
    /// expires because a busy machine may have caused it.
    #[serde(skip_serializing_if = "Option::is_none")]
    too_tight: Option<Box<(Limits, i64)>>,
}

#[derive(Serialize, Deserialize)]
struct Loaded {
    summary: Summary,
    sha256: String,
    /// The manifest as unparsed JSON, since a command needs only a few of a thousand manifests.
    fields: Box<RawValue>,
}

/// What a list shows of a tap.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub intent: Intent,
    pub description: String,
}

/// Whether a tap's name or description holds each word, in any letter case.
pub fn matches_query<'a>(file: &TapFile, description: &str, mut words: impl Iterator<Item = &'a str>) -> bool {
    words.all(|word| format!("{} {description}", file.id()).to_lowercase().contains(&word.to_lowercase()))
}

impl IndexEntry {
    async fn load(file: TapFile) -> (String, Self) {
        let texts = ModuleTexts::default();
        let loaded =
            Tap::load_recording_modules(file.clone(), texts.clone()).await.map(|Tap { manifest, sha256, .. }| Loaded {
                fields: to_raw_value(&manifest.declared).expect("the fields are JSON"),
                summary: Summary { intent: manifest.intent, description: manifest.description },
                sha256,
            });
        let mut texts = std::mem::take(&mut *texts.lock());
        // An installed or embedded tap cannot change under its URL: a changed file is refused when it is run.
        if loaded.is_ok() && !file.source.is_editable() {
            texts.clear();
        }
        let files = texts.into_iter().map(|(url, text)| (url, text.map(sha256))).collect();
        let too_tight = loaded
            .as_ref()
            .is_err_and(|error| error.code == Code::Limit)
            .then(|| (Limits::current(), now() + RETRY_AFTER_SECONDS).into());
        (file.url.into(), Self { files, loaded, too_tight })
    }

    fn is_fresh(&self, file: &TapFile) -> bool {
        self.too_tight.as_deref().is_none_or(|(limits, retry_at)| *limits == Limits::current() && now() < *retry_at)
            && self.files.iter().all(|(url, known)| file.read(url, &Limits::current()).ok().map(sha256) == *known)
    }
}

impl Loaded {
    fn manifest(&self) -> Result<Manifest> {
        Manifest::parse(serde_json::from_str(self.fields.get()).expect("the fields are JSON"))
    }
}

pub struct Index {
    path: PathBuf,
}

impl Index {
    pub fn new(home: &Home) -> Self {
        Self { path: home.root().join("index.json") }
    }

    /// Returns the manifest of each file, in order. A tap that fails to load does not affect the others.
    pub async fn manifests(&self, files: &[TapFile]) -> Vec<Result<Manifest>> {
        self.look_up(files, Loaded::manifest).await
    }

    pub async fn summaries(&self, files: &[TapFile]) -> Vec<Result<Summary>> {
        self.look_up(files, |loaded| Ok(loaded.summary.clone())).await
    }

    /// Like [`Self::manifests`], with the SHA-256 of each tap's code.
    pub async fn manifests_with_digests(&self, files: &[TapFile]) -> Vec<Result<(Manifest, String)>> {
        self.look_up(files, |loaded| Ok((loaded.manifest()?, loaded.sha256.clone()))).await
    }

    /// Loads the files whose entries are missing or stale, saves the index, and applies `take` to each file's entry.
    async fn look_up<T>(&self, files: &[TapFile], take: impl Fn(&Loaded) -> Result<T>) -> Vec<Result<T>> {
        let (path, build) = (&self.path, serde_json::json!(Build::current()));
        let mut index = store::read(path)
            .ok()
            .filter(|stored: &IndexFile| stored.build == build)
            .unwrap_or(IndexFile { build, ..IndexFile::default() });
        let changed =
            files.iter().filter(|file| !index.taps.get(file.url.as_str()).is_some_and(|entry| entry.is_fresh(file)));
        let entries: Vec<_> = changed.cloned().map(|file| IndexEntry::load(file).boxed()).collect();
        if !entries.is_empty() {
            let concurrency = std::thread::available_parallelism().map_or(2, usize::from);
            let path_of = |url: &str| Url::parse(url).ok()?.to_file_path().ok();
            let is_requested = |url: &str| files.iter().any(|file| file.url.as_str() == url);
            index.taps.retain(|url, _| path_of(url).is_none_or(|path| path.exists()) || is_requested(url));
            index.taps.extend(stream::iter(entries).buffer_unordered(concurrency).collect::<Vec<_>>().await);
            _ = store::write(path, &index);
        }
        let found = files.iter().map(|file| index.taps[file.url.as_str()].loaded.as_ref().map_err(Clone::clone));
        found.map(|loaded| take(loaded?)).collect()
    }
}
