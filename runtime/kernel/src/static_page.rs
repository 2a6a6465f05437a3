//! A kernel with no browser has no JavaScript of its own. It borrows the tap's engine, through these two traits.

use std::sync::Arc;

use async_trait::async_trait;
use url::Url;

use crate::Result;

#[derive(Clone, Debug)]
pub struct Markup {
    pub url: Url,
    /// The bare MIME type.
    pub content_type: String,
    pub source: Arc<str>,
}

/// A page as its server sends it, for the length of one navigation.
#[async_trait]
pub trait StaticPage: Send + Sync {
    /// Differs for each navigation.
    fn id(&self) -> u32;

    fn url(&self) -> Url;

    /// Downloads the page, the first time.
    async fn load(&self) -> Result<Markup>;

    /// `document.cookie`.
    fn cookie(&self) -> String;

    fn set_cookie(&self, line: &str);

    /// Records that a script asked for something that only a browser can answer.
    fn note(&self, what: &str);
}

#[async_trait]
pub trait Evaluator: Send + Sync {
    /// As [`Kernel::eval`](crate::Kernel::eval), over a read-only DOM of `page`.
    async fn evaluate(&self, page: Arc<dyn StaticPage>, source: String) -> Result<String>;
}
