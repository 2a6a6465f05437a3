//! Repairs a list or a record. `js/repair.tap.js` finds the new plan; this writes it into the source, and runs that.

use std::sync::Arc;

use serde_json::{Value, json};
use tap_base::{Error, Result};
use tap_net::tape::{Recording, Tape};
use tap_runner::{Options, Purpose, Row, plain};

use super::{Attendance, Broken, Repaired, plan_in, unsure};
use crate::edit::{self, Root};
use crate::plan::StoredPlan;
use crate::save::Learned;
use crate::{Args, Forge, learn, sample, scripts};

const ROWS_SHOWN: usize = 2;
/// The `needs` that `save` writes. Any other is the user's.
const LEARNED_NEEDS: [&str; 4] = ["[]", r#"["scripts"]"#, r#"["login"]"#, r#"["credentials"]"#];

impl Forge {
    pub(super) async fn repair_read(&self, broken: &Broken) -> Result<Repaired> {
        let recording =
            broken.recording.as_ref().ok_or_else(|| unsure("it has no recording to compare the page with"))?;
        let own_plan = plan_in(broken)?;
        let task = self.recall(broken, own_plan.as_ref(), recording).await?;
        let options = Options { purpose: Purpose::Explore, ..self.available_options() };
        let (outcome, page) =
            self.run_observed(self.runner.load(scripts::repair()).await?, task.clone(), options).await;
        page.and_then(|page| tap_net::wall::certain(&page.head, &page.html, &self.options.limits()))
            .map_or(Ok(()), Err)?;
        let found = outcome?.rows.remove(0);
        let changes = edit::changes(&task["plan"], &found["plan"], &[]);
        if changes.is_empty() {
            return Err(unsure("the page's data is where the plan says"));
        }
        let code = match own_plan {
            Some(_) => edit::with_changes(&broken.code, &changes),
            None => with_plan(broken, &found["plan"]),
        };
        let code = code.and_then(|code| without_outdated(broken, code, &found["hosts"]));
        let is_given_up = |change: &&edit::Change| change.now.as_ref().is_some_and(|rule| rule["gone"] == true);
        let gone: Vec<_> = changes.iter().filter(is_given_up).filter_map(|change| change.at.last()).collect();
        let code = gone.iter().fold(code, |code, column| without_checks_of(broken, code?, column, &gone));
        let code = code.ok_or_else(|| unsure("its source cannot be edited"))?;
        let mut repaired = self.verify_repair(broken, &code).await?;
        repaired
            .warnings
            .extend(gone.iter().map(|column| format!("the page no longer has `{column}`, so it is null from now on")));
        repaired.summary["changes"] = json!(changes);
        repaired.summary["before"] = sample(recording.notes.rows.as_deref().unwrap_or_default(), ROWS_SHOWN);
        Ok(repaired)
    }

    /// The arguments for the run on the site: the plan, and the rows and the page that it had in the recording.
    async fn recall(&self, broken: &Broken, plan: Option<&(String, Value)>, recording: &Recording) -> Result<Args> {
        let (values, secrets) = self.values_of(broken)?;
        let prefix =
            Some(format!("{}_", broken.file.name)).filter(|own| secrets.iter().any(|name| name.starts_with(own)));
        let rows = match plan {
            Some(_) => recording.notes.rows.clone().unwrap_or_default(),
            // The user may have edited the code since it was saved.
            None => self
                .replay(&broken.file, recording.clone())
                .await
                .map_err(|error| Error { message: format!("it fails on its own recording: {error}"), ..unsure("") })?
                .rows
                .into_vec(),
        };
        let url = if plan.is_some() { broken.stored.page.clone() } else { first_address(recording, &values, &secrets) };
        let task = json!({
            "kind": plan.map(|(kind, _)| kind), "plan": plan.map(|(_, plan)| plan), "url": url, "values": values,
            "secrets": secrets, "prefix": prefix, "rows": rows, "attended": broken.attendance == Attendance::Attended,
        });
        let mut task: Args = serde_json::from_value(task).expect("it is an object");
        let tape = Some(Arc::new(Tape::replaying(recording.clone())));
        let options = Options { purpose: Purpose::Explore, tape, ..self.options.clone() };
        let recalls = Args::from_iter(task.clone().into_iter().chain([("recalls".into(), json!(true))]));
        match self.run(&scripts::repair(), &recalls, options).await {
            Ok(mut report) => task.extend(report.rows.remove(0)),
            // A plan whose address the user has changed is not in the recording. The rows that were saved must do.
            Err(_) if plan.is_some_and(|(_, plan)| has_columns(&rows, plan)) => {}
            Err(error) if plan.is_some() => {
                return Err(Error { message: format!("its plan fails on its own recording: {error}"), ..unsure("") });
            }
            Err(error) => return Err(error),
        }
        Ok(task)
    }

    /// Runs the new source under the old contract, and records it.
    async fn verify_repair(&self, broken: &Broken, code: &str) -> Result<Repaired> {
        let (file, mut warnings) = (broken.file.with_text(code), vec![]);
        let tap = self.runner.load(file.clone()).await?;
        let learned = self.learn(&tap, &broken.args, &mut warnings).await;
        let Learned { mut fields, recording, plan, report } =
            learned.map_err(|error| Error { message: format!("the new plan fails: {error}"), ..error })?;
        let report = report.unwrap_or_default();
        // A part of the contract that the user has removed stays so.
        fields.retain(|name, _| name == "needs");
        let file = self.with_fields(&file, &fields).await.unwrap_or(file);
        let mut looks = learn::looks_of(&report);
        looks.retain(|name, _| name == "shapes" && !broken.manifest.health.shapes.is_empty());
        let code = looks.iter().fold(file.text()?, |code, (name, value)| {
            edit::with_value(&code, Root::Export, &["health", name], Some(value)).unwrap_or(code)
        });
        let file = file.with_text(&code);
        let recording = self.check_replay(&file, recording.unwrap_or_default(), report.rows.len()).await?;
        Ok(Repaired {
            file,
            recording: Some(recording),
            plan: plan
                .map(|plan| StoredPlan { page: page_of(broken).filter(|_| !plan.plan.contains_key("url")), ..plan }),
            summary: json!({ "changes": [], "before": [], "after": sample(&report.rows, ROWS_SHOWN), "count": report.rows.len() }),
            warnings,
        })
    }
}

/// The page that the tap opened, for a new plan that opens none.
fn page_of(Broken { stored, recording, .. }: &Broken) -> Option<String> {
    stored.page.clone().or_else(|| Some(recording.as_ref()?.entries.first()?.url.to_string()))
}

fn has_columns(rows: &[Row], plan: &Value) -> bool {
    let mut names = plan["columns"].as_object().into_iter().flat_map(|columns| columns.keys());
    rows.first().is_some_and(|row| names.all(|name| row.contains_key(name)))
}

/// The first address of a recording, with the secrets that were removed from it.
fn first_address(recording: &Recording, values: &Args, secrets: &[String]) -> Option<String> {
    let mut url = recording.entries.first()?.url.clone();
    let restore = |(name, value): (String, String)| {
        (name.clone(), values.get(&name).filter(|_| secrets.contains(&name)).map_or(value, plain))
    };
    if !secrets.is_empty() {
        let pairs: Vec<_> = url.query_pairs().into_owned().map(restore).collect();
        url.query_pairs_mut().clear().extend_pairs(pairs);
    }
    Some(url.into())
}

/// Gives a tap that was written as code a plan. It reads as many pages as it did, and says so if the list goes on.
fn with_plan(Broken { code, manifest, .. }: &Broken, plan: &Value) -> Option<String> {
    let entry = manifest.declared["entry"].as_str()?;
    let pages = if code.contains(".paginate(") { 10 } else { 1 };
    let mut args =
        manifest.declared["args"].as_object().cloned().or_else(|| manifest.args.is_empty().then(Args::new))?;
    args.entry("pages")
        .or_insert(json!({ "type": "int", "min": 1, "default": pages, "description": "The most pages to read" }));
    args.entry("all").or_insert(json!({ "type": "boolean", "description": "Read every page" }));
    let fields = Args::from_iter([("intent".into(), json!("read")), ("args".into(), args.into())]);
    edit::with_fields(&edit::with_plan_entry(code, entry, plan)?, &fields)
}

/// Removes what is to be learned again, and adds the hosts that the new plan reaches.
fn without_outdated(Broken { manifest, .. }: &Broken, mut code: String, hosts: &Value) -> Option<String> {
    let declared = &manifest.declared;
    if LEARNED_NEEDS.contains(&declared["needs"].to_string().as_str()) {
        code = edit::with_value(&code, Root::Export, &["needs"], None)?;
    }
    if !manifest.health.shapes.is_empty() {
        code = edit::with_value(&code, Root::Export, &["health", "shapes"], Some(&json!({})))?;
    }
    let is_new =
        |host: &&Value| format!("http://{}", plain(host)).parse().is_ok_and(|url| manifest.hosts.check(&url).is_err());
    let added: Vec<_> = hosts.as_array()?.iter().filter(is_new).cloned().collect();
    match declared["hosts"].as_array().filter(|_| !added.is_empty()) {
        Some(known) => edit::with_value(&code, Root::Export, &["hosts"], Some(&[known.clone(), added].concat().into())),
        None => Some(code),
    }
}

/// Removes the checks that a column which is gone would fail.
fn without_checks_of(
    Broken { manifest, .. }: &Broken,
    mut code: String,
    column: &str,
    gone: &[&String],
) -> Option<String> {
    let health = &manifest.health;
    if health.ranges.contains_key(column) {
        code = edit::with_value(&code, Root::Export, &["health", "ranges", column], None)?;
    }
    let kept: Vec<_> = health.non_empty.iter().filter(|name| !gone.contains(name)).collect();
    if kept.len() == health.non_empty.len() {
        Some(code)
    } else {
        edit::with_value(&code, Root::Export, &["health", "non_empty"], Some(&json!(kept)))
    }
}
