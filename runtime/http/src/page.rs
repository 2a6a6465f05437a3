use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use async_trait::async_trait;
use tap_kernel::{Markup, Result, StaticPage};
use tap_net::{Head, MemoryJar, Network, Request};
use tokio::sync::OnceCell;
use url::Url;

use crate::Note;

const BLANK: &str = "about:blank";
const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

type Loaded = (Head, Arc<str>);

/// One navigation. The download may wait until a script looks.
pub struct Page {
    id: u32,
    asked: Url,
    outcome: OnceCell<Result<Loaded>>,
    /// Whether it is blank, and a script has read it all the same.
    pub looked_at: AtomicBool,
}

impl Page {
    pub fn new(asked: Url) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self { id: NEXT.fetch_add(1, Ordering::Relaxed), asked, outcome: OnceCell::new(), looked_at: false.into() }
    }

    pub fn blank() -> Self {
        Self::new(BLANK.parse().expect("it is a URL"))
    }

    pub fn is_blank(&self) -> bool {
        self.asked.as_str() == BLANK
    }

    pub fn url(&self) -> Url {
        self.loaded().map_or(&self.asked, |(head, _)| &head.url).clone()
    }

    pub fn loaded(&self) -> Option<&Loaded> {
        self.outcome.get()?.as_ref().ok()
    }

    pub async fn load(&self, network: &Network) -> Result<Loaded> {
        let download = async || {
            let request =
                Request { headers: vec![("accept".into(), ACCEPT.into())], ..Request::get(self.asked.clone()) };
            let reply = network.open(&request).await.inspect_err(|error| network.record(&self.asked, Some(error)))?;
            let text = reply.encoding().decode(&reply.body).0.into();
            Ok((reply.head, text))
        };
        self.outcome.get_or_init(download).await.clone()
    }
}

/// A page as one tap's scripts reach it.
pub struct Visit {
    pub page: Arc<Page>,
    pub network: Arc<Network>,
    pub jar: Arc<MemoryJar>,
    pub note: Note,
}

#[async_trait]
impl StaticPage for Visit {
    fn id(&self) -> u32 {
        self.page.id
    }

    fn url(&self) -> Url {
        self.page.url()
    }

    async fn load(&self) -> Result<Markup> {
        let html = || "text/html".to_owned();
        if self.page.is_blank() {
            self.page.looked_at.store(true, Ordering::Relaxed);
            return Ok(Markup { url: self.url(), content_type: html(), source: "".into() });
        }
        let (head, source) = self.page.load(&self.network).await?;
        let content_type = if head.is_html() { html() } else { head.content_type() };
        Ok(Markup { url: head.url, content_type, source })
    }

    fn cookie(&self) -> String {
        self.jar.line(&self.url(), false)
    }

    fn set_cookie(&self, line: &str) {
        self.jar.set(&self.url(), line);
    }

    fn note(&self, what: &str) {
        self.note.lock().expect("nothing panics while it holds the note").get_or_insert_with(|| what.into());
    }
}
