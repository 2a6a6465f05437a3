use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use cookie_store::{CookieDomain, CookieExpiration, CookieStore};
use serde::Serialize;
use tap_kernel::Result;
use url::Url;

/// Where a tab keeps its cookies.
#[async_trait]
pub trait CookieJar: Send + Sync {
    /// The `Cookie` header for a request. Empty if there is none.
    async fn header(&self, url: &Url) -> Result<String>;

    /// Takes the `Set-Cookie` lines of a reply.
    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()>;
}

/// A cookie as `page.cookies()` gives it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if it covers subdomains.
    pub domain: String,
    pub path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    pub expires: i64,
    pub http_only: bool,
    pub secure: bool,
}

/// Cookies that last for one run.
#[derive(Default)]
pub struct MemoryJar(Mutex<CookieStore>);

impl MemoryJar {
    fn lock(&self) -> MutexGuard<'_, CookieStore> {
        self.0.lock().expect("nothing panics while it holds the jar")
    }

    /// The cookies for a URL, longest path first as browsers send them.
    pub fn list(&self, url: &Url) -> Vec<Cookie> {
        let describe = |it: &cookie_store::Cookie| Cookie {
            name: it.name().into(),
            value: it.value().into(),
            domain: match &it.domain {
                CookieDomain::Suffix(domain) => format!(".{domain}"),
                domain => domain.into(),
            },
            path: (&it.path).into(),
            expires: match it.expires {
                CookieExpiration::AtUtc(time) => time.unix_timestamp(),
                CookieExpiration::SessionEnd => -1,
            },
            http_only: it.http_only() == Some(true),
            secure: it.secure() == Some(true),
        };
        let mut cookies: Vec<_> = self.lock().matches(url).into_iter().map(describe).collect();
        cookies.sort_by_key(|it| std::cmp::Reverse(it.path.len()));
        cookies
    }

    /// `name=value; name=value`, with or without the cookies that scripts may not read.
    pub fn line(&self, url: &Url, http_only: bool) -> String {
        let cookies = self.list(url).into_iter().filter(|it| http_only || !it.http_only);
        cookies.map(|it| format!("{}={}", it.name, it.value)).collect::<Vec<_>>().join("; ")
    }

    /// A line that a browser would ignore is ignored.
    pub fn set(&self, url: &Url, line: &str) {
        let Ok(mut cookie) = cookie_store::Cookie::parse(line.to_owned(), url) else { return };
        // `cookie_store` would let a site set a cookie for all of `co.uk`.
        if let CookieDomain::Suffix(domain) = &cookie.domain
            && psl::suffix_str(domain) == Some(domain)
        {
            if url.host_str() != Some(domain) {
                return;
            }
            cookie.domain = CookieDomain::HostOnly(domain.clone());
        }
        _ = self.lock().insert(cookie, url);
    }
}

#[async_trait]
impl CookieJar for MemoryJar {
    async fn header(&self, url: &Url) -> Result<String> {
        Ok(self.line(url, true))
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        lines.iter().for_each(|line| self.set(url, line));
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
