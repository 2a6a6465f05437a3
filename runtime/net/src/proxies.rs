//! The user's proxy settings. They are read here alone, so that the HTTP client and Chrome take the same route.

use std::net::IpAddr;
use std::sync::LazyLock;

use hyper_util::client::proxy::matcher::Matcher;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use url::{Host, Url};

/// The variables that name a proxy or its exceptions. Each may also be in capitals.
pub const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];
/// Chrome's name for the entry of a bypass list that sends loopback addresses through the proxy too.
const PROXY_LOOPBACK: &str = "<-loopback>";

/// Which proxy serves which address. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    /// Whether the system's settings decide, which only macOS and Windows have.
    asks_system: bool,
    /// The entries of `NO_PROXY`, in lower case.
    bypass: Vec<String>,
}

impl Proxies {
    pub fn from_environment() -> Result<Self> {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// As in curl, the name in lower case wins. An empty variable counts as unset.
    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let setting = |name: &str| {
            let with_value = |name: String| Some((variable(&name).filter(|value| !value.trim().is_empty())?, name));
            [name.into(), name.to_uppercase()].into_iter().find_map(with_value)
        };
        // The message leaves the value out, since it may hold a password.
        let parse = |(value, name): (String, String)| {
            proxy_url(&value).ok_or_else(|| {
                Error::new(Code::Config, format!("{name} is not the address of a proxy")).hint(
                    "Give an http://, https:// or socks5:// address, with any password percent-encoded, or unset it.",
                )
            })
        };
        let proxy = |name| setting(name).or_else(|| setting("all_proxy")).map(parse).transpose();
        let (http, https) = (proxy("http_proxy")?, proxy("https_proxy")?);
        let list = setting("no_proxy").unwrap_or_default().0.to_lowercase();
        let bypass = list.split([',', ';']).flat_map(str::split_whitespace).map(Into::into).collect();
        Ok(Self { asks_system: http.is_none() && https.is_none(), http, https, bypass })
    }

    /// Sends every request through one proxy, even to a loopback address.
    pub fn only(proxy: &Url) -> Self {
        let proxy = Some(proxy.clone());
        Self { http: proxy.clone(), https: proxy, asks_system: false, bypass: vec![PROXY_LOOPBACK.into()] }
    }

    /// Whether a variable or a flag has named a proxy.
    pub fn has_named(&self) -> bool {
        self.http.is_some() || self.https.is_some()
    }

    /// The proxy for an address, or `None` for a direct connection.
    pub fn for_url(&self, url: &Url) -> Option<Url> {
        static SYSTEM: LazyLock<Matcher> = LazyLock::new(Matcher::from_system);
        let stays_local = is_loopback(url) && !self.bypass.iter().any(|entry| entry == PROXY_LOOPBACK);
        if stays_local || self.bypass.iter().any(|entry| matches_entry(entry, url)) {
            return None;
        }
        if self.asks_system {
            return proxy_url(&SYSTEM.intercept(&url.origin().ascii_serialization().parse().ok()?)?.uri().to_string());
        }
        if url.scheme() == "https" { self.https.clone() } else { self.http.clone() }
    }
}

/// Parses a proxy's address. As in curl, the scheme defaults to `http`. GNOME writes `socks` for SOCKS 5.
pub fn proxy_url(text: &str) -> Option<Url> {
    let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
    let scheme = if scheme.eq_ignore_ascii_case("socks") { "socks5h" } else { scheme };
    let url = Url::parse(&format!("{scheme}://{rest}")).ok().filter(Url::has_host)?;
    matches!(url.scheme(), "http" | "https" | "socks4" | "socks4a" | "socks5" | "socks5h").then_some(url)
}

/// Whether the URL is a loopback address, or a name under `localhost`.
pub fn is_loopback(url: &Url) -> bool {
    ip_address(url).map_or_else(|| crate::is_private(url), |address| address.is_loopback())
}

fn ip_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// Whether an entry of `NO_PROXY` covers an address. It is `*`, a network, or a host with an optional port. A name covers
/// its subdomains, with or without `.` or `*.` before it.
fn matches_entry(entry: &str, url: &Url) -> bool {
    if let Ok(network) = entry.parse::<IpNet>().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from)) {
        return ip_address(url).is_some_and(|address| network.contains(&address));
    }
    let with_port = entry.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    if with_port.is_some_and(|(_, port)| url.port_or_known_default() != Some(port)) {
        return false;
    }
    let pattern = with_port.map_or(entry, |(host, _)| host);
    match (Host::parse(pattern.trim_start_matches(['*', '.']).trim_end_matches('.')), url.host()) {
        (Ok(Host::Domain(parent)), Some(Host::Domain(name))) => {
            name.trim_end_matches('.').strip_suffix(&parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        }
        (Ok(listed), Some(host)) => listed == host,
        _ => pattern == "*",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn is_direct(list: &str, address: &str) -> bool {
        let variable = |name: &str| match name {
            "ALL_PROXY" => Some("proxy.test:3128".into()),
            "NO_PROXY" => Some(list.into()),
            _ => None,
        };
        Proxies::from_variables(variable).unwrap().for_url(&address.parse().unwrap()).is_none()
    }

    #[test]
    fn an_address_is_bypassed_by_its_network_or_itself() {
        for (list, address, expected) in [
            ("10.0.0.0/8", "http://10.1.2.3:81/", true),
            ("10.0.0.0/8", "http://11.1.2.3/", false),
            ("10.1.2.3:81", "http://10.1.2.3:81/", true),
            ("10.1.2.3:81", "http://10.1.2.3/", false),
            ("fd00::1", "http://[fd00::1]/", true),
            ("[fd00::1]", "http://[fd00::1]/", true),
            ("[fd00::1]:443", "https://[fd00::1]/", true),
            ("*", "http://10.1.2.3/", true),
            ("bücher.test", "http://www.bücher.test/", true),
            ("", "http://a.localhost/", true),
            ("other.test", "http://[::1]/", true),
            ("<-loopback>", "http://127.0.0.1/", false),
            (". ,, :80", "http://a.test/", false),
        ] {
            assert_eq!(is_direct(list, address), expected, "{list} and {address}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_name_covers_itself_and_its_subdomains_on_its_port(
            name in "[a-w]{1,8}\\.[A-W]{2,4}",
            prefix in "(\\*?\\.)?",
            separator in "[,; ] ?",
            port in 1..60_000_u16,
        ) {
            let list = format!("other.example{separator}{prefix}{name}:{port}");
            let hosts = [("", port), ("a.b.", port), ("x", port), ("", port + 1)];
            let direct = hosts.map(|(before, port)| is_direct(&list, &format!("http://{before}{name}:{port}/")));
            prop_assert_eq!(direct, [true, true, false, false]);
        }
    }
}
