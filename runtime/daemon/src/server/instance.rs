//! One open browser: its sessions, a spare tab, and the cookies that are kept for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tap_base::{Code, Error, Limits, Result};
use tap_chrome::{Browser, Launch, Tab};
use tap_kernel::TabInfo;
use tap_library::{Home, store};
use tap_net::{Cookie, display_url, is_on};
use tokio::sync::{OwnedMutexGuard, OwnedRwLockReadGuard, RwLock};

use crate::Profile;
use crate::profile::merge_cookies;
use crate::protocol::{BrowserInfo, BrowserSource};

/// A session's tab. A run holds the lock for as long as it uses the tab.
type Session = Arc<tokio::sync::Mutex<Option<Arc<Tab>>>>;
pub type SessionGuard = OwnedMutexGuard<Option<Arc<Tab>>>;

pub struct Instance {
    pub browser: Browser,
    /// `None` for a browser that is not ours.
    pub profile: Option<Profile>,
    source: BrowserSource,
    /// Each run holds a read lock, so the write lock is free only when no run is using the browser.
    runs: Arc<RwLock<()>>,
    tabs: Mutex<Tabs>,
    /// A tab that is opened in advance, so that a run need not wait for a new one.
    spare: tokio::sync::Mutex<Option<Arc<Tab>>>,
    /// The cookies as they were last saved to the profile.
    saved: tokio::sync::Mutex<Vec<Cookie>>,
}

#[derive(Default)]
struct Tabs {
    sessions: BTreeMap<String, Session>,
    /// The sessions that hold a site's parked tab, as opposed to those that a user named. The oldest is first.
    parked: VecDeque<String>,
    /// Every tab that we have opened or borrowed, and its session if it has one.
    all: Vec<(Weak<Tab>, Option<String>)>,
}

/// Keeps a browser from being restarted while a run is using it.
pub struct BrowserGuard(pub Arc<Instance>, pub OwnedRwLockReadGuard<()>);

impl Instance {
    pub async fn start(source: BrowserSource, home: &Home, limits: &Limits) -> Result<Arc<Self>> {
        let (browser, profile, saved) = match &source {
            BrowserSource::Remote(endpoint) => (Browser::connect(endpoint, limits.cdp_connect).await?, None, vec![]),
            BrowserSource::Extension => {
                (Browser::over(tap_extension::connect(home, limits.extension_connect).await?).await?, None, vec![])
            }
            BrowserSource::Own { profile, launch } => {
                let profile = Profile::open(home, profile)?;
                let saved = profile.cookies()?;
                let launch = launch.for_profile(!profile.logins()?.is_empty());
                let browser =
                    Browser::launch(&launch, profile.folder(), &home.downloads(), limits.browser_start).await?;
                profile.change_tokens(|tokens| tokens.user_agent = Some(browser.user_agent.clone()))?;
                (browser, Some(profile), saved)
            }
        };
        let (runs, tabs, spare) = Default::default();
        Ok(Arc::new(Self { browser, profile, source, runs, tabs, spare, saved: saved.into() }))
    }

    /// Registers a run with the browser, and restores the cookies if Chrome may have dropped them.
    pub async fn enter(self: Arc<Self>) -> Result<BrowserGuard> {
        let browser_guard = self.runs.clone().read_owned().await;
        self.restore_cookies().await?;
        self.take_renewed_cookies().await.map(|()| BrowserGuard(self, browser_guard))
    }

    /// Whether this browser is responsive and has the wanted settings. A headed browser also serves a headless run, for
    /// as long as it has runs or sessions.
    pub async fn can_serve(&self, wanted: &BrowserSource, limits: &Limits) -> bool {
        let fits = match (&self.source, wanted) {
            (BrowserSource::Own { launch: has, .. }, BrowserSource::Own { launch: wants, .. })
                if wants.window.is_none() =>
            {
                let in_use = || self.runs.try_write().is_err() || !self.session_names().is_empty();
                Launch { window: None, ..*has.clone() } == **wants && (has.window.is_none() || in_use())
            }
            (has, wants) => has == wants,
        };
        fits && self.is_responsive(limits).await
    }

    async fn is_responsive(&self, limits: &Limits) -> bool {
        tokio::time::timeout(limits.browser_answer, self.browser.tabs()).await.is_ok_and(|tabs| tabs.is_ok())
    }

    pub fn is_extension(&self) -> bool {
        self.source == BrowserSource::Extension
    }

    /// Whether a tap's tab may be parked, that is, left open for its site's next tap. With `--cdp` it may not, since
    /// the user could not tell it from their own tabs.
    pub fn can_park_tabs(&self) -> bool {
        !matches!(self.source, BrowserSource::Remote(_))
    }

    fn is_headed(&self) -> bool {
        matches!(&self.source, BrowserSource::Own { launch, .. } if launch.window.is_some())
    }

