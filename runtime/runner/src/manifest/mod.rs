//! What a tap declares, and the arguments that it takes.

pub mod arg_spec;
pub mod args;
pub mod fields;
pub mod schema;
pub mod shape;
pub mod spelling;
