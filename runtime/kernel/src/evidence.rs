//! What a kernel has noticed during a run, beside the tap's result.

use tap_base::Error;

/// How much of a page a snapshot must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Markup {
    Always,
    /// Only where the page is sparse enough to be a sign-in form or a challenge. Copying a large page out of a browser
    /// is slow.
    IfSparse,
}

#[derive(Clone, Default)]
pub struct Evidence {
    /// An error that ends the run even if the tap caught it, such as a browser that died.
    pub fatal: Option<Error>,
    /// An error from the page's own API. Many pages expect one, so it explains a failure but causes none.
    pub api_error: Option<Error>,
    /// The first thing that the tap asked for and that only a browser can answer.
    pub needs_browser: Option<String>,
    /// Whether the tap read a page without opening one, which means that it expects an earlier command's page.
    pub read_blank_page: bool,
    pub uncertainty: Option<Uncertainty>,
    /// Whether the tap has clicked or typed.
    pub has_input: bool,
    /// The number of writes that were set off in the page, and whose outcome is not known.
    pub open_writes: usize,
    /// Whether the page may have sent a write that the kernel has no way to see.
    pub has_unseen_writes: bool,
    /// Things that the user should be told, such as a dialog that was dismissed.
    pub notes: Vec<String>,
}

/// Why a browser might give other rows for a page, though the tap asked for nothing that the static DOM lacks.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Uncertainty {
    pub reason: String,
    /// Identifies the page's scripts and style sheets. What was learned about the page holds while this is unchanged.
    pub resources: String,
}
