//! Secrets that taps take as arguments: in the system's key store where there is one, else in a file for the user alone.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_platform::key_store;

use crate::Home;
use crate::store::{self, StoredFormat};

#[derive(Default, Serialize, Deserialize)]
struct SecretsFile {
    /// By `site/name`. No value means that the key store has it.
    secrets: BTreeMap<String, Option<String>>,
}

impl StoredFormat for SecretsFile {
    const VERSION: u32 = 1;
}

pub struct Secrets {
    path: PathBuf,
    /// Each home has entries of its own in the key store.
    service: String,
}

impl Secrets {
    pub fn of(home: &Home) -> Self {
        Self { path: home.root().join("secrets.json"), service: format!("tap {}", home.root().display()) }
    }

    /// The environment's comes first.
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

    /// Whether `get` would give one. The key store is not asked.
    pub fn has(&self, site: &str, name: &str) -> Result<bool> {
        let in_environment = std::env::var(variable(site, name)).is_ok_and(|value| !value.is_empty());
        Ok(in_environment || store::read::<SecretsFile>(&self.path)?.secrets.contains_key(&key(site, name)))
    }

    /// Gives whether the key store took it.
    pub fn set(&self, site: &str, name: &str, value: &str) -> Result<bool> {
        let (key, wants_store) =
            (key(site, name), std::env::var_os("TAP_KEY_STORE").is_none_or(|setting| setting != "off"));
        let in_store = wants_store && key_store::set(&self.service, &key, value);
        store::update(&self.path, |SecretsFile { secrets }| secrets.insert(key, (!in_store).then(|| value.into())))
            .map(|_| in_store)
    }

    /// Each as `site/name`, and whether it is in the key store.
    pub fn list(&self) -> Result<Vec<(String, bool)>> {
        Ok(store::read::<SecretsFile>(&self.path)?
            .secrets
            .into_iter()
            .map(|(key, value)| (key, value.is_none()))
            .collect())
    }

    /// Gives whether there was one.
    pub fn remove(&self, site: &str, name: &str) -> Result<bool> {
        let removed = store::update(&self.path, |SecretsFile { secrets }| secrets.remove(&key(site, name)))?;
        if removed == Some(None) {
            key_store::remove(&self.service, &key(site, name));
        }
        Ok(removed.is_some())
    }
}

/// `apiKey`, `api-key` and `API_KEY` are one name, as they are one flag.
pub fn key(site: &str, name: &str) -> String {
    format!("{site}/{}", name.replace(['-', '_'], "")).to_lowercase()
}

pub fn variable(site: &str, name: &str) -> String {
    format!("TAP_SECRET_{site}_{name}").to_uppercase().replace(['-', '.'], "_")
}
