//! What was installed as a source: where it came from, and the SHA-256 of each of its files.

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
    /// The folder beside the lock that holds the files. Each install makes a new one, and replacing the lock switches to it.
    pub folder: String,
    /// By their paths inside that, written with `/`.
    pub files: BTreeMap<String, String>,
    /// The taps that a file registers as it loads: its path, by their `site/name`.
    #[serde(default)]
    pub registered: BTreeMap<String, String>,
    /// The other names of those: the true one, by each `site/alias`.
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
}

impl StoredFormat for Lock {
    const VERSION: u32 = 1;
}

impl Lock {
    /// Each tap's site, name and path. Of two with one name, the first is the one that counts.
    pub fn taps(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let named = self.files.keys().filter_map(|path| Some((names(Path::new(path))?, path)));
        let registered = self.registered.iter().filter_map(|(id, path)| Some((id.split_once('/')?, path)));
        named.chain(registered).map(|((site, name), path)| (site, name, path.as_str()))
    }

    /// Takes what the files of [`crate::Source::catalogues`] register: each name, with that of the command behind it. One that
    /// imports another registers that one's too, so a name goes to the file that has the fewest.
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

/// What a lock calls a file.
pub fn key(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
