//! What a login leaves in a tab, beside its cookies.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use tap_kernel::{Code, Error, Limits, Result};
use url::Url;

use super::{Policy, Tab};

const PASSWORD: &str = include_str!("../../page/password.js");
const STORAGE: &str = include_str!("../../page/storage.js");

impl Tab {
    pub(super) async fn notice_password(&self) {
        if self.glance(&format!("({PASSWORD})()")).await == "focused" {
            let url = self.url();
            self.change(|state| state.password_at = url);
        }
    }

    /// The page where a password was typed, once the tab has stopped asking for one.
    pub async fn finished_sign_in(&self) -> Option<Url> {
        self.state.borrow().password_at.as_ref()?;
        let done = self.glance(&format!("({PASSWORD})()")).await == "absent";
        self.change(|state| state.password_at.take_if(|_| done))
    }

    /// Replaces an origin's local storage, if `new` is given, and gives what it holds. The site is sent nothing.
    pub async fn local_storage(
        &self,
        origin: &str,
        new: Option<&BTreeMap<String, String>>,
    ) -> Result<BTreeMap<String, String>> {
        self.change(|state| {
            (state.offline, state.policy) = (true, Policy { patience: Limits::default().silence, ..Policy::default() });
        });
        self.intercept(None);
        self.session.post(chromiumoxide::cdp::browser_protocol::network::SetBypassServiceWorkerParams::new(true));
        self.nav(origin).await?;
        let items = self.glance(&format!("({STORAGE})({})", json!(new))).await;
        let failed = |_| Error::new(Code::Config, format!("cannot reach the local storage of {origin}"));
        Deserialize::deserialize(items).map_err(failed)
    }
}
