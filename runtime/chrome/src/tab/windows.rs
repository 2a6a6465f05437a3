//! Windows that a page opens, and acting in them. One can share a process with the tab, and then its dialogs would block
//! both, so they are dismissed unless the window is in use.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{EnableParams, HandleJavaScriptDialogParams};
use chromiumoxide::cdp::browser_protocol::target::{AttachToTargetParams, CloseTargetParams};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde_json::{Value, json};
use tap_base::Result;
use tap_kernel::EvalResult;
use tap_kernel::optional::WindowInfo;
use tap_net::display_url;
use tokio::time::timeout;
use url::Url;

use super::{Call, Policy, SHORT_TIMEOUT, Tab};
use crate::Target;
use crate::connection::{Listener, Session, text};

/// How many times to look for a new window. The wait between looks starts at 1 ms and doubles.
const WINDOW_POLLS: u32 = 12;
/// The word for the tab itself, among its windows.
const OPENER: &str = "opener";

#[derive(Default)]
pub struct Windows {
    pub has_opened: bool,
    /// The ids of those that have been seen, and the same in the order in which they were.
    pub ids: BTreeSet<String>,
    order: Vec<String>,
    /// Those that have been acted in, by id.
    pub attached: HashMap<String, Arc<Tab>>,
    /// The one that calls go to.
    pub current: Option<Arc<Tab>>,
}

impl Tab {
    /// The windows that the tab has opened, and those that they have, the oldest first.
    pub async fn open_windows(&self) -> Vec<Target> {
        if !self.state.borrow().windows.has_opened {
            return vec![];
        }
        let tabs = crate::browser::tabs(&self.session.sibling(None)).await.unwrap_or_default();
        let opener_of = |id: &str| tabs.iter().find(|tab| tab.target_id == id)?.opener_id.as_deref();
        let is_ours = |tab: &&Target| {
            let lineage = std::iter::successors(tab.opener_id.as_deref(), |id| opener_of(id));
            lineage.take(tabs.len()).any(|id| id == self.id)
        };
        let mut windows: Vec<_> = tabs.iter().filter(is_ours).cloned().collect();
        let order = self.state.borrow().windows.order.clone();
        windows.sort_by_key(|window| order.iter().position(|id| *id == window.target_id).unwrap_or(usize::MAX));
        windows
    }

    pub(super) async fn switch_window(&self, which: Option<&str>) -> Result<Option<WindowInfo>> {
        let policy = self.state.borrow().policy.clone();
        if which == Some(OPENER) {
            self.update(|state| state.windows.current = None);
            return self.describe_window().await.map(Some);
        }
        let is_meant = |window: &Target| {
            let texts = [&window.target_id, &window.url, &window.title];
            which.is_none_or(|part| texts.iter().any(|text| text.contains(part)))
        };
        let Some(target) = self.open_windows().await.into_iter().rfind(is_meant) else { return Ok(None) };
        let window = self.attach_window(&target.target_id).await?;
        window.update(|state| state.policy = policy);
        let described = window.describe_window().await?;
        self.update(|state| state.windows.current = Some(window));
        Ok(Some(described))
    }

    /// Fails if the tap may not see what the window shows.
    async fn describe_window(&self) -> Result<WindowInfo> {
        self.dismissing_dialogs(self.wait_until_ready()).await?;
        let title = self.try_eval("document.title").await;
        Ok(WindowInfo { url: self.url().map(String::from).unwrap_or_default(), title: text(&title).into() })
    }

    pub(super) async fn attach_window(&self, id: &str) -> Result<Arc<Self>> {
        if let Some(known) = self.state.borrow().windows.attached.get(id) {
            return Ok(known.clone());
        }
        let (config, steps) = self.update(|state| (state.config.clone(), state.steps.clone()));
        let window = Self::attach(&self.session.sibling(None), id, true, config).await?;
        window.update(|state| state.steps = steps);
        self.update(|state| state.windows.attached.insert(id.into(), window.clone()));
        Ok(window)
    }

