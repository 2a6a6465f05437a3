//! Gets the user's consent before a tap starts: to a write, and to an agent's own script on a site that has a login.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tap_base::text::{excerpt, shell_quote};
use tap_base::{Code, Error, Result};
use tap_kernel::Runtime;
use tap_library::{Home, Library, TapFile};
use tap_net::{Hosts, shares_cookies};
use url::Url;

use super::consent::{Answer, Consent, Question};
use super::grants::Grants;
use crate::manifest::arg_spec::{ArgType, plain};
use crate::manifest::fields::Intent;
use crate::tap::Tap;

/// The circumstances that decide what a tap must ask for.
pub struct Permit<'a> {
    pub home: &'a Home,
    pub library: &'a Library,
    pub consent: &'a Consent,
    pub browser: &'a dyn Runtime,
    pub session: Option<&'a str>,
    pub is_dry_run: bool,
    pub is_sub_tap: bool,
    /// Whether a caller is a write that the user has agreed to, which covers the taps that it runs.
    pub is_write_agreed: bool,
}

impl Permit<'_> {
    /// Asks for all the consent that the tap needs, and returns the hosts that it may then reach.
    pub async fn check(&self, tap: &Tap, args: &Map<String, Value>, uses_browser: bool, hosts: Hosts) -> Result<Hosts> {
        let consent = self.consent;
        let is_command = tap.file.source.is_command();
        if self.will_write(tap) && consent.is_query {
            return Err(Error::new(Code::Denied, format!("{} may write, so tap_query does not run it", tap.file.id()))
                .hint("Run it with tap_run. A tap that only reads says `intent: \"read\"`."));
        }
        if self.will_write(tap) && consent.no_writes {
            return Err(Error::new(Code::Denied, format!("{} may write, so a check does not run it", tap.file.id()))
                .hint("A tap that runs one that writes is itself a write."));
        }
        if let Some(question) = self.write_question(tap, args)? {
            self.permit_write(tap, &question).await?;
        }
        let is_by_agent = || Grants::read(self.home).map(|grants| grants.by_agents.contains(&tap.sha256));
        if !consent.agent || !((consent.own_script && !self.is_sub_tap) || is_by_agent()?) {
            return Ok(hosts);
        }
        if tap.manifest.args.iter().any(|spec| spec.kind == ArgType::Secret) {
            self.permit_script(&tap.file.site).await?;
        }
        let named = self.addresses(tap, args).await;
        if self.browser.info().logins.may_be_anywhere() && uses_browser {
            return self.permit_sites(&named, hosts, is_command).await;
        }
        let mut barred = vec![];
        for site in self.browser.info().logins.listed().iter().filter(|site| uses_browser && !consent.grants(site)) {
            let is_needed = named.iter().any(|url| shares_cookies(site, url))
                || (!hosts.is_any() && tap.manifest.declares("hosts") && hosts.may_reach(site));
            if is_needed {
                self.permit_script(site).await?;
            } else {
                barred.push(site.clone());
            }
        }
        Ok(hosts.barring(barred))
    }

    /// Asks for each site that an agent's script can reach in a browser that is not ours, where any site may have a
    /// login. One of our commands acts only on the page that it is given.
    async fn permit_sites(&self, named: &[Url], hosts: Hosts, is_command: bool) -> Result<Hosts> {
        let sites = hosts.sites().or(is_command.then(Vec::new)).ok_or_else(|| {
            Error::new(Code::Denied, "an agent's script cannot have every host in the user's own browser")
                .hint("Name the hosts that it needs in `hosts`.")
        })?;
        let all: BTreeSet<_> = named.iter().map(tap_net::site_of).chain(sites).collect();
        for site in all {
            self.permit_script(&site).await?;
        }
        Ok(hosts)
    }

    fn will_write(&self, tap: &Tap) -> bool {
        tap.manifest.intent == Intent::Write && !self.is_dry_run && !tap.file.source.is_command()
    }

    /// Returns the question to ask before a write, or `None` if the tap does not write or there is nothing to ask.
    pub fn write_question(&self, tap: &Tap, args: &Map<String, Value>) -> Result<Option<Question>> {
        let consent = self.consent;
        if !self.will_write(tap) || consent.yes || consent.no_writes || consent.is_query || self.is_write_agreed {
            return Ok(None);
        }
        // An agent can give its tap any site's name, but the logins of other sites are still blocked for it.
        let by_name = consent.grants(&tap.file.site);
        let by_hosts = tap
            .manifest
            .hosts
            .sites()
            .is_some_and(|sites| !sites.is_empty() && sites.iter().all(|site| consent.grants(site)));
        if by_name || by_hosts || Grants::read(self.home)?.writes.contains_key(&tap.sha256) {
            return Ok(None);
        }
        let flag = |(name, value): (String, Value)| format!(" --{name} {:?}", excerpt(&plain(&value), 300));
        let args = tap.manifest.without_secrets(args).into_iter().map(flag).collect();
        let description = excerpt(&tap.manifest.description, 200);
        Ok(Some(Question::Write { tap: tap.file.id(), sha256: tap.sha256.clone(), description, args }))
    }

    async fn permit_write(&self, tap: &Tap, question: &Question) -> Result<()> {
        let (home, id) = (self.home, tap.file.id());
        match self.consent.ask(question).await? {
            Some(Answer::Once) => Ok(()),
            Some(Answer::Always) => Grants::change(home, |grants| drop(grants.writes.insert(tap.sha256.clone(), id))),
            Some(Answer::No) => {
                Err(Error::new(Code::Denied, format!("the user did not agree to {id}")).hint("Nothing was sent."))
            }
            None => Err(Error::new(Code::Denied, format!("{id} may write, and the user has not agreed to that"))
                .hint(self.how_to_agree(&tap.file))),
        }
    }

    fn how_to_agree(&self, file: &TapFile) -> String {
        let allow = format!("`tap allow {}`", shell_quote(&self.library.target(file)));
        if self.consent.agent {
            return format!("The user can agree with {allow}, or `tap mcp --allow {}`.", shell_quote(&file.site));
        }
        format!(
            "Add --yes, or run {allow} once. --dry-run shows its first step. A tap that only reads says `intent: \"read\"`."
        )
    }

    async fn permit_script(&self, site: &str) -> Result<()> {
        let consent = self.consent;
        if consent.grants(site)
            || consent.ask(&Question::Script { site: site.into() }).await?.is_some_and(|answer| answer != Answer::No)
        {
            return Ok(());
        }
        Err(Error::new(Code::Denied, format!("the user has a login or a secret for {site}, and has not granted it"))
            .hint(format!("The user can grant it by starting the server as `tap mcp --allow {}`.", shell_quote(site))))
    }

    /// Returns the URLs that the tap is known to visit: its `url`, those in its arguments, and its session's open page.
    async fn addresses(&self, tap: &Tap, args: &Map<String, Value>) -> Vec<Url> {
        let mut texts: Vec<_> = args.values().filter_map(Value::as_str).map(String::from).collect();
        texts.extend(tap.engine.tap_url(args).await);
        if let Some(session) = self.session {
            let tabs = self.browser.tabs().await.unwrap_or_default();
            texts.extend(tabs.into_iter().filter(|tab| tab.session.as_deref() == Some(session)).map(|tab| tab.url));
        }
        texts.iter().filter_map(|text| Url::parse(text).ok().filter(Url::has_host)).collect()
    }
}
