//! One run.

pub mod auto;
pub mod choice;
pub mod context;
pub mod start;
pub mod sub_taps;
