//! A command's side of the socket.

mod browser;
mod connection;
mod kernel;
mod profile_jar;
mod program;
mod tab;

pub use browser::BrowserRuntime;
pub use connection::DaemonConnection;
pub use program::SessionProgram;
pub use tab::{BrowserConfig, BrowserKind};
