//! Checks whether a run's rows can be trusted.

pub mod contract;
pub mod learned;
pub mod series;
pub mod shapes;
mod tally;
pub mod verdict;
pub mod writes;
