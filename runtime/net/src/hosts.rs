//! The hosts that a tap may reach.

use serde::{Deserialize, Serialize};
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result};
use url::{Host, Position, Url};

use crate::display_url;
use crate::private::{self, is_private};

/// A tap's host allowlist, with the logins that it may not use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hosts {
    /// `None` allows any host.
    patterns: Option<Vec<Pattern>>,
    /// Sites with a login that the user has not granted to an agent. They are denied whatever the patterns say.
    barred: Vec<String>,
    /// The logins that the user has not granted to an installed tap.
    withheld: Option<WithheldLogins>,
    /// The hosts that the user has named, which may therefore be private addresses.
    named: Vec<Pattern>,
    /// Whether the tap may act on whatever page is already open, though it cannot open one itself.
    pub borrows_page: bool,
}

/// The logins that a tap may not use. A request to such a site carries no cookies, and its pages cannot be opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WithheldLogins {
    /// The sites that have a login, or `None` if any site may have one.
    pub sites: Option<Vec<String>>,
    pub granted: Vec<String>,
    /// The tap, as `tap allow` takes it.
    pub target: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pattern {
    /// The host as `Url` normalizes it, in lower case and Punycode. Empty matches every host.
    host: String,
    subdomains: bool,
    port: Option<u16>,
}

impl Hosts {
    /// Parses a list of host patterns. With `None`, any host may be reached.
    pub fn new(declared: Option<&[String]>) -> Result<Self> {
        let patterns = declared.map(|list| list.iter().map(|text| Pattern::parse(text)).collect()).transpose()?;
        Ok(Self { patterns, ..Self::default() })
    }

    /// Sets the hosts that the user has named.
    pub fn named(self, by_user: &[String]) -> Result<Self> {
        Ok(Self { named: by_user.iter().map(|text| Pattern::parse(text)).collect::<Result<_>>()?, ..self })
    }

    /// Whether the URL is allowed to be a private address: the user has named its host, or the tap's own list openly
    /// has that private address. With no list at all, the user is choosing the URLs, so any is allowed.
    pub fn is_named(&self, url: &Url) -> bool {
        self.patterns.is_none()
            || self.named.iter().any(|pattern| pattern.matches(url))
            || (is_private(url) && self.names(url))
    }

    /// The hosts whose pages the tap may act on.
    pub fn of_pages(&self) -> Self {
        Self { patterns: self.patterns.clone().filter(|_| !self.borrows_page), ..self.clone() }
    }

    /// Adds a host that the user has just allowed.
    pub(crate) fn grant(&mut self, url: &Url) {
        if let Ok(pattern) = Pattern::parse(authority(url)) {
            if let Some(patterns) = &mut self.patterns {
                patterns.push(pattern.clone());
            }
            self.named.push(pattern);
        }
    }

    /// Whether the URL is denied now, but would be allowed if the user granted its host.
    pub(crate) fn needs_grant(&self, url: &Url) -> bool {
        let is_grantable = Self { patterns: None, ..self.clone() }.check(url).is_ok();
        is_grantable && self.check(url).is_err()
    }

    #[must_use]
    pub fn barring(self, barred: Vec<String>) -> Self {
        Self { barred, ..self }
    }

    pub fn bars_any(&self) -> bool {
        !self.barred.is_empty()
    }

    #[must_use]
    pub fn withholding(self, withheld: WithheldLogins) -> Self {
        Self { withheld: Some(withheld), ..self }
    }

    /// Refuses a site whose cookies the tap may not use.
    pub fn check_login(&self, url: &Url) -> Result<()> {
        let Some(WithheldLogins { sites, granted, target }) = &self.withheld else { return Ok(()) };
        let site = match sites {
            Some(sites) => sites.iter().find(|site| shares_cookies(site, url) && !granted.contains(site)).cloned(),
            None => (!granted.iter().any(|site| site == "*" || shares_cookies(site, url))).then(|| cookie_site(url)),
        };
        site.map_or(Ok(()), |site| {
            Err(Error::new(Code::Denied, format!("the user has not granted this tap their login for {site}")).hint(
                format!(
                    "The user can grant it with `tap allow {} --login {}`.",
                    shell_quote(target),
                    shell_quote(&site)
                ),
            ))
        })
    }

