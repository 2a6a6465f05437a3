//! What every other crate uses: the error type, limits, text helpers, and the detection and redaction of credentials.

mod build;
pub mod credentials;
mod error;
mod files;
pub mod interrupt;
pub mod json;
mod limits;
mod progress;
mod redact;
pub mod rows;
pub mod text;

pub use build::Build;
pub use error::{Code, Error, Location, Result};
pub use files::Files;
pub use limits::{Limits, Megabytes};
pub use progress::Progress;
pub use redact::{SecretPattern, redact, register_secret};
