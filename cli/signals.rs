//! Exits on Ctrl-C or a request to terminate, after running the interrupt hooks, which report any half-done work.

use std::time::Duration;

use crate::output::Output;

const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;
/// How long to wait for a line that is being written. The wait is bounded because its pipe may be full.
const WRITE_GRACE: Duration = Duration::from_millis(200);

/// Starts watching for signals. The daemon and workers handle a request to terminate themselves, so `exit_on_terminate`
/// is false for them.
pub fn watch(output: Output, exit_on_terminate: bool) {
    // This has its own thread, so that a signal also ends a blocked read of standard input or a write to a full pipe.
    std::thread::spawn(move || {
        let status = next_signal(exit_on_terminate);
        let error = tap_base::interrupt::run_hooks();
        let status = error.as_ref().map_or(status, |error| error.code.exit_status()).into();
        std::thread::spawn(move || {
            if let Some(error) = &error {
                output.error(error);
            }
            let _stdout = std::io::stdout().lock();
            std::process::exit(status)
        });
        std::thread::sleep(WRITE_GRACE);
        std::process::exit(status)
    });
}

/// Waits for a signal, and returns the conventional exit status for it.
#[tokio::main(flavor = "current_thread")]
async fn next_signal(exit_on_terminate: bool) -> u8 {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => INTERRUPTED,
        () = tap_platform::termination(), if exit_on_terminate => TERMINATED,
        else => std::future::pending().await,
    }
}