    /// Like `check`, but also checks the login, since a page in a browser would have the site's cookies.
    pub fn check_page(&self, url: &Url) -> Result<()> {
        self.check(url).and_then(|()| self.check_login(url))
    }

    /// Whether every public host is allowed.
    pub fn has_wildcard(&self) -> bool {
        self.patterns
            .as_ref()
            .is_none_or(|patterns| patterns.iter().any(|pattern| pattern.host.is_empty() && pattern.port.is_none()))
    }

    /// The patterns as sources for a Content Security Policy, with no scheme.
    pub fn as_csp_sources(&self) -> Vec<String> {
        let sources = |Pattern { host, subdomains, port }: &Pattern| {
            let (port, bare) = (port.map_or("*".into(), |port| port.to_string()), host.trim_start_matches("www."));
            let wild = subdomains.then(|| if host.is_empty() { "*".into() } else { format!("*.{host}") });
            let names = [bare.to_owned(), format!("www.{bare}")].into_iter().filter(|_| !host.is_empty()).chain(wild);
            names.map(|name| format!("{name}:{port}")).collect::<Vec<_>>()
        };
        self.patterns.iter().flatten().flat_map(sources).collect()
    }

    /// Whether there is neither an allowlist nor a barred site.
    pub fn is_any(&self) -> bool {
        self.patterns.is_none() && self.barred.is_empty()
    }

    /// The site of each pattern, or `None` if any host may be reached.
    pub fn sites(&self) -> Option<Vec<String>> {
        self.patterns.as_ref()?.iter().map(|pattern| pattern.front_page().map(|url| site_of(&url))).collect()
    }

    /// Like `sites`, but without ports, since all ports share cookies.
    pub fn cookie_sites(&self) -> Option<Vec<String>> {
        Some(self.sites()?.iter().map(|site| without_port(site).into()).collect())
    }

    /// Whether a pattern other than a bare `*` matches the URL.
    pub fn names(&self, url: &Url) -> bool {
        self.patterns.iter().flatten().any(|pattern| !pattern.host.is_empty() && pattern.matches(url))
    }

    /// Whether any pattern covers a host of `site`, which is a name as [`site_of`] returns it.
    pub fn may_reach(&self, site: &str) -> bool {
        let host = without_port(site);
        let is_under = |pattern: &Pattern| {
            pattern.host.is_empty() || pattern.host == host || pattern.host.ends_with(&format!(".{host}"))
        };
        self.patterns.as_ref().is_none_or(|patterns| patterns.iter().any(is_under))
    }

    /// The front page of the first pattern that is not a bare `*`.
    pub fn front_page(&self) -> Option<Url> {
        self.front_pages().into_iter().next()
    }

    pub fn front_pages(&self) -> Vec<Url> {
        self.patterns.iter().flatten().filter_map(Pattern::front_page).collect()
    }

    /// Refuses a URL that is not HTTP or HTTPS, is on a barred site, is not in the allowlist, or is a private address
    /// that has not been named.
    pub fn check(&self, url: &Url) -> Result<()> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Error::new(Code::Denied, format!("a tap cannot open {}", display_url(url)))
                .hint("Only http:// and https:// addresses can be opened."));
        }
        if let Some(site) = self.barred.iter().find(|site| shares_cookies(site, url)) {
            return Err(Error::new(Code::Denied, format!("the user is signed in to {site}, and has not granted it"))
                .hint(format!("The user can grant it by starting the server as `tap mcp --allow {site}`.")));
        }
        match &self.patterns {
            Some(patterns) if !patterns.iter().any(|pattern| pattern.matches(url)) => {
                Err(Error::new(Code::Denied, format!("{} is not among this tap's hosts", authority(url))).hint(
                    format!("If it should reach it: `tap allow SITE/NAME {}`, or add it to `hosts`.", authority(url)),
                ))
            }
            _ if is_private(url) && !self.is_named(url) => Err(private::refusal(authority(url))),
            _ => Ok(()),
        }
    }
}

