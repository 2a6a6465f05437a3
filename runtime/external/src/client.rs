//! Typed calls to one run's program, and what the run has learned from them.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Limits, Result};
use tap_kernel::{EvalResult, Primitive, Script};
use tokio::sync::OnceCell;

use crate::host::ProgramHost;
use crate::program::Call;

/// A program's answer to `capabilities`.
#[derive(Clone, Deserialize)]
pub struct Declared {
    pub kernel: Vec<Primitive>,
    pub scripts: Option<bool>,
    #[serde(default)]
    pub overrides: Vec<Override>,
}

/// The optional capabilities, by their names in the protocol.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Override {
    Cookies,
    Dialog,
    Upload,
    WaitForNetwork,
    Traffic,
}

/// A program's answer to `eval`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a string, or an object with an `outcome`")]
enum Evaluated {
    Text(String),
    Outcome(EvalResult),
}

pub struct Client {
    pub name: String,
    pub host: Box<dyn ProgramHost>,
    pub limits: Limits,
    headed: bool,
    declared: OnceCell<Declared>,
    pub state: Mutex<RunState>,
}

#[derive(Default)]
pub struct RunState {
    /// Whether the program may have a page open: the run has used it, or it is a session's.
    pub has_page: bool,
    /// The sites whose pages it has shown, and so may have cookies for.
    pub visited_sites: BTreeSet<String>,
    /// Set once the program has died or broken the protocol. A tap may catch that error, but the run must not pass.
    pub fatal: Option<Error>,
    pub notes: Vec<String>,
}

impl Client {
    pub fn new(name: String, host: Box<dyn ProgramHost>, headed: bool, limits: Limits) -> Self {
        Self { name, host, limits, headed, declared: OnceCell::new(), state: Mutex::default() }
    }

    pub fn is_started(&self) -> bool {
        self.declared.initialized()
    }

    /// What the program can do. The first call starts it.
    pub async fn declared(&self) -> Result<&Declared> {
        self.declared.get_or_try_init(|| self.send(Call::capabilities(self.headed, self.limits))).await
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        self.send(Call { method: method.into(), params, limits: self.limits }).await
    }

    pub async fn eval(&self, Script { source, frame, yields, .. }: &Script) -> Result<EvalResult> {
        Ok(match self.call("eval", json!({ "source": source, "frame": frame, "yields": yields })).await? {
            Evaluated::Text(text) => EvalResult::Text(text),
            Evaluated::Outcome(outcome) => outcome,
        })
    }

    async fn send<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        if let Some(error) = &self.state.lock().fatal {
            return Err(error.clone());
        }
        let method = call.method.clone();
        let answer = self.host.call(call).await;
        self.state.lock().notes.extend(answer.notes);
        match answer.result {
            Ok(result) => {
                serde_json::from_value(result).map_err(|error| self.invalid_answer(&method, &error.to_string()))
            }
            Err(error) if answer.has_ended || error.code == Code::NoBrowser => Err(self.fail(error)),
            Err(error) => Err(error),
        }
    }

    pub fn invalid_answer(&self, method: &str, why: &str) -> Error {
        let message = format!("the {} runtime's answer to `{method}` is not valid: {}", self.name, excerpt(why, 200));
        self.fail(Error::new(Code::NoBrowser, message).hint("docs/own-runtime.md gives each method's result."))
    }

    fn fail(&self, error: Error) -> Error {
        self.state.lock().fatal.get_or_insert(error).clone()
    }

    /// Tells the user something, once.
    pub fn note(&self, text: String) {
        let notes = &mut self.state.lock().notes;
        if !notes.contains(&text) {
            notes.push(text);
        }
    }
}
