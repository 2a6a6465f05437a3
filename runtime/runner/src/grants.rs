//! What the user has allowed for good, and which taps an agent wrote.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tap_kernel::Result;
use tap_library::Home;
use tap_library::store::{self, Stored};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    /// The taps that may write unasked: each one's SHA-256, and its name.
    pub writes: BTreeMap<String, String>,
    /// The hosts that a tap may reach beside its own, by `source:site/name` or by its path.
    pub hosts: BTreeMap<String, BTreeSet<String>>,
    /// The SHA-256 of each tap that was saved over MCP. It stays an agent's script until someone edits it.
    pub by_agents: BTreeSet<String>,
}

impl Stored for Grants {
    const VERSION: u32 = 1;
}

impl Grants {
    pub fn read(home: &Home) -> Result<Self> {
        store::read(&home.root().join("grants.json"))
    }

    pub fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        store::update(&home.root().join("grants.json"), change)
    }
}
