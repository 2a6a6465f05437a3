//! A kernel with no browser has no JavaScript of its own. It borrows the tap's engine, through these two traits.

use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use url::Url;

#[derive(Clone, Debug)]
pub struct Markup {
    pub url: Url,
    /// The bare MIME type.
    pub content_type: String,
    /// What it was decoded from.
    pub charset: &'static str,
    pub source: Arc<str>,
}

/// Why a browser might give other rows for a page, though the tap asked for nothing that the static DOM lacks.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Uncertainty {
    pub reason: String,
    /// Names the page's scripts and style sheets. What was learned of a page holds while this stays the same.
    pub resources: String,
}

/// A page as its server sends it, for the length of one navigation.
#[async_trait]
pub trait StaticPage: Send + Sync {
    /// Differs for each navigation.
    fn id(&self) -> u32;

    fn url(&self) -> Url;

    /// Downloads the page, the first time.
    async fn load(&self) -> Result<Markup>;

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
