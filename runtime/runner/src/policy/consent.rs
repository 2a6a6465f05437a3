//! What needs the user's word before a tap starts: a write, and an agent's own script beside a login.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Map, Value};
use tap_base::text::{excerpt, shell_word};
use tap_base::{Code, Error, Result};
use tap_daemon::{Request, TabInfo};
use tap_library::TapFile;
use tap_net::{Hosts, shares_cookies};
use url::Url;

use crate::run::choice::Choice;
use crate::run::context::RunContext;
use crate::{ArgType, Asset, Grants, Intent, Runner, Tap, plain};

/// Who stands behind a run, and what the user has already allowed. No argument of a tap or a tool can set any of it.
#[derive(Clone, Default)]
pub struct Consent {
    /// To every write.
    pub yes: bool,
    /// To none, whatever has been granted: a check of a tap must change nothing.
    pub no_writes: bool,
    /// Whether the caller is an agent with no shell, and whether this run is a script or an input of its own.
    pub agent: bool,
    pub own_script: bool,
    /// The sites granted to that agent: names of taps' sites, domains, or hosts.
    pub sites: Vec<String>,
    pub prompter: Option<Arc<dyn Prompter>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Write {
        tap: String,
        sha256: String,
        description: String,
        args: String,
    },
    Script {
        site: String,
    },
    Host {
        tap: String,
        host: String,
    },
    /// What an installed tap wants of the user's, and its write if that is to be agreed to as well.
    Assets {
        tap: String,
        assets: BTreeSet<Asset>,
        hosts: BTreeSet<String>,
        write: Option<Box<Question>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    No,
    Once,
    Always,
}

/// A way to reach the user.
#[async_trait]
pub trait Prompter: Send + Sync {
    async fn ask(&self, question: &Question) -> Result<Answer>;
}

impl Question {
    pub(crate) fn assets(
        tap: &TapFile,
        assets: &BTreeSet<Asset>,
        hosts: &BTreeSet<String>,
        write: Option<Self>,
    ) -> Self {
        Self::Assets { tap: tap.full_id(), assets: assets.clone(), hosts: hosts.clone(), write: write.map(Box::new) }
    }

    /// What is wanted, without the question.
    pub(crate) fn statement(&self) -> String {
        match self {
            Self::Write { tap, description, args, .. } => {
                let says = if description.is_empty() {
                    String::new()
                } else {
                    format!(" It says of itself: {description:?}.")
                };
                format!("`{tap}{args}` may change things on its site.{says}")
            }
            Self::Host { tap, host } => format!("{tap} wants to reach {host}, which is not among its hosts."),
            Self::Script { site } => {
                format!("The agent wants to run its own scripts, click and type on {site}, as you.")
            }
            Self::Assets { tap, assets, hosts, write } => {
                let wanted: Vec<_> = assets.iter().map(Asset::to_string).collect();
                let hosts = match Vec::from_iter(hosts.iter().map(String::as_str)) {
                    all if all.contains(&"*") => "any host".into(),
                    all if all.is_empty() => "no host".into(),
                    all => all.join(", "),
                };
                let write = write.as_ref().map(|write| format!(" {}", write.statement())).unwrap_or_default();
                format!(
                    "{tap}, an installed tap, wants {}. It could send that to {hosts}.{write}",
                    wanted.join(" and ")
                )
            }
        }
    }
}

impl std::fmt::Display for Question {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.statement(), if matches!(self, Self::Write { .. }) { "Run it?" } else { "Let it?" })
    }
}

impl Consent {
    /// `github` grants `github.com`, and a host grants each of its ports.
    fn grants(&self, site: &str) -> bool {
        let names = [Some(site), site.split(':').next(), site.split('.').next().filter(|it| it.parse::<u8>().is_err())];
        self.sites.iter().any(|it| names.contains(&Some(it)))
    }

