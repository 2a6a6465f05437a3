//! The process of our own Chrome. It is driven through a pipe, so it opens no port and exits when its owner does.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, future};
use serde_json::json;
use tap_base::{Code, Error, Result};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, FramedWrite};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Connection, Launch};

/// The time that Chrome has to save its profile and exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How much of the end of its standard error goes into an error message.
const STDERR_LINES: usize = 3;
const STDERR_LENGTH: usize = 600;

/// A running Chrome. Dropping this kills Chrome and every process that it started.
pub struct Process {
    pub id: u32,
    log: PathBuf,
    ended: CancellationToken,
    kill: DropGuard,
}

impl Process {
    /// Starts Chrome on the profile in `folder`. The caller must be the profile's only owner.
    pub async fn start(launch: &Launch, folder: &Path, proxy: Option<u16>) -> Result<(Self, Arc<Connection>)> {
        Self::try_start(launch, folder, proxy).await.map_err(|error| {
            Error::new(Code::NoBrowser, format!("cannot start {}: {error}", launch.executable.display()))
                .hint("Check that the browser runs by itself, and that TAP_HOME can be written to.")
        })
    }

    async fn try_start(launch: &Launch, folder: &Path, proxy: Option<u16>) -> io::Result<(Self, Arc<Connection>)> {
        let (user_data, log, lock_path) =
            (folder.join("chrome"), folder.join("chrome.log"), folder.join("chrome.lock"));
        write_preferences(&user_data)?;
        let lock = lock_profile(&lock_path, &user_data).await?;
        let mut command = launch.command(&user_data, proxy);
        // Chrome holds the lock as its standard input, so the lock lasts exactly as long as Chrome does.
        command.stdin(lock).stdout(Stdio::null()).stderr(File::create(&log)?);
        let (mut child, reader, writer) = tap_platform::spawn_with_pipes(command)?;
        let id = child.id().expect("it has not been waited for");
        let (ended, kill) = (CancellationToken::new(), CancellationToken::new());
        let process = Self { id, log, ended: ended.clone(), kill: kill.clone().drop_guard() };
        tokio::spawn(async move {
            kill.run_until_cancelled(child.wait()).await;
            tap_platform::kill_group(id);
            _ = child.kill().await;
            ended.cancel();
        });
        // The process id goes in a separate file, since Windows lets no other handle access a locked one.
        _ = fs::write(lock_path.with_extension("pid"), id.to_string());
        let codec = || AnyDelimiterCodec::new(vec![0], vec![0]);
        let incoming =
            FramedRead::new(reader, codec()).scan((), |(), message| future::ready(message.ok().map(Vec::from)));
        Ok((process, Connection::over(incoming, FramedWrite::new(writer, codec()))))
    }

    /// The end of what Chrome has written to standard error.
    pub fn stderr_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        tap_base::text::excerpt(&lines[lines.len().saturating_sub(STDERR_LINES)..].join(" / "), STDERR_LENGTH)
    }

    /// Waits for a Chrome that has been asked to close, and kills one that does not.
    pub async fn wait_or_kill(&self) {
        _ = tokio::time::timeout(EXIT_GRACE, self.ended.cancelled()).await;
        self.kill.token().cancel();
        self.ended.cancelled().await;
    }
}

/// Writes a new profile's preferences, so that Chrome neither offers to save passwords nor sends them for leak checks.
fn write_preferences(user_data: &Path) -> io::Result<()> {
    let preferences = user_data.join("Default/Preferences");
    if preferences.exists() {
        return Ok(());
    }
    tap_platform::create_private_folder(&user_data.join("Default"))?;
    let settings = json!({
        "credentials_enable_service": false,
        "profile": { "password_manager_leak_detection": false },
        "autofill": { "profile_enabled": false, "credit_card_enabled": false },
        "safebrowsing": { "enabled": false },
        "signin": { "allowed": false, "allowed_on_next_startup": false },
        "search": { "suggest_enabled": false },
        "alternate_error_pages": { "enabled": false },
        "net": { "network_prediction_options": 2 },
    });
    // The write is atomic: a partial file would pass the check above, and Chrome would fall back on its defaults.
    let draft = preferences.with_extension("new");
    fs::write(&draft, settings.to_string()).and_then(|()| fs::rename(draft, preferences))
}

/// Locks the profile. If the Chrome of a killed owner still holds it, waits for that to exit, and then kills it. After
/// that, Chrome's own lock files can only be stale, so they are removed.
async fn lock_profile(path: &Path, user_data: &Path) -> io::Result<File> {
    let lock = File::options().create(true).truncate(false).read(true).write(true).open(path)?;
    let started = Instant::now();
    while lock.try_lock().is_err() {
        if started.elapsed() > 2 * EXIT_GRACE {
            return Err(io::Error::other("another Chrome holds its profile"));
        }
        if started.elapsed() > EXIT_GRACE
            && let Ok(holder) = fs::read_to_string(path.with_extension("pid")).unwrap_or_default().parse()
        {
            tap_platform::kill_group(holder);
        }
        tokio::time::sleep(LOCK_POLL_INTERVAL).await;
    }
    for name in ["SingletonLock", "SingletonSocket", "SingletonCookie"] {
        _ = fs::remove_file(user_data.join(name));
    }
    Ok(lock)
}
