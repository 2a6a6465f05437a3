//! The one HTTP client. Every request that a tap causes outside a browser passes through a [`Network`], which holds the
//! rules on hosts, redirects, cookies and retries.

mod client;
mod coding;
mod cookies;
mod download;
mod dry_run;
mod failure;
mod gate;
mod history;
mod hosts;
mod message;
mod network;
mod private;
mod read_only;
mod retry;
pub mod tape;
pub mod wall;

pub use client::{Client, USER_AGENT, choose_cryptography};
pub use cookies::{Cookie, CookieJar, Identity, MemoryJar};
pub use download::{Saved, keep_download};
pub use dry_run::Brake;
pub use failure::broken_off;
pub use gate::Gate;
pub use history::{Attempt, Kind, Trouble, WriteLog, Writes};
pub use hosts::{Hosts, Withheld, authority, cookie_site, has_site, is_on, shares_cookies, site_of};
pub use message::{
    Credentials, Decoded, Head, Redirect, Reply, Request, display_url, pairs, parse_url, proxy_url, typed_url,
};
pub use network::{Network, unknown_outcome};
pub use private::{is_private, is_private_address};
pub use read_only::check_read_only;
pub use retry::asked_wait;
