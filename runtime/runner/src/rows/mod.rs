//! Reads input rows, and arranges output rows into a report.

pub mod csv;
pub mod report;
