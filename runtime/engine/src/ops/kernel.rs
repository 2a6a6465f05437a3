//! The ops for the kernel's eight primitives.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use serde::Serialize;
use tap_base::{Code, Error};
use tap_kernel::{
    Capabilities, EvalResult, Kernel, KeyEvent, NavResult, Navigation, Pointer, ScreenshotOptions, Script,
};

use super::{delegate, host};
use crate::Host;

#[op2]
#[serde]
pub async fn op_eval(state: Rc<RefCell<OpState>>, #[serde] script: Script) -> Result<EvalResult, JsErrorBox> {
    delegate(state, async |host| host.kernel_for_action("eval").await.eval(script).await).await
}

#[op2]
pub async fn op_pointer(state: Rc<RefCell<OpState>>, #[serde] event: Pointer) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| {
        let kernel = host.kernel_for_action("pointer").await;
        if !(event.x + event.y).is_finite() {
            return Err(Error::new(Code::Script, "pointer takes two numbers, in viewport pixels"));
        }
        kernel.pointer(event).await
    })
    .await
}

#[op2]
pub async fn op_keyboard(state: Rc<RefCell<OpState>>, #[serde] event: KeyEvent) -> Result<(), JsErrorBox> {
    delegate(state, async |host| host.kernel_for_action("keyboard").await.keyboard(event).await).await
}

#[op2]
#[serde]
pub async fn op_nav(state: Rc<RefCell<OpState>>, #[serde] navigation: Navigation) -> Result<NavResult, JsErrorBox> {
    delegate(state, async |host| host.kernel.nav(navigation).await).await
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
    #[serde] options: ScreenshotOptions,
) -> Result<String, JsErrorBox> {
    delegate(state, async |host| host.kernel.screenshot(options).await).await
}

/// Runs a sub-tap. Arguments and rows cross as JSON text, so that integers do not become floats.
#[op2]
#[string]
pub async fn op_tap(
    state: Rc<RefCell<OpState>>,
    #[string] site: String,
    #[string] name: String,
    #[string] args: String,
) -> Result<String, JsErrorBox> {
    delegate(state, async move |host| Ok(host.sub_taps.run(&site, &name, crate::parse(&args)?).await?.to_string()))
        .await
}

#[derive(Serialize)]
pub struct KernelDescription {
    #[serde(flatten)]
    capabilities: Capabilities,
    overrides: Overrides,
}

/// Which of the optional capabilities the kernel has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Overrides {
    cookies: bool,
    dialog: bool,
    upload: bool,
    wait_for_network: bool,
    traffic: bool,
    steps: bool,
}

#[op2]
#[serde]
pub fn op_capabilities(state: &OpState) -> Result<KernelDescription, JsErrorBox> {
    let kernel = host(state)?.kernel;
    let overrides = Overrides {
        cookies: kernel.cookies().is_some(),
        dialog: kernel.dialogs().is_some(),
        upload: kernel.uploads().is_some(),
        wait_for_network: kernel.network_idle().is_some(),
        traffic: kernel.traffic().is_some(),
        steps: kernel.steps().is_some(),
    };
    Ok(KernelDescription { capabilities: kernel.capabilities(), overrides })
}

/// In a dry run, ends the run before the described step. `details` is a JSON object of more columns for its row.
#[op2]
pub async fn op_stop_before(
    state: Rc<RefCell<OpState>>,
    #[string] step: String,
    #[string] details: Option<String>,
) -> Result<(), JsErrorBox> {
    delegate(state, async move |host| {
        if let Some(dry_run) = &host.network.effects.dry_run {
            dry_run.stop(step, crate::parse(details.as_deref().unwrap_or("{}"))?).await;
        }
        Ok(())
    })
    .await
}

/// Lets a dry run act on its page from now on, if the kernel can hold back the page's writes. Returns whether it does.
#[op2(fast)]
pub fn op_begin_rehearsal(state: &OpState) -> Result<bool, JsErrorBox> {
    let Host { kernel, network, .. } = host(state)?;
    let dry_run = network.effects.dry_run.as_ref().filter(|_| kernel.can_hold_writes());
    Ok(dry_run.inspect(|dry_run| dry_run.begin_rehearsal()).is_some())
}

impl Host {
    /// Returns the kernel for a step that could change something. In a dry run this never returns, unless the kernel
    /// holds back what the step would send.
    pub(super) async fn kernel_for_action(&self, step: &str) -> &dyn Kernel {
        if !(self.network.effects.is_rehearsal() && self.kernel.can_hold_writes()) {
            self.network.effects.before_step(|| step.into()).await;
        }
        &*self.kernel
    }
}
