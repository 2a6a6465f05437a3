//! A command's side of the socket.

mod browser;
mod connection;
mod kernel;

pub use browser::{BrowserHandle, BrowserKind};
pub use connection::DaemonConnection;
pub use kernel::{BrowserKernel, KernelConfig};
