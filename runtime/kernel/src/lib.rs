//! What every runtime is: 8 primitives, and a list of what it can do.

mod capabilities;
mod kernel;
mod static_page;

pub use capabilities::{Capabilities, Primitive};
pub use kernel::{
    EvalResult, Kernel, KeyAction, KeyEvent, NavResult, Navigation, Pointer, PointerAction, ScreenshotOptions, Script,
    SubTaps,
};
pub use static_page::{Evaluator, Markup, StaticPage, Uncertainty};
