//! What every runtime is: 8 primitives, a list of what it can do, and one error type.

mod brake;
mod capabilities;
mod concealed;
pub mod credentials;
mod error;
mod files;
pub mod interrupt;
pub mod json;
mod kernel;
mod limits;
mod static_page;
pub mod text;

pub use brake::Brake;
pub use capabilities::{Capabilities, Primitive};
pub use concealed::{Spellings, conceal, concealed};
pub use error::{Code, Error, Location, Result};
pub use files::Files;
pub use kernel::{
    Evaluated, Kernel, KeyAction, Keystroke, Landing, Navigation, Pointer, PointerAction, Script, Shot, SubTaps,
};
pub use limits::{Limits, Megabytes};
pub use static_page::{Evaluator, Markup, StaticPage, Uncertainty};

/// The packages whose adapters we run.
pub const ADAPTER_PACKAGES: [&str; 2] = ["@jackwener/opencli/", "@agentrhq/webcmd/"];
