pub mod daemon;
pub mod forge;
pub mod list;
pub mod login;
pub mod page;
pub mod run;
