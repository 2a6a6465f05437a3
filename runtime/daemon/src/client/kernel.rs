//! The kernel of `chrome` and `extension`: each method is a call to the run's tab in the daemon.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_chrome::{Call, PageReport, Policy, TabEvents};
use tap_kernel::optional::{
    ApiCall, Cookies, DialogAnswer, Dialogs, DocumentInfo, IdleWait, NetworkIdle, Steps, Submission, Traffic, Upload,
    Uploads, WindowInfo, Windows,
};
use tap_kernel::{
    Capabilities, Confinement, EvalResult, Evidence, Kernel, KernelConfig, KeyEvent, Markup, NavResult, Navigation,
    Pointer, Primitive, ScreenshotOptions, Script,
};
use tap_net::wall::PageSnapshot;
use tap_net::{Cookie, Network, WriteMethods, display_url, parse_url};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::connection::{self, DaemonConnection};
use super::tab::{BrowserKind, RemoteTab};
use crate::protocol::Request;

pub struct BrowserKernel {
    tab: Arc<RemoteTab>,
    network: Arc<Network>,
    confinement: Confinement,
    /// False under `TAP_OVERRIDES=off`, which proves that the primitives are enough.
    has_capabilities: bool,
    state: Mutex<State>,
    /// Learns of a write that begins while a call is under way, in case the call never returns.
    write_watcher: OnceLock<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct State {
    has_used_tab: bool,
    /// Whether the tap has run a script since its last `nav`.
    has_read_page: bool,
    has_input: bool,
    /// A write tap's inputs that the tab has not confirmed.
    open_inputs: usize,
    /// The page's writes that no server has answered.
    open_writes: usize,
    /// Where the last `nav` ended.
    url: Option<Url>,
    api_error: Option<Error>,
    notes: Vec<String>,
}

impl BrowserKernel {
    pub fn new(tab: Arc<RemoteTab>, KernelConfig { network, confinement, .. }: KernelConfig) -> Self {
        let has_capabilities = std::env::var_os("TAP_OVERRIDES").is_none_or(|value| value != "off");
        Self { tab, network, confinement, has_capabilities, state: Mutex::default(), write_watcher: OnceLock::new() }
    }

    async fn call<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        let (effects, hosts) = (&self.network.effects, self.network.hosts().of_pages());
        let policy = Policy {
            hosts,
            confinement: self.confinement,
            effects: effects.clone(),
            is_rehearsal: effects.is_rehearsal(),
            limits: self.network.limits,
        };
        let is_input = matches!(call, Call::Pointer(_) | Call::Keyboard(_) | Call::Dialog(_));
        let is_observation = matches!(call, Call::Report { .. } | Call::Location);
        let open_inputs = usize::from(is_input && effects.is_write && !effects.is_rehearsal());
        self.tab.connect().await?;
        if effects.write_methods == WriteMethods::AnyUnsafe && effects.dry_run.is_none() {
            self.write_watcher.get_or_init(|| self.watch_writes());
        }
        {
            let mut state = self.state.lock();
            state.has_used_tab = true;
            state.has_input |= is_input;
            state.open_inputs += open_inputs;
        }
        let reply = self.tab.call(call, &policy).await;
        match reply.as_ref().and_then(|reply| reply.result.as_ref()) {
            Err(error) if error.code == Code::NoBrowser && !is_observation => self.tab.note_if_lost(error),
            _ => self.state.lock().open_inputs -= open_inputs,
        }
        let reply = reply?;
        if let Some(events) = reply.events {
            self.record(events);
        }
        connection::read(reply.result?)
    }

    fn record(&self, events: TabEvents) {
        if let Some(tape) = &self.network.tape {
            tape.add(events.recorded);
            tape.add_secrets(events.secrets);
        }
        events.attempts.into_iter().for_each(|attempt| self.network.record(attempt));
        let mut state = self.state.lock();
        state.open_writes = events.open_writes;
        state.notes.extend(events.notes);
    }

    fn watch_writes(&self) -> AbortOnDropHandle<()> {
        let (tab, write_log) = (self.tab.clone(), self.network.effects.write_log.clone());
        AbortOnDropHandle::new(tokio::spawn(async move {
            if let Ok(connection) = tab.connect().await
                && connection.ask::<()>(Request::WatchWrites).await.is_ok()
            {
                write_log.begin();
            }
        }))
    }

    fn is_in_session(&self) -> bool {
        self.tab.config.tab.session.is_some()
    }
}

#[async_trait]
impl Kernel for BrowserKernel {
    fn capabilities(&self) -> Capabilities {
        use Primitive::{Eval, Keyboard, Nav, Pointer, Screenshot};
        let kernel = Primitive::with_hosts(&[Eval, Pointer, Keyboard, Nav, Screenshot]);
        Capabilities { runtime: self.tab.config.kind.runtime_name().into(), kernel, scripts: true, tracks_writes: true }
    }

    async fn nav(&self, to: Navigation) -> Result<NavResult> {
        let url = parse_url(&to.url, self.state.lock().url.as_ref());
        let navigation = async {
            self.state.lock().has_read_page = false;
            self.call::<NavResult>(Call::Nav(to.url)).await
        };
        // The tab resolves a relative address itself, and checks its host again. Checking here saves starting a
        // browser.
        let result = match url {
            Ok(url) => self.network.navigate(&url, navigation).await?,
            Err(_) => navigation.await?,
        };
        self.state.lock().url = Some(result.url.clone());
        tracing::info!("nav {} {}", display_url(&result.url), json!(result.status));
        Ok(result)
    }

