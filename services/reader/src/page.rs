//! Turns a reply into a readable page: HTML is converted, other text passes through, and anything else is refused.

use serde_json::{Value, json};
use tap_base::{Code, Error, Limits, Result};
use tap_markdown::{ConvertOptions, Converted, Scope};
use tap_net::{Decoded, Head, Reply, display_url};
use url::Url;

use crate::pdf;
use crate::site::without_login;

/// A NUL among this many first characters marks a file as binary.
const BINARY_SCAN_CHARS: usize = 8000;

pub struct Page {
    /// The page's URL, after redirects.
    pub url: Url,
    /// The HTTP status. This and `runtime` are `None` for a local file.
    pub status: Option<u16>,
    pub runtime: Option<String>,
    pub content_type: String,
    pub converted: Converted,
    /// Whether its text is cleaned HTML, and not Markdown.
    pub(crate) is_html: bool,
    /// Set if some of the bytes could not be decoded. `validate` then rejects the page.
    pub(crate) decode_error: Option<Error>,
}

impl Page {
    pub(crate) async fn from_reply(reply: Reply, wanted: &ConvertOptions) -> Result<Self> {
        // Some servers write a few bytes before the header, and most name any type at all.
        let has_header = |most| reply.body.windows(5).take(most).any(|bytes| bytes == b"%PDF-");
        if has_header(if reply.head.content_type() == pdf::MIME_TYPE { 1024 } else { 1 }) {
            let page = Self::from_text(&reply.head, pdf::MIME_TYPE, String::new(), wanted).await?;
            return Ok(Self { converted: pdf::convert(&reply.body, &page.url).await?, ..page });
        }
        let Decoded { text, error: decode_error, .. } = reply.decode();
        let is_garbled = decode_error.is_some();
        let declared = reply.head.content_type();
        let is_unknown = declared.is_empty() || declared == "application/octet-stream";
        let sniffed = infer::get(&reply.body).filter(|_| is_unknown || is_garbled || text.contains('\0'));
        let is_binary = sniffed.is_some_and(|sniffed| sniffed.matcher_type() != infer::MatcherType::Text && is_garbled);
        if is_binary || text.chars().take(BINARY_SCAN_CHARS).any(|character| character == '\0') {
            let fallback = if is_unknown { "application/octet-stream" } else { &declared };
            return Err(binary_file_error(&reply.head.url, sniffed.map_or(fallback, |sniffed| sniffed.mime_type())));
        }
        if declared == "multipart/related" || ((is_unknown || declared == "message/rfc822") && is_mhtml(&text)) {
            return Err(Error::new(Code::Unsupported, format!("{} is an MHTML archive", display_url(&reply.head.url)))
                .hint("Save the page as \"Webpage, Complete\" or \"HTML Only\", or give its address."));
        }
        let kind = match is_unknown || declared == pdf::MIME_TYPE {
            true if text.trim_start().starts_with('<') && !text.starts_with("<?xml") => "text/html",
            true => "text/plain",
            false => &declared,
        };
        let page = Self::from_text(&reply.head, kind, text.into_owned(), wanted).await?;
        Ok(Self { decode_error, ..page })
    }

    pub(crate) async fn from_text(head: &Head, kind: &str, text: String, wanted: &ConvertOptions) -> Result<Self> {
        let (url, wanted, is_html) = (without_login(&head.url), wanted.clone(), wanted.html);
        let converted = match kind {
            "text/html" | "application/xhtml+xml" => {
                let convert =
                    move || tap_markdown::convert(&text, Some(&url).filter(|url| !url.cannot_be_a_base()), &wanted);
                tokio::task::spawn_blocking(convert).await.expect("the converter catches its own failures")
            }
            _ if is_html || matches!(wanted.scope, Scope::Selector(_)) => {
                return Err(Error::new(
                    Code::Usage,
                    format!("{} is {kind}, which has no HTML to select or clean", display_url(&url)),
                )
                .hint("Read it with no selector, and without --html."));
            }
            _ => Converted { content: Some(text), ..Converted::default() },
        };
        let (status, runtime) = head.url.scheme().starts_with("http").then(|| (head.status, "http".into())).unzip();
        Ok(Self {
            url: without_login(&head.url),
            status,
            runtime,
            content_type: kind.into(),
            converted,
            is_html,
            decode_error: None,
        })
    }

    /// Fails if the text could not be decoded, or if the selector matched nothing. Adds a warning if the page is blank.
    pub(crate) fn validate(mut self, wanted: &ConvertOptions) -> Result<Self> {
        if let Some(error) = self.decode_error {
            return Err(match self.runtime.as_deref().filter(|_| self.content_type.contains("html")) {
                Some(_) => error,
                None => error.hint("Save it as UTF-8, or convert it with `iconv`, and read that file."),
            });
        }
        match (&self.converted.content, &wanted.scope) {
            (None, Scope::Selector(selector)) => {
                Err(Error::new(Code::NotFound, format!("nothing in {} matches {selector}", display_url(&self.url)))
                    .hint("The full page as HTML shows what it holds."))
            }
            _ => {
                if self.text().trim().is_empty() {
                    self.converted.warnings.push("there is no text in it".into());
                }
                Ok(self)
            }
        }
    }

    pub fn text(&self) -> &str {
        self.converted.content.as_deref().unwrap_or_default()
    }

    /// Returns everything but the content, as JSON.
    pub fn summary_json(&self) -> Value {
        let Converted { title, metadata, warnings, .. } = &self.converted;
        let mut metadata = json!(metadata);
        if let Some(fields) = metadata.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        json!({
            "url": self.url, "status": self.status, "title": title, "content_type": self.content_type,
            "runtime": self.runtime, "metadata": metadata, "warnings": warnings,
        })
    }

    pub fn to_json(&self) -> Value {
        let mut all = self.summary_json();
        all[if self.is_html { "html" } else { "markdown" }] = self.text().into();
        all
    }
}

/// Fails as soon as a download's type or size shows that it cannot be read.
pub fn check_readable(head: &Head, size: usize) -> Result<()> {
    let (kind, limit) = (head.content_type(), Limits::current().page);
    if head.status < 300 && is_media(&kind) {
        return Err(binary_file_error(&head.url, &kind));
    }
    if size.max(head.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)) <= limit.bytes() {
        return Ok(());
    }
    Err(Error::new(Code::Limit, format!("{} is larger than {limit}", display_url(&head.url)))
        .hint("`tap page download URL --save` saves a large file.")
        .bound("page"))
}

pub fn is_media(kind: &str) -> bool {
    let (family, name) = kind.split_once('/').unwrap_or_default();
    matches!(family, "image" | "audio" | "video" | "font")
        || matches!(name, "zip" | "gzip" | "x-gzip" | "x-tar" | "wasm" | "msword" | "epub+zip")
        || name.starts_with("vnd.openxmlformats")
}

/// Whether the text is MHTML, which a browser saves as "Webpage, Single File". It has the MIME type of an e-mail, and
/// its HTML is encoded.
fn is_mhtml(text: &str) -> bool {
    let mut headers = text.lines().take_while(|line| !line.is_empty());
    headers.any(|line| line.to_ascii_lowercase().starts_with("content-type: multipart/related"))
}

fn binary_file_error(url: &Url, kind: &str) -> Error {
    Error::new(Code::Unsupported, format!("{} is a binary file of type {kind}", display_url(url)))
        .hint("Only HTML, PDF and text can be read. `tap page download URL --save` saves any file.")
}
