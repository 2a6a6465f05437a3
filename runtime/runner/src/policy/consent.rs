//! The questions that a run may put to the user, and what the user has agreed to beforehand.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use tap_library::TapFile;

use super::grants::Asset;

/// Who started a run, and what the user has already allowed. No argument of a tap or a tool can set any of it.
#[derive(Clone, Default)]
pub struct Consent {
    /// Whether the user has agreed to every write, as with `--yes`.
    pub yes: bool,
    /// Whether every write is refused, whatever has been granted. A check of a tap must change nothing.
    pub no_writes: bool,
    /// Whether the caller has told the user that the run only reads. No tap of it may then write, nor send a method that does.
    pub is_query: bool,
    /// Whether the caller is an agent with no shell.
    pub agent: bool,
    /// Whether this run is that agent's own script or input, and not a tap from the library.
    pub own_script: bool,
    /// The sites granted to that agent: names of taps' sites, domains, or hosts.
    pub sites: Vec<String>,
    /// `None` if the user cannot be asked.
    pub prompter: Option<Arc<dyn Prompter>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// Whether a tap that may write can run.
    Write { tap: String, sha256: String, description: String, args: String },
    /// Whether an agent may run its own scripts and input on a site.
    Script { site: String },
    /// Whether a tap may reach a host outside its allowlist.
    Host { tap: String, host: String },
    /// Whether an installed tap may use these assets, and also write if `write` is set.
    Assets { tap: String, assets: BTreeSet<Asset>, hosts: BTreeSet<String>, write: Option<Box<Question>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    No,
    Once,
    Always,
}

/// Puts a question to the user, at a terminal or over MCP.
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

    /// Describes what is being asked for, without the closing question.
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
    /// Whether the agent has been granted a site. `github` grants `github.com`, and a host grants each of its ports.
    pub(crate) fn grants(&self, site: &str) -> bool {
        let names =
            [Some(site), site.split(':').next(), site.split('.').next().filter(|label| label.parse::<u8>().is_err())];
        self.sites.iter().any(|granted| names.contains(&Some(granted)))
    }

    /// Returns `None` if the user cannot be asked.
    pub(crate) async fn ask(&self, question: &Question) -> Result<Option<Answer>> {
        let Some(prompter) = &self.prompter else { return Ok(None) };
        prompter.ask(question).await.map(Some)
    }
}
