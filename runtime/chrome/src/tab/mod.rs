//! One tab and its primitives. Its events keep a [`State`] up to date, and each operation waits on that state.

mod blocked;
mod calls;
mod claims;
mod confinement;
mod dialog;
mod eval;
mod events;
mod exchange;
mod front;
mod guard;
mod input;
mod nav;
mod rehearsal;
mod report;
mod screening;
mod state;
mod steps;
mod storage;
mod submissions;
mod tape;
mod traffic;
mod windows;

use std::sync::Arc;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::target::{self, AttachToTargetParams};
use chromiumoxide::cdp::browser_protocol::{emulation, network, page};
use chromiumoxide::cdp::js_protocol::runtime;
pub use exchange::Exchange;
pub(crate) use guard::guard_script;
use parking_lot::Mutex;
pub use report::{PageReport, TabEvents};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use state::State;
pub use steps::SessionSteps;
pub use storage::OriginData;
use tap_base::{Code, Error, Limits, Result};
use tap_kernel::optional::{DialogAnswer, IdleWait, Upload};
use tap_kernel::{Confinement, KeyEvent, Markup, Pointer, ScreenshotOptions, Script};
use tap_net::{Cookie, Effects, Hosts};
pub use tape::TapeMode;
use tokio::sync::watch;
use url::Url;

use crate::Jar;
use crate::connection::Session;
use crate::downloads::Downloads;
use crate::popups::Popups;
use crate::proxy::Proxy;
use crate::snap::UploadCopies;

/// The timeout for a command or an event that should come at once.
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);
/// The time that a tab has to answer its first command.
const ATTACH_TIMEOUT: Duration = Duration::from_secs(30);

/// What the tap that uses a tab may do. It lasts until the next tap's first call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    pub hosts: Hosts,
    pub confinement: Confinement,
    pub effects: Effects,
    /// Whether the run is a dry one that acts on the page, so that the page must send no write.
    pub is_rehearsal: bool,
    pub limits: Limits,
}

/// All that can be asked of a tab: the primitives, the optional capabilities, and the kernel's observations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Call {
    Eval(Script),
    Pointer(Pointer),
    Keyboard(KeyEvent),
    Nav(String),
    Screenshot(ScreenshotOptions),

    Cookies,
    Dialog(DialogAnswer),
    Upload(Upload),
    WaitUntilIdle(IdleWait),
    Requests,
    ResponseBody(u64),
    Document,
    Submissions,
    SwitchWindow(Option<String>),
    AddStep(Value),
    /// Keeps what a person does in the tab as steps, by running this script in each of its documents.
    RecordSteps(String),

    Location,
    /// Returns a [`PageReport`].
    Report {
        markup: Markup,
        /// Whether no later command will look at the tab.
        is_last: bool,
    },
}

/// The settings and services that all the tabs of a browser share.
#[derive(Clone, Default)]
pub(crate) struct TabConfig {
    pub user_agent_override: Option<emulation::SetUserAgentOverrideParams>,
    /// The proxy and the downloads exist only for our own Chrome.
    pub proxy: Option<Arc<Proxy>>,
    pub downloads: Option<Arc<Downloads>>,
    /// Set for a browser that is a snap.
    pub upload_copies: Option<Arc<UploadCopies>>,
    pub popups: Arc<Popups>,
    /// Whether we started the browser, with the flags in `launch`.
    pub is_own_browser: bool,
    /// When a tab was last brought to the front. It is set only for a headless browser of ours.
    pub last_switch: Option<Arc<Mutex<Instant>>>,
}

/// A tab that we are attached to.
pub struct Tab {
    /// The tab's target id, which is also the id of its main frame.
    pub id: String,
    session: Session,
    /// Whether we opened it, and so may close it.
    is_own_tab: bool,
    state: watch::Sender<State>,
}

