//! Builds a tap's allowlist: the hosts that it declares, or else those that its folder and its arguments name.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use tap_base::Result;
use tap_library::{Home, TapFile};
use tap_net::Hosts;
use url::Url;

use super::grants::Grants;
use crate::manifest::arg_spec::plain;
use crate::manifest::fields::Manifest;
use crate::tap::Tap;

/// The hosts that a tap has before any argument or grant, as patterns.
pub fn own_hosts(file: &TapFile, manifest: &Manifest) -> BTreeSet<String> {
    match manifest.declared["hosts"].as_array() {
        Some(declared) => declared.iter().map(plain).collect(),
        None => {
            let domain = manifest.domain.as_ref().and_then(|domain| tap_net::parse_user_url(domain).ok());
            let site = domain
                .map(|url| format!("{}{}", if tap_net::has_site(&url) { "*." } else { "" }, tap_net::site_of(&url)));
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
            .split(|c: char| !c.is_alphanumeric() && !".-:[]".contains(c))
            .next()?
            .trim_end_matches(['.', ':', ']']);
        let url = Url::parse(&format!("http://{authority}")).ok()?;
        // `${name}.com` would be half of the web.
        let is_site = wild.is_empty() || tap_net::has_site(&url);
        is_site
            .then(|| format!("{wild}{}", authority.to_lowercase()))
            .filter(|pattern| Hosts::new(Some(std::slice::from_ref(pattern))).is_ok())
    })
}

/// The hosts that a tap may reach with these arguments. `caller` holds the hosts of the tap that has called it, if any.
pub fn hosts_of(tap: &Tap, given: &Map<String, Value>, caller: Option<&Hosts>, home: &Home) -> Result<Hosts> {
    let Tap { file, manifest, .. } = tap;
    // Our own commands go where the user sends them.
    if file.source.is_command() && !manifest.declares("hosts") {
        return Ok(Hosts::default());
    }
    let named = addresses_given(tap, given, caller);
    let is_from_user = |url: &&Url| caller.is_none_or(|hosts| hosts.is_named(url));
    let by_user: Vec<_> = named.iter().filter(is_from_user).map(|url| pattern_for(file, url)).collect();
    // Grants only add hosts, so it is safe to go on if they cannot be read.
    let granted = Grants::read(home).unwrap_or_default().hosts.remove(&file.full_id()).unwrap_or_default();
    let own = own_hosts(file, manifest);
    let from_args = hosts_from_args(tap, given, caller);
    let all: Vec<_> = own.iter().cloned().chain(from_args).chain(granted.clone()).collect();
    let written_by_user = own.into_iter().filter(|host| file.source.is_editable() && !host.starts_with('*'));
    let by_user: Vec<_> = by_user.into_iter().chain(granted).chain(written_by_user).collect();
    let mut hosts = Hosts::new(Some(&all))?.named(&by_user)?;
    // A tap of the user's own that names no host at all can only be meant for the page that is open.
    hosts.borrows_page = all.is_empty() && file.source.is_editable() && !manifest.declares("hosts");
    Ok(hosts)
}

fn addresses_given(tap: &Tap, given: &Map<String, Value>, caller: Option<&Hosts>) -> Vec<Url> {
    let mut named: Vec<_> = tap.manifest.without_secrets(given).values().flat_map(urls_in).collect();
    // A caller cannot reach further by handing an address to another tap.
    named.retain(|url| caller.is_none_or(|hosts| hosts.check(url).is_ok()));
    named
}

/// Returns the hosts of the URLs in the arguments, as patterns. A tap that declares `hosts` gets none this way.
pub fn hosts_from_args(tap: &Tap, given: &Map<String, Value>, caller: Option<&Hosts>) -> BTreeSet<String> {
    let named = if tap.manifest.declares("hosts") { vec![] } else { addresses_given(tap, given, caller) };
    named.iter().map(|url| pattern_for(&tap.file, url)).collect()
}

/// Returns the pattern that allows a URL. An installed tap is held to the port too, since on the user's own machine
/// another port is another program.
fn pattern_for(file: &TapFile, url: &Url) -> String {
    if file.source.is_installed() { tap_net::authority(url) } else { url.host_str().unwrap_or_default() }.into()
}

fn urls_in(value: &Value) -> Vec<Url> {
    match value {
        Value::Array(items) => items.iter().flat_map(urls_in).collect(),
        Value::String(text) => {
            let urls = text.split([',', ' ', '\n']).filter_map(|word| Url::parse(word).ok());
            urls.filter(|url| {
                url.scheme().starts_with("http") && Hosts::new(Some(&[tap_net::authority(url).into()])).is_ok()
            })
            .collect()
        }
        _ => vec![],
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
