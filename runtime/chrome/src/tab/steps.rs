//! What has been done in a tab since its last `nav`: by the commands of `tap page`, or by a person at its window.
//!
//! The steps are written and read by JavaScript, and `stdlib/steps.d.ts` gives their type. They are kept in memory
//! alone, so they end with the daemon.

use std::sync::Arc;
use std::time::SystemTime;

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use chromiumoxide::cdp::js_protocol::runtime::AddBindingParams;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_kernel::optional::Submission;
use url::Url;

use super::Tab;
use super::calls::milliseconds;
use super::state::State;
use super::submissions::Submissions;
use crate::connection::{Session, text};

const MAX_STEPS: usize = 200;
/// The recorder runs in a world of its own, so that the page can neither see it nor make up a step.
const WORLD: &str = "tap-recorder";
/// The function by which it reports. `forge/js/page/recorder.js` has the same name.
const BINDING: &str = "reportToTap";

#[derive(Default)]
pub struct StepLog {
    taken: SessionSteps,
    pub submissions: Submissions,
    /// The recorder's script, while a person's steps are kept.
    recorder: Option<String>,
    /// The window of the person's last step, unless that was the tab itself.
    window: Option<String>,
    /// The tab that the recording began in.
    first_tab: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionSteps {
    /// The address that the steps began at.
    pub url: Option<Url>,
    pub steps: Vec<Value>,
    /// Whether there were more than are kept.
    pub is_cut: bool,
    pub submissions: Vec<Submission>,
    /// How the page last looked, where a recorder has reported that.
    pub look: Option<Value>,
}

impl StepLog {
    pub fn restart(&mut self, url: &Url) {
        self.taken = SessionSteps { url: Some(url.clone()), ..SessionSteps::default() };
        (self.submissions, self.window) = Default::default();
    }

    /// Adds a step. One that only goes on typing in the same field replaces the step before it.
    fn add(&mut self, mut step: Value) {
        let steps = &mut self.taken.steps;
        let continues = |last: &mut Value| {
            step["continues"] == true && last["action"] == "type" && last["target"] == step["target"]
        };
        if let Some(mut last) = steps.pop_if(continues) {
            (step["began"], step["before"]) = (last["began"].take(), last["before"].take());
        }
        self.taken.is_cut |= steps.len() == MAX_STEPS;
        steps.extend((steps.len() < MAX_STEPS).then_some(step));
    }
}

impl Tab {
    pub fn steps(&self) -> SessionSteps {
        let state = self.state.borrow();
        let log = state.steps.lock();
        SessionSteps { submissions: log.submissions.list(), ..log.taken.clone() }
    }

    pub(super) fn add_step(&self, step: Value) {
        self.state.borrow().steps.lock().add(step);
    }

    pub(super) fn is_recording(&self) -> bool {
        self.state.borrow().steps.lock().recorder.is_some()
    }

    pub(super) async fn record_steps(&self, script: String) {
        let log = self.state.borrow().steps.clone();
        log.lock().recorder = Some(script);
        log.lock().first_tab.clone_from(&self.id);
        self.extend_recording_to(&self.session);
        self.flush_events().await;
    }

    pub(super) async fn record_window(self: Arc<Self>, id: String) {
        if let Ok(window) = self.attach_window(&id).await {
            window.extend_recording_to(&window.session);
        }
    }

    /// Runs the recorder, if there is one, in a session's present and future documents.
    pub(super) fn extend_recording_to(&self, session: &Session) {
        let Some(source) = self.state.borrow().steps.lock().recorder.clone() else { return };
        session.post(AddBindingParams { execution_context_name: Some(WORLD.into()), name: BINDING.into() });
        session.post(AddScriptToEvaluateOnNewDocumentParams {
            world_name: Some(WORLD.into()),
            run_immediately: Some(true),
            ..AddScriptToEvaluateOnNewDocumentParams::new(source)
        });
    }

    /// Applies an event to the steps of a person, if those are being kept.
    pub(super) fn record_event(&self, state: &State, method: &str, event: &Value) {
        let mut log = state.steps.lock();
        if log.recorder.is_none() {
            return;
        }
        let began = milliseconds(SystemTime::now());
        match method {
            "Runtime.bindingCalled" if event["name"] == BINDING => {
                let mut report: Value = serde_json::from_str(text(&event["payload"])).unwrap_or_default();
                let window = (self.id != log.first_tab).then(|| self.id.clone());
                match report["step"].take() {
                    Value::Null => log.taken.look = Some(report["look"].take()),
                    step => {
                        if std::mem::replace(&mut log.window, window.clone()) != window {
                            let which = if window.is_some() { "" } else { "opener" };
                            log.add(json!({ "action": "window", "value": which, "began": step["began"] }));
                        }
                        log.add(step);
                    }
                }
            }
            "Page.javascriptDialogClosed" if state.dialog.is_some() => {
                let (answer, input) = (if event["result"] == true { "accept" } else { "dismiss" }, &event["userInput"]);
                log.add(json!({ "action": "dialog", "value": answer, "text": input, "wasOpen": true, "began": began }));
            }
            // An address that the person has typed, or gone back to, is a new beginning, as a `nav` is.
            "Page.frameStartedNavigating"
                if event["frameId"] == *log.first_tab && state.navigation_announced.is_none() =>
            {
                let is_persons = event["navigationType"] != "sameDocument" && !state.traffic.is_navigating();
                if let Some(url) = Url::parse(text(&event["url"])).ok().filter(|url| is_persons && url.has_host()) {
                    log.restart(&url);
                }
            }
            _ => {}
        }
    }
}
