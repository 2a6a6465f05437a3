use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Primitive {
    Eval,
    Pointer,
    Keyboard,
    Nav,
    Wait,
    Screenshot,
    Tap,
    Capabilities,
}

/// What a kernel can do. The stdlib derives the available operations from this.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    pub runtime: String,
    pub kernel: Vec<Primitive>,
    /// Whether pages run their own JavaScript, and so can change after they load.
    pub scripts: bool,
    /// Whether its [`Evidence`](crate::Evidence) counts the page's unanswered writes. If not, the stdlib waits for the
    /// page's requests before a write tap ends.
    pub tracks_writes: bool,
}

impl Primitive {
    /// These primitives and the three that the host gives every kernel, in their usual order.
    pub fn with_hosts(own: &[Self]) -> Vec<Self> {
        let mut all = [own, &[Self::Wait, Self::Tap, Self::Capabilities]].concat();
        all.sort();
        all.dedup();
        all
    }
}
