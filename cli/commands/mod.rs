pub mod daemon;
pub mod list;
pub mod login;
pub mod page;
pub mod run;
