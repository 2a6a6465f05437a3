//! Manifests without evaluation. A tap is evaluated again only when it, a file that it imports, or the binary has changed.

use std::collections::BTreeMap;

use futures_util::{FutureExt, StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_kernel::{Limits, Result};
use tap_library::store::{self, Stored};
use tap_library::{TapFile, sha256};
use url::Url;

use crate::{Manifest, Runner, Tap, Texts};

/// It is only a cache: one that cannot be read or written is no failure.
#[derive(Default, Serialize, Deserialize)]
struct Index {
    build: Value,
    taps: BTreeMap<Url, Known>,
}

impl Stored for Index {
    const VERSION: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Known {
    /// The SHA-256 of each file that it read. None for one that could not be read.
    files: BTreeMap<Url, Option<String>>,
    /// Its fields, and its `Tap::sha256`.
    fields: Result<(Value, String)>,
}

impl Known {
    async fn learn(file: TapFile) -> (Url, Self) {
        let texts = Texts::default();
        let loaded = Tap::load_noting(file.clone(), texts.clone()).await;
        let texts = std::mem::take(&mut *texts.lock().expect("nothing panics while it holds the texts"));
        let files = texts.into_iter().map(|(url, text)| (url, text.map(sha256))).collect();
        (file.url, Self { files, fields: loaded.map(|it| (it.manifest.declared, it.sha256)) })
    }

    /// What is installed or embedded cannot change under its address: a changed file is refused when it is run.
    fn holds_for(&self, file: &TapFile) -> bool {
        let is_same =
            |(url, known): (&Url, &Option<String>)| file.read(url, &Limits::default()).ok().map(sha256) == *known;
        (!file.source.is_editable() && self.fields.is_ok()) || self.files.iter().all(is_same)
    }
}

impl Runner {
    /// The manifest of each file, in order. One that does not load hides none of the others.
    pub async fn manifests(&self, files: &[TapFile]) -> Vec<Result<Manifest>> {
        self.indexed(files).await.into_iter().map(|it| it.map(|(manifest, _)| manifest)).collect()
    }

    /// With each, the SHA-256 of its code.
    pub(crate) async fn indexed(&self, files: &[TapFile]) -> Vec<Result<(Manifest, String)>> {
        let (path, build) = (self.home.root().join("index.json"), serde_json::json!(tap_daemon::Build::own()));
        let mut index = store::read(&path)
            .ok()
            .filter(|it: &Index| it.build == build)
            .unwrap_or(Index { build, ..Index::default() });
        let changed = files.iter().filter(|file| !index.taps.get(&file.url).is_some_and(|it| it.holds_for(file)));
        let lessons: Vec<_> = changed.cloned().map(|file| Known::learn(file).boxed()).collect();
        if !lessons.is_empty() {
            let at_once = std::thread::available_parallelism().map_or(2, usize::from);
            index.taps.retain(|url, _| url.to_file_path().ok().is_none_or(|path| path.exists()));
            index.taps.extend(stream::iter(lessons).buffer_unordered(at_once).collect::<Vec<_>>().await);
            _ = store::write(&path, &index);
        }
        files
            .iter()
            .map(|file| {
                index.taps[&file.url].fields.clone().and_then(|(fields, sha256)| Ok((Manifest::parse(fields)?, sha256)))
            })
            .collect()
    }
}
