//! A kernel's optional capabilities. Policy is applied here, so that no runtime can forget it.

use std::cell::RefCell;
use std::rc::Rc;

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use tap_base::{Error, Result};
use tap_kernel::optional::{ApiCall, DialogAnswer, DocumentInfo, IdleWait, Submission, Upload, WindowInfo};
use tap_kernel::{Markup, Script};
use tap_net::{Cookie, parse_url, wall};

use super::delegate;
use crate::Host;

impl Host {
    fn require<T>(&self, capability: Option<T>, operation: &str) -> Result<T> {
        capability.ok_or_else(|| Error::unsupported(operation, &self.kernel.capabilities().runtime))
    }
}

#[op2]
#[serde]
pub async fn op_cookies(state: Rc<RefCell<OpState>>, #[string] url: Option<String>) -> Result<Vec<Cookie>, JsErrorBox> {
    delegate(state, async move |host| {
        let cookies = host.require(host.kernel.cookies(), "cookies(url)")?;
        let url = url.map(|url| parse_url(&url, None)).transpose()?;
        if let Some(url) = &url {
            host.network.admit(url).await?;
            host.network.hosts().check_login(url)?;
        }
        cookies.list(url).await
    })
    .await
}

#[op2]
pub async fn op_dialog(state: Rc<RefCell<OpState>>, #[serde] answer: DialogAnswer) -> Result<(), JsErrorBox> {
    delegate(state, async |host| {
        host.require(host.kernel_for_action("dialog").await.dialogs(), "dialog")?.answer(answer).await
    })
    .await
}

/// Sets the files of a file input. `names` are the names by which the user gave the files.
#[op2]
pub async fn op_upload(
    state: Rc<RefCell<OpState>>,
    #[serde] input: Script,
    #[serde] names: Vec<String>,
) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| {
        let uploads = host.require(host.kernel_for_action("upload").await.uploads(), "upload")?;
        let files = names.iter().map(|name| host.files.find(name).map(Into::into)).collect::<Result<_>>()?;
        uploads.upload(Upload { input, files }).await
    })
    .await
}

#[op2]
pub async fn op_wait_until_idle(state: Rc<RefCell<OpState>>, #[serde] wait: IdleWait) -> Result<bool, JsErrorBox> {
    delegate(state, async move |host| {
        host.require(host.kernel.network_idle(), "waitForNetwork")?.wait_until_idle(wait).await
    })
    .await
}

#[op2]
#[serde]
pub async fn op_requests(state: Rc<RefCell<OpState>>) -> Result<Vec<ApiCall>, JsErrorBox> {
    delegate(state, async |host| host.require(host.kernel.traffic(), "network")?.requests().await).await
}

#[op2]
#[string]
pub async fn op_response_body(state: Rc<RefCell<OpState>>, #[number] id: u64) -> Result<Option<String>, JsErrorBox> {
    delegate(state, async move |host| host.require(host.kernel.traffic(), "network")?.response_body(id).await).await
}

#[op2]
#[serde]
pub async fn op_document_info(state: Rc<RefCell<OpState>>) -> Result<Option<DocumentInfo>, JsErrorBox> {
    delegate(state, async |host| match host.kernel.traffic() {
        Some(traffic) => traffic.document().await,
        None => Ok(None),
    })
    .await
}

#[op2]
#[serde]
pub async fn op_submissions(state: Rc<RefCell<OpState>>) -> Result<Option<Vec<Submission>>, JsErrorBox> {
    delegate(state, async |host| match host.kernel.traffic() {
        Some(traffic) => traffic.submissions().await,
        None => Ok(None),
    })
    .await
}

#[op2]
#[serde]
pub async fn op_switch_window(
    state: Rc<RefCell<OpState>>,
    #[string] which: Option<String>,
) -> Result<Option<WindowInfo>, JsErrorBox> {
    delegate(state, async |host| host.require(host.kernel.windows(), "window")?.switch(which).await).await
}

/// Adds a step, given as JSON, to those that the session keeps.
#[op2]
pub async fn op_add_step(state: Rc<RefCell<OpState>>, #[string] step: String) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| host.require(host.kernel.steps(), "steps")?.add(crate::parse(&step)?).await).await
}

/// Returns the matching error if the open page is certainly a sign-in form or a bot challenge.
#[op2]
#[serde]
pub async fn op_wall(state: Rc<RefCell<OpState>>) -> Result<Option<Error>, JsErrorBox> {
    delegate(state, async |host| {
        let page = host.kernel.snapshot(Markup::IfSparse).await?;
        Ok(page.and_then(|page| wall::certain(&page.head, &page.html, &host.network.limits)))
    })
    .await
}