impl Tab {
    pub(crate) async fn attach(browser: &Session, id: &str, is_own_tab: bool, config: TabConfig) -> Result<Arc<Self>> {
        let attach = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(id.to_owned()) };
        let session = browser.sibling(browser.send(attach).await?["sessionId"].as_str());
        let state = watch::Sender::new(State { config, ..State::default() });
        let tab = Arc::new(Self { id: id.into(), session: session.clone(), is_own_tab, state });
        tab.listen(&session);
        // Without this, a background tab gets no animation frames.
        session.post(emulation::SetFocusEmulationEnabledParams::new(true));
        let tree = tokio::time::timeout(ATTACH_TIMEOUT, session.send(page::GetFrameTreeParams {})).await;
        let Ok(Ok(tree)) = tree else {
            tab.close().await;
            return Err(Error::new(Code::NoBrowser, "the browser's tab does not answer").hint("Run it again."));
        };
        tab.update(|state| state.add_frame_tree(&tree["frameTree"]));
        Ok(tab)
    }

    /// Enables and listens to the events of the tab's own session, or of an out-of-process frame's.
    fn listen(self: &Arc<Self>, session: &Session) {
        session.listen(self.clone());
        session.post(page::EnableParams::default());
        session.post(runtime::EnableParams {});
        session.post(network::EnableParams::default());
        if session.id == self.session.id {
            // Replies are then kept outside the page: even those that it never reads, and after it has gone.
            session.post(network::EnableParams {
                enable_durable_messages: Some(true),
                max_total_buffer_size: Some(Limits::default().reply.bytes() as i64 * 2),
                ..Default::default()
            });
        }
        self.intercept(session);
        session
            .post(target::SetAutoAttachParams { flatten: Some(true), ..target::SetAutoAttachParams::new(true, true) });
        self.extend_rehearsal_to(session);
        self.extend_recording_to(session);
        if let Some(user_agent_override) = self.state.borrow().config.user_agent_override.clone() {
            session.post(user_agent_override);
        }
    }

    /// Performs a call under `policy`, and returns its result as JSON.
    pub async fn call(self: &Arc<Self>, call: Call, policy: Policy) -> Result<Value> {
        if let Some(answer) = self.call_in_window(&call, &policy).await {
            return answer;
        }
        let confinement = policy.confinement;
        if self.update(|state| std::mem::replace(&mut state.policy, policy).confinement) != confinement {
            self.intercept_all();
        }
        let work = async {
            self.confine(&call).await?;
            if matches!(call, Call::Eval(_) | Call::Pointer(_) | Call::Screenshot(_)) {
                self.bring_to_front();
            }
            self.hold_writes_if_rehearsing().await;
            Ok(match call {
                Call::Eval(script) => json!(self.eval(&script).await?),
                Call::Pointer(event) => json!(self.pointer(event).await?),
                Call::Keyboard(event) => json!(self.keyboard(event).await?),
                Call::Nav(url) => json!(self.nav(&url).await?),
                Call::Screenshot(shot) => json!(self.screenshot(&shot).await?),
                Call::Cookies => json!(self.page_cookies().await?),
                Call::Dialog(answer) => json!(self.answer_dialog(answer).await?),
                Call::Upload(upload) => json!(self.upload(upload).await?),
                Call::WaitUntilIdle(wait) => json!(self.wait_until_idle(wait).await),
                Call::Requests => json!(self.requests()?),
                Call::ResponseBody(id) => json!(self.response(id).await?),
                Call::Document => json!(self.document().await?),
                Call::Submissions => json!(self.submissions()),
                Call::SwitchWindow(which) => json!(self.switch_window(which.as_deref()).await?),
                Call::AddStep(step) => json!(self.add_step(step)),
                Call::RecordSteps(script) => json!(self.record_steps(script).await),
                Call::Location => json!(self.url()),
                Call::Report { markup, is_last } => json!(self.report(markup == Markup::Always, is_last).await),
            })
        };
        // A tab that has crashed answers nothing.
        tokio::select! {
            biased;
            () = self.wait_for(|state| state.ended.is_some()) => Err(self.state.borrow().ended.clone().expect("it stays set")),
            outcome = work => outcome,
        }
    }

    pub fn jar(&self) -> Jar {
        Jar(self.session.clone())
    }

    async fn page_cookies(&self) -> Result<Vec<Cookie>> {
        self.dismissing_dialogs(self.wait_until_ready()).await?;
        match self.url().filter(Url::has_host) {
            Some(url) => self.jar().get(&url).await,
            None => Ok(vec![]),
        }
    }

    /// Resolves when, after this call, a reply sets a cookie, another document commits, or the tab ends.
    pub fn next_cookie_change(&self) -> impl Future<Output = ()> {
        let changes = |state: &State| (state.cookie_replies, state.commits, state.ended.is_some());
        let before = changes(&self.state.borrow());
        self.wait_for(move |state| changes(state) != before)
    }

    /// Resolves once the run that has the tab has triggered a write.
    pub async fn first_write(&self) {
        self.wait_for(|state| state.traffic.has_written).await;
    }

    pub fn url(&self) -> Option<Url> {
        self.state.borrow().urls.get(&self.id)?.parse().ok()
    }

    /// The origins of the pages that it has shown.
    pub fn origins(&self) -> Vec<String> {
        self.state.borrow().origins.iter().cloned().collect()
    }

    /// Records the browser context that was made for this tab, so that closing the tab disposes of it.
    pub(crate) fn set_browser_context(&self, id: &str) {
        self.update(|state| state.browser_context = Some(id.into()));
    }

    /// Whether it has cookies and storage of its own, and none of the profile's.
    pub fn is_isolated(&self) -> bool {
        self.state.borrow().browser_context.is_some()
    }

    /// The source whose installed taps have had the tab to themselves, if any.
    pub fn guest(&self) -> Option<String> {
        self.state.borrow().guest.clone()
    }

    pub fn set_guest(&self, source: Option<String>) {
        self.update(|state| state.guest = source);
    }

    pub fn is_open(&self) -> bool {
        self.state.borrow().ended.is_none()
    }

    /// Resets the tab for the next command, however the last one ended. An answer that is stored for the next dialog, and
    /// the choice of a window, last only after a command of `tap page`.
    pub async fn reset_for_next_run(&self, is_page_command: bool) {
        self.end_rehearsal().await;
        if self.update(|state| std::mem::take(&mut state.pending_commands)) > 0 && self.state.borrow().dialog.is_none()
        {
            self.interrupt_if_stuck().await;
        }
        self.update(|state| {
            (state.policy, state.traffic.has_written) = (Policy::default(), false);
            state.events.attempts.clear();
            state.exposure.forget_reports();
            if !is_page_command {
                (state.next_answer, state.windows.current) = (None, None);
            }
        });
        self.set_route(tape::Route::Network);
    }

    /// Stops the page's script and its load if it does not answer, since a stuck page would block every command.
    async fn interrupt_if_stuck(&self) {
        if tokio::time::timeout(SHORT_TIMEOUT / 2, self.session.send(runtime::EvaluateParams::new("0"))).await.is_err()
        {
            self.session.post(page::StopLoadingParams {});
            self.session.post(runtime::TerminateExecutionParams {});
        }
    }

    /// Closes the tab and the windows that it opened. A tab of the user's is only detached.
    pub async fn close(&self) {
        self.end_rehearsal().await;
        let browser = self.session.sibling(None);
        if !self.is_own_tab {
            let session_id = self.session.id.clone().map(Into::into);
            _ = browser.send(target::DetachFromTargetParams { session_id }).await;
            return;
        }
        // Chrome releases paused requests when a tab closes, so the tap's script must be gone first.
        if self.state.borrow().exposure.has_script {
            self.remove_guard().await;
        }
        if let Some(context) = self.state.borrow().browser_context.clone() {
            return browser.post(target::DisposeBrowserContextParams::new(context));
        }
        let mut targets = vec![self.id.clone()];
        targets.extend(self.open_windows().await.into_iter().map(|window| window.target_id));
        for id in targets {
            _ = tokio::time::timeout(SHORT_TIMEOUT, browser.send(target::CloseTargetParams::new(id))).await;
        }
    }

    /// Changes the state, and wakes everything that waits on it.
    fn update<T>(&self, update: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.state.send_modify(|state| result = Some(update(state)));
        result.expect("the change has been made")
    }

    async fn wait_for(&self, condition: impl FnMut(&State) -> bool) {
        _ = self.state.subscribe().wait_for(condition).await;
    }

    /// Like `wait_for`, with a timeout. Returns whether the condition was met in time.
    async fn wait_at_most(&self, time: Duration, condition: impl FnMut(&State) -> bool) -> bool {
        tokio::time::timeout(time, self.wait_for(condition)).await.is_ok()
    }
}
