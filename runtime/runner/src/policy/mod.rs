//! What a tap may do: its hosts, the user's consent and grants, and rate limits. None of it is within a script's reach.

pub mod access;
pub mod allowlist;
pub mod consent;
pub mod grants;
pub mod permit;
pub mod rate_limit;
pub mod rate_store;
pub mod requests;
pub mod requirements;
