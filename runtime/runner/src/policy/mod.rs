//! What a tap may do.

pub mod access;
pub mod allowlist;
pub mod consent;
pub mod grants;
pub mod rate_limit;
pub mod rate_store;
pub mod requirements;
