//! One run's lease on a tab.
//!
//! A run that names a session waits for that session's tab. One that names none gets a tab of its own if it begins with
//! `nav`, and otherwise the tab that its site's last tap left open. A guest's tab shares nothing with the profile, so a
//! session's tab is replaced when a guest follows anyone else with `nav`, or the other way round.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_chrome::{Call, Connection, Jar, Policy, SessionSteps, Tab, TabEvents, TapeMode};
use tap_net::{Hosts, cookie_site};
use tokio::sync::{OnceCell, OwnedRwLockReadGuard};
use url::Url;

use super::instance::{BrowserGuard, Instance, SessionGuard};
use crate::Login;
use crate::protocol::TabRequest;

/// The session of `tap page`.
const DEFAULT_SESSION: &str = "default";
const TAB_POLL: Duration = Duration::from_millis(10);

pub struct Lease {
    pub instance: Arc<Instance>,
    tab_request: TabRequest,
    tab: OnceCell<Arc<Tab>>,
    /// A blank tab, through which a run that has opened no page reads and sets cookies.
    blank: OnceCell<Arc<Tab>>,
    state: Mutex<LeaseState>,
}

#[derive(Default)]
struct LeaseState {
    browser_guard: Option<OwnedRwLockReadGuard<()>>,
    session_guard: Option<SessionGuard>,
    notes: Vec<String>,
    popup_entry: Option<PopupEntry>,
}

/// A run's line in the extension's popup.
struct PopupEntry {
    connection: Arc<Connection>,
    run: u64,
}

impl Drop for PopupEntry {
    fn drop(&mut self) {
        drop(self.connection.ask("Tap.end", json!({ "run": self.run })));
    }
}

impl Lease {
    /// Begins a lease, without a tab yet. The extension shows the run in its popup, and refuses it while paused.
    pub async fn new(BrowserGuard(instance, browser_guard): BrowserGuard, tab_request: TabRequest) -> Result<Self> {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let mut state = LeaseState { browser_guard: Some(browser_guard), ..LeaseState::default() };
        if instance.is_extension() {
            let (connection, run) = (instance.browser.connection.clone(), RUNS.fetch_add(1, Ordering::Relaxed));
            let begun = connection
                .ask("Tap.begin", json!({ "run": run, "name": format!("{} {}", tab_request.site, tab_request.name) }));
            state.popup_entry = Some(PopupEntry { connection, run });
            begun.await?;
        }
        Ok(Self { instance, tab_request, tab: OnceCell::new(), blank: OnceCell::new(), state: state.into() })
    }

    pub async fn call(&self, call: Call, policy: Policy) -> Result<Value> {
        let navigates = matches!(call, Call::Nav(_));
        self.tab.get_or_try_init(|| self.open_tab(navigates, &policy.hosts)).await?.call(call, policy).await
    }

    pub fn tab(&self) -> Option<&Arc<Tab>> {
        self.tab.get()
    }

    /// Resolves once the run has a tab and has set off a write in it.
    pub async fn first_write(&self) {
        loop {
            match self.tab.get() {
                Some(tab) => return tab.first_write().await,
                None => tokio::time::sleep(TAB_POLL).await,
            }
        }
    }

    pub async fn jar(&self) -> Result<Jar> {
        let tab = match self.tab.get() {
            Some(tab) => tab,
            None if self.instance.is_extension() => return Ok(self.instance.browser.jar()),
            None if self.tab_request.tab.is_some() || self.replays() || self.tab_request.guest.is_some() => {
                let (navigates, any) = (self.tab_request.guest.is_some(), Hosts::default());
                self.tab.get_or_try_init(|| self.open_tab(navigates, &any)).await?
            }
            None => self.blank.get_or_try_init(|| self.instance.new_tab()).await?,
        };
        Ok(tab.jar())
    }

    pub fn events(&self) -> Option<TabEvents> {
        let mut events = self.tab.get()?.events();
        events.notes.append(&mut self.state.lock().notes);
        Some(events)
    }

    fn site_session(&self) -> String {
        format!("site:{}", self.tab_request.site)
    }

    /// Returns the session whose tab the run uses, or `None` if it gets a new tab. `navigates` is whether it begins
    /// with `nav`.
    fn session_name(&self, navigates: bool) -> Option<String> {
        let (TabRequest { session, tab, .. }, site) = (&self.tab_request, &*self.site_session());
        let left_open = || {
            [site, DEFAULT_SESSION]
                .into_iter()
                .find(|name| self.instance.session_names().iter().any(|open| open == name))
        };
        let borrowed = || tab.as_ref().map(|name| format!("tab {name}"));
        session.clone().or_else(borrowed).or_else(|| left_open().filter(|_| !navigates).map(Into::into))
    }

    fn replays(&self) -> bool {
        matches!(self.tab_request.tape_mode, Some(TapeMode::Replay(_)))
    }

    async fn open_tab(&self, navigates: bool, hosts: &Hosts) -> Result<Arc<Tab>> {
        let tab = if self.replays() {
            self.instance.browser.replay_tab().await?
        } else {
            self.reuse_or_open_tab(navigates, hosts).await?
        };
        if let Some(tape_mode) = &self.tab_request.tape_mode {
            tab.tape(tape_mode.clone());
        }
        Ok(tab)
    }

