//! What every runtime is: 8 primitives, a list of what it can do, and one error type.

mod capabilities;
mod error;
pub mod json;
mod kernel;
mod limits;
mod static_page;
pub mod text;

pub use capabilities::{Capabilities, Primitive};
pub use error::{Code, Error, Location, Result};
pub use kernel::{Kernel, KeyAction, Keystroke, Landing, Navigation, Pointer, PointerAction, Script, Shot, SubTaps};
pub use limits::{Limits, Megabytes};
pub use static_page::{Evaluator, Markup, StaticPage};