impl Pattern {
    fn parse(text: &str) -> Result<Self> {
        let invalid = || {
            Error::new(Code::Script, format!("`{text}` in `hosts` is not a host"))
                .hint("Write a bare name such as example.com, *.example.com or localhost:8080.")
        };
        let (name, port) = match text.trim().rsplit_once(':') {
            Some((name, port)) if !port.ends_with(']') => (name, Some(port.parse().map_err(|_| invalid())?)),
            _ => (text.trim(), None),
        };
        if name == "*" {
            return Ok(Self { host: String::new(), subdomains: true, port });
        }
        let (name, subdomains) = name.strip_prefix("*.").map_or((name, false), |rest| (rest, true));
        let host = Host::parse(name).ok().filter(|_| !name.contains('*')).ok_or_else(invalid)?;
        Ok(Self { host: host.to_string().trim_end_matches('.').into(), subdomains, port })
    }

    fn front_page(&self) -> Option<Url> {
        format!("https://{}:{}/", self.host, self.port.unwrap_or(443)).parse().ok()
    }

    fn matches(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let host_matches = match host.strip_suffix(&self.host) {
            Some("" | "www.") => true,
            Some(prefix) => self.subdomains && (self.host.is_empty() || prefix.ends_with('.')),
            None => self.host.strip_prefix("www.") == Some(host),
        };
        host_matches && self.port.is_none_or(|port| Some(port) == url.port_or_known_default())
    }
}

/// The URL's site, which is the scope of a login: its registrable domain, or if it has none, its host and port.
pub fn site_of(url: &Url) -> String {
    url.domain()
        .and_then(|domain| psl::domain_str(domain.trim_end_matches('.')))
        .unwrap_or_else(|| authority(url))
        .into()
}

/// Whether the host has a registrable domain. An IP address or a public suffix such as `co.uk` has none.
pub fn has_site(url: &Url) -> bool {
    url.domain().and_then(psl::domain_str).is_some()
}

/// Whether the URL belongs to `site`. A site with no port covers its host on every port.
pub fn is_on(site: &str, url: &Url) -> bool {
    site == site_of(url) || Some(site) == url.host_str()
}

/// The URL's site without the port, since all ports share cookies.
pub fn cookie_site(url: &Url) -> String {
    without_port(&site_of(url)).trim_end_matches('.').into()
}

/// Whether a request would carry cookies of the site.
pub fn shares_cookies(site: &str, url: &Url) -> bool {
    without_port(site) == cookie_site(url)
}

fn without_port(site: &str) -> &str {
    site.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(site, |(host, _)| host)
}

/// The URL's host, with its port if that is not the default.
pub fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn allows(pattern: &str, url: &str) -> bool {
        Hosts::new(Some(&[pattern.into()])).unwrap().check(&url.parse().unwrap()).is_ok()
    }

    #[test]
    fn ports_letter_case_and_other_scripts_are_read_as_a_url_reads_them() {
        assert!(allows("Example.COM:443", "https://example.com./"));
        assert!(!allows("example.com:443", "http://example.com/"));
        assert!(allows("bücher.example", "https://BÜCHER.example:8443/"));
        assert!(allows("[::1]", "http://[::1]:9/") && !allows("[::1]:8", "http://[::1]:9/"));
        assert!(allows("www.example.com", "https://example.com/"));
        assert!(!allows("*", "file:///etc/hosts"));
        assert!(Hosts::new(Some(&["https://example.com".into()])).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_pattern_admits_its_host_and_no_look_alike(site in "[a-v]{1,8}\\.example", other in "[a-v]{1,8}") {
            let wildcard = format!("*.{site}");
            for (host, plain, wild) in [
                (site.clone(), true, true),
                (format!("www.{site}"), true, true),
                (format!("{other}.{site}"), false, true),
                (format!("{other}{site}"), false, false),
                (format!("{site}.{other}"), false, false),
                (format!("{site}@{other}"), false, false),
            ] {
                let url = format!("https://{host}/{site}");
                prop_assert_eq!((allows(&site, &url), allows(&wildcard, &url)), (plain, wild), "{}", url);
            }
        }
    }
}
