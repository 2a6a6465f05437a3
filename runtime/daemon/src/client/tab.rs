//! A run's lease on a tab in the daemon. Nothing is started until the run asks for what only a browser can do.

use std::sync::Arc;

use parking_lot::Mutex;
use tap_base::{Code, Error, Result};
use tap_chrome::{Call, Launch, Policy};
use tap_kernel::TabStatus;
use tap_library::Home;
use tap_net::{Cookie, MemoryJar};
use tokio::sync::OnceCell;
use url::Url;

use super::connection::DaemonConnection;
use crate::protocol::{BrowserSource, Reply, Request, TabRequest};

pub struct BrowserConfig {
    pub home: Home,
    pub kind: BrowserKind,
    pub tab: TabRequest,
    /// The sites whose requests carry the browser's cookies even before a page is open.
    pub login_sites: Vec<String>,
    /// The cookies of the requests that the run makes before it has a page.
    pub early_cookies: Arc<MemoryJar>,
}

/// Whose browser a run uses.
#[derive(Clone, PartialEq)]
pub enum BrowserKind {
    /// The Chrome that we start.
    Own {
        profile: String,
        headed: bool,
        proxy: Option<Url>,
    },
    /// The one that `--cdp` names.
    Remote(Url),
    Extension,
}

impl BrowserKind {
    pub fn runtime_name(&self) -> &'static str {
        if *self == Self::Extension { "extension" } else { "chrome" }
    }

    /// For our own Chrome this searches for the executable, so it is left until a browser is needed.
    pub(super) fn locate(&self) -> Result<BrowserSource> {
        Ok(match self {
            Self::Own { profile, headed, proxy } => BrowserSource::Own {
                profile: profile.clone(),
                launch: Launch::from_environment(*headed, proxy.as_ref())?.into(),
            },
            Self::Remote(url) => BrowserSource::Remote(url.clone()),
            Self::Extension => BrowserSource::Extension,
        })
    }
}

pub struct RemoteTab {
    pub config: BrowserConfig,
    opened: OnceCell<Opened>,
    pub state: Mutex<TabState>,
}

pub struct Opened {
    pub connection: DaemonConnection,
    pub user_agent: String,
}

#[derive(Default)]
pub struct TabState {
    pub status: TabStatus,
    /// The page to open before the next call.
    pub pending_url: Option<Url>,
    /// Set if the browser or the daemon ended while the run was using it.
    pub lost: Option<Error>,
}

impl RemoteTab {
    pub fn new(config: BrowserConfig) -> Self {
        Self { config, opened: OnceCell::new(), state: Mutex::default() }
    }

    pub fn opened(&self) -> Option<&Opened> {
        self.opened.get()
    }

    pub fn has_page(&self) -> bool {
        self.state.lock().status.has_page
    }

    /// Starts the daemon and the browser on the first call.
    pub async fn connect(&self) -> Result<&DaemonConnection> {
        self.state.lock().status.is_requested = true;
        let open = async || {
            let source = self.config.kind.locate()?;
            let connection = DaemonConnection::open(&self.config.home).await?;
            let user_agent = connection.ask(Request::Open(source, self.config.tab.clone().into())).await?;
            self.state.lock().status.is_started = true;
            Ok::<_, Error>(Opened { connection, user_agent })
        };
        Ok(&self.opened.get_or_try_init(open).await?.connection)
    }

    pub async fn call(&self, call: Call, policy: &Policy) -> Result<Reply> {
        let connection = self.connect().await?;
        let had_page = std::mem::replace(&mut self.state.lock().status.has_page, true);
        if !had_page {
            self.copy_early_cookies().await?;
        }
        let pending_url = self.state.lock().pending_url.take();
        if let Some(url) = pending_url.filter(|_| !matches!(call, Call::Nav(_) | Call::Report { .. })) {
            connection.send(Request::Call(Call::Nav(url.into()), policy.clone().into())).await?.result?;
        }
        let reply = connection.send(Request::Call(call, policy.clone().into())).await?;
        if let Err(error @ Error { code: Code::LoginRequired, .. }) = &reply.result {
            self.state.lock().status.guest_refusal.get_or_insert_with(|| error.clone());
        }
        Ok(reply)
    }

    pub async fn cookies(&self, url: &Url) -> Result<Vec<Cookie>> {
        self.connect().await?.ask(Request::Cookies(url.clone())).await
    }

    /// Copies the early cookies that the browser lacks. A cookie given to an anonymous visitor must never replace the
    /// user's.
    async fn copy_early_cookies(&self) -> Result<()> {
        for cookie in self.config.early_cookies.all() {
            let Some(url) = cookie.url() else { continue };
            if self.cookies(&url).await?.iter().all(|known| known.name != cookie.name) {
                self.connect().await?.ask::<()>(Request::SetCookies(vec![cookie])).await?;
            }
        }
        Ok(())
    }

    /// Remembers an error that means the browser has gone, since a tap may catch it and return rows all the same.
    pub fn note_if_lost(&self, error: &Error) {
        if error.code == Code::NoBrowser && self.opened.initialized() {
            self.state.lock().lost.get_or_insert_with(|| error.clone());
        }
    }
}
