//! One browser: ours through a pipe, or another's through a connection. It touches only the tabs that it is asked for.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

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
    /// `profile` is the folder of its data, and `downloads` that of the files that pages hand it.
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
        // A headless Chrome would call itself by another name than the window that the user signed in at.
        let user_agent = reported.replace("Headless", "");
        let user_agent_override =
            (user_agent != reported).then(|| override_user_agent(&user_agent, text(&version["product"])));
        let config = TabConfig { user_agent_override, proxy, downloads: Some(downloads), popups, is_own_browser: true };
        let headed = launch.window.is_some();
        Ok(Self { connection, session, process: Some(process), user_agent, config, headed, _proxy_task })
    }

    pub async fn connect(endpoint: &Url, timeout: Duration) -> Result<Self> {
        Self::over(websocket::connect(endpoint, timeout).await?).await
    }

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

    /// Opens a tab that no one drives, if there is none. Gives whether it had to.
    pub async fn keep_a_tab(&self) -> Result<bool> {
        let has_no_tabs = self.tabs().await?.is_empty();
        if has_no_tabs {
            self.config.popups.open_tab(&self.session, CreateTargetParams::new("about:blank")).await?;
        }
        Ok(has_no_tabs)
    }

    /// A tab for a replay. It shares nothing with the profile, and what it would send meets a proxy that cannot exist.
    pub async fn sealed_tab(&self) -> Result<Arc<Tab>> {
        let sealed = CreateBrowserContextParams {
            dispose_on_detach: Some(true),
            proxy_server: Some("http://127.0.0.1:0".into()),
            proxy_bypass_list: Some("<-loopback>".into()),
            ..Default::default()
        };
        self.open_isolated_tab(sealed).await
    }

    /// A tab for an installed tap of that source, with none of the profile's cookies or storage.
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

    /// In someone else's browser, the tab opens behind theirs.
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

    /// A tab of the user's, by its id or by part of its address or title. It is never closed.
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

    /// Only the extension answers for it.
    pub fn jar(&self) -> Jar {
        Jar(self.session.clone())
    }

    /// Every cookie of the profile.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        Ok(cookies::from_reply(&self.session.send(storage::GetCookiesParams::default()).await?))
    }

    /// Gives the number that the browser refused. One bad cookie would fail a whole batch, so each goes alone.
    pub async fn set_cookies(&self, cookies: &[Cookie]) -> usize {
        let set = |cookie| self.session.send(storage::SetCookiesParams::new(vec![cookies::to_param(cookie)]));
        futures_util::future::join_all(cookies.iter().map(set)).await.iter().filter(|result| result.is_err()).count()
    }

    /// For a browser that no longer answers.
    pub fn disconnect(&self) {
        self.connection.close();
    }

    /// Ends our own Chrome, and only leaves another's.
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

/// A name with no client hints beside it would take those away.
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
