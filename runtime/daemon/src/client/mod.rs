//! A command's side of the socket.

mod browser;
mod connection;
mod kernel;
mod tab;

pub use browser::BrowserRuntime;
pub use connection::DaemonConnection;
pub use tab::{BrowserConfig, BrowserKind};
