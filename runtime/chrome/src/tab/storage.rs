//! Detects sign-ins, and reads and writes the storage in which a login may be kept.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::credentials::is_credential_header;
use tap_base::{Code, Error, Result};
use tap_kernel::{EvalResult, PageTokens, Script};
use url::Url;

use super::tape::Route;
use super::{Policy, SHORT_TIMEOUT, Tab};
use crate::connection::text;

const PASSWORD: &str = include_str!("../../page/password.js");
const STORAGE: &str = include_str!("../../page/storage.js");
const DATABASES: &str = include_str!("../../page/databases.js");
/// An `HttpOnly` cookie whose value has at least this many bytes is treated as a secret.
const MIN_SECRET_BYTES: usize = 16;
/// Storage that is larger than this is an application's data, and is not copied out of the browser.
const MAX_COPIED_BYTES: usize = 256 << 10;

impl Tab {
    /// Notes that a password is being typed, if a password field has the focus. It is then kept out of any recording.
    pub(super) async fn detect_password(&self, typed: &str) {
        if self.try_eval(&format!("({PASSWORD})()")).await == "focused" {
            let url = self.url();
            self.update(|state| {
                state.password_at = url;
                if matches!(state.route, Route::Recorded) {
                    state.events.secrets.push(typed.into());
                }
            });
        }
    }

    /// Takes the URL at which a sign-in succeeded: a password was typed, and then the page stopped asking for one.
    pub async fn take_sign_in_url(&self) -> Option<Url> {
        self.detect_sign_in().await;
        self.update(|state| state.signed_in_at.take())
    }

    pub(super) async fn detect_sign_in(&self) {
        if self.state.borrow().password_at.is_some() {
            self.wait_at_most(SHORT_TIMEOUT, |state| {
                state.navigation_announced.is_none() && !state.traffic.is_navigating() && !state.parsing
            })
            .await;
            let (done, url) = (self.try_eval(&format!("({PASSWORD})()")).await == "absent", self.url());
            self.update(|state| {
                state.signed_in_at = state.password_at.take_if(|_| done).and(url).or(state.signed_in_at.take())
            });
        }
    }

    /// The origin and local storage of the open page, if the tab is being recorded. Its long `HttpOnly` cookies are
    /// added to the tab's events as secrets.
    pub(super) async fn recorded_storage(&self) -> Option<(String, BTreeMap<String, String>)> {
        let url = self.url().filter(|url| url.has_host() && matches!(self.state.borrow().route, Route::Recorded))?;
        let cookies = self.jar().get(&url).await.unwrap_or_default();
        let secrets = cookies.into_iter().filter(|cookie| cookie.http_only && cookie.value.len() >= MIN_SECRET_BYTES);
        self.update(|state| state.events.secrets.extend(secrets.map(|cookie| cookie.value)));
        let items = Deserialize::deserialize(self.try_eval(&format!("({STORAGE})(null)")).await).ok()?;
        Some((url.origin().ascii_serialization(), items))
    }

    /// The open page's origin, with its local storage and the credential headers of its calls that were not refused.
    pub async fn page_tokens(&self) -> Option<(String, PageTokens)> {
        if self.state.borrow().pending_commands > 0 {
            return None;
        }
        let found = self.try_eval(&format!("[location.origin, ({STORAGE})(null)]")).await;
        let (origin, storage): (String, BTreeMap<String, String>) = Deserialize::deserialize(found).ok()?;
        let mut tokens = PageTokens { storage, ..PageTokens::default() };
        let state = self.state.borrow();
        for call in state
            .traffic
            .calls
            .iter()
            .filter(|call| !call.by_tap && call.exchange.status.is_some_and(|status| status < 400))
        {
            let sent = call.sent_headers.as_object().into_iter().flatten();
            let credentials =
                sent.filter(|(name, _)| is_credential_header(name) && !name.eq_ignore_ascii_case("cookie"));
            let to = call.exchange.asked.origin().ascii_serialization();
            for (name, value) in credentials {
                tokens.headers.entry(to.clone()).or_default().insert(name.to_lowercase(), text(value).into());
            }
        }
        let size: usize = tokens.storage.values().map(String::len).sum();
        (size <= MAX_COPIED_BYTES && state.origins.contains(&origin)).then_some((origin, tokens))
    }

    /// Returns what an origin has stored, after replacing it with `new` if that is given. No request reaches the site.
    pub async fn origin_data(&self, origin: &str, new: Option<&OriginData>) -> Result<OriginData> {
        self.update(|state| state.policy = Policy::default());
        self.set_route(Route::Blank);
        self.nav(origin).await?;
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(Code::Config, format!("cannot reach the storage of {origin}: {why}"))
                .hint("Close the site's other tabs, as `tap daemon stop` does, and try again.")
        };
        let (items, databases) = (json!(new.map(|new| &new.items)), json!(new.map(|new| &new.databases)));
        let source = format!(
            "({DATABASES})({databases}).then((found) => JSON.stringify({{ ...found, items: ({STORAGE})({items}) }}))"
        );
        match self.eval(&Script { source, ..Script::default() }).await.map_err(|error| failed(&error))? {
            EvalResult::Text(json) => serde_json::from_str(&json).map_err(|error| failed(&error)),
            _ => Err(failed(&"its page closed")),
        }
    }
}

/// What an origin keeps in the browser, besides cookies.
#[derive(Default, Deserialize)]
pub struct OriginData {
    /// Its local storage.
    pub items: BTreeMap<String, String>,
    /// Its IndexedDB databases, in the form of Playwright's storage state.
    pub databases: Vec<Value>,
    /// How many of their records were left out, because they cannot leave the browser or are too large.
    pub skipped: usize,
}
