//! Grants and revokes permissions, for one tap or for a whole source.

use std::collections::BTreeSet;

use serde_json::Map;
use tap_base::{Code, Error, Result};
use tap_library::{Secrets, TapFile};
use tap_net::{Hosts, authority, cookie_site, parse_user_url};
use url::Url;

use crate::policy::grants::{Asset, Grants};
use crate::policy::requirements::is_same_asset;
use crate::runner::Runner;
use crate::runtimes::Target;

/// The permissions to grant or revoke. An empty request means all that the tap needs, or all that it has been granted.
#[derive(Default)]
pub struct GrantRequest {
    pub hosts: Vec<String>,
    pub logins: Vec<String>,
    pub secrets: Vec<String>,
    pub taps: Vec<String>,
    pub write: bool,
}

impl GrantRequest {
    fn names_nothing(&self) -> bool {
        !self.write && [&self.hosts, &self.logins, &self.secrets, &self.taps].iter().all(|names| names.is_empty())
    }

    /// Returns the hosts as checked patterns. A URL stands for its host and port.
    fn hosts(&self) -> Result<Vec<String>> {
        let bare = |host: &String| Url::parse(host).ok().filter(Url::has_host).map(|url| authority(&url).into());
        let hosts: Vec<String> =
            self.hosts.iter().map(|host| bare(host).unwrap_or_else(|| host.to_lowercase())).collect();
        Hosts::new(Some(&hosts)).map(|_| hosts).map_err(|error| Error { code: Code::Usage, ..error })
    }

    /// Returns the logins, secrets and taps as assets. A secret that is named without a site belongs to `site`.
    fn assets(&self, runner: &Runner, site: &str) -> Result<BTreeSet<Asset>> {
        let login = |name: &String| match parse_user_url(name) {
            _ if name == "*" => Ok(Asset::Login(name.clone())),
            url => url.map(|url| Asset::Login(cookie_site(&url))),
        };
        let secret =
            |name: &String| Ok(Asset::Secret(if name.contains('/') { name.clone() } else { format!("{site}/{name}") }));
        // A grant for a tap that no longer exists can still be revoked.
        let tap = |name: &String| match runner.library.resolve(name) {
            Err(_) if name.contains(':') => Ok(Asset::Tap(name.clone())),
            file => file.map(|file| Asset::Tap(file.full_id())),
        };
        self.logins.iter().map(login).chain(self.secrets.iter().map(secret)).chain(self.taps.iter().map(tap)).collect()
    }
}

impl Runner {
    /// Grants the request to `target`, which is a tap or an installed source. `run_target` decides which browser's
    /// logins an empty request covers.
    pub async fn allow(&self, target: &str, request: &GrantRequest, run_target: &Target) -> Result<()> {
        if let Some(source) = self.source_named(target, request)? {
            return self.allow_source(&source).await;
        }
        let tap = self.load(self.library.resolve(target)?).await?;
        let (file, hosts) = (&tap.file, request.hosts()?);
        let (mut assets, required) =
            (request.assets(self, &file.site)?, self.catalog().requirements(file, &tap.manifest, &Map::new()).await);
        if !file.source.is_installed() && !assets.is_empty() {
            return Err(Error::new(Code::Usage, format!("{} is not an installed tap", file.full_id()))
                .hint("Your own taps and the built-in ones need no grant for a login, a secret or another tap."));
        }
        if file.source.is_installed() && request.names_nothing() {
            assets = required.existing(&Secrets::of(&self.home))?;
            let known = run_target.login_sites_of_all_profiles(&self.home)?;
            if required.may_use_browser {
                assets.extend(required.logins(known.as_deref()));
            }
        }
        Grants::change(&self.home, |grants| {
            if !hosts.is_empty() {
                grants.hosts.entry(file.full_id()).or_default().extend(hosts);
            }
            grants.add_assets(&file.full_id(), &assets, &required.hosts, false);
            if request.write || request.names_nothing() {
                grants.writes.insert(tap.sha256.clone(), file.id());
            }
        })
    }

    /// Grants each tap of a source the logins on its hosts, and the secrets and taps that it names. No write is
    /// granted.
    async fn allow_source(&self, source: &str) -> Result<()> {
        let files: Vec<TapFile> = self.library.all().into_iter().filter(|file| file.source.name() == source).collect();
        let mut all = vec![];
        for (file, loaded) in files.iter().zip(self.index.manifests_with_digests(&files).await) {
            if let Some((manifest, _)) = loaded.ok().filter(|(manifest, _)| manifest.unsupported.is_none()) {
                all.push((file.full_id(), self.catalog().requirements(file, &manifest, &Map::new()).await));
            }
        }
        Grants::change(&self.home, |grants| {
            for (id, required) in all {
                let logins = required.logins(None).into_iter().filter(|_| required.may_use_browser);
                grants.add_assets(&id, &logins.chain(required.assets.clone()).collect(), &required.hosts, true);
            }
        })
    }

    /// Revokes the request from `target`, which is a tap or an installed source.
    pub fn revoke(&self, target: &str, request: &GrantRequest) -> Result<()> {
        if let Some(source) = self.source_named(target, request)? {
            return Grants::change(&self.home, |grants| grants.forget_source(&source));
        }
        // A tap that has gone may have left a grant behind.
        let file = self.library.resolve(target).ok();
        let (id, key) = file.as_ref().map_or((target.into(), target.into()), |file| (file.id(), file.full_id()));
        let (hosts, is_all) = (request.hosts()?, request.names_nothing());
        let assets = request.assets(self, file.as_ref().map_or("", |file| &file.site))?;
        Grants::change(&self.home, |grants| {
            grants.hosts.entry(key.clone()).or_default().retain(|host| !is_all && !hosts.contains(host));
            let is_named = |asset: &Asset| assets.iter().any(|named| is_same_asset(named, asset));
            grants.assets.entry(key).or_default().retain(|grant| !is_all && !is_named(&grant.asset));
            grants.hosts.retain(|_, hosts| !hosts.is_empty());
            grants.assets.retain(|_, assets| !assets.is_empty());
            grants.writes.retain(|_, tap| !((is_all || request.write) && *tap == id));
        })
    }

    /// Returns the installed source that `target` names, if any. Fails if the request names single permissions for one.
    fn source_named(&self, target: &str, request: &GrantRequest) -> Result<Option<String>> {
        let name = target.trim_end_matches(":*");
        match self.library.installed_names().into_iter().find(|source| source.eq_ignore_ascii_case(name)) {
            Some(source) if !request.names_nothing() => {
                Err(Error::new(Code::Usage, format!("`{source}` is a whole source"))
                    .hint("Name one of its taps, or leave out the rest."))
            }
            source => Ok(source),
        }
    }
}
