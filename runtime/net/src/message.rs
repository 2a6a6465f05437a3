//! Requests and replies as plain data.

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use serde::Deserialize;
use tap_kernel::text::excerpt;
use tap_kernel::{Code, Error, Result};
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

/// A reply, less its body.
#[derive(Clone, Debug)]
pub struct Head {
    /// Where the request began.
    pub asked: Url,
    /// Where it ended, after redirects.
    pub url: Url,
    pub redirected: bool,
    pub status: u16,
    pub headers: HeaderMap,
}

impl Head {
    /// A reply that a browser or a recording tells of.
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
        StatusCode::from_u16(self.status).ok().and_then(|it| it.canonical_reason()).unwrap_or_default()
    }

    /// The bare MIME type, in lower case. Empty if none is declared.
    pub fn content_type(&self) -> String {
        let declared = self.header(CONTENT_TYPE.as_str()).unwrap_or_default();
        declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    pub fn is_html(&self) -> bool {
        matches!(self.content_type().as_str(), "text/html" | "")
    }

    /// The error that the status stands for, if it stands for one.
    pub fn status_error(&self) -> Option<Error> {
        let code = match self.status {
            ..400 => return None,
            429 => Code::RateLimited,
            _ => Code::HttpStatus,
        };
        let message = format!("{} answered {} {}", display_url(&self.url), self.status, self.status_text());
        let error = Error::new(code, message.trim_end()).status(self.status);
        Some(match crate::retry::asked_wait(self) {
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
    /// The declared charset: the header's, else the document's own, else UTF-8.
    pub fn encoding(&self) -> &'static Encoding {
        let mime = self.head.header(CONTENT_TYPE.as_str()).and_then(|it| it.parse::<Mime>().ok());
        let in_header = mime.and_then(|it| Encoding::for_label(it.get_param(mime::CHARSET)?.as_str().as_bytes()));
        let in_document = || match self.head.is_html() {
            true => tap_dom::html_charset(&self.body),
            false => tap_dom::xml_charset(&self.body),
        };
        in_header.or_else(in_document).unwrap_or(UTF_8)
    }

    pub fn text(&self) -> String {
        self.encoding().decode(&self.body).0.into_owned()
    }
}

/// A proxy's address. As in curl, one with no scheme is `http`.
pub fn proxy_url(text: &str) -> Option<Url> {
    Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") }).ok()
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
    match url.has_host() {
        true => format!("{}://{}", url.scheme(), excerpt(&url[Position::BeforeHost..Position::AfterPath], 200)),
        false => excerpt(url.as_str(), 60),
    }
}

/// Headers as text, in their order.
pub fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

/// An address as a person types it. With no scheme it is https, or http for this machine and for a bare IP address.
pub fn typed_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let is_local = |url: &Url| url.domain().is_none_or(|it| it == "localhost" || it.ends_with(".localhost"));
    let url = match text.contains("://") {
        true => Url::parse(text).ok(),
        false => {
            Url::parse(&format!("http://{text}")).ok().filter(is_local).or(Url::parse(&format!("https://{text}")).ok())
        }
    };
    url.filter(|it| matches!(it.scheme(), "http" | "https")).ok_or_else(|| {
        Error::new(Code::Usage, format!("`{}` is not a web address", excerpt(text, 200)))
            .hint("Give one that begins with https:// or http://.")
    })
}
