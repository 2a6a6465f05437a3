//! Pages for a caller that is no tap, with the logins, the pace and the rule on private addresses that a tap would have.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tap_base::{Code, Error, Result};
use tap_daemon::{BrowserHandle, BrowserKind};
use tap_library::TapFile;
use tap_net::{Client, CookieJar, Head, Hosts, MemoryJar, Network, Reply, Request, RequestPolicy};
use tap_runner::{Observer, Options, RateLimiter, RunRequest, Runner};
use url::Url;

pub struct PageFetcher {
    runner: Arc<Runner>,
    pub options: Options,
    /// Whether it is paced even where it has no login.
    pub is_paced: bool,
    client: Arc<Client>,
    hosts: Hosts,
    /// The cookies of sites with a login, and of the others.
    browser: Arc<BrowserHandle>,
    jar: Arc<MemoryJar>,
    rate_limiter: Arc<RateLimiter>,
}

/// A page as a browser shows it.
pub struct RenderedPage {
    pub head: Head,
    pub html: String,
    pub runtime: Option<&'static str>,
    pub warnings: Vec<String>,
}

impl PageFetcher {
    /// `named` are the addresses that the user gave, which may be private.
    pub fn new(runner: &Arc<Runner>, options: Options, named: &[Url]) -> Result<Self> {
        let named: Vec<_> = named.iter().filter_map(|it| it.host_str().map(Into::into)).collect();
        let jar = Arc::<MemoryJar>::default();
        Ok(Self {
            client: options.proxy.clone().map_or(runner.client.clone(), |it| Client::through(it).into()),
            hosts: Hosts::new(Some(&["*".into()]))?.named(&named)?,
            browser: options.browser(&runner.home, ["web", "read"], jar.clone())?.into(),
            rate_limiter: RateLimiter::new(runner, options.rate, None).into(),
            runner: runner.clone(),
            is_paced: false,
            options,
            jar,
        })
    }

    /// Whether a request there, or a page that is rendered, may be made as the user.
    pub async fn may_have_login(&self, url: &Url) -> bool {
        let shares_login = self.browser.logins().iter().any(|site| tap_net::shares_cookies(site, url));
        shares_login || self.browser.place == BrowserKind::Remote || self.browser.has_login(url).await
    }

    /// The slower of the site's and the user's. The user's 0 ends both.
    fn rate(&self, sites: Option<f64>) -> Option<f64> {
        self.options.rate.into_iter().chain(sites).reduce(f64::min)
    }

    /// `check` sees the reply's size as it grows, and may end it.
    pub async fn get(
        &self,
        request: &Request,
        rate: Option<f64>,
        check: fn(&Head, usize) -> Result<()>,
    ) -> Result<Reply> {
        let has_login = self.browser.has_login(&request.url).await;
        let jar: Arc<dyn CookieJar> = if has_login { self.browser.clone() } else { self.jar.clone() };
        let gate = Turn {
            rate_limiter: RateLimiter::new(&self.runner, self.rate(rate), None),
            is_paced: has_login || self.is_paced,
            refusals: self.rate_limiter.clone(),
        };
        let network = Network::new(self.client.clone(), jar, self.hosts.clone(), self.options.limits());
        network.with(Some(Arc::new(gate)), None, None).open_while(request, check).await
    }

    /// Once its scripts have settled, and `selector` matches if it is going to.
    pub async fn render(&self, url: &Url, selector: Option<&str>, rate: Option<f64>) -> Result<RenderedPage> {
        self.hosts.check(url)?;
        let (rate, observer) = (self.rate(rate), Observer::default());
        let options = Options {
            rate,
            observer: Some(observer.clone()),
            probing: true,
            tidies: true,
            strict: false,
            ..self.options.clone().in_browser()
        };
        if self.is_paced && options.rate.is_none() && !self.browser.has_login(url).await {
            self.rate_limiter.turn(url, true, true).await?;
        }
        let args = [
            ("url".into(), json!(url)),
            ("selector".into(), json!(selector.unwrap_or_default())),
            ("settle".into(), json!(options.limits().settle.as_secs_f64())),
        ]
        .into_iter()
        .collect();
        let file = TapFile::command("web", "read", "render.tap.js", |_| Some(include_str!("../render.tap.js")));
        let tap = self.runner.load(file).await?;
        let mut report = self.runner.run(tap, RunRequest { args, options, ..RunRequest::default() }).await?;
        let seen = observer.lock().take();
        let head = seen.ok_or_else(|| Error::new(Code::Network, "the browser has no page at that address"))?.head;
        let row = report.rows.pop().unwrap_or_default();
        report.warnings.extend(row.get("warning").and_then(|it| it.as_str()).map(Into::into));
        Ok(RenderedPage {
            head,
            html: row.get("html").map(tap_runner::plain).unwrap_or_default(),
            runtime: report.runtime,
            warnings: report.warnings,
        })
    }

    /// Begins the origin's rest, if the error is its refusal.
    pub async fn rest(&self, url: &Url, error: &Error) {
        if error.status.is_some() {
            self.rate_limiter.refused(url, None);
            self.rate_limiter.conclude(error, false).await;
        }
    }
}

struct Turn {
    rate_limiter: RateLimiter,
    is_paced: bool,
    refusals: Arc<RateLimiter>,
}

#[async_trait]
impl RequestPolicy for Turn {
    async fn allows(&self, _: &Url) -> bool {
        false
    }

    async fn pace(&self, url: &Url) -> Result<()> {
        self.rate_limiter.turn(url, self.is_paced, false).await
    }

    fn refused(&self, url: &Url, wait: Option<std::time::Duration>) {
        self.refusals.refused(url, wait);
    }
}
