//! The runtime that needs no browser: `nav` is a GET, and `eval` runs in the tap's own engine over the markup.

mod kernel;
mod page;
mod tab;

use std::sync::Arc;

use async_trait::async_trait;
use kernel::HttpKernel;
use tab::Tab;
use tap_base::Result;
use tap_kernel::{Kernel, KernelConfig, Logins, Runtime, RuntimeInfo, TabStatus};
use tap_net::{CookieJar, MemoryJar};
use url::Url;

/// The `http` runtime. It starts with no page and no cookies.
pub struct HttpRuntime {
    info: RuntimeInfo,
    tab: Arc<Tab>,
}

impl Default for HttpRuntime {
    fn default() -> Self {
        let (name, logins) = (kernel::NAME.into(), Logins::Listed(vec![]));
        let info = RuntimeInfo { name, logins, is_guest: false, can_confine: true, sign_in_hint: None };
        Self { info, tab: Arc::default() }
    }
}

impl HttpRuntime {
    pub fn cookies(&self) -> Arc<MemoryJar> {
        self.tab.jar.clone()
    }

    /// Makes the page that `other` has open this runtime's page too, without copying its cookies.
    pub fn share_page_from(&self, other: &Self) {
        let page = other.tab.page.lock().clone();
        *self.tab.page.lock() = page;
    }
}

#[async_trait]
impl Runtime for HttpRuntime {
    fn info(&self) -> &RuntimeInfo {
        &self.info
    }

    async fn open(self: Arc<Self>, config: KernelConfig) -> Result<Arc<dyn Kernel>> {
        Ok(Arc::new(HttpKernel::new(self.tab.clone(), config)))
    }

    fn cookie_jar(self: Arc<Self>) -> Arc<dyn CookieJar> {
        self.cookies()
    }

    fn status(&self) -> TabStatus {
        TabStatus { is_requested: true, is_started: true, has_page: self.tab.url().is_some(), guest_refusal: None }
    }

    async fn location(&self) -> Option<Url> {
        self.tab.url()
    }
}
