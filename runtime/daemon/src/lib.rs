//! Keeps browsers open between commands. The daemon owns each one, with its tabs and its logins. A run leases a tab
//! through the daemon's socket, as a [`BrowserRuntime`].

mod client;
mod cookie_files;
mod page_tokens;
mod profile;
mod protocol;
mod server;
mod sign_ins;

pub use client::{BrowserConfig, BrowserKind, BrowserRuntime, DaemonConnection, SessionProgram};
pub use profile::{Login, LoginExport, Profile};
pub use protocol::{Guest, ProgramRequest, Request, Status, TabRequest};
pub use server::serve;
pub use sign_ins::SignIn;
pub use tap_chrome::{SessionSteps, TapeMode};
