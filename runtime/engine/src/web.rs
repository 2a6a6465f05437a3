//! The Deno extensions that provide the web globals. The snapshot and each isolate must list the same ones, in the same
//! order.

use std::sync::Arc;

use deno_core::Extension;
use deno_web::{BlobStore, InMemoryBroadcastChannel};

pub fn extensions() -> Vec<Extension> {
    let web =
        deno_web::deno_web::init(Arc::new(BlobStore::default()), None, false, InMemoryBroadcastChannel::default());
    vec![deno_webidl::deno_webidl::init(), web]
}
