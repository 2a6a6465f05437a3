//! The kernel that needs no browser: `nav` is a GET, and `eval` runs in the tap's own engine over the markup.

mod page;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use page::{Loaded, Page, Visit};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};
use tap_base::{Error, Result};
use tap_kernel::{
    Capabilities, EvalResult, Evaluator, Kernel, NavResult, Navigation, Primitive, Script, SubTaps, Uncertainty,
};
use tap_net::wall::PageSnapshot;
use tap_net::{MemoryJar, Network, parse_url};
use url::Url;

const RUNTIME: &str = "http";

/// What a tap shares with its sub-taps: the cookies, and the page that is open.
#[derive(Default)]
pub struct Tab {
    pub jar: Arc<MemoryJar>,
    page: Mutex<Option<Arc<Page>>>,
}

impl Tab {
    /// Shows the page that another tab has, with none of its cookies.
    pub fn show_page_of(&self, other: &Self) {
        let page = other.page.lock().clone();
        *self.page.lock() = page;
    }

    pub fn url(&self) -> Option<Url> {
        self.page.lock().as_ref().map(|page| page.url())
    }
}

/// The ways in which a run fell short of what a browser would have done.
#[derive(Clone, Default)]
pub struct Notes {
    /// The first thing that the tap asked for and that only a browser can answer.
    pub unanswered: Option<String>,
    /// Set if the tap read a page whose bytes could not be decoded.
    pub garbled: Option<Error>,
    pub uncertainty: Option<Uncertainty>,
}

pub struct HttpKernel {
    tab: Arc<Tab>,
    network: Arc<Network>,
    evaluator: Arc<dyn Evaluator>,
    sub_taps: Arc<dyn SubTaps>,
    notes: Arc<Mutex<Notes>>,
    /// The page that this tap last opened or read, and whether it read it.
    seen: Mutex<Option<(Arc<Page>, bool)>>,
}

impl HttpKernel {
    pub fn new(
        tab: Arc<Tab>,
        network: Arc<Network>,
        evaluator: Arc<dyn Evaluator>,
        sub_taps: Arc<dyn SubTaps>,
    ) -> Self {
        Self { tab, network, evaluator, sub_taps, notes: Arc::default(), seen: Mutex::default() }
    }

    pub fn notes(&self) -> Notes {
        self.notes.lock().clone()
    }

    /// Whether the tap read a page without opening one: it expects the one that an earlier command left open.
    pub fn read_no_page(&self) -> bool {
        self.seen.lock().as_ref().is_some_and(|(page, _)| page.looked_at.load(Ordering::Relaxed))
    }

    /// Nothing if no page was downloaded.
    pub fn seen(&self) -> Option<PageSnapshot> {
        let (page, read) = self.seen.lock().clone()?;
        let Loaded { head, text, .. } = page.loaded()?.clone();
        Some(PageSnapshot { html: if head.is_html() { text } else { "".into() }, head, read })
    }

    /// The open page, if this tap may look at it: a sub-tap can leave the tab on any of its own hosts.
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
    async fn eval(&self, script: Script) -> Result<EvalResult> {
        let page = self.page()?;
        *self.seen.lock() = Some((page.clone(), true));
        let visit = Visit { page, network: self.network.clone(), jar: self.tab.jar.clone(), notes: self.notes.clone() };
        self.evaluator.evaluate(Arc::new(visit), script.source).await.map(EvalResult::Text)
    }

    async fn nav(&self, to: Navigation) -> Result<NavResult> {
        let page = Arc::new(Page::new(parse_url(&to.url, self.tab.url().as_ref())?));
        if !page.is_blank() {
            self.network.admit(&page.url()).await?;
            if !to.lazy {
                page.load(&self.network).await?;
            }
        }
        *self.tab.page.lock() = Some(page.clone());
        *self.seen.lock() = Some((page.clone(), false));
        Ok(NavResult { url: page.url(), status: page.loaded().map(|loaded| loaded.head.status) })
    }

    async fn wait(&self, time: Duration) -> Result<()> {
        tokio::time::sleep(time).await;
        Ok(())
    }

    async fn tap(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value> {
        self.sub_taps.run(site, name, args).await
    }

    fn capabilities(&self) -> Capabilities {
        use Primitive::*;
        let kernel = vec![Eval, Nav, Wait, Tap, Capabilities];
        tap_kernel::Capabilities { runtime: RUNTIME.into(), kernel, scripts: false, overrides: vec!["cookies".into()] }
    }

    async fn location(&self) -> Option<Url> {
        self.tab.url()
    }

    async fn perform(&self, operation: &str, _input: Value) -> Result<Value> {
        if operation != "cookies" {
            return Err(Error::unsupported(operation, RUNTIME));
        }
        Ok(json!(self.tab.jar.list(&self.page()?.url())))
    }
}
