//! Ends the process on Ctrl-C or a request to terminate, with nothing left half-done in silence.

use std::time::Duration;

use crate::output::Output;

const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;
/// The time that a line which is being written has to be finished, in case its pipe is full.
const WRITE_GRACE: Duration = Duration::from_millis(200);

/// The daemon and a worker see to a request to terminate themselves, so they pass false for `heeds_termination`.
pub fn watch(output: Output, exit_on_terminate: bool) {
    // On a thread of its own, so that a signal also ends a read of standard input, or a write to a full pipe.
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

/// Gives the exit status that stands for it.
#[tokio::main(flavor = "current_thread")]
async fn next_signal(exit_on_terminate: bool) -> u8 {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => INTERRUPTED,
        () = tap_platform::termination(), if exit_on_terminate => TERMINATED,
        else => std::future::pending().await,
    }
}
