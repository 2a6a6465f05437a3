//! The kernel of every runtime that has a browser: each primitive is a call to the run's tab in the daemon.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tap_base::{Code, Error, Files, Result};
use tap_chrome::{Call, Confinement, PageReport, Policy};
use tap_kernel::{
    Capabilities, EvalResult, Kernel, KeyEvent, NavResult, Navigation, Pointer, Primitive, ScreenshotOptions, Script,
    SubTaps,
};
use tap_net::wall::{self, PageSnapshot};
use tap_net::{Network, Request as HttpRequest, WriteMethods};
use tokio_util::task::AbortOnDropHandle;

use super::{BrowserHandle, BrowserKind, connection};
use crate::Request;

/// What a browser can tell that no script could.
const OBSERVATIONS: [&str; 6] = ["cookiesOf", "document", "requests", "response", "settle", "wall"];

/// What differs between the runtimes that share this kernel.
#[derive(Clone, Debug)]
pub struct KernelConfig {
    pub runtime: &'static str,
    /// Those of the 16 operations that the browser does itself.
    pub overrides: Vec<&'static str>,
    pub files: Files,
    /// Whether the tap writes, so that its input may change things in ways that no request shows.
    pub is_write: bool,
    pub confinement: Confinement,
}

impl KernelConfig {
    /// `TAP_OVERRIDES=off` proves the composed operations.
    pub fn new(place: BrowserKind, files: Files, is_write: bool, confinement: Confinement) -> Self {
        let mut overrides = vec!["cookies", "dialog", "waitForNetwork"];
        // A browser elsewhere cannot read our files, and an extension may not name any.
        overrides.extend((place == BrowserKind::Own).then_some("upload"));
        if std::env::var_os("TAP_OVERRIDES").is_some_and(|it| it == "off") {
            overrides.clear();
        }
        Self { runtime: place.runtime(), overrides, files, is_write, confinement }
    }
}

pub struct BrowserKernel {
    browser: Arc<BrowserHandle>,
    setting: KernelConfig,
    network: Arc<Network>,
    sub_taps: Arc<dyn SubTaps>,
    /// Whether this tap has used the tab, and whether it has run a script there since its last `nav`.
    used: AtomicBool,
    read: AtomicBool,
    /// Its own input that the tab has not answered for, and the page's writes that no server has.
    open_input: AtomicUsize,
    open_writes: AtomicUsize,
    notes: Mutex<Vec<String>>,
    /// Where its last `nav` ended. The tab itself reads a relative address, and judges its host again.
    here: Mutex<Option<url::Url>>,
    has_acted: AtomicBool,
    /// Hears of a write that begins while a call is under way, in case the call never returns.
    write_watch: OnceLock<AbortOnDropHandle<()>>,
}

impl BrowserKernel {
    pub fn new(
        browser: Arc<BrowserHandle>,
        setting: KernelConfig,
        network: Arc<Network>,
        sub_taps: Arc<dyn SubTaps>,
    ) -> Self {
        let (used, read, open_input, open_writes, notes, here, has_acted, write_watch) = Default::default();
        Self {
            browser,
            setting,
            network,
            sub_taps,
            used,
            read,
            open_input,
            open_writes,
            notes,
            here,
            has_acted,
            write_watch,
        }
    }

    async fn call<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        let &Network { limits, writes, is_read_only, .. } = &*self.network;
        let (hosts, confinement) = (self.network.hosts().of_pages(), self.setting.confinement);
        let policy = Policy { hosts, confinement, is_read_only, writes, limits };
        let is_input = matches!(call, Call::Pointer(_) | Call::Keyboard(_) | Call::Dialog(_));
        let is_step = !matches!(call, Call::PageReport { .. } | Call::Location);
        self.browser.link().await?;
        self.used.store(true, Ordering::Relaxed);
        self.has_acted.fetch_or(is_input, Ordering::Relaxed);
        if writes == WriteMethods::AnyUnsafe {
            self.write_watch.get_or_init(|| self.watch_writes());
        }
        let open_input = usize::from(is_input && self.setting.is_write);
        self.open_input.fetch_add(open_input, Ordering::Relaxed);
        let reply = self.browser.call(call, &policy).await;
        match reply.as_ref().and_then(|reply| reply.result.as_ref()) {
            Err(error) if error.code == Code::NoBrowser && is_step => self.browser.note_loss(error),
            _ => _ = self.open_input.fetch_sub(open_input, Ordering::Relaxed),
        }
        let reply = reply?;
        if let Some(events) = reply.events {
            if let Some(tape) = &self.network.tape {
                tape.add(events.recorded);
                tape.keep_secret(events.secrets);
            }
            self.open_writes.store(events.open_writes, Ordering::Relaxed);
            events.attempts.into_iter().for_each(|attempt| self.network.record(attempt));
            self.notes.lock().extend(events.notes);
        }
        connection::read(reply.result?)
    }

    fn watch_writes(&self) -> AbortOnDropHandle<()> {
        let (browser, log) = (self.browser.clone(), self.network.write_log.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Ok(link) = browser.link().await
                && link.ask::<()>(Request::WatchWrites).await.is_ok()
            {
                log.begin();
            }
        }))
    }

    /// The page as this tap left it, and a refusal that may explain it. Nothing if the tap never used the tab.
    pub async fn witness(&self, whole: bool) -> Result<(Option<PageSnapshot>, Option<Error>)> {
        if !self.used.load(Ordering::Relaxed) {
            return Ok((None, None));
        }
        let witness: PageReport = self.call(Call::PageReport { whole, is_last: !self.browser.is_in_session() }).await?;
        let read = self.read.load(Ordering::Relaxed);
        let seen = witness.seen(read);
        self.network.tape.iter().for_each(|tape| tape.annotate(|notes| notes.storage.extend(witness.storage.clone())));
        witness.refused.or(witness.broken.filter(|_| read)).map_or(Ok((seen, witness.refusal)), Err)
    }

    /// Whether the tap has clicked or typed.
    pub fn has_acted(&self) -> bool {
        self.has_acted.load(Ordering::Relaxed)
    }

    /// What the tap has set off in the page, with no word of how it ended.
    pub fn open_writes(&self) -> usize {
        self.open_input.load(Ordering::Relaxed) + self.open_writes.load(Ordering::Relaxed)
    }

    /// What the user should hear of, such as a dialog that was dismissed.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.notes.lock())
    }
}

