//! The policy on each request of a running tap: asking for a new host, and waiting for the rate limit.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tap_base::Result;
use tap_kernel::{Logins, Runtime};
use tap_library::Home;
use tap_net::{RequestPolicy, authority};
use url::Url;

use super::consent::{Answer, Consent, Question};
use super::grants::Grants;
use super::rate_limit::{RateLimiter, Requester};

pub struct TapRequests {
    pub home: Home,
    pub consent: Consent,
    /// The tap's full id, which a grant is kept under.
    pub tap: String,
    /// Set if the tap runs in a browser, or with a browser's logins.
    pub browser: Option<Arc<dyn Runtime>>,
    pub rate_limiter: Option<Arc<RateLimiter>>,
    /// What is known of the tap before it sends anything.
    pub requester: Requester,
    /// Whether the user allowed each host that was asked for. The lock is held while asking, so a host is asked for
    /// once.
    pub answers: tokio::sync::Mutex<HashMap<String, bool>>,
}

#[async_trait]
impl RequestPolicy for TapRequests {
    async fn allows(&self, url: &Url) -> bool {
        // Over MCP a question may restart the call, which is unsafe now that the tap is running.
        let Some(prompter) = self.consent.prompter.as_ref().filter(|_| !self.consent.agent) else { return false };
        let (host, mut answers) = (authority(url).to_owned(), self.answers.lock().await);
        if let Some(is_allowed) = answers.get(&host) {
            return *is_allowed;
        }
        let question = Question::Host { tap: self.tap.clone(), host: host.clone() };
        let answer = prompter.ask(&question).await.unwrap_or(Answer::No);
        if answer == Answer::Always {
            _ = Grants::change(&self.home, |grants| {
                grants.hosts.entry(self.tap.clone()).or_default().insert(host.clone())
            });
        }
        *answers.entry(host).or_insert(answer != Answer::No)
    }

    async fn rate_limit(&self, url: &Url) -> Result<()> {
        let Some(rate_limiter) = &self.rate_limiter else { return Ok(()) };
        let may_have_login = match &self.browser {
            Some(browser) if matches!(browser.info().logins, Logins::Unknown) => !browser.info().is_guest,
            Some(browser) => browser.has_login(url).await,
            None => false,
        };
        rate_limiter
            .wait(url, Requester { is_limited: may_have_login, is_browser: self.browser.is_some(), ..self.requester })
            .await
    }

    fn refused(&self, url: &Url, wait: Option<Duration>) {
        if let Some(rate_limiter) = &self.rate_limiter {
            rate_limiter.refused(url, wait, self.requester);
        }
    }

    async fn back_off(&self, url: &Url, wait: Duration) {
        if let Some(rate_limiter) = &self.rate_limiter {
            rate_limiter.back_off(url, wait).await;
        }
    }
}
