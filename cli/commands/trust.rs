//! `tap allow`, `tap secret` and `tap logs`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;

use clap::{Args, Subcommand};
use serde_json::json;
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_library::{Home, Secrets};
use tap_runner::{GrantRequest, Grants, Intent, Runner, log};

use crate::flags::SharedFlags;
use crate::input;
use crate::output::Output;

/// How many runs `tap logs` shows without `--limit`.
const DEFAULT_LOG_ROWS: usize = 50;

#[derive(Args)]
pub struct Allow {
    /// site/name, a tap's file, or an installed source; without one, list what is granted
    tap: Option<String>,
    /// Hosts that it may reach. With no host and no flag: its writes, and all of yours that it wants now
    hosts: Vec<String>,
    /// Your login for a site, for an installed tap
    #[arg(long = "login", value_name = "SITE", requires = "tap")]
    logins: Vec<String>,
    /// One of your secrets, for an installed tap
    #[arg(long = "secret", value_name = "SITE/NAME", requires = "tap")]
    secrets: Vec<String>,
    /// The rows of another source's tap, for an installed tap
    #[arg(long = "tap", value_name = "SITE/NAME", requires = "tap")]
    taps: Vec<String>,
    /// Let it write unasked, until its code changes
    #[arg(long, requires = "tap")]
    write: bool,
    /// Take back what is named, or all that the tap or the source was granted
    #[arg(long, requires = "tap")]
    revoke: bool,
}

pub async fn allow(args: Allow, shared: &SharedFlags, output: &Output) -> Result<()> {
    let Allow { tap, hosts, logins, secrets, taps, write, revoke } = args;
    let (runner, request) = (Runner::new()?, GrantRequest { hosts, logins, secrets, taps, write });
    match tap {
        Some(tap) if revoke => runner.revoke(&tap, &request)?,
        Some(tap) => runner.allow(&tap, &request, &shared.options().target).await?,
        None => {}
    }
    let Grants { writes, hosts, assets, .. } = Grants::read(&runner.home)?;
    let mut rows: Vec<_> = writes.into_iter().map(|(sha256, tap)| [tap, "write".into(), sha256]).collect();
    rows.extend(
        hosts.iter().flat_map(|(tap, hosts)| hosts.iter().map(|host| [tap.clone(), "host".into(), host.clone()])),
    );
    let (mut tap_rows, mut sources) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for (tap, grant) in assets.iter().flat_map(|(tap, grants)| grants.iter().map(move |grant| (tap, grant))) {
        let (kind, name) = grant.asset.parts();
        match tap.split_once(':').filter(|_| grant.with_source) {
            Some((source, _)) => sources.entry(source).or_default().insert(tap),
            None => tap_rows.insert([tap.clone(), kind.into(), name.into()]),
        };
    }
    let source_rows =
        sources.into_iter().map(|(source, taps)| [source.into(), "source".into(), count(taps.len(), "tap")]);
    let rows = rows.into_iter().chain(tap_rows).chain(source_rows).map(|row| row.map(Into::into));
    output.report(&shared.table(["tap", "grant", "for"], rows)?)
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

pub fn secret(action: &Secret, shared: &SharedFlags, output: &Output) -> Result<()> {
    let secrets = Secrets::of(&Home::find()?);
    match action {
        Secret::List => {}
        Secret::Set(secret_name) => {
            let (site, name) = secret_name.parts()?;
            let value = if std::io::stdin().is_terminal() {
                rpassword::prompt_password(format!("{site} {name}: ")).unwrap_or_default()
            } else {
                input::text(None)?
            };
            if value.trim().is_empty() {
                return Err(
                    Error::new(Code::Usage, "the secret is empty").hint("Pipe its value in, or type it when asked.")
                );
            }
            secrets.set(site, name, value.trim_matches(['\r', '\n']))?;
        }
        Secret::Remove(secret_name) => {
            let (site, name) = secret_name.parts()?;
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

pub fn logs(Logs { tap, writes }: Logs, shared: &SharedFlags, output: &Output) -> Result<()> {
    let is_selected = |id: &str| tap.as_ref().is_none_or(|tap| id == tap || id.split('/').next() == Some(tap));
    let mut records = log::read(&Home::find()?);
    records.retain(|record| is_selected(&record.tap) && (!writes || record.intent == Intent::Write));
    if shared.limit.is_none() && records.len() > DEFAULT_LOG_ROWS {
        output.say(&format!("The last {DEFAULT_LOG_ROWS} of {} runs. --limit shows more.", records.len()));
        records.truncate(DEFAULT_LOG_ROWS);
    }
    let rows = records.into_iter().map(|record| {
        [
            json!(record.time),
            json!(record.tap),
            json!(record.source),
            json!(record.intent),
            json!(record.by),
            json!(record.args),
            json!(record.outcome),
            json!(record.runtime),
            json!(record.rows),
            json!(record.ms),
        ]
    });
    output.report(
        &shared.table(["time", "tap", "source", "intent", "by", "args", "outcome", "runtime", "rows", "ms"], rows)?,
    )
}
