//! Tracks which assets an installed tap may use in a run: logins, secrets, and the rows of other sources' taps.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result};
use tap_library::{Home, Secrets, TapFile};
use tap_net::{Hosts, WithheldLogins};

use super::allowlist::own_hosts;
use super::consent::{Answer, Consent, Question};
use super::grants::{Asset, Grants};
use super::requirements::{Requirements, is_same_asset, secrets_taken, shares_grants};
use crate::tap::Tap;

pub struct AccessConfig {
    pub home: Home,
    pub file: TapFile,
    /// The tap, as `tap allow` takes it.
    pub target: String,
    /// The hosts that only this run's arguments give it.
    pub hosts_from_args: BTreeSet<String>,
    /// The sites that have a login. `None` in the user's own browser, where any site may have one.
    pub login_sites: Option<Vec<String>>,
}

/// The grants of one installed tap for one run. The taps of its source that it calls share them.
pub struct Access {
    config: AccessConfig,
    state: Mutex<State>,
}

struct State {
    required: Requirements,
    granted: BTreeSet<Asset>,
    /// The error of a grant that was refused during the run. It fails the run even if the tap catches it.
    refusal: Option<Error>,
}

/// A request for the user's grant.
pub struct AssetRequest {
    pub assets: BTreeSet<Asset>,
    /// The tap's write, if that is to be agreed to in the same question.
    pub write: Option<Question>,
    /// Whether the user may be prompted. If not, the request fails with the command that would grant it.
    pub may_ask: bool,
}

impl Access {
    pub fn new(config: AccessConfig, mut required: Requirements) -> Result<Self> {
        let (grants, id) = (Grants::read(&config.home)?, config.file.full_id());
        required.hosts.extend(config.hosts_from_args.clone());
        let granted = grants.assets_of(&id, &required.hosts);
        required.hosts.extend(grants.hosts.get(&id).into_iter().flatten().cloned());
        Ok(Self { config, state: State { required, granted, refusal: None }.into() })
    }

    /// Returns the secrets and taps that the tap is known to need, and has no grant for.
    pub fn missing_assets(&self) -> Result<BTreeSet<Asset>> {
        let required = self.state.lock().required.existing(&Secrets::of(&self.config.home))?;
        Ok(self.not_granted(required))
    }

    /// Returns the logins that the tap could use, and has no grant for.
    pub fn withheld_logins(&self) -> BTreeSet<Asset> {
        let required = self.state.lock().required.clone();
        let logins = required.logins(self.config.login_sites.as_deref());
        if required.may_use_browser { self.not_granted(logins) } else { BTreeSet::new() }
    }

    /// Returns a login for every site that the tap can reach, whether or not the user is known to have one there.
    pub fn possible_logins(&self) -> BTreeSet<Asset> {
        self.state.lock().required.logins(None)
    }

    pub fn granted_logins(&self) -> Vec<String> {
        let site = |asset: &Asset| if let Asset::Login(site) = asset { Some(site.clone()) } else { None };
        self.state.lock().granted.iter().filter_map(site).collect()
    }

    fn not_granted(&self, assets: BTreeSet<Asset>) -> BTreeSet<Asset> {
        let granted = &self.state.lock().granted;
        let covers = |has: &Asset, asset: &Asset| {
            is_same_asset(has, asset) || matches!((has, asset), (Asset::Login(site), Asset::Login(_)) if site == "*")
        };
        assets.into_iter().filter(|asset| !granted.iter().any(|has| covers(has, asset))).collect()
    }

    /// Restricts `hosts`, so that a tap that has been granted some of the user's logins cannot use the others.
    pub fn withhold_logins(&self, hosts: Hosts) -> Hosts {
        let granted = self.granted_logins();
        if granted.iter().any(|site| site == "*") {
            return hosts;
        }
        let AccessConfig { login_sites, target, .. } = &self.config;
        hosts.withholding(WithheldLogins { sites: login_sites.clone(), granted, target: target.clone() })
    }

    pub fn is_shared_with(&self, sub_tap: &TapFile) -> bool {
        shares_grants(&self.config.file, sub_tap)
    }

    /// Adds a sub-tap's hosts to those that the grants must cover, and returns what it needs that was not foreseen.
    pub fn add_sub_tap(&self, Tap { file, manifest, .. }: &Tap, args: &Map<String, Value>) -> Result<BTreeSet<Asset>> {
        let (is_shared, hosts) = (self.is_shared_with(file), own_hosts(file, manifest));
        let mut needed = Requirements::default();
        if is_shared {
            needed.assets = secrets_taken(file, manifest, args);
        }
        {
            let mut state = self.state.lock();
            // The caller could hand what it has been granted to a tap that reaches further.
            let widens =
                file.source.is_installed() && !state.granted.is_empty() && !hosts.is_subset(&state.required.hosts);
            if !is_shared || widens {
                needed.assets.insert(Asset::Tap(file.full_id()));
            }
            if !file.source.is_editable() {
                state.required.hosts.extend(hosts);
            }
        }
        Ok(self.not_granted(needed.existing(&Secrets::of(&self.config.home))?))
    }

    /// Asks the user for the assets, and grants them for this run, or permanently if the user says so.
    pub async fn ask(&self, consent: &Consent, AssetRequest { assets, write, may_ask }: AssetRequest) -> Result<()> {
        let (AccessConfig { file, home, .. }, hosts) = (&self.config, self.state.lock().required.hosts.clone());
        let question = Question::assets(file, &assets, &hosts, write.clone());
        match if may_ask { consent.ask(&question).await? } else { None } {
            None => return Err(self.denial(&assets, write.as_ref())),
            Some(Answer::No) => {
                let message = format!("the user did not agree to {}", file.id());
                return Err(Error::new(Code::Denied, message).hint("It was given nothing of the user's."));
            }
            Some(Answer::Once) => {}
            Some(Answer::Always) => Grants::change(home, |grants| {
                grants.add_assets(&file.full_id(), &assets, &hosts, false);
                if let Some(Question::Write { sha256, tap, .. }) = write {
                    grants.writes.insert(sha256, tap);
                }
            })?,
        }
        self.state.lock().granted.extend(assets);
        Ok(())
    }

    pub fn keep_refusal(&self, error: &Error) {
        self.state.lock().refusal = Some(error.clone());
    }

    pub fn take_refusal(&self) -> Option<Error> {
        self.state.lock().refusal.take()
    }

    /// The `tap allow` command that grants these assets, and the write if there is one.
    pub fn command(&self, assets: &BTreeSet<Asset>, write: Option<&Question>) -> String {
        let hosts = self.config.hosts_from_args.iter().map(|host| format!(" {}", shell_quote(host)));
        let flags = assets.iter().map(Asset::parts).map(|(kind, name)| format!(" --{kind} {}", shell_quote(name)));
        let words: String = hosts.chain(flags).chain(write.map(|_| " --write".into())).collect();
        format!("`tap allow {}{words}`", shell_quote(&self.config.target))
    }

    pub fn denial(&self, assets: &BTreeSet<Asset>, write: Option<&Question>) -> Error {
        let question = Question::assets(&self.config.file, assets, &self.state.lock().required.hosts, None);
        Error::new(Code::Denied, format!("{} That has not been granted", question.statement()))
            .hint(format!("The user can grant it with {}.", self.command(assets, write)))
    }
}
