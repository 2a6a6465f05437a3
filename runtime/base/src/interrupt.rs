//! Cleanup hooks for when a signal ends the process, since no destructor runs then.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, MutexGuard};

use crate::Error;

type Hook = Box<dyn Fn() -> Option<Error> + Send>;

/// Removes its hook when it is dropped.
pub struct Guard(u64);

/// Registers a cleanup hook. The hook returns an error if the user needs to know more than that the run was
/// interrupted.
pub fn on_interrupt(hook: impl Fn() -> Option<Error> + Send + 'static) -> Guard {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    hooks().insert(id, Box::new(hook));
    Guard(id)
}

/// Runs every hook, and returns the first error.
pub fn run_hooks() -> Option<Error> {
    let errors: Vec<_> = hooks().values().filter_map(|hook| hook()).collect();
    errors.into_iter().next()
}

impl Drop for Guard {
    fn drop(&mut self) {
        hooks().remove(&self.0);
    }
}

fn hooks() -> MutexGuard<'static, BTreeMap<u64, Hook>> {
    static HOOKS: Mutex<BTreeMap<u64, Hook>> = Mutex::new(BTreeMap::new());
    HOOKS.lock()
}
