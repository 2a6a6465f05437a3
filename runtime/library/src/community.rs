//! The community's taps declare neither intent nor hosts, so we keep a list of both, keyed by each file's SHA-256.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub const NAME: &str = "community";
pub const URL: &str = "https://github.com/LeonTing1010/tap-skills";
/// The pinned commit. Later ones hold no `.tap.js` files.
pub const COMMIT: &str = "31c188e34f3d30dc2c2d97ba152a742f91746484";

/// The intent and hosts that we have recorded for one community tap.
#[derive(Deserialize)]
pub struct Label {
    pub intent: String,
    pub hosts: Vec<String>,
}

#[derive(Deserialize)]
struct Labels {
    taps: HashMap<String, Label>,
}

pub fn label(sha256: &str) -> Option<&'static Label> {
    static LABELS: LazyLock<Labels> =
        LazyLock::new(|| serde_json::from_str(include_str!("../community.json")).expect("the list is well formed"));
    LABELS.taps.get(sha256)
}
