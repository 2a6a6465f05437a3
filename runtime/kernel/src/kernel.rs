use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::{Error, Result};
use url::Url;

use crate::Capabilities;

/// One tab of one runtime, as one tap sees it.
#[async_trait]
pub trait Kernel: Send + Sync {
    /// Evaluates an expression in the page's main world, and returns the string that it gives or promises.
    /// Values cross as JSON text, which the stdlib writes, so every runtime agrees on them.
    async fn eval(&self, script: Script) -> Result<EvalResult>;

    async fn pointer(&self, _event: Pointer) -> Result<()> {
        Err(Error::unsupported("pointer", &self.capabilities().runtime))
    }

    async fn keyboard(&self, _event: KeyEvent) -> Result<()> {
        Err(Error::unsupported("keyboard", &self.capabilities().runtime))
    }

    /// Returns once the document is usable. A network failure is an error; an HTTP status is not.
    async fn nav(&self, to: Navigation) -> Result<NavResult>;

    async fn wait(&self, time: Duration) -> Result<()>;

    /// Returns a data URL.
    async fn screenshot(&self, _shot: ScreenshotOptions) -> Result<String> {
        Err(Error::unsupported("screenshot", &self.capabilities().runtime))
    }

    /// Runs another tap in this tab, and returns its rows.
    async fn tap(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value>;

    fn capabilities(&self) -> Capabilities;

    /// The address of the page that is open, if there is one. Asking opens none.
    async fn location(&self) -> Option<Url>;

    /// Does one of the operations that [`Capabilities::overrides`] names.
    async fn perform(&self, operation: &str, _input: Value) -> Result<Value> {
        Err(Error::unsupported(operation, &self.capabilities().runtime))
    }
}

/// The runner's side of [`Kernel::tap`].
#[async_trait]
pub trait SubTaps: Send + Sync {
    async fn run(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Script {
    pub source: String,
    /// The way down to a frame: each expression gives a frame's element, in the document that the last one led to.
    #[serde(default)]
    pub frame: Vec<String>,
    /// Whether it is a step of an action, which gives way to a dialog. Any other script dismisses one.
    #[serde(default)]
    pub yields: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "outcome", content = "text", rename_all = "camelCase")]
pub enum EvalResult {
    Text(String),
    /// The document went, or never came, before the script had answered.
    Lost,
    /// The script gave way to a dialog.
    Dialog,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Navigation {
    pub url: String,
    /// The caller wants the page only if a script looks at it, so a runtime may put off the download.
    #[serde(default)]
    pub lazy: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NavResult {
    pub url: Url,
    /// Absent where no request was made.
    pub status: Option<u16>,
}

/// In viewport pixels.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pointer {
    pub x: f64,
    pub y: f64,
    pub action: PointerAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum PointerAction {
    Click,
    Move,
    Down,
    Up,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyEvent {
    /// A key's name, or the text for [`KeyAction::Type`] and [`KeyAction::InsertText`].
    pub key: String,
    pub action: KeyAction,
    /// Alt 1, Ctrl 2, Meta 4, Shift 8.
    pub modifiers: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum KeyAction {
    Press,
    Down,
    Up,
    Type,
    InsertText,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScreenshotOptions {
    pub full_page: bool,
}
