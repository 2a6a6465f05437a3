//! What a tab reports to the runner, so that a run in a browser is validated like one on the `http` runtime.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tap_base::Error;
use tap_net::Attempt;
use tap_net::tape::TapeEntry;
use tap_net::wall::PageSnapshot;

use super::{Exchange, SHORT_TIMEOUT, Tab};

/// How long after a click Chrome may take to begin the download of a file that the page generates.
const DOWNLOAD_START: Duration = Duration::from_millis(200);

/// What has happened since the last call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TabEvents {
    /// Notes for the user.
    pub notes: Vec<String>,
    /// The outcomes of the requests that the tap is responsible for.
    pub attempts: Vec<Attempt>,
    /// The number of writes that have been sent and not answered.
    pub open_writes: usize,
    /// For a recording: its entries, and the values that must stay out of it.
    pub recorded: Vec<TapeEntry>,
    pub secrets: Vec<String>,
}

/// The state of a tab's page, from which the runner tells whether the site blocked or failed the run.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PageReport {
    pub page: Option<Exchange>,
    /// The page's markup. It is empty if the page has too many links to be a wall, unless it was asked for regardless.
    pub html: String,
    /// An error that the site's own API returned to the page.
    pub refusal: Option<Error>,
    /// The error for a request that the tap triggered and the policy blocked.
    pub refused: Option<Error>,
    /// The error for a page whose body was cut off.
    pub broken: Option<Error>,
    /// For a recording: the origin, and its local storage.
    pub storage: Option<(String, BTreeMap<String, String>)>,
}

impl PageReport {
    /// The page as wall detection needs it. `read` is whether the tap ran a script on the page.
    pub fn snapshot(&self, read: bool) -> Option<PageSnapshot> {
        let head = self.page.as_ref()?.head()?;
        Some(PageSnapshot { html: if head.is_html() { &self.html } else { "" }.into(), head, read })
    }
}

impl Tab {
    pub fn events(&self) -> TabEvents {
        let notes = self.take_notes();
        let mut events = self.update(|state| TabEvents {
            notes,
            open_writes: state.traffic.open_writes(&state.policy),
            ..std::mem::take(&mut state.events)
        });
        let windows: Vec<_> = self.state.borrow().windows.attached.values().cloned().collect();
        for window in windows {
            let TabEvents { notes, attempts, open_writes, .. } = window.events();
            events.notes.extend(notes);
            events.attempts.extend(attempts);
            events.open_writes += if window.is_open() { open_writes } else { 0 };
        }
        events
    }

    pub fn take_notes(&self) -> Vec<String> {
        self.update(|state| {
            let downloads =
                state.config.downloads.as_ref().map(|downloads| downloads.take_notes(state.frame_filter(), false));
            [std::mem::take(&mut state.events.notes), downloads.unwrap_or_default()].concat()
        })
    }

    /// Reports on the page. It first waits for writes and navigations, since a tap may end with the click that submits
    /// a form, and the tab must not close meanwhile.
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

    /// Waits for the downloads that the tap's input triggered, so that the user is told where they were saved.
    async fn finish_downloads(&self, timeout: Duration, is_last: bool) {
        let Some(downloads) = self.state.borrow().config.downloads.clone() else { return };
        let since_input = self.state.borrow().traffic.since_input().filter(|_| is_last);
        tokio::time::sleep(since_input.map_or(Duration::ZERO, |time| DOWNLOAD_START.saturating_sub(time))).await;
        let is_tab_frame = self.state.borrow().frame_filter();
        // When a navigation becomes a download, Chrome aborts the navigation before it reports the download.
        let since_abandoned = self.state.borrow().traffic.since_abandoned().filter(|_| is_last);
        if let Some(time) = since_abandoned {
            _ = tokio::time::timeout(SHORT_TIMEOUT.saturating_sub(time), downloads.wait_for_start(&is_tab_frame)).await;
        }
        _ = tokio::time::timeout(timeout, downloads.wait_for_finish(&is_tab_frame)).await;
        self.update(|state| state.events.notes.extend(downloads.take_notes(is_tab_frame, true)));
    }
}
