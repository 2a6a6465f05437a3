//! Gives taps the HTML-to-Markdown converter that `tap read` uses.

use std::cell::RefCell;
use std::rc::Rc;

use deno_core::{OpState, op2};
use deno_error::JsErrorBox;
use serde::Deserialize;
use tap_base::{Code, Error};
use tap_markdown::{ConvertOptions, Scope};
use url::Url;

use super::delegate;

#[derive(Deserialize)]
struct MarkdownOptions {
    base: Option<Url>,
    main: bool,
}

#[op2]
#[string]
pub async fn op_markdown(
    state: Rc<RefCell<OpState>>,
    #[string] html: String,
    #[serde] options: MarkdownOptions,
) -> Result<String, JsErrorBox> {
    delegate(state, async move |host| {
        let limit = host.network.limits.page;
        if html.len() > limit.bytes() {
            return Err(Error::new(Code::Limit, format!("the HTML to convert is larger than {limit}")).bound("page"));
        }
        let wanted =
            ConvertOptions { scope: if options.main { Scope::Main } else { Scope::Full }, ..ConvertOptions::default() };
        let converted =
            tokio::task::spawn_blocking(move || tap_markdown::convert(&html, options.base.as_ref(), &wanted));
        let converted = converted.await.expect("the converter catches its own failures");
        converted.warnings.iter().for_each(|warning| tracing::warn!("markdown: {warning}"));
        Ok(converted.content.unwrap_or_default())
    })
    .await
}
