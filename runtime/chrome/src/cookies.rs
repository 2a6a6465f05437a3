//! Converts cookies between our type and the protocol's.

use chromiumoxide::cdp::browser_protocol::network::{CookieParam, GetCookiesParams, SetCookiesParams, TimeSinceEpoch};
use serde::Deserialize;
use serde_json::Value;
use tap_base::Result;
use tap_net::Cookie;
use url::Url;

use crate::connection::Session;

/// The browser's cookie store, reached through a tab's session or through the extension.
pub struct Jar(pub(crate) Session);

impl Jar {
    pub async fn get(&self, url: &Url) -> Result<Vec<Cookie>> {
        Ok(from_reply(&self.0.send(GetCookiesParams { urls: Some(vec![url.to_string()]) }).await?))
    }

    /// Stores cookies. One that the browser rejects is ignored, as it would be in a `Set-Cookie` header.
    pub async fn set(&self, cookies: &[Cookie]) {
        for cookie in cookies {
            _ = self.0.send(SetCookiesParams::new(vec![to_param(cookie)])).await;
        }
    }
}

pub fn from_reply(reply: &Value) -> Vec<Cookie> {
    reply["cookies"].as_array().into_iter().flatten().filter_map(|cookie| Cookie::deserialize(cookie).ok()).collect()
}

pub fn to_param(cookie: &Cookie) -> CookieParam {
    CookieParam {
        domain: Some(cookie.domain.clone()),
        path: Some(cookie.path.clone()),
        secure: Some(cookie.secure),
        http_only: Some(cookie.http_only),
        same_site: cookie.same_site.as_ref().and_then(|same_site| same_site.parse().ok()),
        expires: (cookie.expires >= 0.0).then(|| TimeSinceEpoch::new(cookie.expires)),
        partition_key: cookie.partition_key.clone().and_then(|key| serde_json::from_value(key).ok()),
        ..CookieParam::new(&cookie.name, &cookie.value)
    }
}
