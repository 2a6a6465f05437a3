//! Connects to the extension through the relay's socket.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future};
use serde::Deserialize;
use serde_json::json;
use tap_base::{Code, Error, Limits, Result};
use tap_chrome::Connection;
use tap_library::Home;
use tokio_util::codec::{Framed, LinesCodec};

use crate::{folder, host_folder, install, lock_path};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The extension's reply to `Tap.state`.
#[derive(Deserialize)]
pub struct State {
    pub version: String,
    pub paused: bool,
}

/// Whether a browser is connected. This only probes a lock file, so it is cheap enough for every run.
pub fn is_connected(home: &Home) -> bool {
    File::open(lock_path(home)).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Connects to the extension, and fails unless its version matches this binary's. An installed extension is given up to
/// `wait` to wake up.
pub async fn connect(home: &Home, wait: Duration) -> Result<Arc<Connection>> {
    let (connection, state) = handshake(home, wait).await?;
    state.check_version().inspect_err(|_| connection.close()).map(|()| connection)
}

pub async fn state(home: &Home) -> Result<State> {
    let (connection, state) =
        handshake(home, if is_connected(home) { Limits::current().extension_connect } else { Duration::ZERO }).await?;
    connection.close();
    Ok(state)
}

/// Makes a connected browser reload the extension if it is out of date. Returns whether a browser is then connected
/// with the current version.
pub async fn reload(home: &Home) -> bool {
    let Ok((connection, state)) = handshake(home, Duration::ZERO).await else { return false };
    if state.check_version().is_err() {
        // Reloading closes the connection, so the request is never answered.
        _ = tokio::time::timeout(Limits::current().extension_connect, async {
            _ = connection.ask("Tap.reload", json!({})).await;
            connection.closed().await;
        })
        .await;
    }
    connection.close();
    connect(home, Limits::current().extension_connect).await.map(|connection| connection.close()).is_ok()
}

impl State {
    /// Fails if taps cannot run, because the extension is paused or has the wrong version.
    pub fn check(&self) -> Result<()> {
        self.check_version()?;
        if self.paused {
            return Err(Error::new(Code::Denied, "tap is paused in your browser")
                .hint("Switch it on in the extension's popup."));
        }
        Ok(())
    }

    fn check_version(&self) -> Result<()> {
        let expected = install::version();
        if self.version == expected {
            return Ok(());
        }
        let message =
            format!("the browser runs version {} of the extension, and this tap needs {expected}", self.version);
        Err(Error::new(Code::Config, message).hint("Run `tap extension install`."))
    }
}

/// Connects and asks for the extension's state, retrying until `wait` has passed. A broken installation fails at once.
async fn handshake(home: &Home, wait: Duration) -> Result<(Arc<Connection>, State)> {
    let deadline = Instant::now() + wait;
    loop {
        if let Ok(socket) = tap_platform::connect(&host_folder(home)).await {
            let (sink, lines) = Framed::new(socket, LinesCodec::new()).split::<String>();
            let connection = Connection::over(lines.scan((), |(), line| future::ready(line.ok().map(Vec::from))), sink);
            match tokio::time::timeout(Limits::current().extension_connect, connection.ask("Tap.state", json!({})))
                .await
            {
                Ok(Ok(state)) if let Ok(state) = State::deserialize(&state) => return Ok((connection, state)),
                _ => connection.close(),
            }
        }
        install::check(home)?;
        if Instant::now() >= deadline {
            let folder = folder(home);
            return Err(Error::new(Code::NoBrowser, "no browser with the extension is connected").hint(format!(
                "Open your browser. At chrome://extensions, tap must be on; if it is not there, load {} unpacked.",
                folder.display()
            )));
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
