//! The one HTTP client. Every request that a tap causes outside a browser passes through a [`Network`], which holds the
//! rules on hosts, redirects, cookies and retries.

mod client;
mod content_encoding;
mod cookies;
mod download;
mod effects;
mod failure;
mod history;
mod hosts;
mod message;
mod network;
mod policy;
mod preconnect;
mod private;
mod proxies;
mod query;
mod read_only;
mod retry;
pub mod tape;
mod trust;
mod user_agent;
pub mod wall;

pub use client::{Client, install_crypto_provider};
pub use cookies::{Cookie, CookieJar, Identity, MemoryJar};
pub use download::{SavedDownload, persist_download};
pub use effects::{DryRun, Effects, WriteMethods};
pub use failure::incomplete_reply;
pub use history::{Attempt, AttemptKind, RequestHistory, WriteLog};
pub use hosts::{Hosts, WithheldLogins, authority, cookie_site, has_site, is_on, shares_cookies, site_of};
pub use message::{
    Credentials, Decoded, Head, Redirect, Reply, Request, display_url, pairs, parse_url, parse_user_url,
};
pub use network::{Chunk, Network, NetworkConfig, unknown_outcome};
pub use policy::RequestPolicy;
pub use private::{is_private, is_private_address};
pub use proxies::{PROXY_VARIABLES, Proxies, is_loopback, proxy_url};
pub use query::is_query;
pub use read_only::check_read_only;
pub use retry::retry_after;
pub use user_agent::user_agent;
