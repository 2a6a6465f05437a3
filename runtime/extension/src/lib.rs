//! The way into the user's own browser.
//!
//! The browser starts the native host, which [`relay`]s between the extension and a socket for the user alone. To the
//! daemon, that socket is one more DevTools endpoint: the extension in `browser/` stands in for the browser's own.
//! So the host lives as long as the browser does, and a daemon may come and go.

mod client;
mod install;
mod relay;

use std::path::PathBuf;

pub use client::{State, connect, is_connected, reload, state};
pub use install::{ID, install, uninstall};
pub use relay::relay;
use tap_library::Home;

/// The folder that the browser loads.
pub fn folder(home: &Home) -> PathBuf {
    home.root().join("extension")
}

/// The host's launcher, manifest, lock and socket.
fn host_folder(home: &Home) -> PathBuf {
    home.root().join("relay")
}

/// The host of the browser that is connected holds it.
fn lock_path(home: &Home) -> PathBuf {
    host_folder(home).join("host.lock")
}
