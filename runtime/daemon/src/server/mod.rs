//! The daemon's process: one for each `TAP_HOME`, from the first run that needs a browser until it has been idle.

mod instance;
mod lease;
mod login;
mod pool;
mod programs;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use lease::Lease;
use pool::Pool;
use programs::{ProgramLease, Programs};
use serde_json::{Value, json};
use tap_base::{Build, Code, Error, Result};
use tap_library::{Home, store};
use tap_platform::{Listener, Socket};
use tokio::sync::OnceCell;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::protocol::{Envelope, PROTOCOL, Reply, Request, framed};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const MIN_IDLE_TIMEOUT: Duration = Duration::from_millis(500);
/// How often the daemon checks that its home folder still exists.
const HOME_POLL: Duration = Duration::from_secs(2);
const STOP_REPLY_DELAY: Duration = Duration::from_millis(20);

struct Daemon {
    build: Build,
    pool: Pool,
    programs: Arc<Programs>,
    /// Cancelled when the daemon stops accepting runs. It exits when those under way have ended.
    draining: CancellationToken,
    /// Cancelled once every browser has closed.
    stopped: CancellationToken,
    /// Cancelled when the daemon is to exit without waiting for its clients.
    stopping: CancellationToken,
}

/// What one client holds until its connection ends.
#[derive(Default)]
struct Leases {
    tab: OnceCell<Lease>,
    program: OnceCell<ProgramLease>,
}

/// Runs the daemon until it is stopped, replaced by a newer build or idle, or its home folder is removed.
pub async fn serve(home: Home) -> Result<()> {
    let folder = home.daemon();
    // This waits for a daemon that is being replaced, which keeps its profiles until its last run has ended.
    let _lock = store::lock(&folder.join("daemon.lock"))?;
    let idle = std::env::var("TAP_DAEMON_IDLE")
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
    let listener = Listener::bind(&folder).map_err(|error| store::failure("listen in", &folder, &error))?;
    let (programs, draining, stopped, stopping) = Default::default();
    let daemon =
        Arc::new(Daemon { build: Build::current(), pool: Pool::new(home), programs, draining, stopped, stopping });
    let mut clients = JoinSet::new();
    let mut terminated = std::pin::pin!(tap_platform::termination());
    let mut last_client = tokio::time::Instant::now();
    while folder.exists() {
        tokio::select! {
            biased;
            () = daemon.draining.cancelled() => break,
            () = &mut terminated => daemon.stop(),
            Ok(socket) = listener.accept() => drop(clients.spawn(daemon.clone().serve_client(socket))),
            Some(_) = clients.join_next() => last_client = tokio::time::Instant::now(),
            () = tokio::time::sleep_until(last_client + idle.unwrap_or(DEFAULT_IDLE_TIMEOUT).max(MIN_IDLE_TIMEOUT)), if clients.is_empty() => break,
            () = tokio::time::sleep(HOME_POLL) => {}
        }
    }
    drop(listener);
    daemon.stopping.run_until_cancelled(async { while clients.join_next().await.is_some() {} }).await;
    tokio::join!(daemon.pool.close(), daemon.programs.close_all());
    daemon.stopped.cancel();
    // Leaves time for the reply to `Stop` to be sent.
    tokio::time::sleep(STOP_REPLY_DELAY).await;
    Ok(())
}

impl Daemon {
    fn stop(&self) {
        self.draining.cancel();
        self.stopping.cancel();
    }

    /// Handles one client's requests concurrently, and releases its tab however the connection ends.
    async fn serve_client(self: Arc<Self>, socket: Socket) {
        let (mut replies, mut requests) = framed::<Reply, Envelope>(socket);
        let (leases, mut work) = (Arc::<Leases>::default(), JoinSet::new());
        loop {
            tokio::select! {
                envelope = requests.next() => {
                    let Some(Envelope { id, request }) = envelope else { break };
                    let (daemon, leases) = (self.clone(), leases.clone());
                    work.spawn(async move {
                        let is_call = matches!(request, Request::Call(..));
                        let result = daemon.handle(request, &leases).await;
                        Reply { id, result, events: leases.tab.get().filter(|_| is_call).and_then(Lease::events) }
                    });
                }
                Some(reply) = work.join_next() => {
                    let Ok(reply) = reply else { break };
                    _ = replies.send(reply).await;
                }
            }
        }
        work.shutdown().await;
        if let Some(lease) = leases.tab.get() {
            _ = lease.release(false).await;
        }
    }

    async fn handle(&self, request: Request, leases: &Leases) -> Result<Value> {
        let unopened = || Error::new(Code::NoBrowser, "no browser has been opened");
        let tab_lease = || leases.tab.get().ok_or_else(unopened);
        Ok(match request {
            Request::Hello { protocol, build } => json!(self.handshake(protocol, &build)?),
            Request::Status => {
                let mut status = self.pool.status();
                status.browsers.extend(self.programs.info());
                json!(status)
            }
            Request::Stop => {
                self.stop();
                json!(self.stopped.cancelled().await)
            }
            Request::Open(source, tab_request) => {
                let open = async || Lease::new(self.pool.enter(source, &tab_request.limits).await?, *tab_request).await;
                json!(leases.tab.get_or_try_init(open).await?.instance.browser.user_agent)
            }
            Request::Call(call, policy) => tab_lease()?.call(call, *policy).await?,
            Request::WatchWrites => json!(tab_lease()?.first_write().await),
            Request::Cookies(url) => json!(tab_lease()?.jar().await?.get(&url).await?),
            Request::SetCookies(cookies) => json!(tab_lease()?.jar().await?.set(&cookies).await),
            Request::SyncCookies(profile) => json!(self.pool.sync_cookies(&profile).await?),
            Request::Release { keep } => json!(tab_lease()?.release(keep).await?),
            Request::Tabs => json!(tab_lease()?.instance.tabs().await?),
            Request::CloseSession => json!(tab_lease()?.close_session().await),
            Request::SessionNotes => json!(tab_lease()?.session_notes()),
            Request::Steps => json!(tab_lease()?.steps()),
            Request::OpenProgram(request) => {
                json!(leases.program.get_or_try_init(|| self.programs.lease(*request)).await.map(drop)?)
            }
            Request::CallProgram(call) => json!(leases.program.get().ok_or_else(unopened)?.program.call(*call).await),
            Request::ProgramTabs(runtime) => json!(self.programs.tabs(&runtime).await),
            Request::CloseProgram(name) => json!(self.programs.close(&name).await),
            Request::WatchLogin => json!(login::watch(tab_lease()?).await?),
            Request::FinishLogin(url) => json!(login::finish(tab_lease()?, &url).await?),
            Request::Export(site) => json!(login::export(&tab_lease()?.instance, site.as_deref()).await?),
            Request::Import(export) => json!(login::import(&tab_lease()?.instance, export).await?),
            Request::Forget(site) => json!(login::forget(&tab_lease()?.instance, &site).await?),
        })
    }

    /// Returns whether this daemon will serve a client. A client of a newer build makes it drain and exit.
    fn handshake(&self, protocol: u32, build: &Build) -> Result<bool> {
        if *build > self.build {
            self.draining.cancel();
        } else if protocol != PROTOCOL {
            return Err(Error::new(Code::Config, "the daemon belongs to a newer tap")
                .hint("Use the newer one, or run `tap daemon stop` first."));
        }
        Ok(!self.draining.is_cancelled())
    }
}
