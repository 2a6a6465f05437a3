//! A browser: either a Chrome that we launched and drive through a pipe, or an external one that we connect to. It
//! attaches only to the tabs that it is asked for.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::browser::{CloseParams, GetVersionParams};
use chromiumoxide::cdp::browser_protocol::emulation::SetUserAgentOverrideParams;
use chromiumoxide::cdp::browser_protocol::storage;
use chromiumoxide::cdp::browser_protocol::target::{CreateBrowserContextParams, CreateTargetParams, GetTargetsParams};
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};
use tap_net::Cookie;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::connection::{CommandError, Listeners, Session, text};
use crate::downloads::Downloads;
use crate::popups::Popups;
use crate::process::Process;
use crate::proxy::Proxy;
use crate::snap::UploadCopies;
use crate::tab::TabConfig;
use crate::{Connection, Jar, Launch, Tab, cookies, websocket};

pub struct Browser {
    pub connection: Arc<Connection>,
    session: Session,
    process: Option<Process>,
    pub user_agent: String,
    config: TabConfig,
    headed: bool,
    /// Keeps the proxy of our own Chrome running.
    _proxy_task: Option<AbortOnDropHandle<()>>,
}

/// A tab, as the browser lists it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub target_id: String,
    pub url: String,
    pub title: String,
    pub opener_id: Option<String>,
}

impl Browser {
    /// Starts our own Chrome. It keeps its data in the `profile` folder, and saves downloads to `downloads`.
    pub async fn launch(launch: &Launch, profile: &Path, downloads: &Path, timeout: Duration) -> Result<Self> {
        let proxy = if launch.has_routing_flags() {
            None
        } else {
            Some(Proxy::start(&launch.proxies, launch.window.is_some()).await.map_err(|error| {
                Error::new(Code::NoBrowser, format!("cannot open a loopback port for the browser: {error}"))
                    .hint("Check that the loopback interface is up, and the limit on open files.")
            })?)
        };
        let (proxy, _proxy_task) = proxy.unzip();
        let folder = launch.snap.as_ref().map_or(Ok(profile.into()), |snap| snap.data_folder(profile));
        let profile = &folder.map_err(|error| {
            Error::new(Code::NoBrowser, format!("cannot make a folder that the browser's snap can open: {error}"))
                .hint("Check the rights to ~/snap, or set TAP_CHROME to a browser that is not a snap.")
        })?;
        let (process, connection) = Process::start(launch, profile, proxy.as_ref().map(|proxy| proxy.port)).await?;
        let session = connection.session(None);
        let Ok(Ok(version)) = tokio::time::timeout(timeout, session.send(GetVersionParams {})).await else {
            let message = format!("{} did not start: {}", launch.executable.display(), process.stderr_tail());
            return Err(Error::new(Code::NoBrowser, message.trim_end_matches([':', ' ']))
                .hint("Check that the browser runs by itself, and check TAP_CHROME and TAP_CHROME_ARGS."));
        };
        let (downloads, popups) = (Downloads::start(&session, profile, downloads), Arc::<Popups>::default());
        session.listen(Arc::new(Listeners(vec![downloads.clone(), popups.clone()])));
        let reported = text(&version["userAgent"]);
        // Headless Chrome's user agent would differ from that of the window in which the user signed in.
        let user_agent = reported.replace("Headless", "");
        let user_agent_override =
            (user_agent != reported).then(|| override_user_agent(&user_agent, text(&version["product"])));
        let headed = launch.window.is_some();
        let last_switch = (!headed).then(|| Arc::new(Instant::now().into()));
        let config = TabConfig {
            user_agent_override,
            proxy,
            downloads: Some(downloads),
            upload_copies: launch.snap.clone().map(|snap| UploadCopies::new(snap, profile).into()),
            popups,
            is_own_browser: true,
            last_switch,
        };
        Ok(Self { connection, session, process: Some(process), user_agent, config, headed, _proxy_task })
    }

    /// Connects to the DevTools endpoint of a browser that is already running.
    pub async fn connect(endpoint: &Url, timeout: Duration) -> Result<Self> {
        Self::over(websocket::connect(endpoint, timeout).await?).await
    }

    /// Wraps an open connection to an external browser.
    pub async fn over(connection: Arc<Connection>) -> Result<Self> {
        let session = connection.session(None);
        let user_agent = text(&session.send(GetVersionParams {}).await?["userAgent"]).into();
        Ok(Self {
            connection,
            session,
            process: None,
            user_agent,
            config: TabConfig::default(),
            headed: false,
            _proxy_task: None,
        })
    }

    pub fn is_alive(&self) -> bool {
        !self.connection.is_closed()
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.as_ref().map(|process| process.id)
    }

    pub async fn new_tab(&self) -> Result<Arc<Tab>> {
        self.open_tab(None).await
    }

    /// Opens a blank tab, without attaching to it, if the browser has no tabs. Returns whether it opened one.
    pub async fn ensure_one_tab(&self) -> Result<bool> {
        let has_no_tabs = self.tabs().await?.is_empty();
        if has_no_tabs {
            self.config.popups.open_tab(&self.session, CreateTargetParams::new("about:blank")).await?;
        }
        Ok(has_no_tabs)
    }

