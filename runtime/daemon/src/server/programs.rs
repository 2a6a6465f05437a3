//! The programs of external runtimes that last between commands: one process for each session.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::json;
use tap_base::{Limits, Result};
use tap_external::{Call, Program};
use tap_kernel::TabInfo;
use tap_library::store;
use tokio::sync::OwnedMutexGuard;

use crate::protocol::{BrowserInfo, ProgramRequest, SessionName};

#[derive(Default)]
pub struct Programs(Mutex<BTreeMap<SessionName, Session>>);

#[derive(Default)]
struct Session {
    /// A run holds this for as long as it uses the program.
    in_use: Arc<tokio::sync::Mutex<()>>,
    program: Option<Arc<Program>>,
}

/// One run's hold on a session's program.
pub struct ProgramLease {
    pub program: Arc<Program>,
    _guard: OwnedMutexGuard<()>,
}

impl Programs {
    /// Locks a session and returns its program. A program that has died, or whose registration has changed, is
    /// replaced. A headed one also serves a headless run.
    pub async fn lease(self: &Arc<Self>, request: ProgramRequest) -> Result<ProgramLease> {
        let (name, ProgramRequest { launch, owner_lock, limits, .. }) = (request.name(), request);
        let guard = self.lock_session(&name).await;
        let fits = |program: &Arc<Program>| {
            program.launch.registration == launch.registration && program.launch.headed >= launch.headed
        };
        if let Some(program) = self.running().remove(&name).filter(fits) {
            return Ok(ProgramLease { program, _guard: guard });
        }
        self.end(&name).await;
        let program = Arc::new(Program::start(launch, &limits)?);
        self.0.lock().entry(name.clone()).or_default().program = Some(program.clone());
        if let Some(lock) = owner_lock {
            close_after_owner(Arc::downgrade(self), name, lock);
        }
        Ok(ProgramLease { program, _guard: guard })
    }

    /// Returns whether the session had a program.
    pub async fn close(&self, name: &SessionName) -> bool {
        let _guard = self.lock_session(name).await;
        self.end(name).await
    }

    pub async fn close_all(&self) {
        join_all(self.running().values().map(|program| program.close())).await;
    }

    pub async fn tabs(&self, runtime: &str) -> Vec<TabInfo> {
        let describe = async |(name, program): (SessionName, Arc<Program>)| {
            let params = json!({ "source": r#"location.href + " " + document.title"#, "frame": [], "yields": true });
            let answer = program.call(Call { method: "eval".into(), params, limits: Limits::current() }).await;
            let text = answer.result.unwrap_or_default();
            let (url, title) = text.as_str().and_then(|text| text.split_once(' ')).unwrap_or_default();
            TabInfo { session: Some(name.session), id: program.pid.to_string(), url: url.into(), title: title.into() }
        };
        join_all(self.running().into_iter().filter(|(name, _)| name.runtime == runtime).map(describe)).await
    }

    pub fn info(&self) -> Vec<BrowserInfo> {
        let describe = |(name, program): (SessionName, Arc<Program>)| BrowserInfo {
            runs: self.0.lock().get(&name).map_or(0, |session| Arc::strong_count(&session.in_use) - 1),
            browser: format!("runtime {}", name.runtime),
            pid: Some(program.pid),
            headed: program.launch.headed,
            sessions: vec![name.session],
        };
        self.running().into_iter().map(describe).collect()
    }

    fn lock_session(&self, name: &SessionName) -> impl Future<Output = OwnedMutexGuard<()>> + use<> {
        self.0.lock().entry(name.clone()).or_default().in_use.clone().lock_owned()
    }

    fn running(&self) -> BTreeMap<SessionName, Arc<Program>> {
        let sessions = self.0.lock();
        let all = sessions.iter().filter_map(|(name, session)| Some((name.clone(), session.program.clone()?)));
        all.filter(|(_, program)| !program.has_ended()).collect()
    }

    /// Ends a session's program, and returns whether one was running. The caller must hold the session's lock.
    async fn end(&self, name: &SessionName) -> bool {
        let program = self.0.lock().get_mut(name).and_then(|session| session.program.take());
        let Some(program) = program.filter(|program| !program.has_ended()) else { return false };
        program.close().await;
        true
    }
}

/// Ends a session's program once its owner has let go of the lock.
fn close_after_owner(programs: Weak<Programs>, name: SessionName, lock: PathBuf) {
    let runtime = tokio::runtime::Handle::current();
    std::thread::spawn(move || {
        _ = store::lock(&lock).map(|_held| std::fs::remove_file(&lock));
        if let Some(programs) = programs.upgrade() {
            runtime.spawn(async move { programs.close(&name).await });
        }
    });
}