    pub async fn new_tab(&self) -> Result<Arc<Tab>> {
        let spare = self.spare.lock().await.take().filter(|tab| tab.is_open());
        Ok(self.track(if let Some(tab) = spare { tab } else { self.browser.new_tab().await? }, None))
    }

    /// Opens an isolated tab for a guest. This can fail in an app that `--cdp` names, which may have no way to isolate
    /// one.
    pub async fn guest_tab(&self, source: &str) -> Result<Arc<Tab>> {
        let tab = self.browser.guest_tab(source).await.map_err(|error| match error.code {
            Code::NoBrowser => error,
            _ => Error::new(Code::LoginRequired, format!("this browser cannot run a guest: {error}")),
        })?;
        Ok(self.track(tab, None))
    }

    /// Records a tab and its session, and forgets the tabs that have closed.
    pub fn track(&self, tab: Arc<Tab>, session: Option<&str>) -> Arc<Tab> {
        let all = &mut self.tabs.lock().all;
        all.retain(|(known, _)| known.upgrade().is_some_and(|known| known.is_open() && !Arc::ptr_eq(&known, &tab)));
        all.push((Arc::downgrade(&tab), session.map(Into::into)));
        tab
    }

    /// Opens a spare tab for the next run. Skipped in a headed browser or one that is not ours, where it would show.
    pub async fn prepare_spare(&self) {
        let mut spare = self.spare.lock().await;
        if spare.is_none() && self.profile.is_some() && !self.is_headed() {
            *spare = self.browser.new_tab().await.ok();
        }
    }

    /// Waits until no other run is using the session, and locks it.
    pub fn lock_session(&self, name: &str) -> impl Future<Output = SessionGuard> + use<> {
        self.tabs.lock().sessions.entry(name.into()).or_default().clone().lock_owned()
    }