    /// Performs a call in the current window, if there is one. A window often closes itself in answer to an input, which
    /// is no failure, and leaves later calls to the tab.
    pub(super) async fn call_in_window(&self, call: &Call, policy: &Policy) -> Option<Result<Value>> {
        if matches!(call, Call::Nav(_)) {
            self.update(|state| state.windows.current = None);
        }
        let window = self.state.borrow().windows.current.clone();
        let window = window.filter(|window| window.is_open() && !matches!(call, Call::SwitchWindow(_)))?;
        let answer = Box::pin(window.call(call.clone(), policy.clone())).await;
        if answer.is_ok() || !window.wait_at_most(SHORT_TIMEOUT / 10, |state| state.ended.is_some()).await {
            return Some(answer);
        }
        match call {
            Call::Eval(_) => Some(Ok(json!(EvalResult::Lost))),
            Call::Pointer(_) | Call::Keyboard(_) | Call::Dialog(_) | Call::Upload(_) => Some(Ok(Value::Null)),
            _ => None,
        }
    }

    /// Handles `Page.windowOpen`. The event arrives before the window exists, so the window is polled for.
    pub(super) fn window_opened(self: Arc<Self>, event: &Value) {
        let url = Url::parse(text(&event["url"])).map(|url| display_url(&url)).unwrap_or_default();
        if self.blocks_popups() {
            let note =
                format!("the page was kept from opening {url} in another tab, since the tap is an installed one");
            return self.update(|state| state.events.notes.push(note));
        }
        self.update(|state| {
            state.windows.has_opened = true;
            state.claim_window(text(&event["url"]));
            state.events.notes.push(format!(
                "the page opened {url} in another tab; this one stays where it is, until `window` goes there"
            ));
        });
        if !self.is_own_tab {
            return;
        }
        tokio::spawn(async move {
            for wait in (0..WINDOW_POLLS).map(|attempt| Duration::from_millis(1 << attempt)) {
                let windows = crate::browser::tabs(&self.session.sibling(None)).await.unwrap_or_default();
                for window in windows.into_iter().filter(|tab| tab.opener_id.as_ref() == Some(&self.id)) {
                    self.watch_window(window.target_id);
                }
                tokio::time::sleep(wait).await;
            }
        });
    }

    fn watch_window(self: &Arc<Self>, window: String) {
        if !self.update(|state| state.windows.ids.insert(window.clone())) {
            return;
        }
        self.update(|state| state.windows.order.push(window.clone()));
        if self.is_recording() {
            tokio::spawn(self.clone().record_window(window));
        } else {
            tokio::spawn(self.clone().dismiss_window_dialogs(window));
        }
    }

    async fn dismiss_window_dialogs(self: Arc<Self>, window: String) {
        let browser = self.session.sibling(None);
        let attach = AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(window.clone()) };
        let Ok(attached) = browser.send(attach).await else { return };
        let session = browser.sibling(attached["sessionId"].as_str());
        session.listen(Arc::new(DialogDismisser { opener: Arc::downgrade(&self), window: window.clone() }));
        // A dialog that opened before we attached cannot be answered. If it blocks the tab too, its window is closed.
        if timeout(2 * SHORT_TIMEOUT, session.send(EnableParams::default())).await.is_err()
            && timeout(2 * SHORT_TIMEOUT, self.session.send(EvaluateParams::new("0"))).await.is_err()
            && self.update(|state| state.dialog.is_none() && !state.traffic.is_navigating())
        {
            browser.post(CloseTargetParams::new(window));
        }
    }
}

struct DialogDismisser {
    opener: Weak<Tab>,
    window: String,
}

impl Listener for DialogDismisser {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, _: &Value) {
        let is_in_use =
            |tab: Arc<Tab>| tab.state.borrow().windows.current.as_ref().is_some_and(|it| it.id == self.window);
        if method == "Page.javascriptDialogOpening" && !self.opener.upgrade().is_some_and(is_in_use) {
            session.post(HandleJavaScriptDialogParams::new(false));
        }
    }
}
