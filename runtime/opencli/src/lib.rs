//! Runs OpenCLI's and WebCMD's adapters as taps.
//!
//! [`discover`] recognises an adapter and wraps each of its commands in a tap, for the library. [`link`] resolves an
//! adapter's imports to our implementation of their API, in `js/`, for the engine.

pub mod discover;
pub mod link;

/// The packages whose adapters we run.
const PACKAGES: [&str; 2] = ["@jackwener/opencli/", "@agentrhq/webcmd/"];
