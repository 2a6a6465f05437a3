//! The one HTTP client. Every request that a tap causes outside a browser passes through a [`Network`], which holds the
//! rules on hosts, redirects, cookies and retries.

mod client;
mod cookies;
mod download;
mod failure;
mod gate;
mod hosts;
mod message;
mod network;
mod private;
mod retry;
pub mod tape;
pub mod wall;

pub use client::{Client, USER_AGENT, choose_cryptography};
pub use cookies::{Cookie, CookieJar, Identity, MemoryJar};
pub use download::Saved;
pub use gate::Gate;
pub use hosts::{Hosts, authority, has_site, is_on, site_of};
pub use message::{Credentials, Head, Redirect, Reply, Request, display_url, pairs, parse_url, proxy_url, typed_url};
pub use network::{Network, Trouble, unknown_outcome};
