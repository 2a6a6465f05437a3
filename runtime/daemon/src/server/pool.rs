//! The browsers that are open: one for each profile, one for each remote address, and the extension's.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use tap_base::{Limits, Result};
use tap_library::Home;
use tap_net::Cookie;

use super::instance::{BrowserGuard, Instance};
use crate::protocol::{BrowserSource, Status};

pub struct Pool {
    home: Home,
    /// A lock for each browser, which a run holds while it starts or restarts that browser.
    start_locks: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<()>>>>,
    open: Mutex<BTreeMap<String, Arc<Instance>>>,
}

impl Pool {
    pub fn new(home: Home) -> Self {
        Self { home, start_locks: Mutex::default(), open: Mutex::default() }
    }

    /// Returns a guard on the wanted browser, which is started if need be. A browser that has died is replaced at once,
    /// and one with other settings when its runs have ended.
    pub async fn enter(&self, source: BrowserSource, limits: &Limits) -> Result<BrowserGuard> {
        let key = match &source {
            BrowserSource::Own { profile, .. } => profile.clone(),
            BrowserSource::Remote(url) => url.to_string(),
            BrowserSource::Extension => "extension:".into(),
        };
        let start_lock = self.start_locks.lock().entry(key.clone()).or_default().clone();
        let _guard = start_lock.lock().await;
        let known = self.open.lock().get(&key).cloned();
        if let Some(instance) = known {
            if instance.can_serve(&source, limits).await {
                return instance.enter().await;
            }
            instance.close_when_free(limits).await;
        }
        let instance = Instance::start(source, &self.home, limits).await?;
        self.open.lock().insert(key, instance.clone());
        instance.enter().await
    }

    pub async fn sync_cookies(&self, profile: &str) -> Result<Option<Vec<Cookie>>> {
        let Some(instance) = self.open.lock().get(profile).cloned() else { return Ok(None) };
        instance.sync_cookies().await.map(Some)
    }

    pub fn status(&self) -> Status {
        let browsers = self
            .open
            .lock()
            .values()
            .filter(|instance| instance.browser.is_alive())
            .map(|instance| instance.info())
            .collect();
        Status { pid: std::process::id(), version: env!("CARGO_PKG_VERSION").into(), browsers }
    }

    pub async fn close(&self) {
        let all = std::mem::take(&mut *self.open.lock());
        join_all(all.values().map(|instance| instance.close())).await;
    }
}
