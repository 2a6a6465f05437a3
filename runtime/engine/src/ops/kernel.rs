//! The 8 primitives, and the operations that a runtime overrides.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use tap_kernel::{
    Capabilities, EvalResult, Kernel, KeyEvent, NavResult, Navigation, Pointer, ScreenshotOptions, Script,
};

use super::{delegate, host};
use crate::Host;

#[op2]
#[serde]
pub async fn op_eval(state: Rc<RefCell<OpState>>, #[serde] script: Script) -> Result<EvalResult, JsErrorBox> {
    delegate(state, async |host| host.acting("eval").await.eval(script).await).await
}

#[op2]
pub async fn op_pointer(state: Rc<RefCell<OpState>>, #[serde] event: Pointer) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| host.acting("pointer").await.pointer(event).await).await
}

#[op2]
pub async fn op_keyboard(state: Rc<RefCell<OpState>>, #[serde] event: KeyEvent) -> Result<(), JsErrorBox> {
    delegate(state, async |host| host.acting("keyboard").await.keyboard(event).await).await
}

#[op2]
#[serde]
pub async fn op_nav(state: Rc<RefCell<OpState>>, #[serde] to: Navigation) -> Result<NavResult, JsErrorBox> {
    delegate(state, async |host| host.kernel.nav(to).await).await
}

#[op2]
pub async fn op_wait(state: Rc<RefCell<OpState>>, milliseconds: u32) -> Result<(), JsErrorBox> {
    let time = Duration::from_millis(milliseconds.into());
    delegate(state, async move |host| host.kernel.wait(time).await).await
}

#[op2]
#[string]
pub async fn op_screenshot(
    state: Rc<RefCell<OpState>>,
    #[serde] shot: ScreenshotOptions,
) -> Result<String, JsErrorBox> {
    delegate(state, async |host| host.kernel.screenshot(shot).await).await
}

/// Arguments and rows cross as JSON text, which keeps whole numbers whole.
#[op2]
#[string]
pub async fn op_tap(
    state: Rc<RefCell<OpState>>,
    #[string] site: String,
    #[string] name: String,
    #[string] args: String,
) -> Result<String, JsErrorBox> {
    delegate(state, async move |host| Ok(host.kernel.tap(&site, &name, crate::parse(&args)?).await?.to_string())).await
}

#[op2]
#[serde]
pub fn op_capabilities(state: &OpState) -> Result<Capabilities, JsErrorBox> {
    Ok(host(state)?.kernel.capabilities())
}

#[op2]
#[serde]
pub async fn op_perform(
    state: Rc<RefCell<OpState>>,
    #[string] operation: String,
    #[serde] input: serde_json::Value,
) -> Result<serde_json::Value, JsErrorBox> {
    delegate(state, async move |host| {
        let acts = matches!(operation.as_str(), "upload" | "dialog");
        if acts { host.acting(&operation).await } else { &*host.kernel }.perform(&operation, input).await
    })
    .await
}

/// Ends a dry run.
#[op2]
pub async fn op_stop_before(state: Rc<RefCell<OpState>>, #[string] step: String) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| {
        host.acting(&step).await;
        Ok(())
    })
    .await
}

impl Host {
    /// The kernel, for a step that could change something. A dry run never gets it.
    async fn acting(&self, step: &str) -> &dyn Kernel {
        match &self.network.dry_run_handle {
            Some(dry_run_handle) => dry_run_handle.stop_before(step.into()).await,
            None => &*self.kernel,
        }
    }
}
