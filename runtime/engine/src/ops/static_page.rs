//! The ops for the page that `eval` sees on a runtime with no browser.

use std::sync::Arc;

use deno_core::{OpState, ToJsBuffer, op2};
use deno_error::JsErrorBox;
use tap_kernel::{PageSource, StaticPage, Uncertainty};

use super::throw;
use crate::watchdog::Watchdog;

fn page(state: &OpState) -> &Arc<dyn StaticPage> {
    state.borrow()
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadedPage {
    url: String,
    content_type: String,
    charset: &'static str,
    /// The markup as UTF-8 bytes. Scripts only pass it on to the parser, and a JavaScript string would be converted
    /// twice.
    source: ToJsBuffer,
}

/// Downloads the page. This blocks the isolate, since a script reads `document` synchronously. In exchange, a page that
/// no script reads is never downloaded.
#[op2]
#[serde]
pub fn op_page_load(state: &OpState) -> Result<LoadedPage, JsErrorBox> {
    let (page, watchdog) = (page(state).clone(), state.borrow::<Arc<Watchdog>>());
    let (sender, receiver) = std::sync::mpsc::channel();
    let task_watchdog = watchdog.clone();
    watchdog.io.spawn(async move {
        _ = sender.send(tokio::select! {
            markup = page.load() => markup,
            reason = task_watchdog.stopped() => Err(reason),
        });
    });
    watchdog.set_busy(false);
    let markup = receiver.recv();
    watchdog.set_busy(true);
    let PageSource { url, content_type, charset, source } =
        markup.map_err(|error| JsErrorBox::generic(error.to_string()))?.map_err(throw)?;
    Ok(LoadedPage { url: url.into(), content_type, charset, source: source.as_bytes().to_vec().into() })
}

#[op2]
#[string]
pub fn op_page_cookie(state: &OpState) -> String {
    page(state).cookie()
}

#[op2(fast)]
pub fn op_page_set_cookie(state: &OpState, #[string] line: &str) {
    page(state).set_cookie(line);
}

#[op2(fast)]
pub fn op_page_note(state: &OpState, #[string] what: &str) {
    page(state).note(what);
}

#[op2]
pub fn op_page_note_uncertainty(state: &OpState, #[serde] uncertainty: Uncertainty) {
    page(state).note_uncertainty(uncertainty);
}

#[op2(fast)]
pub fn op_page_check_text(state: &OpState) -> Result<(), JsErrorBox> {
    page(state).check_text().map_err(throw)
}
