//! A tab of Chrome, driven over the DevTools protocol.
//!
//! `chromiumoxide` gives the typed commands, the key table and the search for a browser. Its own `Browser` and `Page`
//! are not used: they drive no cross-site frame, handle no dialog, and attach to tabs that are not ours. Replies and
//! events are read as plain JSON, so a field that Chrome renames costs that field and not the message.

mod browser;
mod connection;
mod cookies;
mod downloads;
mod launch;
mod popups;
mod process;
mod proxy;
mod tab;
mod websocket;

pub use browser::{Browser, Target};
pub use connection::Connection;
pub use cookies::Jar;
pub use launch::Launch;
pub use tab::{Call, Exchange, PageReport, Policy, Tab, TabEvents, TapeMode};
