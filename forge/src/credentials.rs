//! Credentials in the URL that a tap is forged from. They are stored as secrets of the site, and kept out of the tap's
//! source.

use percent_encoding::percent_decode_str;
use tap_base::Result;
use tap_library::{Home, Secrets};
use tap_runner::{ArgType, Manifest, plain};
use url::Url;

use crate::Args;

/// The argument name that a draft uses for a URL's `user:password`.
const BASIC_AUTH: &str = "basic_auth";

pub struct Credentials {
    /// A prefix for each secret's name. It is empty unless the site already stores a different value under one of the
    /// names.
    pub prefix: String,
    /// Every query parameter, and the URL's `user:password`. The draft decides which of them are secrets.
    candidates: Vec<(String, String)>,
}

impl Credentials {
    pub fn from_url(url: &Url, site: &str, name: &str, home: &Home) -> Result<Self> {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login = (login != ":").then(|| (BASIC_AUTH.into(), percent_decode_str(&login).decode_utf8_lossy().into()));
        let candidates: Vec<(String, String)> = url.query_pairs().into_owned().chain(login).collect();
        let mut prefix = String::new();
        for (key, value) in &candidates {
            if Secrets::of(home).get(site, key)?.is_some_and(|stored| stored != *value) {
                prefix = format!("{name}_");
            }
        }
        Ok(Self { prefix, candidates })
    }

    /// Returns the values for the secret arguments that a draft declares.
    pub fn secret_args(&self, manifest: &Manifest) -> Args {
        let is_secret =
            |name: &String| manifest.args.iter().any(|spec| spec.name == *name && spec.kind == ArgType::Secret);
        let named = self.candidates.iter().map(|(key, value)| (format!("{}{key}", self.prefix), value.as_str().into()));
        named.filter(|(name, _)| is_secret(name)).collect()
    }
}

pub fn save_secrets(home: &Home, site: &str, secrets: &Args) -> Result<()> {
    secrets.iter().try_for_each(|(name, value)| Secrets::of(home).set(site, name, &plain(value)).map(drop))
}
