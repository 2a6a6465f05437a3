//! Enforces an isolate's time and memory limits from outside its thread, since a script in a loop checks nothing.
//!
//! When the watchdog stops a script, the caller is told at once and does not wait for the isolate, because some
//! built-ins cannot be interrupted.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use deno_core::{JsRuntime, v8};
use parking_lot::Mutex;
use tap_base::{Code, Error, Limits};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// Sleeps for at most one check interval, and returns the elapsed time, capped at two intervals. A longer sleep means
/// that the process was suspended or starved, which must not count against the script.
async fn tick(max_sleep: Duration) -> Duration {
    let began = Instant::now();
    tokio::time::sleep(CHECK_INTERVAL.min(max_sleep)).await;
    began.elapsed().min(2 * CHECK_INTERVAL)
}

/// Sleeps for `time`, not counting time during which the process is suspended.
pub async fn sleep_awake(mut time: Duration) {
    while !time.is_zero() {
        time = time.saturating_sub(tick(time).await);
    }
}

pub struct Watchdog {
    pub limits: Limits,
    /// The caller's Tokio runtime, on which ops do their work.
    pub io: Handle,
    isolate: OnceLock<v8::IsolateHandle>,
    busy_since: Mutex<Option<Instant>>,
    /// The run's limits. Once it has begun, they replace `limits` in the check for busy time.
    run_limits: OnceLock<Limits>,
    is_buffer_check_pending: AtomicBool,
    reason: OnceLock<Error>,
    stop: CancellationToken,
}

impl Watchdog {
    pub fn start(limits: Limits) -> Arc<Self> {
        let (isolate, busy_since, run_limits, is_buffer_check_pending, reason, stop) = Default::default();
        let watchdog = Arc::new(Self {
            limits,
            io: Handle::current(),
            isolate,
            busy_since,
            run_limits,
            is_buffer_check_pending,
            reason,
            stop,
        });
        tokio::spawn(watchdog.stop.clone().run_until_cancelled_owned(watchdog.clone().monitor()));
        watchdog
    }

    /// Connects the watchdog to an isolate. The caller must keep `self` alive for as long as `runtime`.
    pub fn attach(self: &Arc<Self>, runtime: &mut JsRuntime) {
        _ = self.isolate.set(runtime.v8_isolate().thread_safe_handle());
        let (watchdog, mut has_grown) = (self.clone(), false);
        runtime.add_near_heap_limit_callback(move |limit, _| {
            watchdog.out_of_memory();
            // The engine aborts the process unless the limit is raised. It is raised once, to give the script room to
            // unwind. A thread that reaches the limit again is not unwinding, so it is parked for good.
            if has_grown {
                loop {
                    std::thread::park();
                }
            }
            has_grown = true;
            limit.saturating_mul(2)
        });
    }

    pub fn begin_run(&self, limits: Limits) {
        _ = self.run_limits.set(limits);
    }

    /// Marks the isolate as running JavaScript, or as waiting.
    pub fn set_busy(&self, busy: bool) {
        *self.busy_since.lock() = busy.then(Instant::now);
    }

    /// Terminates the script. If this is called more than once, the first reason is kept.
    pub fn stop(&self, reason: Error) {
        _ = self.reason.set(reason);
        self.stop.cancel();
        if let Some(isolate) = self.isolate.get() {
            isolate.terminate_execution();
        }
    }

    /// Waits until the script is stopped, and returns the reason.
    pub async fn stopped(&self) -> Error {
        self.stop.cancelled().await;
        self.reason.get().expect("it is set before the stop").clone()
    }

    async fn monitor(self: Arc<Self>) {
        let (mut previous_since, mut busy) = (None, Duration::ZERO);
        loop {
            let elapsed = tick(CHECK_INTERVAL).await;
            let since = *self.busy_since.lock();
            busy = if since.is_some() && since == previous_since { busy + elapsed } else { Duration::ZERO };
            previous_since = since;
            let limits = self.run_limits.get().unwrap_or(&self.limits);
            if busy > limits.busy {
                let code = if limits.busy < limits.run { Code::Limit } else { Code::Timeout };
                let message = format!("the script ran for {} s without a pause", limits.busy.as_secs_f64());
                let hint = "Look for an endless loop. If the work is real, allow more time with --timeout SECONDS.";
                self.stop(Error::new(code, message).hint(hint));
            }
            // V8 allocates array buffers outside its heap, so its heap limit misses them. QuickJS counts them itself.
            if let Some(isolate) = self.isolate.get()
                && cfg!(feature = "v8")
                && !self.is_buffer_check_pending.swap(true, Ordering::Relaxed)
            {
                isolate.request_interrupt(check_buffer_memory, Arc::as_ptr(&self).cast_mut().cast());
            }
        }
    }

    fn out_of_memory(&self) {
        let message = format!("the script used more than {} of memory", self.limits.heap);
        self.stop(
            Error::new(Code::Limit, message)
                .hint("Look for a loop that keeps all it makes, or ask for less.")
                .bound("heap"),
        );
    }
}

unsafe extern "C" fn check_buffer_memory(mut isolate: v8::UnsafeRawIsolatePtr, watchdog: *mut c_void) {
    // SAFETY: V8 calls this on the isolate's thread while the isolate lives, and the watchdog outlives the isolate.
    let (isolate, watchdog) =
        unsafe { (v8::Isolate::ref_from_raw_isolate_ptr_mut(&mut isolate), &*watchdog.cast::<Watchdog>()) };
    watchdog.is_buffer_check_pending.store(false, Ordering::Relaxed);
    if isolate.get_heap_statistics().external_memory() > watchdog.limits.heap.bytes() {
        watchdog.out_of_memory();
    }
}
