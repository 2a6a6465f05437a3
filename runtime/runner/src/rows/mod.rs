//! Rows on their way in and out.

pub mod csv;
pub mod report;
