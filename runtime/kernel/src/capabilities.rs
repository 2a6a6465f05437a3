use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// What a runtime really has. The stdlib derives its own operations from this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capabilities {
    pub runtime: String,
    pub kernel: Vec<Primitive>,
    /// Whether pages run their own JavaScript, and so can change after they load.
    pub scripts: bool,
    /// The operations that [`Kernel::perform`](crate::Kernel::perform) does better than their composed form.
    pub overrides: Vec<String>,
}
