//! Browsers outlive commands. The daemon owns each one, with its tabs and its logins; a run borrows a tab through
//! the daemon's socket, as a [`BrowserHandle`], and drives it as a [`BrowserKernel`].

mod client;
mod cookie_files;
mod profile;
mod protocol;
mod server;

pub use client::{BrowserHandle, BrowserKernel, BrowserKind, DaemonConnection, KernelConfig};
pub use profile::{Login, LoginExport, Profile};
pub use protocol::{Build, Guest, Request, Source, Status, TabInfo, TabRequest};
pub use server::serve;
pub use tap_chrome::{Confinement, TapeMode};
