//! The subcommands of `tap`.

pub mod batch;
pub mod completions;
pub mod daemon;
pub mod demo;
pub mod extension;
pub mod forge;
pub mod install;
pub mod list;
pub mod login;
pub mod page;
pub mod read;
pub mod run;
pub mod runtime;
pub mod trust;
