//! What a kernel may provide beyond the primitives. The host has applied its policy before it calls any of these.

use std::path::PathBuf;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::credentials::is_credential_header;
use tap_base::{Error, Result};
use tap_net::Cookie;
use url::Url;

use crate::primitives::Script;

/// Reads cookies, the `HttpOnly` ones included, which `document.cookie` hides.
#[async_trait]
pub trait Cookies: Send + Sync {
    /// The cookies for an address, or with none, for the open page.
    async fn list(&self, url: Option<Url>) -> Result<Vec<Cookie>>;
}

/// Answers real dialogs. The composed form can only replace `confirm` and its kin in one document.
#[async_trait]
pub trait Dialogs: Send + Sync {
    /// Answers the open dialog, or else the next one.
    async fn answer(&self, answer: DialogAnswer) -> Result<()>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DialogAnswer {
    pub accept: bool,
    /// The text for a prompt. Without it, the prompt gets its own default.
    pub text: Option<String>,
}

/// Gives files to an input by their paths. The composed form copies their content through a script.
#[async_trait]
pub trait Uploads: Send + Sync {
    async fn upload(&self, upload: Upload) -> Result<()>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upload {
    /// Evaluates to the file input.
    pub input: Script,
    pub files: Vec<PathBuf>,
}

/// Knows of every open request. The composed form misses one that began before it first looked.
#[async_trait]
pub trait NetworkIdle: Send + Sync {
    /// Returns whether the page became idle in time.
    async fn wait_until_idle(&self, wait: IdleWait) -> Result<bool>;
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IdleWait {
    /// The longest time to wait, in milliseconds.
    pub timeout: u64,
    /// The time with no open request that counts as idle, in milliseconds.
    pub idle: u64,
    /// Whether only `fetch`, `XMLHttpRequest` and scripts count, and not pictures or fonts.
    pub calls_only: bool,
}

/// Records the page's API calls. There is no composed form, since no script can see what began before it.
#[async_trait]
pub trait Traffic: Send + Sync {
    /// The calls since the last `nav` that went to the tap's hosts, oldest first.
    async fn requests(&self) -> Result<Vec<ApiCall>>;

    /// The body of one call's response. `None` while it is still arriving.
    async fn response_body(&self, id: u64) -> Result<Option<String>>;

    /// How the open page was loaded, if the kernel knows.
    async fn document(&self) -> Result<Option<DocumentInfo>> {
        Ok(None)
    }

    /// The requests since the last `nav` that could have changed something, oldest first, if the kernel knows them.
    async fn submissions(&self) -> Result<Option<Vec<Submission>>> {
        Ok(None)
    }
}

/// Something that a page has sent and that could write: a request whose method is not safe, or a socket's message.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Submission {
    /// For a socket's message, `SEND`.
    pub method: String,
    pub url: Url,
    /// The start of its body.
    pub body: String,
    /// When it began, in milliseconds since 1970.
    pub began: f64,
    /// Whether it went to the page's own site.
    pub is_own_site: bool,
    /// Whether its address or its body says that it only asks for data.
    pub is_query: bool,
    /// Whether it still waits for an answer.
    pub is_open: bool,
    /// Whether a dry run kept it from leaving.
    pub is_held: bool,
    /// The status of its last answer, after any redirect.
    pub status: Option<u16>,
    /// Its id among the page's [`ApiCall`]s, if it is one.
    pub call: Option<u64>,
}

/// Acts in the windows that a page opens.
#[async_trait]
pub trait Windows: Send + Sync {
    /// Sends later calls to a window, until it closes or the next `nav`. `which` is a part of its address or title, or
    /// `opener` for the run's own tab. Without it, the newest is meant. Returns `None` if no such window is open.
    async fn switch(&self, which: Option<String>) -> Result<Option<WindowInfo>>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WindowInfo {
    pub url: String,
    pub title: String,
}

/// Keeps what has been done in a session's tab since the last `nav`, from which the forge makes a tap.
#[async_trait]
pub trait Steps: Send + Sync {
    /// `step` is a `TakenStep` of `stdlib/steps.d.ts`.
    async fn add(&self, step: Value) -> Result<()>;
}

/// A `fetch` or an `XMLHttpRequest` that a page has made.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiCall {
    pub id: u64,
    pub method: String,
    pub url: Url,
    /// When it began, in milliseconds since 1970.
    pub began: f64,
    /// Whether the tap's own script made it.
    #[serde(default)]
    pub by_tap: bool,
    /// The request's headers, and the names of those that are credentials.
    #[serde(default)]
    pub headers: Map<String, Value>,
    #[serde(default)]
    pub credentials: Vec<String>,
    /// The request's body.
    pub body: Option<String>,
    pub status: Option<u16>,
    /// The response's bare MIME type.
    #[serde(rename = "type")]
    pub content_type: Option<String>,
    pub finished: bool,
    /// The error that its status or its failure stands for.
    pub fault: Option<Error>,
}

impl ApiCall {
    pub fn credential_names(headers: &Map<String, Value>) -> Vec<String> {
        headers.keys().filter(|name| is_credential_header(name)).cloned().collect()
    }
}

/// What `extract` needs to know before it tries a page again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentInfo {
    /// The address that was requested, before any redirect.
    pub first_url: Option<Url>,
    /// The number of `<script>` tags in the markup that the server sent.
    pub scripts: usize,
    /// When a form or a beacon last sent something other than a GET, in milliseconds since 1970.
    pub posted_at: Option<f64>,
}
