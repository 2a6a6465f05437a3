//! Which hosts a tap gets: those that it declares, or else those that its folder and its arguments name.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value};
use tap_base::Result;
use tap_daemon::{BrowserHandle, BrowserKind};
use tap_library::TapFile;
use tap_net::{Hosts, RequestPolicy};
use url::Url;

use crate::policy::rate_limit::RateLimiter;
use crate::run::context::RunContext;
use crate::{Answer, Grants, Manifest, Question, Tap};

/// The hosts that a tap has before any argument or grant, as patterns.
pub fn own_hosts(file: &TapFile, manifest: &Manifest) -> BTreeSet<String> {
    match manifest.declared["hosts"].as_array() {
        Some(declared) => declared.iter().map(crate::plain).collect(),
        None => {
            let domain = manifest.domain.as_ref().and_then(|it| tap_net::parse_user_url(it).ok());
            let site =
                domain.map(|it| format!("{}{}", if tap_net::has_site(&it) { "*." } else { "" }, tap_net::site_of(&it)));
            let infer = || file.site_texts().iter().flat_map(|text| hosts_in(text)).chain(site).collect();
            manifest.inferred_hosts.get_or_init(infer).clone()
        }
    }
}

/// The host of each URL in a module's strings. `${lang}.example.com` is `*.example.com`.
fn hosts_in(source: &str) -> Vec<String> {
    tap_syntax::strings(source).iter().flat_map(|text| hosts_in_string(text)).collect()
}

fn hosts_in_string(text: &str) -> impl Iterator<Item = String> {
    let starts = ["https://", "http://"].into_iter().flat_map(|scheme| text.split(scheme).skip(1));
    starts.filter_map(|rest| {
        let subdomain = rest.strip_prefix(tap_syntax::HOLE).and_then(|rest| rest.strip_prefix('.'));
        let (wild, rest) = subdomain.map_or(("", rest), |rest| ("*.", rest));
        let authority = rest
            .split(|it: char| !it.is_alphanumeric() && !".-:[]".contains(it))
            .next()?
            .trim_end_matches(['.', ':', ']']);
        let url = Url::parse(&format!("http://{authority}")).ok()?;
        // `${name}.com` would be half of the web.
        let is_site = wild.is_empty() || tap_net::has_site(&url);
        is_site
            .then(|| format!("{wild}{}", authority.to_lowercase()))
            .filter(|it| Hosts::new(Some(std::slice::from_ref(it))).is_ok())
    })
}

impl RunContext {
    pub(crate) fn hosts_of(&self, tap: &Tap, given: &Map<String, Value>) -> Result<Hosts> {
        let Tap { file, manifest, .. } = tap;
        // Our own commands go where the user sends them.
        if file.source.is_command() && !manifest.declares("hosts") {
            return Ok(Hosts::default());
        }
        let named = self.addresses_given(tap, given);
        let is_users = |url: &&Url| self.callers.is_empty() || self.reach.is_named(url);
        let by_user: Vec<_> = named.iter().filter(is_users).map(|url| pattern_for(file, url)).collect();
        // Grants only widen, so a tap can run without those that cannot be read.
        let granted =
            Grants::read(&self.runner.home).unwrap_or_default().hosts.remove(&file.full_id()).unwrap_or_default();
        let own = own_hosts(file, manifest);
        let from_args = self.hosts_from_args(tap, given);
        let all: Vec<_> = own.iter().cloned().chain(from_args).chain(granted.clone()).collect();
        let written_by_user = own.into_iter().filter(|it| file.source.is_editable() && !it.starts_with('*'));
        let by_user: Vec<_> = by_user.into_iter().chain(granted).chain(written_by_user).collect();
        let mut hosts = Hosts::new(Some(&all))?.named(&by_user)?;
        // One of the user's own that names no host at all can only be meant for the page that is open.
        hosts.borrows_page = all.is_empty() && file.source.is_editable() && !manifest.declares("hosts");
        Ok(hosts)
    }

    fn addresses_given(&self, tap: &Tap, given: &Map<String, Value>) -> Vec<Url> {
        let mut named: Vec<_> = tap.manifest.without_secrets(given).values().flat_map(urls_in).collect();
        // A caller cannot reach further by handing an address to another tap.
        named.retain(|url| self.callers.is_empty() || self.reach.check(url).is_ok());
        named
    }

