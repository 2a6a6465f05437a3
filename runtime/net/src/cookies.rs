//! Cookies, the interface of a cookie jar, and an in-memory jar.

use async_trait::async_trait;
use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tap_base::Result;
use url::Url;

use crate::message::{Reply, Request};

/// Where a tab keeps its cookies.
#[async_trait]
pub trait CookieJar: Send + Sync {
    async fn identity(&self, url: &Url) -> Result<Identity>;

    /// Stores the cookies from a reply's `Set-Cookie` lines.
    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()>;

    /// Lets a jar that cannot reveal its cookies send a request itself, within the request's origin. `None` leaves the
    /// sending to the caller. After an error, the request may have been sent.
    async fn send_itself(&self, _request: &Request) -> Result<Option<Reply>> {
        Ok(None)
    }
}

/// The headers that identify the sender of a request.
pub struct Identity {
    /// The `Cookie` header. Empty if there is none.
    pub cookies: String,
    /// The user agent of the browser that the cookies belong to, since a site may tie its session to it.
    pub user_agent: Option<String>,
}

/// A cookie as `page.cookies()` returns it, and as a login stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// Has a leading dot if the cookie covers subdomains.
    pub domain: String,
    pub path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    #[serde(default = "session_expiry")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<serde_json::Value>,
}

fn session_expiry() -> f64 {
    -1.0
}

impl Cookie {
    /// Parses a `Set-Cookie` line. Returns `None` for one that a browser would ignore.
    pub fn parse(url: &Url, line: &str) -> Option<Self> {
        parse(url, line).as_ref().map(Self::from)
    }

    /// An address that it is sent to.
    pub fn url(&self) -> Option<Url> {
        format!("https://{}{}", self.domain.trim_start_matches('.'), self.path).parse().ok()
    }

    /// What tells it from other cookies, so that one with the same key replaces it.
    pub fn key(&self) -> (String, String, String) {
        (self.domain.clone(), self.path.clone(), self.name.clone())
    }

    /// Joins cookies into a `Cookie` header: `name=value; name=value`.
    pub fn line(cookies: impl IntoIterator<Item = Self>) -> String {
        cookies.into_iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect::<Vec<_>>().join("; ")
    }
}

impl From<&cookie_store::Cookie<'_>> for Cookie {
    fn from(cookie: &cookie_store::Cookie) -> Self {
        Self {
            name: cookie.name().into(),
            value: cookie.value().into(),
            domain: match &cookie.domain {
                CookieDomain::Suffix(domain) => format!(".{domain}"),
                domain => domain.into(),
            },
            path: (&cookie.path).into(),
            expires: match cookie.expires {
                CookieExpiration::AtUtc(time) => time.unix_timestamp().max(1) as f64,
                CookieExpiration::SessionEnd => session_expiry(),
            },
            http_only: cookie.http_only() == Some(true),
            secure: cookie.secure() == Some(true),
            same_site: cookie.same_site().map(|same_site| same_site.to_string()),
            partition_key: None,
        }
    }
}

fn parse(url: &Url, line: &str) -> Option<cookie_store::Cookie<'static>> {
    let mut cookie = cookie_store::Cookie::parse(line.to_owned(), url).ok()?;
    // `cookie_store` would let a site set a cookie for all of `co.uk`.
    if let CookieDomain::Suffix(domain) = &cookie.domain
        && psl::suffix_str(domain) == Some(domain)
    {
        cookie.domain = CookieDomain::HostOnly(url.host_str().filter(|host| host == domain)?.into());
    }
    Some(cookie)
}

/// Cookies that last for one run.
#[derive(Default)]
pub struct MemoryJar(Mutex<CookieStore>);

impl MemoryJar {
    /// The cookies for a URL, longest path first as browsers send them.
    pub fn list(&self, url: &Url) -> Vec<Cookie> {
        let mut cookies: Vec<_> = self.0.lock().matches(url).into_iter().map(Cookie::from).collect();
        cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        cookies
    }

    /// The `Cookie` header for a URL. Without the `HttpOnly` cookies, it is what a script may read.
    pub fn line(&self, url: &Url, include_http_only: bool) -> String {
        Cookie::line(self.list(url).into_iter().filter(|cookie| include_http_only || !cookie.http_only))
    }

    pub fn all(&self) -> Vec<Cookie> {
        self.0.lock().iter_unexpired().map(Cookie::from).collect()
    }

    /// Adds a browser's cookie, unless it has expired or is partitioned.
    pub fn add(&self, cookie: &Cookie) {
        let Cookie { name, value, domain, path, expires, http_only, secure, .. } = cookie;
        let has_expired = (0.0..jiff::Timestamp::now().as_second() as f64).contains(expires);
        let Some(url) = cookie.url().filter(|_| !has_expired && cookie.partition_key.is_none()) else { return };
        let mut raw =
            RawCookie::build((name.clone(), value.clone())).path(path.clone()).http_only(*http_only).secure(*secure);
        if domain.starts_with('.') {
            raw = raw.domain(domain.clone());
        }
        _ = self.0.lock().insert_raw(&raw.build(), &url);
    }

    pub fn set(&self, url: &Url, line: &str) {
        if let Some(cookie) = parse(url, line) {
            _ = self.0.lock().insert(cookie, url);
        }
    }
}

#[async_trait]
impl CookieJar for MemoryJar {
    async fn identity(&self, url: &Url) -> Result<Identity> {
        Ok(Identity { cookies: self.line(url, true), user_agent: None })
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        for line in &lines {
            self.set(url, line);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_cannot_set_a_cookie_for_a_public_suffix() {
        let jar = MemoryJar::default();
        let shop = "https://shop.example.co.uk/".parse().unwrap();
        jar.set(&shop, "wide=1; Domain=co.uk");
        jar.set(&shop, "own=2; Domain=example.co.uk");
        assert_eq!(jar.line(&"https://www.example.co.uk/".parse().unwrap(), true), "own=2");
        assert_eq!(jar.line(&"https://other.co.uk/".parse().unwrap(), true), "");
    }
}
