//! The cookies of the requests that the host sends for a tap, such as `page.fetch`.
//!
//! A program with the `cookies` override hands over its browser's. With the primitives alone, `HttpOnly` cookies cannot be
//! read, and a request without them would quietly get a guest's answer. So a request to the open page's origin is sent by
//! that page, and the user is told of any other that may lack cookies.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tap_base::{Code, Error, Result};
use tap_kernel::{EvalResult, Primitive, Script};
use tap_net::{
    Cookie, CookieJar, Credentials, Head, Identity, MemoryJar, Redirect, Reply, Request, authority, cookie_site,
    display_url, incomplete_reply,
};
use url::Url;

use crate::client::{Client, Override};

/// Headers that a page's `fetch` silently drops.
const FORBIDDEN_IN_PAGE: [&str; 4] = ["cookie", "origin", "referer", "user-agent"];

pub struct ProgramJar {
    pub client: Arc<Client>,
    /// What sites have set in the host's own requests, where the browser cannot be given it.
    pub own: MemoryJar,
}

/// What `page/fetch.js` returns.
#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "camelCase")]
enum PageFetch {
    Response {
        url: Url,
        status: u16,
        headers: BTreeMap<String, String>,
        body: String,
    },
    /// The page is on another origin, or its content security policy forbids the request.
    Unsent {
        page: Url,
    },
    Failed {
        why: String,
    },
    Silent,
    TooLarge,
}

impl ProgramJar {
    async fn has_override(&self) -> Result<bool> {
        Ok(self.client.declared().await?.overrides.contains(&Override::Cookies))
    }

    /// Tells the user if the browser is about to open a page without the cookies that the tap's own requests were given.
    pub fn note_cookies_left_behind(&self, page: &Url) {
        if !self.own.list(page).is_empty() {
            let (host, name) = (authority(page), &self.client.name);
            self.client.note(format!(
                "the {name} runtime's browser lacks the cookies that {host} set in the tap's own requests"
            ));
        }
    }

    async fn fetch_in_page(&self, request: &Request) -> Result<PageFetch> {
        let Request { url, method, headers, body, .. } = request;
        let body = body.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes));
        let limits = &self.client.limits;
        let source = format!(
            "({})({}, {})",
            include_str!("../page/fetch.js"),
            json!({ "url": url, "method": method, "headers": headers, "body": body }),
            json!({ "silence": limits.silence.as_millis(), "bytes": limits.reply.bytes() }),
        );
        match self.client.eval(&Script { source, ..Script::default() }).await? {
            EvalResult::Text(json) => {
                serde_json::from_str(&json).map_err(|error| self.client.invalid_answer("eval", &error.to_string()))
            }
            EvalResult::Lost | EvalResult::Dialog => Ok(PageFetch::Failed { why: "the page navigated".into() }),
        }
    }
}

#[async_trait]
impl CookieJar for ProgramJar {
    async fn identity(&self, url: &Url) -> Result<Identity> {
        if !self.has_override().await? {
            return self.own.identity(url).await;
        }
        let cookies: Vec<Cookie> = self.client.call("cookies", json!({ "url": url })).await?;
        Ok(Identity { cookies: Cookie::line(cookies), user_agent: None })
    }

    async fn store(&self, url: &Url, lines: Vec<String>) -> Result<()> {
        if !self.has_override().await? {
            return self.own.store(url, lines).await;
        }
        let cookies: Vec<_> = lines.iter().filter_map(|line| Cookie::parse(url, line)).collect();
        self.client.call::<IgnoredAny>("setCookies", json!({ "cookies": cookies })).await.map(drop)
    }

    async fn send_itself(&self, request: &Request) -> Result<Option<Reply>> {
        let (client, url) = (&self.client, &request.url);
        let has_page = client.state.lock().has_page;
        let can_eval = client.declared().await?.kernel.contains(&Primitive::Eval);
        if !has_page || !can_eval || request.credentials == Credentials::Omit || self.has_override().await? {
            return Ok(None);
        }
        let suits_page = request.redirect == Redirect::Follow
            && url.username().is_empty()
            && request.headers.iter().all(|(name, _)| !FORBIDDEN_IN_PAGE.contains(&name.as_str()));
        match if suits_page { Some(self.fetch_in_page(request).await?) } else { None } {
            Some(PageFetch::Response { url: last, status, headers, body }) => {
                let body =
                    BASE64_STANDARD.decode(body).map_err(|error| client.invalid_answer("eval", &error.to_string()))?;
                return Ok(Some(Reply { head: Head::new(url.clone(), last, status, &headers), body: body.into() }));
            }
            Some(PageFetch::TooLarge) => {
                let message = format!("the reply from {} is larger than {}", display_url(url), client.limits.reply);
                return Err(Error::new(Code::Limit, message).bound("reply"));
            }
            Some(PageFetch::Silent) => {
                let seconds = client.limits.silence.as_secs_f64();
                return Err(Error::new(Code::Timeout, format!("{} sent nothing for {seconds} s", display_url(url))));
            }
            // It may have reached the site, and must not be sent again.
            Some(PageFetch::Failed { why }) if !request.is_safe() => return Err(incomplete_reply(url, &why)),
            Some(PageFetch::Unsent { page }) => _ = client.state.lock().visited_sites.insert(cookie_site(&page)),
            Some(PageFetch::Failed { .. }) | None => {}
        }
        let may_lack_cookies = client.state.lock().visited_sites.contains(&cookie_site(url));
        if may_lack_cookies {
            let (host, name) = (authority(url), &client.name);
            client.note(format!(
                "a request to {host} went without the browser's cookies, which the {name} runtime cannot give"
            ));
        }
        Ok(None)
    }
}
