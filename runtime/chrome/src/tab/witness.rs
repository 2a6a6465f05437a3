//! What a tab tells the runner, so that a run in a browser is judged as one on `http` is.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tap_kernel::Error;
use tap_net::tape::Entry;
use tap_net::wall::Seen;

use super::Visit;
use super::traffic::Outcome;
use super::{PROMPT, Tab};

/// What has happened since the last call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct News {
    /// For the user.
    pub notes: Vec<String>,
    /// Of the requests that the tap answers for.
    pub outcomes: Vec<Outcome>,
    /// Writes that have been sent, and not answered.
    pub open_writes: usize,
    /// For a recording: its entries, and the values that must stay out of it.
    pub recorded: Vec<Entry>,
    pub secrets: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Witness {
    pub page: Option<Visit>,
    /// Empty where the page is too rich to be a wall, and no more was asked for.
    pub html: String,
    /// A refusal that the page's own API gave it.
    pub refusal: Option<Error>,
    /// A navigation that the tap set off and that the policy stopped.
    pub refused: Option<Error>,
    /// For a recording: the origin, and its local storage.
    pub storage: Option<(String, BTreeMap<String, String>)>,
}

impl Witness {
    /// `read` is whether the tap ran a script on the page.
    pub fn seen(&self, read: bool) -> Option<Seen> {
        let head = self.page.as_ref()?.head()?;
        Some(Seen { html: if head.is_html() { &self.html } else { "" }.into(), head, read })
    }
}

impl Tab {
    pub fn news(&self) -> News {
        self.change(|state| {
            let open_writes = if state.policy.writes { state.traffic.open_writes() } else { 0 };
            News { open_writes, ..std::mem::take(&mut state.news) }
        })
    }

    /// A tap may end with the click that sends a form. The tab is not closed under it.
    pub(super) async fn witness(&self, whole: bool) -> Witness {
        let patience = self.state.borrow().policy.limits.silence;
        let settled = self.yielding(async {
            self.within(PROMPT, |state| state.leaving.is_none()).await;
            self.within(patience, |state| state.traffic.open_writes() == 0).await;
            self.within(patience.min(PROMPT), |state| !state.traffic.is_navigating() && !state.parsing).await
        });
        let settled = settled.await == Some(true);
        let mut witness = self.change(|state| Witness {
            page: state.traffic.page.clone(),
            refusal: state.traffic.refusal(),
            refused: state.refused.take(),
            ..Witness::default()
        });
        if settled && let Some(page) = &witness.page {
            let whole = whole || page.asked.path() != page.url.path();
            let markup = self.glance(&format!("({})({whole})", include_str!("../../page/markup.js"))).await;
            witness.html = markup.as_str().unwrap_or_default().into();
        }
        Witness { storage: self.recorded_storage().await, ..witness }
    }
}
