//! A connection to the daemon, which is started if there is none.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use tap_base::{Build, Code, Error, Result};
use tap_library::{Home, store};
use tap_platform::Socket;
use tokio::sync::{mpsc, oneshot};

use crate::protocol::{Envelope, PROTOCOL, Reply, Request, framed};

const POLL_INTERVAL: Duration = Duration::from_millis(3);

/// A connection to the daemon. Dropping it closes the socket, which releases the run's tab.
pub struct DaemonConnection(mpsc::UnboundedSender<(Request, oneshot::Sender<Reply>)>);

impl DaemonConnection {
    /// Connects to a running daemon, without a handshake. Returns `None` if there is none.
    pub async fn existing(home: &Home) -> Option<Self> {
        tap_platform::connect(&home.daemon()).await.ok().map(Self::from_socket)
    }

    /// Connects to the daemon, and starts one if none is running that will serve this binary.
    pub async fn open(home: &Home) -> Result<Self> {
        if let Some(connection) = Self::handshake(home).await? {
            return Ok(connection);
        }
        // Of many runs that find no daemon, one starts it, and the others wait for that.
        let (start_lock, log) =
            (store::lock_file(&home.daemon().join("start.lock"))?, home.daemon().join("daemon.log"));
        let mut started: Option<std::process::Child> = None;
        loop {
            let has_lock = start_lock.try_lock().is_ok();
            if let Some(connection) = Self::handshake(home).await? {
                std::thread::spawn(move || started.map(|mut child| child.wait()));
                return Ok(connection);
            }
            match started.as_mut().map(std::process::Child::try_wait) {
                Some(Ok(None)) => {}
                Some(Ok(Some(status))) if !status.success() => {
                    let output = std::fs::read_to_string(&log).unwrap_or_default();
                    return Err(Error::new(Code::Config, format!("the daemon did not start: {}", output.trim())));
                }
                _ if has_lock => {
                    started = Some(
                        start(home, &log)
                            .map_err(|error| store::failure("start the daemon in", home.root(), &error))?,
                    );
                }
                _ => {}
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Connects and exchanges versions. Returns `None` if there is no daemon, or it is shutting down.
    pub(super) async fn handshake(home: &Home) -> Result<Option<Self>> {
        let Some(connection) = Self::existing(home).await else { return Ok(None) };
        let Ok(reply) = connection.send(Request::Hello { protocol: PROTOCOL, build: Build::current() }).await else {
            return Ok(None);
        };
        Ok((reply.result? == true).then_some(connection))
    }

    fn from_socket(socket: Socket) -> Self {
        let (requests, mut queue) = mpsc::unbounded_channel::<(Request, oneshot::Sender<Reply>)>();
        let (mut sink, replies) = framed::<Envelope, Reply>(socket);
        tokio::spawn(async move {
            let waiting = parking_lot::Mutex::new(HashMap::new());
            let waiting = || waiting.lock();
            let writing = async {
                for id in 0.. {
                    let Some((request, waiter)) = queue.recv().await else { break };
                    waiting().insert(id, waiter);
                    _ = sink.send(Envelope { id, request }).await;
                }
            };
            let reading = replies.for_each(|reply| {
                if let Some(waiter) = waiting().remove(&reply.id) {
                    _ = waiter.send(reply);
                }
                std::future::ready(())
            });
            tokio::select! {
                () = writing => {}
                () = reading => {}
            }
        });
        Self(requests)
    }

    pub(crate) async fn send(&self, request: Request) -> Result<Reply> {
        let (waiter, reply) = oneshot::channel();
        _ = self.0.send((request, waiter));
        let ended =
            |_| Error::new(Code::NoBrowser, "the daemon ended during the run").hint("Run it again: a new one starts.");
        reply.await.map_err(ended)
    }

    /// Resolves when the daemon has ended the connection.
    pub async fn closed(&self) {
        self.0.closed().await;
    }

    /// Sends a request, and returns its deserialized result.
    pub async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        read(self.send(request).await?.result?)
    }
}

pub fn read<T: DeserializeOwned>(answer: serde_json::Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| {
        Error::new(Code::Config, format!("cannot read the daemon's answer: {error}")).hint("Run `tap daemon stop`.")
    })
}

fn start(home: &Home, log: &std::path::Path) -> std::io::Result<std::process::Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["daemon", "serve", "-f", "table"]).env("TAP_HOME", home.root()).current_dir(std::env::temp_dir());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(tap_platform::private_file().truncate(true).open(log)?);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TAP_SECRET_")) {
        command.env_remove(name);
    }
    // Each run brings its own proxies, so the daemon must keep none of this one's, nor find any in the settings file.
    for name in tap_net::PROXY_VARIABLES {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command.env("TAP_SETTINGS", "off");
    tap_platform::detach(&mut command);
    command.spawn()
}
