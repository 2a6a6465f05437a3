//! Runtimes that are programs: `tap runtime add` registers one, and it speaks the primitives as JSON-RPC on its standard
//! input and output. `docs/own-runtime.md` gives the protocol.
//!
//! The program is trusted to drive its browser or device, and with nothing else. Hosts, consent and limits are checked
//! here, around each call. That cannot stop a script from sending data out of a page, so installed taps are refused.

mod client;
mod host;
mod jar;
mod kernel;
mod program;
mod registry;
mod rpc;
mod runtime;

pub use host::{OwnProcess, ProgramHost};
pub use program::{Answer, Call, Launch, Program};
pub use registry::{Registration, Registry};
pub use runtime::ExternalRuntime;
