//! A command's side of the socket.

mod kernel;
mod link;
mod seat;

pub use kernel::{BrowserKernel, Setting};
pub use link::Link;
pub use seat::{Place, Seat};
