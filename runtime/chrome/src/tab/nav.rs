//! Navigation, waiting for a page to be usable, and screenshots.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page::{
    CaptureScreenshotParams, EnableParams, GetLayoutMetricsParams, NavigateParams, StartScreencastParams,
    StopLoadingParams, StopScreencastParams, Viewport,
};
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_kernel::{NavResult, ScreenshotOptions};
use tap_net::{display_url, parse_url};

use super::exchange::{CANCELLED, network_error};
use super::state::State;
use super::{SHORT_TIMEOUT, Tab};
use crate::connection::{CommandError, Session, text};

/// How long to wait for a navigation that the page has announced to begin.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(3);
const CAPTURE_RETRY_DELAYS_MS: [u64; 5] = [50, 150, 400, 1000, 2000];

impl Tab {
    /// Navigates, and retries once if the tab's first navigation is aborted. A Chrome that has only just started
    /// sometimes does that with no reply from the site.
    pub(super) async fn nav(&self, address: &str) -> Result<NavResult> {
        let is_first = self.state.borrow().traffic.page.is_none();
        match self.nav_once(address).await {
            Err(error) if is_first && error.code == Code::Network && error.message.ends_with(CANCELLED) => {
                self.nav_once(address).await
            }
            outcome => outcome,
        }
    }

    async fn nav_once(&self, address: &str) -> Result<NavResult> {
        let url = parse_url(address, self.url().as_ref())?;
        self.detect_sign_in().await;
        let (timeout, before) = self.update(|state| {
            if url.as_str() != "about:blank" {
                state.policy.hosts.check_page(&url)?;
            }
            (state.refused, state.password_at, state.navigation_announced) = (None, None, None);
            state.traffic.prepare_for_nav(&url);
            state.steps.lock().restart(&url);
            Ok::<_, tap_base::Error>((state.policy.limits.silence, state.commits))
        })?;
        let open = async {
            if before > 0 {
                self.interrupt_if_stuck().await;
            }
            self.update(|state| state.pending_commands += 1);
            let reply = self.session.send(NavigateParams::new(url.as_str())).await;
            self.update(|state| state.pending_commands = state.pending_commands.saturating_sub(1));
            let reply = reply?;
            let failure = text(&reply["errorText"]);
            let proxy = self.state.borrow().config.proxy.clone();
            let failure = &proxy.map_or_else(|| failure.into(), |proxy| proxy.explain(&url, failure));
            // A download or a 204 leaves the tab on the page that it had.
            let stays = failure == CANCELLED || reply["loaderId"].is_null();
            if !stays {
                self.wait_for(|state| state.commits > before).await;
            } else if failure.is_empty() {
                self.wait_at_most(SHORT_TIMEOUT, |state| {
                    state.urls.get(&self.id).is_some_and(|current| current == url.as_str())
                })
                .await;
            }
            let outcome = self.wait_until_ready().await;
            let nav_result = self.state.borrow().traffic.nav_result(text(&reply["loaderId"]), stays);
            let downloads = self.state.borrow().config.downloads.clone();
            // Chrome aborts the navigation before it reports the download, and the run must not end in between.
            if let Some(downloads) = downloads.filter(|_| reply["isDownload"] == true) {
                _ = tokio::time::timeout(SHORT_TIMEOUT, downloads.wait_for_start(|frame| frame == self.id)).await;
            }
            match nav_result {
                Some(nav_result) => outcome.map(|()| nav_result),
                None if failure.is_empty() => {
                    outcome.map(|()| NavResult { url: self.url().unwrap_or(url.clone()), status: None })
                }
                None if stays => outcome.and(Err(network_error(&url, failure))),
                None => Err(self.state.borrow().traffic.failure().unwrap_or_else(|| network_error(&url, failure))),
            }
        };
        self.dismissing_dialogs(tokio::time::timeout(timeout, open)).await.unwrap_or_else(|_| {
            self.session.post(StopLoadingParams {});
            Err(Error::new(Code::Timeout, format!("{} did not load in {} s", display_url(&url), timeout.as_secs_f64())))
        })
    }

    /// Waits until no navigation is under way and the document has been parsed. Fails if the policy has blocked a
    /// request, the tap may not access the page, or the page failed to load.
    pub(super) async fn wait_until_ready(&self) -> Result<()> {
        let timeout = self.state.borrow().policy.limits.silence;
        let usable = |state: &State| !state.parsing && !state.traffic.is_navigating();
        loop {
            let remaining = self
                .state
                .borrow()
                .navigation_announced
                .and_then(|since| ANNOUNCEMENT_TIMEOUT.checked_sub(since.elapsed()));
            self.wait_at_most(remaining.unwrap_or_default(), |state| state.navigation_announced.is_none()).await;
            if !self.wait_at_most(timeout, usable).await {
                return Err(Error::new(Code::Timeout, format!("the page did not load in {} s", timeout.as_secs_f64())));
            }
            if self.state.borrow().navigation_announced.is_none_or(|since| since.elapsed() >= ANNOUNCEMENT_TIMEOUT) {
                break;
            }
        }
        self.update(|state| match state.refused.take().or_else(|| state.traffic.failure()) {
            Some(error) => Err(error),
            None => state.check_frame(&self.id),
        })
    }

    /// Makes a round trip to the page, so that the events caused by the last input have arrived, above all a
    /// navigation.
    pub(super) async fn flush_events(&self) {
        tokio::select! {
            _ = tokio::time::timeout(SHORT_TIMEOUT, self.session.send(EnableParams::default())) => {}
            () = self.wait_for(|state| state.traffic.is_navigating()) => {}
        }
    }

    pub(super) async fn screenshot(&self, shot: &ScreenshotOptions) -> Result<String> {
        self.dismissing_dialogs(async {
            self.wait_until_ready().await?;
            let mut capture = CaptureScreenshotParams::default();
            if shot.full_page {
                let metrics = self.session.send(GetLayoutMetricsParams {}).await?;
                let [width, height] =
                    ["width", "height"].map(|dimension| metrics["cssContentSize"][dimension].as_f64().unwrap_or(1.0));
                capture.clip = Some(Viewport { x: 0.0, y: 0.0, width, height, scale: 1.0 });
                capture.capture_beyond_viewport = Some(true);
            }
            // An external browser renders a background tab only during a screencast.
            let _screencast = (!self.state.borrow().config.is_own_browser).then(|| Screencast::start(&self.session));
            Ok(format!("data:image/png;base64,{}", text(&self.capture(capture).await?["data"])))
        })
        .await
    }

    /// Chrome refuses to capture a tab that has drawn no frame yet, as a new one on a busy machine may not have.
    async fn capture(&self, capture: CaptureScreenshotParams) -> Result<Value> {
        for delay in CAPTURE_RETRY_DELAYS_MS {
            match self.session.send(capture.clone()).await {
                Err(CommandError::Rejected(_)) => tokio::time::sleep(Duration::from_millis(delay)).await,
                outcome => return Ok(outcome?),
            }
        }
        Ok(self.session.send(capture).await?)
    }
}

/// A tiny screencast that runs until it is dropped.
struct Screencast<'a>(&'a Session);

impl<'a> Screencast<'a> {
    fn start(session: &'a Session) -> Self {
        session.post(StartScreencastParams { max_width: Some(16), max_height: Some(16), ..Default::default() });
        Self(session)
    }
}

impl Drop for Screencast<'_> {
    fn drop(&mut self) {
        self.0.post(StopScreencastParams {});
    }
}
