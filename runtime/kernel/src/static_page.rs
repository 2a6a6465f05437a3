//! How a kernel with no browser evaluates scripts: it borrows the tap's engine, through these two traits.

use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use url::Url;

use crate::evidence::Uncertainty;

#[derive(Clone, Debug)]
pub struct PageSource {
    pub url: Url,
    /// The bare MIME type.
    pub content_type: String,
    /// The encoding that `source` was decoded from.
    pub charset: &'static str,
    pub source: Arc<str>,
}

pub type OnMarkup = dyn Fn(&[u8]) + Send + Sync;

/// A page as its server sends it, for the length of one navigation.
#[async_trait]
pub trait StaticPage: Send + Sync {
    /// Identifies the navigation.
    fn id(&self) -> u32;

    fn url(&self) -> Url;

    /// Returns the page, downloading it on the first call. `on_markup` is given the bytes of HTML as they arrive, which
    /// may not be those of the final page.
    async fn load(&self, on_markup: &OnMarkup) -> Result<PageSource>;

    /// Fails if the downloaded page has bytes that its charset cannot decode. The failure outlasts a script's `catch`.
    fn check_text(&self) -> Result<()>;

    /// `document.cookie`.
    fn cookie(&self) -> String;

    fn set_cookie(&self, line: &str);

    /// Records that a script asked for something that only a browser can answer.
    fn note(&self, what: &str);

    fn note_uncertainty(&self, uncertainty: Uncertainty);
}

#[async_trait]
pub trait Evaluator: Send + Sync {
    /// As [`Kernel::eval`](crate::Kernel::eval), over a read-only DOM of `page`.
    async fn evaluate(&self, page: Arc<dyn StaticPage>, source: String) -> Result<String>;
}
