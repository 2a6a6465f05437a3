//! The lock file of an installed source: where it came from, and the SHA-256 of each of its files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::source::names;
use crate::store::StoredFormat;

pub const FILE: &str = "lock.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lock {
    /// A git URL, or a folder.
    pub origin: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<String>,
    /// The folder beside the lock file that holds the source's files. Each install makes a new folder, and replacing
    /// the lock file switches to it.
    pub folder: String,
    /// The SHA-256 of each file, keyed by its path inside `folder`, written with `/`.
    pub files: BTreeMap<String, String>,
    /// The taps that files register as they load. Maps `site/name` to the file's path.
    #[serde(default)]
    pub registered: BTreeMap<String, String>,
    /// The aliases of registered taps. Maps `site/alias` to the real name.
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
}

impl StoredFormat for Lock {
    const VERSION: u32 = 1;
}

impl Lock {
    /// Each tap's site, name and path. Of two with the same name, the first takes precedence.
    pub fn taps(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let named = self.files.keys().filter_map(|path| Some((names(Path::new(path))?, path)));
        let registered = self.registered.iter().filter_map(|(id, path)| Some((id.split_once('/')?, path)));
        named.chain(registered).map(|((site, name), path)| (site, name, path.as_str()))
    }

    /// Records the taps that the files from [`crate::Source::catalogues`] register. `found` has each file's path, and a
    /// map from `site/name` to the real command's name. A file that imports another also registers that file's taps, so
    /// a name is assigned to the file that registers the fewest.
    pub fn register(&mut self, mut found: Vec<(String, BTreeMap<String, String>)>) {
        found.sort_by_key(|(_, taps)| std::cmp::Reverse(taps.len()));
        (self.registered, self.aliases) = Default::default();
        for (path, taps) in found {
            for (id, command) in taps {
                match id
                    .split_once('/')
                    .filter(|(site, name)| [site, name].iter().all(|part| crate::is_plain_name(part)))
                {
                    Some((_, name)) if name == command => _ = self.registered.insert(id, path.clone()),
                    Some(_) => _ = self.aliases.insert(id, command),
                    None => {}
                }
            }
        }
    }
}

/// A file's key in [`Lock::files`].
pub fn key(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
