//! Everything that the stdlib can ask of Rust. An op converts and delegates; `stdlib/host.d.ts` gives their types.

mod dom;
mod files;
mod kernel;
mod markdown;
mod network;
mod optional;
mod static_page;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use serde_json::value::RawValue;
use tap_base::{Code, Error, Result};
use tokio_util::task::AbortOnDropHandle;

use crate::Host;
use crate::watchdog::Watchdog;

deno_core::extension!(
    tap,
    ops = [
        op_log,
        op_progress,
        op_settings,
        op_quote_unsafe_integers,
        op_fields_read,
        op_add_rows,
        markdown::op_markdown,
        kernel::op_eval,
        kernel::op_pointer,
        kernel::op_keyboard,
        kernel::op_nav,
        kernel::op_wait,
        kernel::op_screenshot,
        kernel::op_tap,
        kernel::op_capabilities,
        kernel::op_stop_before,
        kernel::op_begin_rehearsal,
        optional::op_cookies,
        optional::op_dialog,
        optional::op_upload,
        optional::op_wait_until_idle,
        optional::op_requests,
        optional::op_response_body,
        optional::op_document_info,
        optional::op_submissions,
        optional::op_switch_window,
        optional::op_add_step,
        optional::op_wall,
        files::op_is_named_file,
        files::op_read_file,
        network::op_fetch,
        network::op_save,
        network::op_back_off,
        static_page::op_page_load,
        static_page::op_page_cookie,
        static_page::op_page_set_cookie,
        static_page::op_page_note,
        static_page::op_page_note_uncertainty,
        static_page::op_page_check_text,
        dom::op_dom_parse,
        dom::op_dom_use,
        dom::op_dom_step,
        dom::op_dom_children,
        dom::op_dom_type,
        dom::op_dom_name,
        dom::op_dom_attributes,
        dom::op_dom_attribute,
        dom::op_dom_text,
        dom::op_dom_markup,
        dom::op_dom_select,
        dom::op_dom_matches,
    ],
    options = { watchdog: Arc<Watchdog> },
    state = |state, options| {
        state.put(dom::Documents::new(options.watchdog.limits));
        state.put(options.watchdog);
    },
);

/// Converts an error to a JavaScript exception. Its message is the whole error as JSON, from which `stdlib/ops.js`
/// builds a `TapError`.
fn throw(error: Error) -> JsErrorBox {
    JsErrorBox::new("TapError", serde_json::to_string(&error).expect("an error is JSON"))
}

fn host(state: &OpState) -> Result<Host, JsErrorBox> {
    state.try_borrow::<Host>().cloned().ok_or_else(|| {
        let error = Error::new(Code::Script, "a tap cannot use the network while it loads");
        throw(error.hint("Move this from the top of the file into `run`."))
    })
}

/// Runs an op's work on the caller's Tokio runtime. The work is aborted if the op is dropped.
async fn delegate<T, Work>(state: Rc<RefCell<OpState>>, work: impl FnOnce(Host) -> Work) -> Result<T, JsErrorBox>
where
    T: Send + 'static,
    Work: Future<Output = Result<T>> + Send + 'static,
{
    let work = work(host(&state.borrow())?);
    let task = AbortOnDropHandle::new(state.borrow().borrow::<Arc<Watchdog>>().io.spawn(work));
    task.await.map_err(|error| JsErrorBox::generic(error.to_string()))?.map_err(throw)
}

/// The rows that a run has given so far, each as JSON.
pub type GivenRows = Arc<parking_lot::Mutex<Vec<Box<RawValue>>>>;

/// Takes some of a run's rows, as a JSON array. In parts, a long list is never held whole as one string.
#[op2(fast)]
fn op_add_rows(state: &OpState, #[string] json: &str) -> Result<(), JsErrorBox> {
    let rows: Vec<Box<RawValue>> = crate::parse(json).map_err(throw)?;
    state.borrow::<GivenRows>().lock().extend(rows);
    Ok(())
}

#[op2(fast)]
fn op_log(#[string] text: &str) {
    tracing::warn!(target: "console", "{}", text.trim_end_matches('\n'));
}

#[op2(fast)]
fn op_progress(state: &OpState, #[string] status: &str) -> Result<(), JsErrorBox> {
    host(state).map(|host| host.network.progress.report(|| status.into()))
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    user_agent: String,
    has_locales: bool,
    max_rows: usize,
    max_found: usize,
    frame_depth: usize,
    /// This timeout and `paging_wait` are in seconds.
    frame_wait: f64,
    paging_wait: f64,
}

#[op2]
#[serde]
fn op_settings(state: &OpState) -> Settings {
    let limits = &state.borrow::<Arc<Watchdog>>().limits;
    Settings {
        user_agent: tap_net::user_agent().unwrap_or_default(),
        has_locales: cfg!(feature = "v8"),
        max_rows: limits.rows,
        max_found: limits.found,
        frame_depth: limits.frame_depth,
        frame_wait: limits.frame_wait.as_secs_f64(),
        paging_wait: limits.paging_wait.as_secs_f64(),
    }
}

#[op2]
#[string]
fn op_quote_unsafe_integers(#[string] json: &str) -> String {
    tap_base::json::quote_unsafe_integers(json).into_owned()
}

/// The fields that a function reads by name from one of its parameters, and whether it may read others.
#[op2]
#[serde]
fn op_fields_read(#[string] function: &str, position: u32) -> (Vec<String>, bool) {
    let read = tap_syntax::fields_read(function, position as usize);
    (read.names.into_iter().collect(), read.is_open)
}
