//! A tab of Chrome, driven over the DevTools protocol (CDP).
//!
//! `chromiumoxide` provides the typed commands, the key table and browser detection. Its own `Browser` and `Page` are
//! not used: they cannot drive cross-site frames, do not handle dialogs, and attach to tabs that are not ours. Replies
//! and events are read as plain JSON, so if Chrome renames a field, only that field is lost and not the whole message.

mod browser;
mod connection;
mod cookies;
mod downloads;
mod launch;
mod popups;
mod process;
mod proxy;
mod snap;
mod tab;
mod websocket;

pub use browser::{Browser, Target};
pub use connection::Connection;
pub use cookies::Jar;
pub use launch::Launch;
pub use tab::{Call, Exchange, OriginData, PageReport, Policy, SessionSteps, Tab, TabEvents, TapeMode};
