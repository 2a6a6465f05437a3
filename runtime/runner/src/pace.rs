//! Paces each origin across processes, and rests one that has refused us, so that a shell loop costs no one an account.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tap_kernel::{Code, Error, Result};
use tap_library::{Home, sha256, store};
use url::Url;

/// For a run that uses a login, where `--rate` says nothing: requests a second, and how many may go at once after a pause.
const USUAL: (f64, f64) = (2.0, 10.0);
const REST_AFTER_429: Duration = Duration::from_secs(60);
const REST_AFTER_BLOCK: Duration = Duration::from_secs(300);
const LONGEST_REST: Duration = Duration::from_secs(3600);

/// One origin's file. Times are in milliseconds since 1970. Losing it loses nothing, so one that cannot be read is new.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Ledger {
    version: u32,
    /// When the requests so far will have been paid for.
    due: i64,
    rest: Option<Rest>,
}

#[derive(Serialize, Deserialize)]
struct Rest {
    until: i64,
    code: Code,
    /// A site that blocks a bare client may well serve a browser.
    binds_browser: bool,
}

pub struct Pacer {
    folder: PathBuf,
    rate: Option<f64>,
    /// The last refusal of this run, and the wait that came with it.
    refusal: Mutex<Option<(Url, Option<Duration>)>>,
}

impl Pacer {
    pub fn new(home: &Home, rate: Option<f64>) -> Self {
        Self { folder: home.root().join("pace"), rate, refusal: Mutex::default() }
    }

    fn path(&self, url: &Url) -> PathBuf {
        self.folder.join(&sha256(url.origin().ascii_serialization())[..24])
    }

    fn change<T>(&self, url: &Url, change: impl FnOnce(&mut Ledger) -> T) -> Result<T> {
        let (path, mut text) = (self.path(url), String::new());
        let mut file = store::lock(&path)?;
        _ = file.read_to_string(&mut text);
        let mut ledger = Ledger { version: 1, ..serde_json::from_str(&text).unwrap_or_default() };
        let result = change(&mut ledger);
        let text = serde_json::to_string(&ledger).expect("it is JSON");
        let written =
            file.rewind().and_then(|()| file.write_all(text.as_bytes())).and_then(|()| file.set_len(text.len() as u64));
        written.map(|()| result).map_err(|error| store::failure("write", &path, &error))
    }

    pub async fn turn(&self, url: &Url, uses_login: bool, in_browser: bool) -> Result<()> {
        let pace = self.rate.map(|rate| (rate, 1.0)).or(uses_login.then_some(USUAL));
        if self.rate == Some(0.0) || (pace.is_none() && !self.path(url).exists()) {
            return Ok(());
        }
        let wait = self.change(url, |ledger| {
            let now = Timestamp::now().as_millisecond();
            if let Some(rest) = ledger.rest.as_ref().filter(|it| it.until > now && (it.binds_browser || !in_browser)) {
                let (origin, left) = (url.origin().ascii_serialization(), (rest.until - now + 999) / 1000);
                return Err(Error::new(
                    rest.code,
                    format!("{origin} refused an earlier run, and rests for {left} s more"),
                )
                .hint("Nothing was sent. Wait, or end the rest for one run with --rate 0."));
            }
            let Some((rate, burst)) = pace else { return Ok(0) };
            // A place is taken only when it has come, so a run that is killed leaves no queue behind it.
            let (step, due) = (1000.0 / rate, ledger.due.min(now + (burst * 1000.0 / rate) as i64).max(now));
            let wait = due - now - (step * (burst - 1.0)) as i64;
            ledger.due = if wait > 0 { due } else { due + step.ceil() as i64 };
            Ok(wait)
        })??;
        if wait <= 0 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(wait as u64)).await;
        Box::pin(self.turn(url, uses_login, in_browser)).await
    }

    pub fn refused(&self, url: &Url, wait: Option<Duration>) {
        let mut refusal = self.refusal.lock().expect("nothing panics while it holds the refusal");
        let earlier = refusal.take().filter(|(it, _)| it.origin() == url.origin()).and_then(|(_, wait)| wait);
        *refusal = Some((url.clone(), wait.or(earlier)));
    }

    /// Begins a rest, if the run has ended in the refusal that it met.
    pub fn conclude(&self, error: &Error, in_browser: bool) {
        let usual = match error.code {
            Code::RateLimited => REST_AFTER_429,
            Code::Blocked => REST_AFTER_BLOCK,
            _ => return,
        };
        let Some((url, asked)) = self.refusal.lock().expect("nothing panics while it holds the refusal").take() else {
            return;
        };
        let until = Timestamp::now().as_millisecond()
            + asked.unwrap_or(usual).clamp(REST_AFTER_429 / 6, LONGEST_REST).as_millis() as i64;
        let rest = Rest { until, code: error.code, binds_browser: in_browser || error.code == Code::RateLimited };
        _ = self.change(&url, |ledger| ledger.rest = Some(rest));
    }
}