    pub(crate) async fn ask(&self, question: &Question) -> Result<Option<Answer>> {
        let Some(prompter) = &self.prompter else { return Ok(None) };
        prompter.ask(question).await.map(Some)
    }
}

impl Runner {
    /// The page to sign in at: an address, a host, or the front page of a site that has taps.
    pub async fn login_page(&self, place: &str) -> Result<Url> {
        let is_address = place.contains(['.', ':']);
        let files = match self.library.site(place) {
            Err(_) if is_address => return tap_net::parse_user_url(place),
            files => files?,
        };
        let pages: Vec<_> = self.manifests(&files).await.into_iter().filter_map(|it| it.ok()?.front_page()).collect();
        let is_own = |url: &&Url| tap_net::site_of(url).contains(&files[0].site);
        pages.iter().find(is_own).or(pages.first()).cloned().ok_or_else(|| {
            Error::new(Code::Usage, format!("no tap of `{place}` names its address"))
                .hint("Give the address, as in `tap login https://example.com`.")
        })
    }

    /// What `--allow` names: each word itself, and for a site that has taps, the sites that they are on. A tap that an
    /// agent wrote cannot widen that.
    pub async fn sites_meant(&self, words: &[String]) -> Result<Vec<String>> {
        let (mut sites, by_agents) = (vec![], Grants::read(&self.home)?.by_agents);
        for word in words.iter().map(|it| it.trim().to_lowercase()) {
            for file in self.library.site(&word).unwrap_or_default() {
                let tap = Tap::load(file).await.ok().filter(|it| !by_agents.contains(&it.sha256));
                sites.extend(tap.and_then(|it| it.manifest.front_page()).map(|url| tap_net::site_of(&url)));
            }
            if word.contains(['.', ':']) {
                sites.push(tap_net::site_of(&self.login_page(&word).await?));
            }
            sites.push(word);
        }
        Ok(sites)
    }

    /// An agent's tap stays an agent's when we are the ones who change it.
    pub async fn inherit_authorship(&self, old: &Tap, new: &TapFile) -> Result<()> {
        if Grants::read(&self.home)?.by_agents.contains(&old.sha256) {
            let sha256 = Tap::load(new.clone()).await?.sha256;
            Grants::change(&self.home, |it| it.by_agents.insert(sha256))?;
        }
        Ok(())
    }
}

impl RunContext {
    /// Gives the hosts that the tap may reach, once the user has agreed to all that needs it.
    pub(crate) async fn permit(
        &self,
        tap: &Tap,
        args: &Map<String, Value>,
        choice: Choice,
        hosts: Hosts,
    ) -> Result<Hosts> {
        let consent = &self.options.consent;
        if self.options.replays() {
            return Ok(hosts);
        }
        let is_command = tap.file.source.is_command();
        if self.will_write(tap) && consent.no_writes {
            return Err(Error::new(Code::Denied, format!("{} may write, so a check does not run it", tap.file.id()))
                .hint("A tap that runs one that writes is itself a write."));
        }
        if let Some(question) = self.write_question(tap, args)? {
            self.permit_write(tap, &question).await?;
        }
        let is_agents = || Grants::read(&self.runner.home).map(|it| it.by_agents.contains(&tap.sha256));
        if !consent.agent || !((consent.own_script && self.callers.is_empty()) || is_agents()?) {
            return Ok(hosts);
        }
        if tap.manifest.args.iter().any(|it| it.kind == ArgType::Secret) {
            self.permit_script(&tap.file.site).await?;
        }
        let named = self.addresses(tap, args).await;
        if self.browser.place.is_users() && choice != Choice::Http {
            return self.permit_sites(&named, hosts, is_command).await;
        }
        let mut barred = vec![];
        for site in self.browser.logins().iter().filter(|site| choice != Choice::Http && !consent.grants(site)) {
            match named.iter().any(|url| shares_cookies(site, url))
                || (!hosts.is_any() && tap.manifest.declares("hosts") && hosts.may_reach(site))
            {
                true => self.permit_script(site).await?,
                false => barred.push(site.clone()),
            }
        }
        Ok(hosts.barring(barred))
    }

