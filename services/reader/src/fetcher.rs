//! Fetches and renders pages outside any tap, with the same logins, rate limits and rule on private addresses as a tap.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tap_base::{Code, Error, Result};
use tap_kernel::Logins;
use tap_library::TapFile;
use tap_net::{
    Client, Effects, Head, Hosts, Network, NetworkConfig, Proxies, Reply, Request, RequestPolicy, shares_cookies,
};
use tap_runner::{Observer, Options, Purpose, RateLimiter, Requester, RunRequest, Runner, Tabs};
use url::Url;

pub struct PageFetcher {
    runner: Arc<Runner>,
    pub options: Options,
    /// Whether the default rate limit applies even where there is no login.
    pub is_rate_limited: bool,
    client: Arc<Client>,
    hosts: Hosts,
    /// The browser holds the cookies of sites with a login, and the `http` tab those of the others.
    tabs: Tabs,
    rate_limiter: Arc<RateLimiter>,
    /// The addresses that the user gave with a name and a password, for basic authentication.
    logins: Vec<Url>,
}

/// A page as a browser shows it.
pub struct RenderedPage {
    pub head: Head,
    pub html: String,
    pub runtime: Option<String>,
    pub warnings: Vec<String>,
}

impl PageFetcher {
    /// `named` are the addresses that the user gave, which may be private.
    pub fn new(runner: &Arc<Runner>, options: Options, named: &[Url]) -> Result<Self> {
        let logins =
            named.iter().filter(|url| !url.username().is_empty() || url.password().is_some()).cloned().collect();
        let named: Vec<_> = named.iter().filter_map(|url| url.host_str().map(Into::into)).collect();
        Ok(Self {
            client: options
                .target
                .proxy
                .as_ref()
                .map_or(runner.client.clone(), |proxy| Client::with_proxies(Proxies::only(proxy)).into()),
            hosts: Hosts::new(Some(&["*".into()]))?.named(&named)?,
            tabs: options.tabs(&runner.home, "web", "read")?,
            rate_limiter: runner.rate_limiter(&options).into(),
            runner: runner.clone(),
            is_rate_limited: false,
            logins,
            options,
        })
    }

    /// The address with the user's name and password, if those are for its origin, or for that once it has moved to https.
    fn with_login(&self, url: &Url) -> Option<Url> {
        let is_upgrade = |known: &Url| {
            url.scheme() == "https" && url.host() == known.host() && url.port().or(known.port()).is_none()
        };
        let known = self.logins.iter().find(|known| known.origin() == url.origin() || is_upgrade(known))?;
        let mut url = url.clone();
        url.set_username(known.username()).and(url.set_password(known.password())).ok().map(|()| url)
    }

    /// Whether a request there, or a page that is rendered, may be made as the user.
    pub async fn may_have_login(&self, url: &Url) -> bool {
        match &self.tabs.browser.info().logins {
            _ if self.with_login(url).is_some() => true,
            Logins::Listed(sites) => sites.iter().any(|site| shares_cookies(site, url)),
            Logins::InCookies => self.tabs.browser.has_login(url).await,
            Logins::Unknown => true,
        }
    }

    /// Returns the options with the slower of the site's rate and the user's. A user's rate of 0 turns off both.
    fn options_with_rate(&self, site_rate: Option<f64>) -> Options {
        Options { rate: self.options.rate.into_iter().chain(site_rate).reduce(f64::min), ..self.options.clone() }
    }

    /// Sends a request. `check` is called with the body's size as it grows, and can abort the download by failing.
    pub async fn get(
        &self,
        request: &Request,
        rate: Option<f64>,
        check: fn(&Head, usize) -> Result<()>,
    ) -> Result<Reply> {
        let has_login = self.tabs.browser.has_login(&request.url).await;
        let policy = ReaderPolicy {
            rate_limiter: self.runner.rate_limiter(&self.options_with_rate(rate)),
            requester: Requester { is_limited: has_login || self.is_rate_limited, ..Requester::default() },
            refusals: self.rate_limiter.clone(),
        };
        let network = Network::new(NetworkConfig {
            client: self.client.clone(),
            jar: if has_login { self.tabs.browser.clone() } else { self.tabs.http() }.cookie_jar(),
            hosts: self.hosts.clone(),
            policy: Arc::new(policy),
            limits: self.options.limits(),
            effects: Effects::default(),
            tape: None,
            progress: self.options.progress.clone(),
        });
        let url = self.with_login(&request.url).unwrap_or(request.url.clone());
        network
            .open_watched(&Request { url, ..request.clone() }, &|chunk| {
                check(chunk.head, chunk.offset + chunk.bytes.len())
            })
            .await
    }

    /// Loads the page in a browser, and returns it once its scripts have finished and `selector` has had time to match.
    pub async fn render(&self, url: &Url, selector: Option<&str>, rate: Option<f64>) -> Result<RenderedPage> {
        self.hosts.check(url)?;
        let observer = Observer::default();
        let options = Options {
            observer: Some(observer.clone()),
            purpose: Purpose::Render,
            strict: false,
            ..self.options_with_rate(rate).in_browser()
        };
        // With an explicit rate or a login, the run applies the rate limit itself.
        if self.is_rate_limited && options.rate.is_none() && !self.tabs.browser.has_login(url).await {
            self.rate_limiter
                .wait(url, Requester { is_limited: true, is_browser: true, ..Requester::default() })
                .await?;
        }
        let args = [
            ("url".into(), json!(self.with_login(url).as_ref().unwrap_or(url))),
            ("selector".into(), json!(selector.unwrap_or_default())),
            ("settle".into(), json!(options.limits().settle.as_secs_f64())),
        ];
        let file = TapFile::command("web", "read", "render.tap.js", |_| Some(include_str!("../render.tap.js")));
        let request = RunRequest { args: args.into_iter().collect(), options, ..RunRequest::default() };
        let mut report = self.runner.run(self.runner.load(file).await?, request).await?;
        let page = observer.lock().take();
        let head = page.ok_or_else(|| Error::new(Code::Network, "the browser has no page at that address"))?.head;
        let row = report.rows.pop().unwrap_or_default();
        report.warnings.extend(row.get("warning").and_then(|warning| warning.as_str()).map(Into::into));
        let html = row.get("html").map(tap_runner::plain).unwrap_or_default();
        Ok(RenderedPage { head, html, runtime: report.runtime, warnings: report.warnings })
    }

    /// Begins the origin's cooldown if the error shows that the origin refused the request.
    pub async fn begin_cooldown(&self, url: &Url, error: &Error) {
        if error.status.is_some() {
            self.rate_limiter.refused(url, None, Requester::default());
            self.rate_limiter.begin_cooldown(error, false).await;
        }
    }
}

struct ReaderPolicy {
    rate_limiter: RateLimiter,
    requester: Requester,
    /// The fetcher's own limiter, which outlives this request and may begin a cooldown.
    refusals: Arc<RateLimiter>,
}

#[async_trait]
impl RequestPolicy for ReaderPolicy {
    async fn allows(&self, _: &Url) -> bool {
        false
    }

    async fn rate_limit(&self, url: &Url) -> Result<()> {
        self.rate_limiter.wait(url, self.requester).await
    }

    fn refused(&self, url: &Url, wait: Option<Duration>) {
        self.refusals.refused(url, wait, self.requester);
    }
}
