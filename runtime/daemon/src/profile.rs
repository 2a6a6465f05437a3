//! A profile's folder: Chrome's own data, the cookies that must outlast Chrome, and the sites that have a login.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_library::store::{self, StoredFormat};
use tap_net::{Cookie, site_of};
use url::Url;

const RENEWED_COOKIES: &str = "renewed-cookies.json";

/// A named browser profile of our own.
#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    folder: PathBuf,
}

/// A record that the user has signed in to a site.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Login {
    /// The site, as `tap_net::site_of` returns it.
    pub site: String,
    /// When the user signed in, in RFC 3339.
    pub since: String,
    /// The origins that the user passed through while signing in. Their storage and cookies are part of the login.
    pub origins: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Logins {
    logins: Vec<Login>,
}

impl StoredFormat for Logins {
    const VERSION: u32 = 1;
}

/// Our own copy of the cookies. Chrome drops session cookies when it exits, and saves the others only now and then.
#[derive(Default, Serialize, Deserialize)]
struct Cookies {
    cookies: Vec<Cookie>,
}

impl StoredFormat for Cookies {
    const VERSION: u32 = 1;
}

/// Logins exported for another machine. Playwright's storage state has the same format, without `logins`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LoginExport {
    #[serde(default)]
    pub logins: Vec<Login>,
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
    /// How many records of IndexedDB could not be exported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
}

/// Version 2 adds `indexedDB` to an origin.
impl StoredFormat for LoginExport {
    const VERSION: u32 = 2;
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<StorageItem>,
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub indexed_db: Vec<serde_json::Value>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StorageItem {
    pub name: String,
    pub value: String,
}

impl Login {
    pub fn new(url: &Url, mut origins: Vec<String>) -> Self {
        origins.push(url.origin().ascii_serialization());
        origins.sort();
        origins.dedup();
        Self { site: site_of(url), since: format!("{:.0}", jiff::Timestamp::now()), origins }
    }

    /// Whether the cookie is for the site, or for one that the user passed through.
    pub fn owns_cookie(&self, cookie: &Cookie) -> bool {
        let Ok(owner) = Url::parse(&format!("https://{}", cookie.domain.trim_start_matches('.'))) else { return false };
        let mut visited = self.origins.iter().filter_map(|origin| Url::parse(origin).ok());
        visited.any(|url| url.host() == owner.host() || site_of(&url) == site_of(&owner))
    }
}

impl Profile {
    pub fn open(home: &Home, name: &str) -> Result<Self> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.@".contains(c);
        if name.is_empty() || name.len() > 64 || name.starts_with('.') || !name.chars().all(is_plain) {
            return Err(Error::new(Code::Usage, format!("`{name}` cannot be a profile's name"))
                .hint("Use up to 64 letters, digits, - and _."));
        }
        // Some systems' folders ignore letter case, and two browsers cannot share one.
        let name = name.to_lowercase();
        Ok(Self { folder: home.profiles().join(&name), name })
    }

    pub fn all(home: &Home) -> Vec<Self> {
        let folders =
            std::fs::read_dir(home.profiles()).into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
        let mut profiles: Vec<_> =
            folders.filter_map(|entry| Self::open(home, entry.file_name().to_str()?).ok()).collect();
        profiles.sort_by(|a, b| a.name.cmp(&b.name));
        profiles
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn logins(&self) -> Result<Vec<Login>> {
        store::read(&self.folder.join("logins.json")).map(|Logins { logins }| logins)
    }

    /// Saves a login, replacing the site's previous one.
    pub fn save_login(&self, login: Login) -> Result<()> {
        self.change_logins(|logins| {
            logins.retain(|known| known.site != login.site);
            logins.push(login);
        })
    }

    pub(crate) fn change_logins(&self, change: impl FnOnce(&mut Vec<Login>)) -> Result<()> {
        store::update(&self.folder.join("logins.json"), |Logins { logins }| change(logins))
    }

    /// Returns the cookies as they were at the end of the last run. Some may have expired.
    pub fn cookies(&self) -> Result<Vec<Cookie>> {
        // They are read first, since they leave their file only once they are in the other.
        let renewed = self.renewed_cookies()?;
        let Cookies { mut cookies } = store::read(&self.folder.join("cookies.json"))?;
        merge_cookies(&mut cookies, renewed);
        Ok(cookies)
    }

    /// The cookies that sites have set or removed in runs with no browser, and that Chrome has yet to be given.
    pub(crate) fn renewed_cookies(&self) -> Result<Vec<Cookie>> {
        store::read(&self.folder.join(RENEWED_COOKIES)).map(|Cookies { cookies }| cookies)
    }

    pub(crate) fn add_renewed_cookies(&self, renewed: Vec<Cookie>) -> Result<()> {
        store::update(&self.folder.join(RENEWED_COOKIES), |Cookies { cookies }| merge_cookies(cookies, renewed))
    }

    pub(crate) fn remove_renewed_cookies(&self, taken: &[Cookie]) -> Result<()> {
        store::update(&self.folder.join(RENEWED_COOKIES), |Cookies { cookies }| {
            cookies.retain(|cookie| !taken.contains(cookie))
        })
    }

    pub(crate) fn save_cookies(&self, cookies: Vec<Cookie>) -> Result<()> {
        store::write(&self.folder.join("cookies.json"), &Cookies { cookies })
    }
}

/// Adds cookies, each in place of any that has its key.
pub(crate) fn merge_cookies(cookies: &mut Vec<Cookie>, newer: Vec<Cookie>) {
    for cookie in newer {
        cookies.retain(|known| known.key() != cookie.key());
        cookies.push(cookie);
    }
}
