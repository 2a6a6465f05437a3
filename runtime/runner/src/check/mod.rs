//! Whether a run's rows can be believed.

pub mod contract;
pub mod learned;
pub mod series;
pub mod verdict;
pub mod writes;
