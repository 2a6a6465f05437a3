//! `tap allow`, `tap secret` and `tap logs`.

use std::io::IsTerminal;

use clap::{Args, Subcommand};
use serde_json::json;
use tap_kernel::{Code, Error, Result};
use tap_library::{Home, Secrets};
use tap_net::Hosts;
use tap_runner::{Grants, Intent, Runner, log};

use crate::flags::Shared;
use crate::input;
use crate::output::Output;

/// The runs that `tap logs` shows, where `--limit` says nothing.
const RECENT: usize = 50;

#[derive(Args)]
pub struct Allow {
    /// site/name, or a tap's file; without one, list what is granted
    tap: Option<String>,
    /// Hosts that it may reach; without any, it may write unasked until its code changes
    hosts: Vec<String>,
    /// Take back those hosts, or all that the tap was granted
    #[arg(long, requires = "tap")]
    revoke: bool,
}

pub async fn allow(Allow { tap, hosts, revoke }: Allow, shared: &Shared, output: &Output) -> Result<()> {
    let runner = Runner::new()?;
    if let Some(tap) = tap {
        let file = runner.library.resolve(&tap);
        // A tap that has gone may have left a grant behind.
        let (id, key) = match &file {
            Err(_) if revoke => (tap.clone(), tap),
            file => file.as_ref().map(|it| (it.id(), it.full_id())).map_err(Error::clone)?,
        };
        let bare = |host: &String| {
            url::Url::parse(host).ok().filter(url::Url::has_host).map(|it| tap_net::authority(&it).into())
        };
        let hosts: Vec<String> = hosts.iter().map(|it| bare(it).unwrap_or_else(|| it.to_lowercase())).collect();
        Hosts::new(Some(&hosts)).map_err(|error| Error { code: Code::Usage, ..error })?;
        let sha256 = if hosts.is_empty() && !revoke { Some(runner.load(file?).await?.sha256) } else { None };
        Grants::change(&runner.home, |grants| {
            let granted = grants.hosts.entry(key).or_default();
            match revoke {
                true => granted.retain(|it| !hosts.is_empty() && !hosts.contains(it)),
                false => granted.extend(hosts.clone()),
            }
            grants.hosts.retain(|_, it| !it.is_empty());
            grants.writes.retain(|_, it| !(revoke && hosts.is_empty() && *it == id));
            grants.writes.extend(sha256.map(|it| (it, id)));
        })?;
    }
    let Grants { writes, hosts, .. } = Grants::read(&runner.home)?;
    let writes = writes.into_iter().map(|(sha256, tap)| [json!(tap), json!("write"), json!(sha256)]);
    let hosts =
        hosts.iter().flat_map(|(tap, hosts)| hosts.iter().map(move |host| [json!(tap), json!("host"), json!(host)]));
    output.report(&shared.table(["tap", "grant", "for"], writes.chain(hosts))?)
}

#[derive(Subcommand)]
pub enum Secret {
    /// Keep a secret for a site's taps. It is read from standard input, or asked for
    Set(SecretName),
    /// List the secrets, without their values
    List,
    /// Forget a secret
    Remove(SecretName),
}

#[derive(Args)]
pub struct SecretName {
    /// The site, or site/name
    site: String,
    /// The name of the taps' argument
    name: Option<String>,
}

impl SecretName {
    fn parts(&self) -> Result<(&str, &str)> {
        let parts = self.name.as_deref().map(|name| (self.site.as_str(), name)).or(self.site.split_once('/'));
        parts.filter(|(site, name)| !site.is_empty() && !name.is_empty() && !site.contains('/')).ok_or_else(|| {
            Error::new(Code::Usage, "a secret is named by a site and an argument")
                .hint("As in `tap secret set github token`. Its value comes on standard input, to stay out of the shell's history.")
        })
    }
}

pub fn secret(action: &Secret, shared: &Shared, output: &Output) -> Result<()> {
    let secrets = Secrets::of(&Home::find()?);
    match action {
        Secret::List => {}
        Secret::Set(named) => {
            let (site, name) = named.parts()?;
            let value = match std::io::stdin().is_terminal() {
                true => rpassword::prompt_password(format!("{site} {name}: ")).unwrap_or_default(),
                false => input::text(None)?,
            };
            if value.trim().is_empty() {
                return Err(
                    Error::new(Code::Usage, "the secret is empty").hint("Pipe its value in, or type it when asked.")
                );
            }
            secrets.set(site, name, value.trim_matches(['\r', '\n']))?;
        }
        Secret::Remove(named) => {
            let (site, name) = named.parts()?;
            if !secrets.remove(site, name)? {
                return Err(Error::new(Code::Usage, format!("{site} has no secret `{name}`"))
                    .hint("`tap secret list` shows them."));
            }
        }
    }
    let rows = secrets.list()?.into_iter().map(|(key, in_store)| {
        let (site, name) = key.split_once('/').unwrap_or_default();
        [json!(site), json!(name), json!(if in_store { "key store" } else { "file" })]
    });
    output.report(&shared.table(["site", "name", "kept_in"], rows)?)
}

#[derive(Args)]
pub struct Logs {
    /// Only this site, or site/name
    tap: Option<String>,
    /// Only taps that may write
    #[arg(long)]
    writes: bool,
}

pub fn logs(Logs { tap, writes }: Logs, shared: &Shared, output: &Output) -> Result<()> {
    let is_named = |id: &str| tap.as_ref().is_none_or(|tap| id == tap || id.split('/').next() == Some(tap));
    let mut records = log::read(&Home::find()?);
    records.retain(|it| is_named(&it.tap) && (!writes || it.intent == Intent::Write));
    if shared.limit.is_none() && records.len() > RECENT {
        output.say(&format!("The last {RECENT} of {} runs. --limit shows more.", records.len()));
        records.truncate(RECENT);
    }
    let rows = records.into_iter().map(|it| {
        [
            json!(it.time),
            json!(it.tap),
            json!(it.source),
            json!(it.intent),
            json!(it.by),
            json!(it.args),
            json!(it.outcome),
            json!(it.runtime),
            json!(it.rows),
            json!(it.ms),
        ]
    });
    output.report(
        &shared.table(["time", "tap", "source", "intent", "by", "args", "outcome", "runtime", "rows", "ms"], rows)?,
    )
}
