//! The arguments and results of the primitives.

use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Script {
    /// A JavaScript expression.
    pub source: String,
    /// The path to an iframe. Each expression gives a frame's element, in the document that the previous one led to.
    #[serde(default)]
    pub frame: Vec<String>,
    /// Whether to return as soon as a dialog is open, as the steps of an action do. Any other script dismisses it.
    #[serde(default)]
    pub yields: bool,
    /// Whether the tap wrote it, and not the stdlib. Such a script may send anything.
    #[serde(default)]
    pub by_tap: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "outcome", content = "text", rename_all = "camelCase")]
pub enum EvalResult {
    Text(String),
    /// The document was replaced before the script finished, or the frame does not exist.
    Lost,
    /// A dialog is open, and the script [`yields`](Script::yields).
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
