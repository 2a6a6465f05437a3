//! The kernel of the `http` runtime: one tap's access to a [`Tab`].

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use parking_lot::Mutex;
use tap_base::{Error, Result};
use tap_kernel::optional::Cookies;
use tap_kernel::{
    Capabilities, EvalResult, Evaluator, Evidence, Kernel, KernelConfig, Markup, NavResult, Navigation, Primitive,
    Script,
};
use tap_net::wall::PageSnapshot;
use tap_net::{Cookie, Network, parse_url};
use url::Url;

use crate::page::{LoadedPage, Page, PageView};
use crate::tab::Tab;

pub const NAME: &str = "http";

pub struct HttpKernel {
    tab: Arc<Tab>,
    network: Arc<Network>,
    evaluator: Arc<dyn Evaluator>,
    evidence: Arc<Mutex<Evidence>>,
    last_page: Mutex<Option<LastPage>>,
}

/// The page that this tap last opened or ran a script on.
#[derive(Clone)]
struct LastPage {
    page: Arc<Page>,
    was_read: bool,
}

impl HttpKernel {
    pub fn new(tab: Arc<Tab>, KernelConfig { network, evaluator, .. }: KernelConfig) -> Self {
        Self { tab, network, evaluator, evidence: Arc::default(), last_page: Mutex::default() }
    }

    /// Returns the open page, or fails if this tap may not access its host. A sub-tap can leave the tab on any of the
    /// sub-tap's own hosts.
    fn page(&self) -> Result<Arc<Page>> {
        let page = self.tab.page.lock().get_or_insert_with(|| Arc::new(Page::blank())).clone();
        if !page.is_blank() {
            self.network.hosts().of_pages().check(&page.url())?;
        }
        Ok(page)
    }
}

#[async_trait]
impl Kernel for HttpKernel {
    fn capabilities(&self) -> Capabilities {
        let kernel = Primitive::with_hosts(&[Primitive::Eval, Primitive::Nav]);
        Capabilities { runtime: NAME.into(), kernel, scripts: false, tracks_writes: true }
    }

    async fn nav(&self, navigation: Navigation) -> Result<NavResult> {
        let page = Arc::new(Page::new(parse_url(&navigation.url, self.tab.url().as_ref())?));
        if !page.is_blank() {
            self.network.admit(&page.url()).await?;
            if !navigation.lazy {
                page.load(&self.network, &|_| {}).await?;
            }
        }
        *self.tab.page.lock() = Some(page.clone());
        *self.last_page.lock() = Some(LastPage { page: page.clone(), was_read: false });
        Ok(NavResult { url: page.url(), status: page.loaded().map(|loaded| loaded.head.status) })
    }

    async fn eval(&self, script: Script) -> Result<EvalResult> {
        let page = self.page()?;
        *self.last_page.lock() = Some(LastPage { page: page.clone(), was_read: true });
        let (network, jar, evidence) = (self.network.clone(), self.tab.jar.clone(), self.evidence.clone());
        let view = Arc::new(PageView { page, network, jar, evidence });
        self.evaluator.evaluate(view, script.source).await.map(EvalResult::Text)
    }

    fn cookies(&self) -> Option<&dyn Cookies> {
        Some(self)
    }

    async fn location(&self) -> Option<Url> {
        self.tab.url()
    }

    /// Returns `None` for a page that was never downloaded.
    async fn snapshot(&self, _: Markup) -> Result<Option<PageSnapshot>> {
        let Some(LastPage { page, was_read }) = self.last_page.lock().clone() else { return Ok(None) };
        let Some(LoadedPage { head, text, .. }) = page.loaded().cloned() else { return Ok(None) };
        Ok(Some(PageSnapshot { html: if head.is_html() { text } else { "".into() }, head, read: was_read }))
    }

    fn evidence(&self) -> Evidence {
        let last_page = self.last_page.lock();
        let read_blank_page = last_page.as_ref().is_some_and(|last| last.page.was_read_blank.load(Ordering::Relaxed));
        Evidence { read_blank_page, ..self.evidence.lock().clone() }
    }
}

#[async_trait]
impl Cookies for HttpKernel {
    /// Lists the open page's cookies. A `url` is unsupported: a tap that passes one wants a login's cookies, and this
    /// jar has none.
    async fn list(&self, url: Option<Url>) -> Result<Vec<Cookie>> {
        match url {
            Some(_) => Err(Error::unsupported("cookies(url)", NAME)),
            None => Ok(self.tab.jar.list(&self.page()?.url())),
        }
    }
}
