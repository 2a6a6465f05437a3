//! The runtimes that exist, and which of them a run's flags mean. The rest of the runner sees only
//! [`tap_kernel::Runtime`].

mod tabs;
mod target;

pub use tabs::{Tabs, TabsConfig};
pub use target::{RuntimeName, Target, login_sites};