    /// Locks the session whose tab the run uses, if any. Fails for a guest that would act on a page that its source did
    /// not open.
    async fn wait_for_session(&self, navigates: bool, hosts: &Hosts) -> Result<Option<(String, SessionGuard)>> {
        let wants_users_page = || Error::new(Code::LoginRequired, "the tap acts on a page that the user has open");
        let guest = self.tab_request.guest.as_ref();
        if guest.is_some_and(|guest| self.tab_request.tab.is_some() || (guest.caller_has_page && !navigates)) {
            return Err(wants_users_page());
        }
        let Some(name) = self.session_name(navigates) else { return Ok(None) };
        let session_guard = self.instance.lock_session(&name).await;
        let is_others = |tab: &&Arc<Tab>| guest.is_some_and(|guest| tab.guest().as_ref() != Some(&guest.source));
        let others_page = session_guard
            .as_ref()
            .filter(|tab| !navigates && tab.is_open())
            .filter(is_others)
            .and_then(|tab| tab.url());
        match others_page.filter(Url::has_host) {
            Some(url) => Err(hosts.check(&url).err().unwrap_or_else(wants_users_page)),
            None => Ok(Some((name, session_guard))),
        }
    }

    async fn reuse_or_open_tab(&self, navigates: bool, hosts: &Hosts) -> Result<Arc<Tab>> {
        let (session, mut session_guard) = self.wait_for_session(navigates, hosts).await?.unzip();
        let kept = session_guard.as_mut().and_then(|guard| guard.take());
        let guest = self.tab_request.guest.as_ref().map(|guest| guest.source.clone());
        let fits = |tab: &Tab| if guest.is_some() { tab.guest() == guest } else { !(tab.is_isolated() && navigates) };
        let tab = match (kept, &self.tab_request.tab) {
            (Some(tab), None) if tab.is_open() && fits(&tab) => tab,
            (old, named) => {
                if let Some(old) = old {
                    old.close().await;
                }
                if let (Some(name), Some(lock)) = (&session, &self.tab_request.owner_lock) {
                    self.instance.close_after_owner(name.clone(), lock.clone());
                }
                match (named, &guest) {
                    (_, Some(source)) => self.instance.guest_tab(source).await?,
                    (Some(name), None) => self.instance.browser.borrow_tab(name).await?,
                    (None, None) => self.instance.new_tab().await?,
                }
            }
        };
        tab.set_guest(guest);
        if let Some(session_guard) = &mut session_guard {
            **session_guard = Some(self.instance.track(tab.clone(), session.as_deref()));
        }
        let mut state = self.state.lock();
        state.session_guard = session_guard;
        if !navigates && tab.url().is_none_or(|url| url.scheme() == "about") {
            state.notes.push("no page is open, so this ran on a blank one".into());
        }
        Ok(tab)
    }

    pub fn session_notes(&self) -> Vec<String> {
        let tab = self.tab_request.session.as_ref().and_then(|name| self.instance.tab_of(name));
        tab.map(|tab| tab.take_notes()).unwrap_or_default()
    }

    pub fn steps(&self) -> SessionSteps {
        let of_session = || self.instance.tab_of(self.tab_request.session.as_ref()?);
        self.tab.get().cloned().or_else(of_session).map(|tab| tab.steps()).unwrap_or_default()
    }

    /// Closes the session's tab, and returns whether it had one.
    pub async fn close_session(&self) -> bool {
        let tab =
            self.instance.lock_session(self.tab_request.session.as_deref().unwrap_or(DEFAULT_SESSION)).await.take();
        let Some(tab) = tab.filter(|tab| tab.is_open()) else { return false };
        tab.close().await;
        true
    }

    /// Ends the lease, and parks, hands over or closes the tab. Cookies and any new login are saved before this
    /// returns. A second call does nothing.
    pub async fn release(&self, keep: bool) -> Result<()> {
        let LeaseState { browser_guard: Some(browser_guard), mut session_guard, .. } =
            std::mem::take(&mut *self.state.lock())
        else {
            return Ok(());
        };
        let (instance, mut tab) = (self.instance.clone(), self.tab.get().cloned());
        let (site, for_one_run) =
            (self.site_session(), self.tab_request.session.is_none() && self.tab_request.tab.is_some());
        let is_page_command = self.tab_request.site == "page";
        // `tap login` decides for itself when a sign-in has succeeded.
        let is_login_command = self.tab_request.site == "login";
        let mut closing = Vec::from_iter(self.blank.get().cloned());
        closing.extend(tab.take_if(|_| self.replays()));
        let max_parked = self.tab_request.limits.tabs;
        // This runs on a task of its own, since the client may be killed meanwhile.
        let releasing = tokio::spawn(async move {
            let mut saved = instance.save_cookies_if_alive().await;
            if let Some(tab) = tab {
                if let (Some(profile), Some(url), false) =
                    (&instance.profile, tab.take_sign_in_url().await, is_login_command)
                {
                    saved = saved.and(if tab.is_isolated() {
                        Err(guest_login_error(&url))
                    } else {
                        profile.save_login(Login::new(&url, tab.origins()))
                    });
                }
                saved = saved.and(instance.save_tokens(&tab).await);
                match &mut session_guard {
                    Some(session_guard) if for_one_run => closing.extend(session_guard.take()),
                    Some(_) => tab.reset_for_next_run(is_page_command).await,
                    None if keep && instance.can_park_tabs() && tab.url().is_some_and(|url| url.has_host()) => {
                        tab.reset_for_next_run(false).await;
                        instance.park(&site, tab, max_parked);
                    }
                    None => closing.push(tab),
                }
            }
            for tab in closing {
                tab.close().await;
            }
            drop((session_guard, browser_guard));
            tokio::spawn(async move { instance.prepare_spare().await });
            saved
        });
        releasing.await.unwrap_or(Ok(()))
    }
}

fn guest_login_error(url: &Url) -> Error {
    let site = cookie_site(url);
    let message =
        format!("it signed in as a guest, so the login is not kept. To keep it: `tap allow SITE/NAME --login {site}`");
    Error::new(Code::Denied, message)
}
