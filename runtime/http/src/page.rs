//! A page on the `http` runtime, which is downloaded at most once, and only when it is needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use async_trait::async_trait;
use parking_lot::Mutex;
use tap_base::{Error, Result};
use tap_kernel::{Evidence, OnMarkup, PageSource, StaticPage, Uncertainty};
use tap_net::{Attempt, AttemptKind, Chunk, Decoded, Head, MemoryJar, Network, Request, wall};
use tokio::sync::OnceCell;
use url::Url;

const BLANK: &str = "about:blank";
const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

#[derive(Clone)]
pub struct LoadedPage {
    pub head: Head,
    pub text: Arc<str>,
    charset: &'static str,
    /// Set if some of its bytes could not be decoded.
    decode_error: Option<Error>,
}

/// The page of one navigation. Its download may be deferred until a script reads it.
pub struct Page {
    id: u32,
    requested_url: Url,
    download_result: OnceCell<Result<LoadedPage>>,
    /// Whether a script has read this page although it is `about:blank`.
    pub was_read_blank: AtomicBool,
}

impl Page {
    pub fn new(requested_url: Url) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            requested_url,
            download_result: OnceCell::new(),
            was_read_blank: false.into(),
        }
    }

    pub fn blank() -> Self {
        Self::new(BLANK.parse().expect("it is a URL"))
    }

    pub fn is_blank(&self) -> bool {
        self.requested_url.as_str() == BLANK
    }

    pub fn url(&self) -> Url {
        self.loaded().map_or(&self.requested_url, |loaded| &loaded.head.url).clone()
    }

    pub fn loaded(&self) -> Option<&LoadedPage> {
        self.download_result.get()?.as_ref().ok()
    }

    pub async fn load(&self, network: &Network, on_markup: &OnMarkup) -> Result<LoadedPage> {
        let download = async || {
            let request =
                Request { headers: vec![("accept".into(), ACCEPT.into())], ..Request::get(self.requested_url.clone()) };
            let watch = |Chunk { head, bytes, .. }: Chunk| {
                if head.is_html() {
                    on_markup(bytes);
                }
                Ok(())
            };
            let reply = network
                .open_watched(&request, &watch)
                .await
                .inspect_err(|error| network.record_failure(&request, error))?;
            let (head, Decoded { text, charset, error: decode_error }) = (reply.head.clone(), reply.decode());
            let wall = head.is_html().then(|| wall::certain(&head, &text, &network.limits)).flatten();
            let error = wall.or_else(|| head.status_error());
            // An error page is reported as such, even if its body cannot be decoded.
            let decode_error = decode_error.filter(|_| error.is_none());
            network.record(Attempt { status: Some(head.status), error, ..Attempt::of(AttemptKind::Visit, &request) });
            Ok(LoadedPage { head, text: text.into(), charset, decode_error })
        };
        self.download_result.get_or_init(download).await.clone()
    }
}

/// A page as one tap's scripts see it, with that tap's network and cookies.
pub struct PageView {
    pub page: Arc<Page>,
    pub network: Arc<Network>,
    pub jar: Arc<MemoryJar>,
    pub evidence: Arc<Mutex<Evidence>>,
}

#[async_trait]
impl StaticPage for PageView {
    fn id(&self) -> u32 {
        self.page.id
    }

    fn url(&self) -> Url {
        self.page.url()
    }

    async fn load(&self, on_markup: &OnMarkup) -> Result<PageSource> {
        let html = || "text/html".to_owned();
        if self.page.is_blank() {
            self.page.was_read_blank.store(true, Ordering::Relaxed);
            return Ok(PageSource { url: self.url(), content_type: html(), charset: "UTF-8", source: "".into() });
        }
        let LoadedPage { head, text: source, charset, .. } = self.page.load(&self.network, on_markup).await?;
        let content_type = if head.is_html() { html() } else { head.content_type() };
        Ok(PageSource { url: head.url, content_type, charset, source })
    }

    fn check_text(&self) -> Result<()> {
        let Some(error) = self.page.loaded().and_then(|loaded| loaded.decode_error.clone()) else { return Ok(()) };
        Err(self.evidence.lock().fatal.insert(error).clone())
    }

    fn cookie(&self) -> String {
        self.jar.line(&self.url(), false)
    }

    fn set_cookie(&self, line: &str) {
        self.jar.set(&self.url(), line);
    }

    fn note(&self, what: &str) {
        self.evidence.lock().needs_browser.get_or_insert_with(|| what.into());
    }

    fn note_uncertainty(&self, uncertainty: Uncertainty) {
        self.evidence.lock().uncertainty = Some(uncertainty);
    }
}