    pub(crate) fn hosts_from_args(&self, tap: &Tap, given: &Map<String, Value>) -> BTreeSet<String> {
        let named = if tap.manifest.declares("hosts") { vec![] } else { self.addresses_given(tap, given) };
        named.iter().map(|url| pattern_for(&tap.file, url)).collect()
    }

    pub(crate) fn gate(&self, tap: &Tap, in_browser: bool) -> Arc<dyn RequestPolicy> {
        let (browser, tap) = (in_browser.then(|| self.browser.clone()), tap.file.full_id());
        // A person who explores a site, or replays it, is no loop.
        let rate_limiter =
            Some(self.rate_limiter.clone()).filter(|_| !self.options.unjudged && !self.options.replays());
        Arc::new(RequestGate { frame: self.clone(), tap, browser, rate_limiter, declined: Default::default() })
    }
}

/// On the user's own machine, another port is another program.
fn pattern_for(file: &TapFile, url: &Url) -> String {
    if file.source.is_installed() { tap_net::authority(url) } else { url.host_str().unwrap_or_default() }.into()
}

fn urls_in(value: &Value) -> Vec<Url> {
    match value {
        Value::Array(items) => items.iter().flat_map(urls_in).collect(),
        Value::String(text) => {
            let urls = text.split([',', ' ', '\n']).filter_map(|it| Url::parse(it).ok());
            urls.filter(|it| {
                it.scheme().starts_with("http") && Hosts::new(Some(&[tap_net::authority(it).into()])).is_ok()
            })
            .collect()
        }
        _ => vec![],
    }
}

struct RequestGate {
    frame: RunContext,
    tap: String,
    /// For a tap that runs in a browser.
    browser: Option<Arc<BrowserHandle>>,
    rate_limiter: Option<Arc<RateLimiter>>,
    /// Whoever holds it has the turn to ask. Each host is asked for once, and this is the answer.
    declined: tokio::sync::Mutex<std::collections::HashMap<String, bool>>,
}

#[async_trait]
impl RequestPolicy for RequestGate {
    async fn allows(&self, url: &Url) -> bool {
        let consent = &self.frame.options.consent;
        // Over MCP a question may start the call again, and the tap is already under way.
        let Some(prompter) = consent.prompter.as_ref().filter(|_| !consent.agent) else { return false };
        let (host, mut declined) = (tap_net::authority(url).to_owned(), self.declined.lock().await);
        if !declined.contains_key(&host) {
            let answer =
                prompter.ask(&Question::Host { tap: self.tap.clone(), host: host.clone() }).await.unwrap_or(Answer::No);
            if answer == Answer::Always {
                _ = Grants::change(&self.frame.runner.home, |it| {
                    it.hosts.entry(self.tap.clone()).or_default().insert(host.clone())
                });
            }
            declined.insert(host.clone(), answer == Answer::No);
        }
        !declined[&host]
    }

    async fn pace(&self, url: &Url) -> Result<()> {
        let Some(rate_limiter) = &self.rate_limiter else { return Ok(()) };
        let uses_login = match &self.browser {
            Some(browser) => {
                (browser.place == BrowserKind::Remote && !browser.is_guest()) || browser.has_login(url).await
            }
            None => false,
        };
        rate_limiter.turn(url, uses_login, self.browser.is_some()).await
    }

    fn refused(&self, url: &Url, wait: Option<Duration>) {
        self.rate_limiter.iter().for_each(|it| it.refused(url, wait));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_url_in_source_names_its_host_and_no_more(
            host in "[a-w]{1,8}\\.(com|co\\.uk)(:8080)?",
            end in prop::sample::select(vec!["/a?b=${c}", "\"", "'", "?q=1", ". ", ")", "${path}"]),
            noise in "[ -~]{0,20}",
        ) {
            let found = |text: String| hosts_in(&format!("fetch(`{text}`) // as at https://docs.example.org/"));
            prop_assert_eq!(found(format!("https://{host}{end}")), [host.clone()]);
            prop_assert_eq!(found(format!("https://${{lang ?? {{}}.a}}.{host}{end}")), [format!("*.{host}")]);
            prop_assert_eq!(found(format!("https://${{name}}.co.uk{end} https://${{host}}/a.b")).len(), 0);
            prop_assert_eq!(Hosts::new(Some(&found(format!("https://{noise}")))).err(), None);
        }
    }
}
