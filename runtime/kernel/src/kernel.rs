use std::time::Duration;

use async_trait::async_trait;
use tap_base::{Error, Result};
use tap_net::wall::PageSnapshot;
use url::Url;

use crate::capabilities::Capabilities;
use crate::evidence::{Evidence, Markup};
use crate::optional::{Cookies, Dialogs, NetworkIdle, Steps, Traffic, Uploads, Windows};
use crate::primitives::{EvalResult, KeyEvent, NavResult, Navigation, Pointer, ScreenshotOptions, Script};

/// One tab of one runtime, as one tap sees it.
///
/// A tap has 8 primitives. Seven are here. The eighth, `tap`, runs another tap under the user's policy, so the runner
/// provides it for every kernel.
#[async_trait]
pub trait Kernel: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// Opens a page, and returns once its document is usable. A network failure is an error; an HTTP status is not.
    async fn nav(&self, to: Navigation) -> Result<NavResult>;

    /// Evaluates an expression in the page's main world, and returns the string that it gives or promises.
    /// The stdlib encodes values as JSON text, so every runtime agrees on them.
    async fn eval(&self, script: Script) -> Result<EvalResult>;

    async fn pointer(&self, _event: Pointer) -> Result<()> {
        Err(Error::unsupported("pointer", &self.capabilities().runtime))
    }

    async fn keyboard(&self, _event: KeyEvent) -> Result<()> {
        Err(Error::unsupported("keyboard", &self.capabilities().runtime))
    }

    /// Returns a PNG as a data URL.
    async fn screenshot(&self, _options: ScreenshotOptions) -> Result<String> {
        Err(Error::unsupported("screenshot", &self.capabilities().runtime))
    }

    async fn wait(&self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        Ok(())
    }

    // Optional capabilities. Without one, the stdlib composes the operation from the primitives where it can.

    fn cookies(&self) -> Option<&dyn Cookies> {
        None
    }

    fn dialogs(&self) -> Option<&dyn Dialogs> {
        None
    }

    fn uploads(&self) -> Option<&dyn Uploads> {
        None
    }

    fn network_idle(&self) -> Option<&dyn NetworkIdle> {
        None
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        None
    }

    fn windows(&self) -> Option<&dyn Windows> {
        None
    }

    fn steps(&self) -> Option<&dyn Steps> {
        None
    }

    /// Whether it keeps a page from sending writes while its effects are those of a rehearsal, so that a dry run may
    /// click and type.
    fn can_hold_writes(&self) -> bool {
        false
    }

    // Optional observations, by which the runner tells a right answer from a sign-in page or a lost write.

    /// The address of the open page, if there is one. Asking does not open one.
    async fn location(&self) -> Option<Url> {
        None
    }

    /// The page as this tap has left it, if the tap has used one.
    async fn snapshot(&self, _markup: Markup) -> Result<Option<PageSnapshot>> {
        Ok(None)
    }

    /// What else the kernel has noticed. It is taken once, after the last [`Kernel::snapshot`].
    fn evidence(&self) -> Evidence {
        Evidence::default()
    }
}
