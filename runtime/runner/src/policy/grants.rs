//! The contents of `grants.json`: what the user has allowed permanently, and which taps an agent wrote.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tap_base::Result;
use tap_library::Home;
use tap_library::store::{self, StoredFormat};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    /// The taps that may write without asking. It maps each tap's SHA-256 to its name.
    pub writes: BTreeMap<String, String>,
    /// The hosts that a tap may reach beside its own, by `source:site/name` or by its path.
    pub hosts: BTreeMap<String, BTreeSet<String>>,
    /// The assets that each installed tap may use, by `source:site/name`. Version 1 of the file lacks this.
    pub assets: BTreeMap<String, Vec<AssetGrant>>,
    /// The SHA-256 of each tap that was saved over MCP. It stays an agent's script until someone edits it.
    pub by_agents: BTreeSet<String>,
}

/// Something of the user's that an installed tap needs a grant for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Asset {
    /// The login for a site, or for every site as `*`.
    Login(String),
    /// A stored secret, as `site/name`.
    Secret(String),
    /// The rows of another source's tap, as `source:site/name`.
    Tap(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AssetGrant {
    #[serde(flatten)]
    pub asset: Asset,
    /// The hosts to which the tap could send the asset. The grant does not apply to a run that could reach others.
    pub hosts: BTreeSet<String>,
    /// Whether it was given to the whole source.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_source: bool,
}

impl Asset {
    /// Returns the asset's kind, which is also its flag of `tap allow`, and its name.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Login(site) => ("login", site),
            Self::Secret(name) => ("secret", name),
            Self::Tap(id) => ("tap", id),
        }
    }
}

impl std::fmt::Display for Asset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Login(site) if site == "*" => f.write_str("your login for every site"),
            Self::Login(site) => write!(f, "your login for {site}"),
            Self::Secret(name) => write!(f, "your secret {name}"),
            Self::Tap(id) => write!(f, "the rows of {id}"),
        }
    }
}

impl StoredFormat for Grants {
    const VERSION: u32 = 2;
}

impl Grants {
    pub fn read(home: &Home) -> Result<Self> {
        store::read(&home.root().join("grants.json"))
    }

    pub fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        store::update(&home.root().join("grants.json"), change)
    }

    /// What a tap has been granted, for a run that can reach these hosts.
    pub fn assets_of(&self, tap: &str, hosts: &BTreeSet<String>) -> BTreeSet<Asset> {
        let by_user = self.hosts.get(tap).cloned().unwrap_or_default();
        let holds = |grant: &&AssetGrant| hosts.difference(&by_user).all(|host| grant.hosts.contains(host));
        self.assets.get(tap).into_iter().flatten().filter(holds).map(|grant| grant.asset.clone()).collect()
    }

    pub fn add_assets(&mut self, tap: &str, assets: &BTreeSet<Asset>, hosts: &BTreeSet<String>, with_source: bool) {
        for asset in assets {
            let all = self.assets.entry(tap.into()).or_default();
            all.retain(|grant| grant.asset != *asset || !grant.hosts.is_subset(hosts));
            all.push(AssetGrant { asset: asset.clone(), hosts: hosts.clone(), with_source });
        }
    }

    /// Revokes the hosts and the assets of every tap of a source.
    pub fn forget_source(&mut self, source: &str) {
        let prefix = format!("{}:", source.to_lowercase());
        self.hosts.retain(|tap, _| !tap.starts_with(&prefix));
        self.assets.retain(|tap, _| !tap.starts_with(&prefix));
    }
}
