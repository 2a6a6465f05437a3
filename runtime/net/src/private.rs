//! SSRF protection: keeps a public site from leading the client to a private address, whether by a literal IP address
//! or by a name that resolves to one.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tap_base::{Code, Error};
use url::{Host, Url};

/// Whether the URL is a private IP address or localhost. Other names are not resolved.
pub fn is_private(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => is_private_address(address.into()),
        Some(Host::Ipv6(address)) => is_private_address(address.into()),
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        None => false,
    }
}

pub fn is_private_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let [first, second, ..] = v4.octets();
            let is_shared = first == 100 && (64..128).contains(&second);
            v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_broadcast() || first == 0 || is_shared
        }
        // NAT64 carries an IPv4 address in its last bits.
        IpAddr::V6(v6) if v6.segments()[..2] == [0x64, 0xff9b] => {
            is_private_address(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
        }
        IpAddr::V6(v6) => v6.is_loopback() || v6.is_unspecified() || v6.is_unique_local() || v6.is_unicast_link_local(),
    }
}

pub fn refusal(host: &str) -> Error {
    Error::new(Code::Denied, format!("{host} is a private address, which the user has not named"))
        .hint(format!("If the tap should reach it: tap allow SITE/NAME {host}"))
}

/// A DNS resolver that refuses private addresses for hosts that the user has not named. It checks the very addresses
/// that are connected to, so DNS rebinding cannot get past it.
#[derive(Clone, Default)]
pub struct Resolver(Arc<Mutex<Names>>);

#[derive(Default)]
struct Names {
    /// The hosts that the user has named, in any run of this process.
    named: HashSet<String>,
    /// The named hosts that resolved to private addresses. Runs share connections, so a run that has not named such a
    /// host must be refused before it can reuse one.
    private: HashSet<String>,
}

impl Resolver {
    /// Call this before each request. It records a named host, and refuses an unnamed one that is known to be private.
    pub fn admit(&self, url: &Url, is_named: bool) -> Result<(), Error> {
        let (Some(host), mut names) = (url.domain(), self.0.lock()) else { return Ok(()) };
        if is_named {
            names.named.insert(host.to_lowercase());
        } else if names.private.contains(host) {
            return Err(refusal(host));
        }
        Ok(())
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let resolver = self.clone();
        Box::pin(async move {
            let host = name.as_str();
            let addresses: Vec<_> = tokio::net::lookup_host((host, 0)).await?.collect();
            if addresses.iter().any(|address| is_private_address(address.ip())) {
                let mut names = resolver.0.lock();
                if !names.named.contains(&host.to_lowercase()) {
                    return Err(refusal(host).into());
                }
                names.private.insert(host.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_address_is_known_however_it_is_written() {
        let is = |host| is_private(&format!("http://{host}/").parse().unwrap());
        let private =
            ["127.1", "0x7f000001", "0.0.0.0", "10.1.2.3", "172.31.0.1", "100.64.0.1", "169.254.0.9", "[::1]"];
        let more = ["[::ffff:192.168.0.1]", "[64:ff9b::a00:1]", "[fd00::1]", "[fe80::1]", "LOCALHOST.", "a.localhost"];
        assert_eq!(private.into_iter().chain(more).find(|host| !is(*host)), None);
        assert_eq!(
            ["172.32.0.1", "100.128.0.1", "[2001:db8::1]", "localhost.example.com"].into_iter().find(|host| is(*host)),
            None
        );
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_loopback_serves_only_a_run_that_named_it() {
        let (resolver, url) = (Resolver::default(), "http://localhost/".parse().unwrap());
        let resolve = || resolver.resolve("localhost".parse().unwrap());
        assert!(resolve().await.is_err_and(|error| error.is::<Error>()));
        resolver.admit(&url, true).unwrap();
        assert!(resolve().await.unwrap().all(|address| address.ip().is_loopback()));
        assert_eq!(resolver.admit(&url, false).unwrap_err().code, Code::Denied);
    }
}
