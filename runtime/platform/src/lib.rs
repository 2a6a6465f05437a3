//! All that differs between Unix and Windows. No other crate asks which system it is on.

pub mod key_store;
pub mod native_host;
mod stdio;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;
use std::path::Path;

use interprocess::local_socket::ListenerOptions;
pub use interprocess::local_socket::tokio::Stream as Socket;
use interprocess::local_socket::tokio::prelude::*;
use sha2::{Digest, Sha256};
pub use stdio::Blocking;
pub use system::{
    address_space_limit, create_private_folder, detach, is_root, kill_group, link_folder, private_file, spawn_in_group,
    spawn_with_pipes, terminate_group, termination,
};

/// The operating system's name, as a browser reports it.
pub const NAME: &str = if cfg!(target_os = "macos") {
    "macOS"
} else if cfg!(windows) {
    "Windows"
} else {
    "Linux"
};

/// A hint on how to install Chrome on this system.
pub const INSTALL_CHROME_HINT: &str = if cfg!(target_os = "macos") {
    "Install Chrome: brew install --cask google-chrome."
} else if cfg!(windows) {
    "Install Chrome: winget install Google.Chrome."
} else {
    "Install Chromium, as with: sudo apt-get install chromium."
};

/// Browser executables that `chromiumoxide` does not look for.
pub const OTHER_BROWSERS: &[&str] =
    &["google-chrome", "brave-browser", "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser"];

/// Whether the system announces its display in an environment variable, as X11 and Wayland do.
pub const NEEDS_DISPLAY_VARIABLE: bool = cfg!(all(unix, not(target_os = "macos")));

/// Whether editing shortcuts such as select-all must be sent as commands, since key events do not trigger them.
pub const NEEDS_EDITING_COMMANDS: bool = cfg!(target_os = "macos");

/// A socket that only this user can reach. Dropping it removes it.
pub struct Listener(interprocess::local_socket::tokio::Listener);

impl Listener {
    /// Listens on the socket for `folder`. The caller must be the only listener there, since an existing socket is
    /// taken to be stale, and replaced.
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let listener = ListenerOptions::new().name(system::socket_name(folder)?).try_overwrite(true).create_tokio()?;
        system::restrict_socket(folder).map(|()| Self(listener))
    }

    pub async fn accept(&self) -> io::Result<Socket> {
        self.0.accept().await
    }
}

pub async fn connect(folder: &Path) -> io::Result<Socket> {
    Socket::connect(system::socket_name(folder)?).await
}

/// A short hash of a folder's path, for use in a socket's name.
fn digest(folder: &Path) -> String {
    hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..10])
}
