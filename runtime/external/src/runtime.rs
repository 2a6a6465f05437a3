use std::sync::Arc;

use async_trait::async_trait;
use tap_base::{Limits, Result};
use tap_kernel::{Kernel, KernelConfig, Logins, Runtime, RuntimeInfo, TabInfo, TabStatus};
use tap_net::{CookieJar, MemoryJar};

use crate::client::Client;
use crate::host::ProgramHost;
use crate::jar::ProgramJar;
use crate::kernel::ExternalKernel;
use crate::program::Launch;

const SIGN_IN: &str =
    "`tap login` does not reach this runtime. Sign in within the tap, or with `tap page` in a --session.";

/// One run's use of a registered program.
pub struct ExternalRuntime {
    info: RuntimeInfo,
    client: Arc<Client>,
    jar: Arc<ProgramJar>,
}

impl ExternalRuntime {
    pub fn new(launch: &Launch, host: Box<dyn ProgramHost>, limits: Limits) -> Self {
        let info = RuntimeInfo {
            name: launch.name.clone(),
            // The program may drive the user's own browser or phone.
            logins: Logins::Unknown,
            is_guest: false,
            can_confine: false,
            sign_in_hint: Some(SIGN_IN),
        };
        let client = Arc::new(Client::new(launch.name.clone(), host, launch.headed, limits));
        client.state.lock().has_page = client.host.outlives_run();
        Self { info, jar: ProgramJar { client: client.clone(), own: MemoryJar::default() }.into(), client }
    }
}

#[async_trait]
impl Runtime for ExternalRuntime {
    fn info(&self) -> &RuntimeInfo {
        &self.info
    }

    async fn open(self: Arc<Self>, config: KernelConfig) -> Result<Arc<dyn Kernel>> {
        let declared = self.client.declared().await?.clone();
        Ok(Arc::new(ExternalKernel::new(self.jar.clone(), declared, config.network)))
    }

    fn cookie_jar(self: Arc<Self>) -> Arc<dyn CookieJar> {
        self.jar.clone()
    }

    fn status(&self) -> TabStatus {
        let (is_started, has_page) = (self.client.is_started(), self.client.state.lock().has_page);
        TabStatus { is_requested: is_started, is_started, has_page, ..TabStatus::default() }
    }

    async fn tabs(&self) -> Result<Vec<TabInfo>> {
        self.client.host.tabs().await
    }

    async fn close_session(&self) -> Result<bool> {
        self.client.host.close_session().await
    }

    async fn release(&self, _keep: bool) -> Result<()> {
        self.client.host.release().await;
        Ok(())
    }
}