    /// Opens a tab for a replay. It shares nothing with the profile, and its proxy is at port 0, so no request can
    /// leave.
    pub async fn replay_tab(&self) -> Result<Arc<Tab>> {
        let sealed = CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: Some("http://127.0.0.1:0".into()),
            proxy_bypass_list: Some("<-loopback>".into()),
            ..Default::default()
        };
        self.open_isolated_tab(sealed).await
    }

    /// Opens a tab for an installed tap from `source`, with none of the profile's cookies or storage.
    pub async fn guest_tab(&self, source: &str) -> Result<Arc<Tab>> {
        let context = CreateBrowserContextParams { dispose_on_detach: Some(true), ..Default::default() };
        self.open_isolated_tab(context).await.inspect(|tab| tab.set_guest(Some(source.into())))
    }

    async fn open_isolated_tab(&self, context: CreateBrowserContextParams) -> Result<Arc<Tab>> {
        let context = self.session.send(context).await?;
        let context = text(&context["browserContextId"]);
        if let Some(downloads) = &self.config.downloads {
            downloads.enable_for(&self.session, Some(context));
        }
        self.open_tab(Some(context)).await.inspect(|tab| tab.set_browser_context(context))
    }

    /// Opens a tab in a browser context, or else in the default one. In an external browser it opens in the background.
    async fn open_tab(&self, context: Option<&str>) -> Result<Arc<Tab>> {
        let created = self.config.popups.open_tab(
            &self.session,
            CreateTargetParams {
                background: Some(!self.headed && self.process.is_none()),
                browser_context_id: context.map(|id| id.to_owned().into()),
                ..CreateTargetParams::new("about:blank")
            },
        );
        let created = created.await.map_err(|failure| match failure {
            CommandError::Rejected(why) => {
                Error::new(Code::Unsupported, format!("the browser opens no new tab: {why}"))
                    .hint("Name one of its own with --tab. `tap page tabs` lists them.")
            }
            other => other.into(),
        })?;
        let id = text(&created["targetId"]);
        Tab::attach(&self.session, id, true, self.config.clone()).await
    }

    /// Attaches to one of the user's tabs, found by its id or by part of its URL or title. We never close such a tab.
    pub async fn borrow_tab(&self, name: &str) -> Result<Arc<Tab>> {
        let mut tabs = self.tabs().await?;
        tabs.retain(|tab| {
            tab.target_id.eq_ignore_ascii_case(name) || tab.url.contains(name) || tab.title.contains(name)
        });
        let [tab] = tabs.as_slice() else {
            return Err(Error::new(Code::Usage, format!("{} tabs match --tab {name}", tabs.len()))
                .hint("Give the id of one. `tap page tabs` lists them."));
        };
        Tab::attach(&self.session, &tab.target_id, false, TabConfig::default()).await
    }

    pub async fn tabs(&self) -> Result<Vec<Target>> {
        tabs(&self.session).await
    }

    /// The browser-level cookie jar. Only the extension answers its commands outside a tab's session.
    pub fn jar(&self) -> Jar {
        Jar(self.session.clone())
    }

    /// Every cookie of the profile.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(cookies::from_reply(&self.session.send(storage::GetCookiesParams::default()).await?))
    }

    /// Sets cookies, and returns how many the browser rejected. One bad cookie would fail a whole batch, so each is
    /// sent alone.
    pub async fn set_cookies(&self, cookies: &[Cookie]) -> usize {
        let set = |cookie| self.session.send(storage::SetCookiesParams::new(vec![cookies::to_param(cookie)]));
        futures_util::future::join_all(cookies.iter().map(set)).await.iter().filter(|result| result.is_err()).count()
    }

    /// Closes the connection without waiting, for a browser that no longer answers.
    pub fn disconnect(&self) {
        self.connection.close();
    }

    /// Shuts down our own Chrome. An external browser is only disconnected.
    pub async fn close(&self) {
        if let Some(process) = &self.process {
            self.session.post(CloseParams {});
            process.wait_or_kill().await;
        }
        self.connection.close();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.connection.close();
    }
}

/// Builds a user agent override. It includes client hints, because an override without them would turn them off.
fn override_user_agent(user_agent: &str, product: &str) -> SetUserAgentOverrideParams {
    let major = product.split(['/', '.']).nth(1).unwrap_or_default();
    let hints = serde_json::json!({
        "brands": [{ "brand": "Chromium", "version": major }, { "brand": "Not.A/Brand", "version": "99" }],
        "platform": tap_platform::NAME, "platformVersion": "", "architecture": "", "model": "", "mobile": false,
    });
    SetUserAgentOverrideParams {
        user_agent_metadata: serde_json::from_value(hints).ok(),
        ..SetUserAgentOverrideParams::new(user_agent)
    }
}

pub(crate) async fn tabs(browser: &Session) -> Result<Vec<Target>> {
    let targets = browser.send(GetTargetsParams::default()).await?;
    let pages = targets["targetInfos"].as_array().into_iter().flatten().filter(|target| target["type"] == "page");
    Ok(pages.filter_map(|target| Target::deserialize(target).ok()).collect())
}