    async fn eval(&self, script: Script) -> Result<EvalResult> {
        self.state.lock().has_read_page = true;
        self.call(Call::Eval(script)).await
    }

    async fn pointer(&self, event: Pointer) -> Result<()> {
        self.call(Call::Pointer(event)).await
    }

    async fn keyboard(&self, event: KeyEvent) -> Result<()> {
        self.call(Call::Keyboard(event)).await
    }

    async fn screenshot(&self, options: ScreenshotOptions) -> Result<String> {
        self.call(Call::Screenshot(options)).await
    }

    /// A command that only waits still reports what its session's page has done meanwhile, such as a download.
    async fn wait(&self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        let has_used_tab = self.state.lock().has_used_tab;
        if !has_used_tab
            && self.is_in_session()
            && DaemonConnection::existing(&self.tab.config.home).await.is_some()
            && let Ok(connection) = self.tab.connect().await
        {
            let notes: Vec<String> = connection.ask(Request::SessionNotes).await?;
            self.state.lock().notes.extend(notes);
        }
        Ok(())
    }

    fn cookies(&self) -> Option<&dyn Cookies> {
        self.has_capabilities.then_some(self)
    }

    fn dialogs(&self) -> Option<&dyn Dialogs> {
        self.has_capabilities.then_some(self)
    }

    /// A browser elsewhere cannot read our files, and an extension may not name any.
    fn uploads(&self) -> Option<&dyn Uploads> {
        (self.has_capabilities && matches!(self.tab.config.kind, BrowserKind::Own { .. })).then_some(self)
    }

    fn network_idle(&self) -> Option<&dyn NetworkIdle> {
        self.has_capabilities.then_some(self)
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        self.has_capabilities.then_some(self)
    }

    fn windows(&self) -> Option<&dyn Windows> {
        self.has_capabilities.then_some(self)
    }

    fn steps(&self) -> Option<&dyn Steps> {
        (self.has_capabilities && self.is_in_session()).then_some(self)
    }

    /// A dry run needs no consent, and a click can write in ways that no browser sees. So an installed tap gets none.
    fn can_hold_writes(&self) -> bool {
        self.has_capabilities && self.confinement != Confinement::Page
    }

    async fn location(&self) -> Option<Url> {
        if self.tab.has_page() { self.call(Call::Location).await.ok()? } else { None }
    }

    async fn snapshot(&self, markup: Markup) -> Result<Option<PageSnapshot>> {
        if !self.state.lock().has_used_tab {
            return Ok(None);
        }
        let report: PageReport = self.call(Call::Report { markup, is_last: !self.is_in_session() }).await?;
        if let Some(tape) = &self.network.tape {
            tape.annotate(|notes| notes.storage.extend(report.storage.clone()));
        }
        let mut state = self.state.lock();
        let snapshot = report.snapshot(state.has_read_page);
        if let Some(error) = report.refused.or(report.broken.filter(|_| state.has_read_page)) {
            return Err(error);
        }
        state.api_error = report.refusal;
        Ok(snapshot)
    }

    fn evidence(&self) -> Evidence {
        let mut state = self.state.lock();
        Evidence {
            fatal: self.tab.state.lock().lost.clone(),
            api_error: state.api_error.take(),
            has_input: state.has_input,
            open_writes: state.open_inputs + state.open_writes,
            notes: std::mem::take(&mut state.notes),
            ..Evidence::default()
        }
    }
}

#[async_trait]
impl Cookies for BrowserKernel {
    async fn list(&self, url: Option<Url>) -> Result<Vec<Cookie>> {
        match url {
            Some(url) => self.tab.cookies(&url).await,
            None => self.call(Call::Cookies).await,
        }
    }
}

#[async_trait]
impl Dialogs for BrowserKernel {
    async fn answer(&self, answer: DialogAnswer) -> Result<()> {
        self.call(Call::Dialog(answer)).await
    }
}

#[async_trait]
impl Uploads for BrowserKernel {
    async fn upload(&self, upload: Upload) -> Result<()> {
        self.call(Call::Upload(upload)).await
    }
}

#[async_trait]
impl NetworkIdle for BrowserKernel {
    async fn wait_until_idle(&self, wait: IdleWait) -> Result<bool> {
        self.call(Call::WaitUntilIdle(wait)).await
    }
}

#[async_trait]
impl Traffic for BrowserKernel {
    async fn requests(&self) -> Result<Vec<ApiCall>> {
        self.call(Call::Requests).await
    }

    async fn response_body(&self, id: u64) -> Result<Option<String>> {
        self.call(Call::ResponseBody(id)).await
    }

    async fn document(&self) -> Result<Option<DocumentInfo>> {
        self.call(Call::Document).await
    }

    async fn submissions(&self) -> Result<Option<Vec<Submission>>> {
        self.call(Call::Submissions).await
    }
}

#[async_trait]
impl Windows for BrowserKernel {
    async fn switch(&self, which: Option<String>) -> Result<Option<WindowInfo>> {
        self.call(Call::SwitchWindow(which)).await
    }
}

#[async_trait]
impl Steps for BrowserKernel {
    async fn add(&self, step: Value) -> Result<()> {
        self.call(Call::AddStep(step)).await
    }
}
