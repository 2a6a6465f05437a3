//! What a tab tells the runner, so that a run in a browser is judged as one on `http` is.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tap_base::Error;
use tap_net::Attempt;
use tap_net::tape::TapeEntry;
use tap_net::wall::PageSnapshot;

use super::{Exchange, SHORT_TIMEOUT, Tab};

/// The time after a click in which Chrome begins the download of a file that the page makes.
const DOWNLOAD_START: Duration = Duration::from_millis(200);

/// What has happened since the last call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TabEvents {
    /// For the user.
    pub notes: Vec<String>,
    /// Of the requests that the tap answers for.
    pub attempts: Vec<Attempt>,
    /// Writes that have been sent, and not answered.
    pub open_writes: usize,
    /// For a recording: its entries, and the values that must stay out of it.
    pub recorded: Vec<TapeEntry>,
    pub secrets: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PageReport {
    pub page: Option<Exchange>,
    /// Empty where the page is too rich to be a wall, and no more was asked for.
    pub html: String,
    /// A refusal that the page's own API gave it.
    pub refusal: Option<Error>,
    /// A request that the tap set off and that the policy stopped.
    pub refused: Option<Error>,
    /// Set if the page is only the start of what the site meant to send.
    pub broken: Option<Error>,
    /// For a recording: the origin, and its local storage.
    pub storage: Option<(String, BTreeMap<String, String>)>,
}

impl PageReport {
    /// `read` is whether the tap ran a script on the page.
    pub fn snapshot(&self, read: bool) -> Option<PageSnapshot> {
        let head = self.page.as_ref()?.head()?;
        Some(PageSnapshot { html: if head.is_html() { &self.html } else { "" }.into(), head, read })
    }
}

impl Tab {
    pub fn events(&self) -> TabEvents {
        let notes = self.take_notes();
        self.update(|state| TabEvents {
            notes,
            open_writes: state.traffic.open_writes(&state.policy),
            ..std::mem::take(&mut state.events)
        })
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.update(|state| {
            let downloads =
                state.config.downloads.as_ref().map(|downloads| downloads.take_notes(state.frame_filter(), false));
            [std::mem::take(&mut state.events.notes), downloads.unwrap_or_default()].concat()
        })
    }

    /// A tap may end with the click that sends a form. The tab is not closed under it.
    pub(super) async fn report(&self, whole: bool, is_last: bool) -> PageReport {
        let timeout = self.state.borrow().policy.limits.silence;
        let has_loaded = self.unless_dialog(async {
            self.wait_at_most(SHORT_TIMEOUT, |state| state.navigation_announced.is_none()).await;
            self.wait_at_most(timeout, |state| state.traffic.open_writes(&state.policy) == 0).await;
            self.wait_at_most(timeout.min(SHORT_TIMEOUT), |state| !state.traffic.is_navigating() && !state.parsing)
                .await
        });
        let has_loaded = has_loaded.await == Some(true);
        self.finish_downloads(timeout, is_last).await;
        let mut report = self.update(|state| PageReport {
            page: state.traffic.page.clone(),
            refusal: state.traffic.refusal(),
            refused: state.refused.take(),
            broken: state.traffic.page.as_ref().and_then(Exchange::broken),
            ..PageReport::default()
        });
        if has_loaded && let Some(page) = &report.page {
            let whole = whole || page.asked.path() != page.url.path();
            let markup = self.try_eval(&format!("({})({whole})", include_str!("../../page/markup.js"))).await;
            report.html = markup.as_str().unwrap_or_default().into();
        }
        PageReport { storage: self.recorded_storage().await, ..report }
    }

    /// Gives the files that the tap's input has asked for the time to arrive, so that the user hears where they went.
    async fn finish_downloads(&self, timeout: Duration, is_last: bool) {
        let Some(downloads) = self.state.borrow().config.downloads.clone() else { return };
        let since_input = self.state.borrow().traffic.since_input().filter(|_| is_last);
        tokio::time::sleep(since_input.map_or(Duration::ZERO, |time| DOWNLOAD_START.saturating_sub(time))).await;
        let is_tab_frame = self.state.borrow().frame_filter();
        // Chrome gives a navigation up before it tells of the download that this has become.
        let since_abandoned = self.state.borrow().traffic.since_abandoned().filter(|_| is_last);
        if let Some(time) = since_abandoned {
            _ = tokio::time::timeout(SHORT_TIMEOUT.saturating_sub(time), downloads.wait_for_start(&is_tab_frame)).await;
        }
        _ = tokio::time::timeout(timeout, downloads.wait_for_finish(&is_tab_frame)).await;
        self.update(|state| state.events.notes.extend(downloads.take_notes(is_tab_frame, true)));
    }
}
