//! Stores the secrets that taps take as arguments: in the system's key store if there is one, or else in a file that
//! only the user can read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_platform::key_store;

use crate::Home;
use crate::store::{self, StoredFormat};

#[derive(Default, Serialize, Deserialize)]
struct SecretsFile {
    /// Keyed by `site/name`. `None` means that the value is in the key store.
    secrets: BTreeMap<String, Option<String>>,
}

impl StoredFormat for SecretsFile {
    const VERSION: u32 = 1;
}

pub struct Secrets {
    path: PathBuf,
    /// The service name in the key store, which differs for each home.
    service: String,
}

impl Secrets {
    pub fn of(home: &Home) -> Self {
        Self { path: home.root().join("secrets.json"), service: format!("tap {}", home.root().display()) }
    }

    /// Returns a secret. Its environment variable takes precedence over a stored value.
    pub fn get(&self, site: &str, name: &str) -> Result<Option<String>> {
        if let Ok(value) = std::env::var(variable(site, name))
            && !value.is_empty()
        {
            return Ok(Some(value));
        }
        let key = key(site, name);
        let from_store = || {
            key_store::get(&self.service, &key).ok_or_else(|| {
                Error::new(Code::Config, format!("the system's key store does not give the secret {key}"))
                    .hint(format!("Unlock it, or set {}.", variable(site, name)))
            })
        };
        store::read::<SecretsFile>(&self.path)?
            .secrets
            .remove(&key)
            .map(|value| value.map_or_else(from_store, Ok))
            .transpose()
    }

    /// Whether the secret is set. The key store is not queried.
    pub fn has(&self, site: &str, name: &str) -> Result<bool> {
        let in_environment = std::env::var(variable(site, name)).is_ok_and(|value| !value.is_empty());
        Ok(in_environment || store::read::<SecretsFile>(&self.path)?.secrets.contains_key(&key(site, name)))
    }

    /// Stores a secret. Returns `true` if it went into the key store, and `false` if it went into the file.
    pub fn set(&self, site: &str, name: &str, value: &str) -> Result<bool> {
        let (key, wants_store) =
            (key(site, name), std::env::var_os("TAP_KEY_STORE").is_none_or(|setting| setting != "off"));
        let in_store = wants_store && key_store::set(&self.service, &key, value);
        store::update(&self.path, |SecretsFile { secrets }| secrets.insert(key, (!in_store).then(|| value.into())))
            .map(|_| in_store)
    }

    /// Each stored secret's `site/name`, and whether it is in the key store.
    pub fn list(&self) -> Result<Vec<(String, bool)>> {
        Ok(store::read::<SecretsFile>(&self.path)?
            .secrets
            .into_iter()
            .map(|(key, value)| (key, value.is_none()))
            .collect())
    }

    /// Removes a secret, and returns whether it existed.
    pub fn remove(&self, site: &str, name: &str) -> Result<bool> {
        let removed = store::update(&self.path, |SecretsFile { secrets }| secrets.remove(&key(site, name)))?;
        if removed == Some(None) {
            key_store::remove(&self.service, &key(site, name));
        }
        Ok(removed.is_some())
    }
}

/// The key that a secret is stored under. `apiKey`, `api-key` and `API_KEY` share one key, as they share one flag.
pub fn key(site: &str, name: &str) -> String {
    format!("{site}/{}", name.replace(['-', '_'], "")).to_lowercase()
}

/// The name of the environment variable that supplies a secret.
pub fn variable(site: &str, name: &str) -> String {
    format!("TAP_SECRET_{site}_{name}").to_uppercase().replace(['-', '.'], "_")
}
