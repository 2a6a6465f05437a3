//! The runtime that needs no browser: `nav` is a GET, and `eval` runs in the tap's own engine over the markup.

mod kernel;
mod login_jar;
mod page;
mod tab;

use std::sync::Arc;

use async_trait::async_trait;
use kernel::HttpKernel;
use login_jar::LoginJar;
use tab::Tab;
use tap_base::Result;
use tap_kernel::{Kernel, KernelConfig, Logins, Runtime, RuntimeInfo, TabStatus};
use tap_net::{Cookie, CookieJar, MemoryJar, shares_cookies};
use url::Url;

/// The `http` runtime. It starts with no page and no cookies.
pub struct HttpRuntime {
    info: RuntimeInfo,
    tab: Arc<Tab>,
    login_jar: Option<Arc<LoginJar>>,
}

impl Default for HttpRuntime {
    fn default() -> Self {
        let (name, logins) = (kernel::NAME.into(), Logins::Listed(vec![]));
        let info = RuntimeInfo { name, logins, is_guest: false, can_confine: true, sign_in_hint: None };
        Self { info, tab: Arc::default(), login_jar: None }
    }
}

impl HttpRuntime {
    /// One that sends the cookies of the browser's logins, and gives it those that the sites renew. `cookies` are all that
    /// the browser has. With `None`, it acts as that browser would once its logins have ended.
    pub fn signed_in(browser: Arc<dyn Runtime>, cookies: Option<&[Cookie]>) -> Self {
        let (Self { mut info, tab, .. }, logins) = (Self::default(), &browser.info().logins);
        info.logins = Logins::Listed(logins.listed().into());
        let is_login = |cookie: &&Cookie| {
            cookie.url().is_some_and(|url| logins.listed().iter().any(|site| shares_cookies(site, &url)))
        };
        cookies.into_iter().flatten().filter(is_login).for_each(|cookie| tab.jar.add(cookie));
        Self {
            info,
            login_jar: Some(LoginJar { browser, own: tab.jar.clone(), has_ended: cookies.is_none() }.into()),
            tab,
        }
    }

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
        self.login_jar.clone().map_or(self.cookies(), |jar| jar as Arc<dyn CookieJar>)
    }

    fn status(&self) -> TabStatus {
        TabStatus { is_requested: true, is_started: true, has_page: self.tab.url().is_some(), ..TabStatus::default() }
    }

    async fn location(&self) -> Option<Url> {
        self.tab.url()
    }
}
