//! The ops for `fetch` and downloads. They are the same on every runtime.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use deno_core::{CancelFuture, CancelHandle, JsBuffer, OpState, ToJsBuffer, op2};
use deno_error::JsErrorBox;
use serde::{Deserialize, Serialize};
use tap_base::{Error, Result};
use tap_net::{Credentials, Redirect, Request, SavedDownload, parse_url};
use url::Url;

use super::{delegate, throw};
use crate::Host;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FetchRequest {
    url: String,
    method: String,
    headers: Vec<(String, String)>,
    body: Option<JsBuffer>,
    redirect: Redirect,
    credentials: Credentials,
    page: Option<Url>,
    /// Whether the request is sent on behalf of whichever page is open.
    for_open_page: bool,
}

impl FetchRequest {
    fn into_request(self) -> Result<Request, JsErrorBox> {
        let Self { url, method, headers, body, redirect, credentials, page, .. } = self;
        let url = parse_url(&url, None).map_err(throw)?;
        Ok(Request {
            url,
            method,
            headers,
            body: body.map(|buffer| buffer.to_vec().into()),
            redirect,
            credentials,
            page,
        })
    }
}

impl Host {
    /// If `for_open_page`, makes the open page the request's `Origin` and `Referer`, provided that the page is on one
    /// of the tap's hosts.
    async fn with_open_page(&self, request: Request, for_open_page: bool) -> Request {
        if !for_open_page {
            return request;
        }
        let page = self.kernel.location().await.filter(|page| self.network.hosts().of_pages().check(page).is_ok());
        // The request still comes from the tap and not from the page, so it carries cookies to any origin.
        let credentials =
            if request.credentials == Credentials::Omit { Credentials::Omit } else { Credentials::Include };
        Request { page, credentials, ..request }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FetchResponse {
    url: Url,
    redirected: bool,
    status: u16,
    status_text: &'static str,
    headers: Vec<(String, String)>,
    body: ToJsBuffer,
    charset: &'static str,
    fault: Option<Error>,
}

/// Sends a request. Closing the resource `abort` cancels it.
#[op2]
#[serde]
pub async fn op_fetch(
    state: Rc<RefCell<OpState>>,
    #[serde] request: FetchRequest,
    #[smi] abort: u32,
) -> Result<FetchResponse, JsErrorBox> {
    let (for_open_page, request) = (request.for_open_page, request.into_request()?);
    let abort = state.borrow().resource_table.get::<CancelHandle>(abort).map_err(JsErrorBox::from_err)?;
    let fetched = delegate(state, async move |host: Host| {
        host.network.fetch(&host.with_open_page(request, for_open_page).await).await
    });
    let (reply, fault) = fetched.or_cancel(abort).await.map_err(JsErrorBox::from_err)??;
    let (charset, head) = (reply.encoding().name(), reply.head);
    Ok(FetchResponse {
        headers: tap_net::pairs(&head.headers),
        status_text: head.status_text(),
        url: head.url,
        redirected: head.redirected,
        status: head.status,
        body: Vec::from(reply.body).into(),
        charset,
        fault,
    })
}

#[op2]
#[serde]
pub async fn op_save(state: Rc<RefCell<OpState>>, #[serde] request: FetchRequest) -> Result<SavedDownload, JsErrorBox> {
    let (for_open_page, request) = (request.for_open_page, request.into_request()?);
    delegate(state, async move |host| {
        host.network.save(&host.with_open_page(request, for_open_page).await, &host.downloads).await
    })
    .await
}

#[op2]
pub async fn op_back_off(state: Rc<RefCell<OpState>>, #[string] url: String, seconds: f64) -> Result<(), JsErrorBox> {
    let (url, wait) =
        (parse_url(&url, None).map_err(throw)?, Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    delegate(state, async move |host| host.network.back_off(&url, wait).await).await
}
