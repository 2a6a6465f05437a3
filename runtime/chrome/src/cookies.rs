//! Cookies, between our shape and the protocol's.

use chromiumoxide::cdp::browser_protocol::network::{CookieParam, GetCookiesParams, SetCookiesParams, TimeSinceEpoch};
use serde::Deserialize;
use serde_json::Value;
use tap_base::Result;
use tap_net::Cookie;
use url::Url;

use crate::connection::Session;

/// The cookies that requests to a site carry, as a tab or the extension has them.
pub struct Jar(pub(crate) Session);

impl Jar {
    pub async fn get(&self, url: &Url) -> Result<Vec<Cookie>> {
        Ok(read(&self.0.send(GetCookiesParams { urls: Some(vec![url.to_string()]) }).await?))
    }

    /// One that the browser refuses is ignored, as it is in a reply.
    pub async fn set(&self, cookies: &[Cookie]) {
        for cookie in cookies {
            _ = self.0.send(SetCookiesParams::new(vec![param(cookie)])).await;
        }
    }
}

pub fn read(reply: &Value) -> Vec<Cookie> {
    reply["cookies"].as_array().into_iter().flatten().filter_map(|it| Cookie::deserialize(it).ok()).collect()
}

pub fn param(cookie: &Cookie) -> CookieParam {
    CookieParam {
        domain: Some(cookie.domain.clone()),
        path: Some(cookie.path.clone()),
        secure: Some(cookie.secure),
        http_only: Some(cookie.http_only),
        same_site: cookie.same_site.as_ref().and_then(|it| it.parse().ok()),
        expires: (cookie.expires >= 0.0).then(|| TimeSinceEpoch::new(cookie.expires)),
        partition_key: cookie.partition_key.clone().and_then(|it| serde_json::from_value(it).ok()),
        ..CookieParam::new(&cookie.name, &cookie.value)
    }
}
