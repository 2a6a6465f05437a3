//! The ops for the page that `eval` sees on a runtime with no browser.

use std::sync::{Arc, mpsc};

use deno_core::{OpState, ToJsBuffer, op2};
use deno_error::JsErrorBox;
use tap_dom::PageParser;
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

enum Download {
    Markup(Vec<u8>),
    Ended(tap_base::Result<PageSource>),
}

/// Downloads the page, and parses what arrives meanwhile. This blocks the isolate, since a script reads `document`
/// synchronously. In exchange, a page that no script reads is never downloaded.
#[op2]
#[serde]
pub fn op_page_load(state: &mut OpState) -> Result<LoadedPage, JsErrorBox> {
    let (page, watchdog) = (page(state).clone(), state.borrow::<Arc<Watchdog>>().clone());
    let (sender, receiver) = mpsc::channel();
    let (task_watchdog, markup_sender) = (watchdog.clone(), sender.clone());
    watchdog.io.spawn(async move {
        let on_markup = move |bytes: &[u8]| _ = markup_sender.send(Download::Markup(bytes.into()));
        _ = sender.send(Download::Ended(tokio::select! {
            source = page.load(&on_markup) => source,
            reason = task_watchdog.stopped() => Err(reason),
        }));
    });
    watchdog.set_busy(false);
    let mut parser = PageParser::default();
    let source = loop {
        let event = match receiver.try_recv() {
            Err(_) if parser.step(&watchdog.limits) => continue,
            event => event.or_else(|_| receiver.recv()),
        };
        match event {
            Ok(Download::Markup(bytes)) => parser.receive(&bytes),
            Ok(Download::Ended(source)) => break source.map_err(throw),
            Err(error) => break Err(JsErrorBox::generic(error.to_string())),
        }
    };
    watchdog.set_busy(true);
    state.put(parser);
    let PageSource { url, content_type, charset, source } = source?;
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