    /// Closes the session's tab once the owning process has released its lock file.
    pub fn close_after_owner(self: &Arc<Self>, session: String, lock: PathBuf) {
        let (instance, runtime) = (Arc::downgrade(self), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            _ = store::lock(&lock).map(|_held| std::fs::remove_file(&lock));
            let Some(session_lock) = instance.upgrade().map(|instance| instance.lock_session(&session)) else { return };
            runtime.spawn(async move {
                let tab = session_lock.await.take();
                if let Some(tab) = tab {
                    tab.close().await;
                }
            });
        });
    }

    pub fn tab_of(&self, session: &str) -> Option<Arc<Tab>> {
        let all = &self.tabs.lock().all;
        all.iter().filter(|(_, name)| name.as_deref() == Some(session)).find_map(|(tab, _)| tab.upgrade())
    }

    /// The sessions that have a tab.
    pub fn session_names(&self) -> Vec<String> {
        let all = &self.tabs.lock().all;
        all.iter()
            .filter(|(tab, _)| tab.upgrade().is_some_and(|tab| tab.is_open()))
            .filter_map(|(_, name)| name.clone())
            .collect()
    }

    /// Leaves a tab open as its site's session, once that session is free. Closes the tab that it replaces, and the
    /// oldest parked tabs beyond `max_parked`.
    pub fn park(self: &Arc<Self>, site: &str, tab: Arc<Tab>, max_parked: usize) {
        let mut replacements = vec![(self.lock_session(site), Some(self.track(tab, Some(site))))];
        let oldest = {
            let parked = &mut self.tabs.lock().parked;
            parked.retain(|name| name != site);
            parked.push_back(site.into());
            parked.drain(..parked.len().saturating_sub(max_parked)).collect::<Vec<_>>()
        };
        replacements.extend(oldest.into_iter().map(|site| (self.lock_session(&site), None)));
        for (session_lock, tab) in replacements {
            tokio::spawn(async move {
                let old = std::mem::replace(&mut *session_lock.await, tab);
                if let Some(old) = old {
                    old.close().await;
                }
            });
        }
    }

    /// Lists the sessions' tabs and their windows in our own browser, and all tabs in any other.
    pub async fn tabs(&self) -> Result<Vec<TabInfo>> {
        let targets = self.browser.tabs().await?;
        let all = &self.tabs.lock().all;
        let own_session =
            |id: &str| all.iter().find(|(tab, _)| tab.upgrade().is_some_and(|tab| tab.id == id))?.1.clone();
        let openers: BTreeMap<_, _> =
            targets.iter().filter_map(|tab| Some((tab.target_id.clone(), tab.opener_id.clone()?))).collect();
        // A window belongs to the session of the tab that opened it.
        let session_of = |id: &String| {
            std::iter::successors(Some(id), |id| openers.get(*id))
                .take(openers.len() + 1)
                .find_map(|id| own_session(id))
        };
        let tabs = targets.into_iter().map(|target| TabInfo {
            session: session_of(&target.target_id),
            id: target.target_id,
            url: target.url,
            title: target.title,
        });
        Ok(tabs.filter(|tab| tab.session.is_some() || self.profile.is_none()).collect())
    }

    pub fn info(&self) -> BrowserInfo {
        BrowserInfo {
            browser: match &self.source {
                BrowserSource::Own { profile, .. } => profile.clone(),
                BrowserSource::Remote(url) => display_url(url),
                BrowserSource::Extension => "extension".into(),
            },
            pid: self.browser.process_id(),
            headed: self.is_headed(),
            runs: Arc::strong_count(&self.runs) - 1,
            sessions: self.session_names(),
        }
    }

    /// Like [`Self::save_cookies`], but succeeds if the browser has gone, since there is then nothing new to save.
    pub async fn save_cookies_if_alive(&self) -> Result<()> {
        self.save_cookies().await.or_else(|error| if error.code == Code::NoBrowser { Ok(()) } else { Err(error) })
    }

    /// Saves the cookies if they have changed. With no tab left Chrome may have dropped some, so the saved ones that it
    /// lacks are then kept.
    pub async fn save_cookies(&self) -> Result<()> {
        let Some(profile) = &self.profile else { return Ok(()) };
        let mut saved = self.saved.lock().await;
        let Ok(Ok(mut cookies)) = tokio::time::timeout(Limits::current().browser_answer, self.browser.cookies()).await
        else {
            return Err(Error::new(Code::NoBrowser, "the browser did not give its cookies").hint("Try again."));
        };
        let key = Cookie::key;
        cookies.sort_by_cached_key(key);
        if cookies != *saved && !self.browser.tabs().await.is_ok_and(|tabs| !tabs.is_empty()) {
            let left: BTreeSet<_> = cookies.iter().map(key).collect();
            cookies.extend(saved.iter().filter(|cookie| !left.contains(&key(cookie))).cloned());
            cookies.sort_by_cached_key(key);
        }
        if cookies != *saved {
            profile.save_cookies(cookies.clone())?;
            *saved = cookies;
        }
        Ok(())
    }

    /// Brings Chrome and the profile's files up to date with each other, and returns the cookies.
    pub async fn sync_cookies(&self) -> Result<Vec<Cookie>> {
        self.take_renewed_cookies().await?;
        self.save_cookies().await?;
        Ok(self.saved.lock().await.clone())
    }

    /// Gives Chrome the cookies that sites have set in runs with no browser.
    async fn take_renewed_cookies(&self) -> Result<()> {
        let Some(profile) = &self.profile else { return Ok(()) };
        let (mut saved, renewed) = (self.saved.lock().await, profile.renewed_cookies()?);
        if renewed.is_empty() {
            return Ok(());
        }
        let is_given =
            tokio::time::timeout(Limits::current().browser_answer, self.browser.set_cookies(&renewed)).await.is_ok();
        merge_cookies(&mut saved, renewed.clone());
        profile.save_cookies(saved.clone())?;
        if is_given && self.browser.is_alive() { profile.remove_renewed_cookies(&renewed) } else { Ok(()) }
    }

    /// Saves the tokens of the tab's page if its site has a login. Those of the origins that it has left may have changed
    /// unseen, so they are forgotten.
    pub async fn save_tokens(&self, tab: &Tab) -> Result<()> {
        let Some(profile) = self.profile.as_ref().filter(|_| !tab.is_isolated()) else { return Ok(()) };
        let logins = profile.logins()?;
        let url = tab.url().filter(|url| logins.iter().any(|login| is_on(&login.site, url)));
        let found = if url.is_some() { tab.page_tokens().await } else { None };
        profile.change_tokens(|tokens| {
            let newer = found.clone().map(|(origin, found)| (origin.clone(), found.after(tokens.pages.get(&origin))));
            tab.origins().iter().for_each(|origin| drop(tokens.pages.remove(origin)));
            tokens.pages.extend(newer);
        })
    }

    /// Opens a tab and restores the saved cookies if Chrome has no tab, which means that it is new or that the user has
    /// closed its window. Chrome drops session cookies when its last tab closes, though it goes on running, so we never
    /// close this tab.
    async fn restore_cookies(&self) -> Result<()> {
        let saved = self.saved.lock().await;
        if self.profile.is_some() && self.browser.ensure_one_tab().await? {
            self.browser.set_cookies(&saved).await;
        }
        Ok(())
    }

    /// Closes the browser once its runs have ended, or at once if it does not respond.
    pub async fn close_when_free(&self, limits: &Limits) {
        if self.is_responsive(limits).await {
            drop(self.runs.write().await);
        } else {
            self.browser.disconnect();
        }
        self.close().await;
    }

    pub async fn close(&self) {
        if self.profile.is_none() {
            let tabs: Vec<_> = self.tabs.lock().all.iter().filter_map(|(tab, _)| tab.upgrade()).collect();
            futures_util::future::join_all(tabs.iter().map(|tab| tab.close())).await;
        }
        _ = self.save_cookies_if_alive().await;
        self.browser.close().await;
    }
}
