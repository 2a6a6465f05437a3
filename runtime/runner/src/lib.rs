//! Runs a tap, from its file and arguments to checked rows. The CLI, the MCP server and the services all call this.
//!
//! Each module uses only those below it in this list:
//!
//! - `run`, `allow`, `preconnect`, `sites`: the methods of [`Runner`].
//! - `runner`, `options`: the state that runs share, and the request for one run.
//! - `policy`, `check`: what a tap may do, and whether its rows can be trusted.
//! - `runtimes`: the list of runtimes. No other module names a concrete one.
//! - `index`, `log`, `tap`, `manifest`, `rows`: a tap and its data.

mod allow;
mod check;
mod index;
pub mod log;
mod manifest;
mod options;
mod policy;
mod preconnect;
mod rows;
mod run;
mod runner;
mod runtimes;
mod sites;
mod tap;

pub use allow::GrantRequest;
pub use check::contract::{first_rows, median};
pub use check::shapes::count_distinct;
pub use check::shapes::is_blank;
pub use index::{Index, Summary, matches_query};
pub use manifest::arg_spec::{ArgSpec, ArgType, plain};
pub use manifest::args::take_limit;
pub use manifest::fields::{Dialect, Health, Intent, Manifest};
pub use manifest::shape::Shape;
pub use options::{EndedLogin, JobContext, LoginRenewer, Observer, Options, Purpose, RunRequest, WriteGuard};
pub use policy::allowlist::own_hosts;
pub use policy::consent::{Answer, Consent, Prompter, Question};
pub use policy::grants::{Asset, Grants};
pub use policy::rate_limit::{RateLimiter, Requester};
pub use policy::rate_store::{RateStore, RateUpdate};
pub use rows::report::{Report, Row, Rows, UsedPlan, parse_rows};
pub use runner::Runner;
pub use runtimes::{RuntimeName, Tabs, TabsConfig, Target};
pub use tap::{Tap, page_command};
