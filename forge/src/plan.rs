//! The plan that is stored beside a tap: what the forge understood of the site when the tap was last saved.
//!
//! The `.tap.js` is the truth, and the user's to edit. The plan is taken from the run that `save` makes, so it is right
//! for an edited draft too, and a later edit can be told from it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::{Result, redact};
use tap_library::TapFile;
use tap_library::store::{self, StoredFormat};
use tap_runner::{Manifest, Report};

use crate::Args;

/// The contents of `NAME.plan.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredPlan {
    /// The arguments that the tap was saved with, less its secrets.
    pub arguments: Args,
    /// Its `kind`, which is `list`, `record` or `write`, and the fields of `stdlib/plan.d.ts` or `stdlib/steps.d.ts`.
    pub plan: Map<String, Value>,
    /// The address that it was forged from, where the plan asks an API and opens no page. A repair looks there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// For each step of a write, the other targets that named its element.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clues: Vec<Vec<String>>,
}

impl StoredFormat for StoredPlan {
    const VERSION: u32 = 1;
}

impl StoredPlan {
    /// The plan that is stored beside a tap. It is empty if there is none.
    pub fn read(file: &TapFile) -> Result<Self> {
        file.plan().map_or_else(|| Ok(Self::default()), |path| store::read(&path))
    }

    /// The plan of a run, if the tap used one. A tap that builds its plan in code may have put a secret in it.
    pub fn of(manifest: &Manifest, args: &Args, report: &Report) -> Option<Self> {
        let text = Value::Object(report.plan.clone()?.fields).to_string();
        Some(Self {
            arguments: manifest.selection(args),
            plan: serde_json::from_str(&redact(&text)).ok()?,
            ..Self::default()
        })
    }
}