#[async_trait]
impl Kernel for BrowserKernel {
    async fn eval(&self, script: Script) -> Result<EvalResult> {
        self.read.store(true, Ordering::Relaxed);
        self.call(Call::Eval(script)).await
    }

    async fn pointer(&self, event: Pointer) -> Result<()> {
        if !(event.x + event.y).is_finite() {
            return Err(Error::new(Code::Script, "pointer takes two numbers, in viewport pixels"));
        }
        self.call(Call::Pointer(event)).await
    }

    async fn keyboard(&self, event: KeyEvent) -> Result<()> {
        self.call(Call::Keyboard(event)).await
    }

    async fn nav(&self, to: Navigation) -> Result<NavResult> {
        // A refusal costs no browser.
        let url = tap_net::parse_url(&to.url, self.here.lock().as_ref()).ok().filter(|it| it.as_str() != "about:blank");
        if let Some(url) = &url {
            self.network.admit(url).await?;
            self.network.pace(url).await?;
        }
        self.read.store(false, Ordering::Relaxed);
        let outcome = self.call::<NavResult>(Call::Nav(to.url)).await;
        match (&url, &outcome) {
            (Some(url), Ok(_)) => self.network.history().forget(url),
            (Some(url), Err(error)) if matches!(error.code, Code::Network | Code::Timeout) => {
                self.network.record_failure(&HttpRequest::get(url.clone()), error)
            }
            _ => {}
        }
        let landing = outcome?;
        *self.here.lock() = Some(landing.url.clone());
        tracing::info!("nav {} {}", tap_net::display_url(&landing.url), json!(landing.status));
        Ok(landing)
    }

    async fn wait(&self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        // What the session's page has done meanwhile, such as a download, is news for the user.
        if !self.used.load(Ordering::Relaxed)
            && self.browser.is_in_session()
            && self.browser.has_daemon().await
            && let Ok(link) = self.browser.link().await
        {
            let notes: Vec<String> = link.ask(Request::SessionNotes).await?;
            self.notes.lock().extend(notes);
        }
        Ok(())
    }

    async fn screenshot(&self, shot: ScreenshotOptions) -> Result<String> {
        self.call(Call::Screenshot(shot)).await
    }

    async fn tap(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value> {
        self.sub_taps.run(site, name, args).await
    }

    fn capabilities(&self) -> Capabilities {
        use Primitive::*;
        let kernel = vec![Eval, Pointer, Keyboard, Nav, Wait, Screenshot, Tap, Capabilities];
        let overrides = self.setting.overrides.iter().chain(&OBSERVATIONS).map(ToString::to_string).collect();
        tap_kernel::Capabilities { runtime: self.setting.runtime.into(), kernel, scripts: true, overrides }
    }

    async fn location(&self) -> Option<url::Url> {
        if self.browser.has_page() { self.call(Call::Location).await.ok()? } else { None }
    }

    async fn perform(&self, operation: &str, input: Value) -> Result<Value> {
        if !self.capabilities().overrides.iter().any(|it| it == operation) {
            return Err(Error::unsupported(operation, self.setting.runtime));
        }
        if operation == "cookiesOf" {
            let url = tap_net::parse_url(input.as_str().unwrap_or_default(), None)?;
            self.network.admit(&url).await?;
            self.network.hosts().check_login(&url)?;
            return self.browser.link().await?.ask(Request::Cookies(url)).await;
        }
        if operation == "wall" {
            let (seen, _) = self.witness(false).await?;
            return Ok(json!(seen.and_then(|it| wall::certain(&it.head, &it.html, &self.network.limits))));
        }
        let call = serde_json::from_value(json!({ "operation": operation, "input": input }));
        let mut call =
            call.map_err(|error| Error::new(Code::Script, format!("wrong arguments for `{operation}`: {error}")))?;
        if let Call::Upload { files, .. } = &mut call {
            for file in files {
                *file = self.setting.files.find(file)?.display().to_string();
            }
        }
        self.call(call).await
    }
}
