//! One run, in the order of its calls. Each stage calls only later ones, and results come back the same way.
//!
//! | module | does |
//! |---|---|
//! | [`follow`] | runs another tap on each row, for `--follow` |
//! | [`renew`] | signs in again, and repeats a read that met an ended login |
//! | [`start`] | sets up the run, and turns its outcome into a report |
//! | [`invoke`] | logs one tap of the run |
//! | [`installed`] | gets an installed tap its grants, or runs it as a guest |
//! | [`prepare`] | resolves the arguments and hosts, has [`choice`] pick a runtime, and gets consent |
//! | [`signed_in`] | tries `http` with a login, and then a browser, where the choice is to do so |
//! | [`auto`] | tries `http` and then a browser, where the choice is to do so |
//! | [`attempt`] | runs the tap once on one runtime, and validates the outcome |
//!
//! A tap that calls another enters at `invoke` again, through [`sub_taps`]. All stages share a [`context::RunContext`].

mod attempt;
mod auto;
mod choice;
mod context;
mod follow;
mod installed;
mod invoke;
mod prepare;
mod renew;
mod signed_in;
mod start;
mod sub_taps;
