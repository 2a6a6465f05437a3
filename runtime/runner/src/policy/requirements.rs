//! Works out, before an installed tap runs, which assets it would use and to which hosts it could send them.
//!
//! Sub-taps from its own source and built-in ones run under its grants, so the requirements of those that its code
//! names are added to its own.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tap_base::Result;
use tap_library::{Library, Secrets, TapFile, secrets};
use tap_net::Hosts;

use super::allowlist::own_hosts;
use super::grants::Asset;
use crate::index::Index;
use crate::manifest::arg_spec::ArgType;
use crate::manifest::fields::Manifest;

#[derive(Clone, Default)]
pub struct Requirements {
    /// The hosts that the tap and its sub-taps can reach, as patterns.
    pub hosts: BTreeSet<String>,
    /// The secrets that these taps take, whether or not they are set, and the taps of other sources that they run.
    pub assets: BTreeSet<Asset>,
    /// Whether any of them could use a browser, and so a login.
    pub may_use_browser: bool,
}

impl Requirements {
    /// Returns the logins among `known` that the tap can reach. With `None`, as in the user's own browser, every site
    /// that it can reach may have one.
    pub fn logins(&self, known: Option<&[String]>) -> BTreeSet<Asset> {
        let hosts = Hosts::new(Some(&Vec::from_iter(self.hosts.clone()))).unwrap_or_default();
        let sites = match known {
            Some(known) => known.iter().filter(|site| hosts.may_reach(site)).cloned().collect(),
            None => hosts.cookie_sites().unwrap_or(vec!["*".into()]),
        };
        sites.into_iter().map(Asset::Login).collect()
    }

    /// Returns the assets, without the secrets that the user has not set.
    pub fn existing(&self, secrets: &Secrets) -> Result<BTreeSet<Asset>> {
        let mut existing = BTreeSet::new();
        for asset in &self.assets {
            let secret = if let Asset::Secret(name) = asset { name.split_once('/') } else { None };
            if secret.map_or(Ok(true), |(site, name)| secrets.has(site, name))? {
                existing.insert(asset.clone());
            }
        }
        Ok(existing)
    }
}

/// Returns the stored secrets that a tap would receive, which excludes any that is given as an argument.
pub fn secrets_taken(file: &TapFile, manifest: &Manifest, given: &Map<String, Value>) -> BTreeSet<Asset> {
    let given: Vec<_> =
        given.iter().filter(|(_, value)| !value.is_null()).filter_map(|(name, _)| manifest.arg(name)).collect();
    let taken = manifest
        .args
        .iter()
        .filter(|spec| spec.kind == ArgType::Secret && given.iter().all(|arg| arg.name != spec.name));
    taken.map(|spec| Asset::Secret(format!("{}/{}", file.site, spec.name))).collect()
}

/// Whether a sub-tap runs under the grants of a tap of this source.
pub fn shares_grants(caller: &TapFile, file: &TapFile) -> bool {
    [caller.source.name(), "builtin"].contains(&file.source.name())
}

/// Looks up a tap's sub-taps and their manifests.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    pub library: &'a Library,
    pub index: &'a Index,
}

impl Catalog<'_> {
    /// Returns the requirements of a tap and of the sub-taps that its code names.
    pub async fn requirements(&self, file: &TapFile, manifest: &Manifest, given: &Map<String, Value>) -> Requirements {
        let mut required = Requirements::default();
        let mut add = |file: &TapFile, manifest: &Manifest, secrets: BTreeSet<Asset>| {
            required.hosts.extend(own_hosts(file, manifest));
            required.assets.extend(secrets);
            required.may_use_browser |= manifest.needs.as_ref().is_none_or(|needs| !needs.is_empty());
        };
        add(file, manifest, secrets_taken(file, manifest, given));
        let (mut seen, mut queue, mut foreign) = (BTreeSet::from([file.full_id()]), self.sub_taps(file), vec![]);
        while let Some(called) = queue.pop() {
            if !seen.insert(called.full_id()) {
                continue;
            }
            let is_own = shares_grants(file, &called);
            if !is_own {
                foreign.push(Asset::Tap(called.full_id()));
            }
            // The user's own tap is trusted not to leak anything, so its hosts do not count.
            if !called.source.is_editable()
                && let Some(Ok((manifest, _))) =
                    self.index.manifests_with_digests(std::slice::from_ref(&called)).await.pop()
            {
                add(
                    &called,
                    &manifest,
                    if is_own { secrets_taken(&called, &manifest, &Map::new()) } else { BTreeSet::new() },
                );
                if is_own {
                    queue.extend(self.sub_taps(&called));
                }
            }
        }
        required.assets.extend(foreign);
        required
    }

    fn sub_taps(&self, file: &TapFile) -> Vec<TapFile> {
        let named = tap_syntax::sub_taps(&file.text().unwrap_or_default());
        named.iter().filter_map(|[site, name]| self.library.find(site, name, Some(&file.source)).ok()).collect()
    }
}

/// Whether two assets are the same. The names of secrets are compared as loosely as flags are.
pub fn is_same_asset(a: &Asset, b: &Asset) -> bool {
    let key = |name: &str| name.split_once('/').map(|(site, name)| secrets::key(site, name));
    match (a, b) {
        (Asset::Secret(a), Asset::Secret(b)) => key(a) == key(b),
        _ => a == b,
    }
}