    /// In a browser that is not ours, any site may have a login, so each that the script can reach needs a grant. One of
    /// our commands acts only on the page that it is given.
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
        tap.manifest.intent == Intent::Write && !self.options.dry_run && !tap.file.source.is_command()
    }

    /// Nothing if the tap does not write, or the user has agreed already.
    pub(crate) fn write_question(&self, tap: &Tap, args: &Map<String, Value>) -> Result<Option<Question>> {
        let consent = &self.options.consent;
        if !self.will_write(tap) || consent.yes || consent.no_writes || self.consented {
            return Ok(None);
        }
        // An agent can give its tap any site's name. Other sites' logins stay barred to it all the same.
        let by_name = consent.grants(&tap.file.site);
        let by_hosts =
            tap.manifest.hosts.sites().is_some_and(|it| !it.is_empty() && it.iter().all(|site| consent.grants(site)));
        if by_name || by_hosts || Grants::read(&self.runner.home)?.writes.contains_key(&tap.sha256) {
            return Ok(None);
        }
        let flag = |(name, value): (String, Value)| format!(" --{name} {:?}", excerpt(&plain(&value), 300));
        let args = tap.manifest.without_secrets(args).into_iter().map(flag).collect();
        let description = excerpt(&tap.manifest.description, 200);
        Ok(Some(Question::Write { tap: tap.file.id(), sha256: tap.sha256.clone(), description, args }))
    }

    async fn permit_write(&self, tap: &Tap, question: &Question) -> Result<()> {
        let (home, id) = (&self.runner.home, tap.file.id());
        match self.options.consent.ask(question).await? {
            Some(Answer::Once) => Ok(()),
            Some(Answer::Always) => Grants::change(home, |it| drop(it.writes.insert(tap.sha256.clone(), id))),
            Some(Answer::No) => {
                Err(Error::new(Code::Denied, format!("the user did not agree to {id}")).hint("Nothing was sent."))
            }
            None => Err(Error::new(Code::Denied, format!("{id} may write, and the user has not agreed to that"))
                .hint(self.how_to_agree(&tap.file))),
        }
    }

    fn how_to_agree(&self, file: &TapFile) -> String {
        let allow = format!("`tap allow {}`", shell_word(&self.runner.library.target(file)));
        if self.options.consent.agent {
            return format!("The user can agree with {allow}, or `tap mcp --allow {}`.", shell_word(&file.site));
        }
        format!(
            "Add --yes, or run {allow} once. --dry-run shows its first step. A tap that only reads says `intent: \"read\"`."
        )
    }

    async fn permit_script(&self, site: &str) -> Result<()> {
        let consent = &self.options.consent;
        if consent.grants(site)
            || consent.ask(&Question::Script { site: site.into() }).await?.is_some_and(|it| it != Answer::No)
        {
            return Ok(());
        }
        Err(Error::new(Code::Denied, format!("the user has a login or a secret for {site}, and has not granted it"))
            .hint(format!("The user can grant it by starting the server as `tap mcp --allow {}`.", shell_word(site))))
    }

    /// Where the tap is known to be going: its `url`, those in its arguments, and the page that its session has open.
    async fn addresses(&self, tap: &Tap, args: &Map<String, Value>) -> Vec<Url> {
        let mut texts: Vec<_> = args.values().filter_map(Value::as_str).map(String::from).collect();
        texts.extend(tap.engine.address(args).await);
        if let Some(session) = &self.options.session
            && let Ok(link) = self.browser.link().await
        {
            let tabs: Vec<TabInfo> = link.ask(Request::Tabs).await.unwrap_or_default();
            texts.extend(tabs.into_iter().filter(|it| it.session.as_ref() == Some(session)).map(|it| it.url));
        }
        texts.iter().filter_map(|it| Url::parse(it).ok().filter(Url::has_host)).collect()
    }
}
