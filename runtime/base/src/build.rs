//! Identifies a build of the binary, so that two processes can tell which is newer.

use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

/// Identifies the binary that a process runs. Of two builds, the greater is the newer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    version: Vec<u32>,
    /// The executable's modification time, in milliseconds since 1970.
    modified: u64,
}

impl Build {
    pub fn current() -> Self {
        let modified = std::env::current_exe().and_then(|path| path.metadata()?.modified()).unwrap_or(UNIX_EPOCH);
        Self {
            version: env!("CARGO_PKG_VERSION").split('.').map_while(|part| part.parse().ok()).collect(),
            modified: modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
        }
    }
}
