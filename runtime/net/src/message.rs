//! Requests and replies as plain data.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Deserialize;
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};
use url::{Position, Url};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<Bytes>,
    pub redirect: Redirect,
    pub credentials: Credentials,
    /// The page whose script makes the request.
    pub page: Option<Url>,
}

impl Request {
    pub fn get(url: Url) -> Self {
        let (redirect, credentials) = Default::default();
        Self { method: "GET".into(), url, headers: vec![], body: None, redirect, credentials, page: None }
    }

    /// Whether sending it twice does no harm.
    pub fn is_safe(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Redirect {
    #[default]
    Follow,
    Manual,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Credentials {
    #[default]
    Include,
    SameOrigin,
    Omit,
}

/// A reply without its body.
#[derive(Clone, Debug)]
pub struct Head {
    /// The URL that was requested.
    pub asked: Url,
    /// The final URL, after redirects.
    pub url: Url,
    pub redirected: bool,
    pub status: u16,
    pub headers: HeaderMap,
}

impl Head {
    /// Builds the head of a reply that comes from a browser or a recording. Invalid headers are dropped.
    pub fn new<'a>(
        asked: Url,
        url: Url,
        status: u16,
        headers: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        let header = |(name, value): (&String, &String)| Some((name.parse().ok()?, value.parse().ok()?));
        Self { redirected: asked != url, asked, url, status, headers: headers.into_iter().filter_map(header).collect() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn status_text(&self) -> &'static str {
        StatusCode::from_u16(self.status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default()
    }

    /// The bare MIME type, in lower case. Empty if none is declared.
    pub fn content_type(&self) -> String {
        let declared = self.header(CONTENT_TYPE.as_str()).unwrap_or_default();
        declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    pub fn is_html(&self) -> bool {
        matches!(self.content_type().as_str(), "text/html" | "")
    }

    /// Whether this is a 429, or the 403 that GitHub and others send in its place.
    pub fn is_rate_limit(&self) -> bool {
        let asks_to_wait = || self.header("retry-after").is_some() || crate::retry::exhausted_quota(self).is_some();
        self.status == 429 || (self.status == 403 && asks_to_wait())
    }

    /// The error for a status of 400 or above.
    pub fn status_error(&self) -> Option<Error> {
        let code = match self.status {
            ..400 => return None,
            _ if self.is_rate_limit() => Code::RateLimited,
            _ => Code::HttpStatus,
        };
        let message = format!("{} answered {} {}", display_url(&self.url), self.status, self.status_text());
        let error = Error::new(code, message.trim_end()).status(self.status);
        Some(match crate::retry::retry_after(self).filter(|_| self.is_rate_limit() || self.status >= 500) {
            Some(wait) => error.hint(format!("The site asks for a wait of {} s.", wait.as_secs())),
            None if self.status >= 500 => error.hint("The fault is the site's. Try again later."),
            None => error,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub head: Head,
    pub body: Bytes,
}

impl Reply {
    /// The declared charset, or else UTF-8.
    pub fn encoding(&self) -> &'static Encoding {
        self.declared_encoding().unwrap_or(UTF_8)
    }

    /// The charset from the byte order mark, or else the header, or else the document itself.
    fn declared_encoding(&self) -> Option<&'static Encoding> {
        let mime = self.head.header(CONTENT_TYPE.as_str()).and_then(|value| value.parse::<Mime>().ok());
        let in_header = mime.and_then(|mime| Encoding::for_label(mime.get_param(mime::CHARSET)?.as_str().as_bytes()));
        let in_document = || {
            if self.head.is_html() {
                // Many feeds are served as HTML.
                tap_dom::html_charset(&self.body).or_else(|| tap_dom::xml_charset(&self.body))
            } else if self.head.content_type().ends_with("json") {
                None
            } else {
                tap_dom::xml_charset(&self.body)
            }
        };
        Encoding::for_bom(&self.body).map(|(encoding, _)| encoding).or(in_header).or_else(in_document)
    }

    /// The text, with U+FFFD for bytes that cannot be decoded. Use it to detect a wall, but not as a tap's data.
    pub fn lossy_text(&self) -> String {
        self.decode().text.into_owned()
    }

    pub fn decode(&self) -> Decoded<'_> {
        let declared = self.declared_encoding();
        let (text, encoding, has_errors) = declared.unwrap_or(UTF_8).decode(&self.body);
        let error = has_errors.then(|| {
            let why = if declared.is_some() { "which it declares" } else { "and declares no charset" };
            let message =
                format!("{} has bytes that are not valid {}, {why}", display_url(&self.head.url), encoding.name());
            Error::new(Code::Unsupported, message).hint("A browser detects a page's charset: use --runtime chrome.")
        });
        Decoded { text, charset: encoding.name(), error }
    }
}

pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub charset: &'static str,
    /// Set if some bytes could not be decoded. The text then has U+FFFD in their place.
    pub error: Option<Error>,
}

/// Reads an address that a tap gave, relative to `base` if there is one.
pub fn parse_url(text: &str, base: Option<&Url>) -> Result<Url> {
    Url::options().base_url(base).parse(text).map_err(|error| {
        Error::new(Code::Script, format!("`{}` is not a URL: {error}", excerpt(text, 200)))
            .hint("Give a whole address, with https:// in front. A relative one needs an open page.")
    })
}

/// A URL for messages and logs. The query and the user's name are left out, since keys travel in them.
pub fn display_url(url: &Url) -> String {
    if url.has_host() {
        format!("{}://{}", url.scheme(), excerpt(&url[Position::BeforeHost..Position::AfterPath], 200))
    } else {
        excerpt(url.as_str(), 60)
    }
}

/// Headers as text, in their order.
pub fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

/// Parses an address as a person types it. The scheme defaults to https, or to http for localhost and IP addresses.
pub fn parse_user_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let is_local =
        |url: &Url| url.domain().is_none_or(|domain| domain == "localhost" || domain.ends_with(".localhost"));
    let url = if text.contains("://") {
        Url::parse(text).ok()
    } else {
        Url::parse(&format!("http://{text}")).ok().filter(is_local).or(Url::parse(&format!("https://{text}")).ok())
    };
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::new(Code::Usage, format!("`{}` is not a web address", excerpt(text, 200)))
            .hint("Give one that begins with https:// or http://.")
    })
}
