//! The seam between a tap and the place where it runs.
//!
//! A [`Kernel`] is the primitives on one tab, and is all that a runtime must provide. Anything more is an optional
//! capability, from [`optional`]. A [`Runtime`] holds that tab for the length of a run, and gives a kernel to each tap
//! in it. This crate has only traits and plain data: `http`, `daemon` and `external` implement them.

mod capabilities;
mod evidence;
mod kernel;
pub mod keys;
pub mod optional;
mod primitives;
mod runtime;
mod static_page;
mod stored_login;

pub use capabilities::{Capabilities, Primitive};
pub use evidence::{Evidence, Markup, Uncertainty};
pub use kernel::Kernel;
pub use primitives::{
    EvalResult, KeyAction, KeyEvent, NavResult, Navigation, Pointer, PointerAction, ScreenshotOptions, Script,
};
pub use runtime::{Confinement, KernelConfig, Logins, Runtime, RuntimeInfo, TabInfo, TabStatus};
pub use static_page::{Evaluator, OnMarkup, PageSource, StaticPage};
pub use stored_login::{PageTokens, StoredLogin};
