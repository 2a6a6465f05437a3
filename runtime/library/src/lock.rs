//! What was installed as a source: where it came from, and the SHA-256 of each of its files.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::source::names;
use crate::store::Stored;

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
}

impl Stored for Lock {
    const VERSION: u32 = 1;
}

impl Lock {
    /// Each tap's site, name and path. Of two with one name, the first is the one that counts.
    pub fn taps(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.files.keys().filter_map(|path| names(Path::new(path)).map(|(site, name)| (site, name, path.as_str())))
    }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
