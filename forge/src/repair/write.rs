//! Repairs the targets of a forged write, by dry runs alone. `js/repair-steps.tap.js` finds them.

use serde_json::{Value, json};
use tap_base::Result;
use tap_runner::{Options, Purpose, Row, plain};

use super::{Broken, Repaired, plan_in, unsure};
use crate::plan::StoredPlan;
use crate::{Args, Forge, edit, scripts};

impl Forge {
    pub(super) async fn repair_write(&self, broken: &Broken) -> Result<Repaired> {
        let Some((_, plan)) = plan_in(broken)?.filter(|(kind, _)| kind == "perform") else {
            return Err(unsure("it may write, and has no steps that a dry run could try"));
        };
        let options = Options { purpose: Purpose::Explore, dry_run: true, ..self.options.clone() };
        let values = self.values_of(broken)?.0;
        let rehearse = async |task: Value| {
            let mut task: Args = serde_json::from_value(task).expect("it is an object");
            task.insert("values".into(), values.clone().into());
            Ok::<Row, tap_base::Error>(self.run(&scripts::repair_steps(), &task, options.clone()).await?.rows.remove(0))
        };
        // The clues are by position, so they are of no use once the user has added or removed a step.
        let has_same_steps = broken.stored.plan.get("steps").and_then(Value::as_array).map(Vec::len)
            == plan["steps"].as_array().map(Vec::len);
        let clues = if has_same_steps { broken.stored.clues.as_slice() } else { &[] };
        let found = rehearse(json!({ "plan": plan, "clues": clues })).await?;
        let new = found.get("plan").ok_or_else(|| unsure("this runtime cannot hold back a page's writes"))?;
        let changes = edit::changes(&plan, new, &[]);
        if changes.is_empty() {
            return Err(unsure("every target is where the plan says"));
        }
        let sends =
            new["steps"].as_array().into_iter().flatten().find_map(|step| step["sends"].as_str()).unwrap_or_default();
        if sends.contains(' ') && !sends.starts_with("SEND") {
            let held = rehearse(json!({ "plan": new, "probes": true })).await?["held_back"].clone();
            if !held.as_array().into_iter().flatten().any(|request| fits(sends, &plain(request))) {
                return Err(unsure(&format!("the new steps would send {held}, and not {sends}")));
            }
        }
        let file = broken.file.with_text(
            &edit::with_changes(&broken.code, &changes).ok_or_else(|| unsure("its source cannot be edited"))?,
        );
        let dry_run =
            self.run(&file, &broken.args, Options { purpose: Purpose::Check, ..options }).await?.rows.remove(0);
        let fields = [("kind".into(), json!("write"))].into_iter().chain(new.as_object().cloned().unwrap_or_default());
        let clues = serde_json::from_value(found["clues"].clone()).unwrap_or_default();
        let plan = StoredPlan { arguments: broken.args.clone(), plan: fields.collect(), clues, page: None };
        let summary = json!({ "changes": changes, "after": dry_run });
        Ok(Repaired { file, recording: None, plan: Some(plan), summary, warnings: vec![] })
    }
}

/// Whether a request is the one of a step's `sends`, in which `*` is any segment.
fn fits(pattern: &str, request: &str) -> bool {
    let [wanted, given] = [pattern, request].map(|text| text.split('/').collect::<Vec<_>>());
    wanted.len() == given.len() && wanted.iter().zip(given).all(|(wanted, given)| ["*", given].contains(wanted))
}
