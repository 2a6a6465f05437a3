//! Connects tap to the user's own browser, through an extension.
//!
//! The browser starts the native host, which [`relay`]s between the extension and a socket that only the user can open.
//! The daemon treats that socket as an ordinary DevTools endpoint, which the extension in `browser/` emulates. The host
//! therefore lives as long as the browser does, while daemons come and go.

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

/// The folder of the native host's launcher, manifest, lock and socket.
fn host_folder(home: &Home) -> PathBuf {
    home.root().join("relay")
}

/// The lock file that the connected browser's native host holds.
fn lock_path(home: &Home) -> PathBuf {
    host_folder(home).join("host.lock")
}
