//! What identifies a row from one run to the next.

use std::collections::HashMap;

use serde_json::{Value, json};
use tap_runner::{Health, Report, Row, Shape, count_distinct, is_blank};
use url::Url;

/// The columns that identify an item in a tap that has learned no key, the likeliest first.
const KEY_NAMES: [&str; 7] = ["id", "uuid", "url", "link", "key", "title", "name"];
/// The parameters by which a site follows its visitor, and which differ on each visit.
const VISIT_PARAMETERS: [&str; 7] = ["utm_", "sid", "phpsessid", "jsessionid", "sessionid", "fbclid", "gclid"];

/// The key for some rows. It has no columns for a record, which is one thing whatever it holds.
pub fn choose(health: &Health, report: &Report) -> Vec<String> {
    let Report { rows, columns, plan, .. } = report;
    let of_plan = |name: &str| plan.as_ref().and_then(|plan| plan.fields.get(name));
    let is_key = |name: &String| columns.contains(name) && count_distinct(rows, name) == rows.len();
    let learned = health.unique.first().filter(|name| columns.contains(name)).cloned();
    let by_name = || KEY_NAMES.into_iter().map(String::from).find(is_key);
    match learned.or_else(by_name) {
        _ if of_plan("kind").is_some_and(|kind| kind == "record") => vec![],
        Some(name) => vec![name],
        None => steady_columns(report),
    }
}

/// The columns that hold no figure and no "5 minutes ago", or all of them if there are no others.
fn steady_columns(Report { rows, columns, .. }: &Report) -> Vec<String> {
    let ticks = |name: &String| {
        let is_relative = |row: &Row| row.get(name).and_then(Value::as_str).is_some_and(|text| text.ends_with(" ago"));
        Shape::of_column(rows, name) == Some(Shape::Number) || rows.iter().any(is_relative)
    };
    let steady: Vec<_> = columns.iter().filter(|name| !ticks(name)).cloned().collect();
    if steady.is_empty() { columns.clone() } else { steady }
}

/// Each row's identity. Rows with one key, such as two equal payments, are told apart by their order.
pub fn identities(report: &Report, key: &[String]) -> Vec<String> {
    let (steady, mut counts) = (steady_columns(report), HashMap::<String, usize>::new());
    let identity = |row: &Row| {
        let is_keyless = !key.is_empty() && key.iter().all(|name| is_blank(row.get(name)));
        let cells: Vec<_> =
            if is_keyless { &steady } else { key }.iter().map(|name| row.get(name).map(without_visit)).collect();
        let text = json!(cells).to_string();
        let count = counts.entry(text.clone()).and_modify(|count| *count += 1).or_default();
        tap_library::sha256(format!("{count} {text}"))[..24].into()
    };
    report.rows.iter().map(identity).collect()
}

pub fn without_visit(value: &Value) -> Value {
    let Some(mut url) = value.as_str().filter(|text| text.starts_with("http")).and_then(|text| Url::parse(text).ok())
    else {
        return value.clone();
    };
    let is_of_visit = |name: &str| {
        VISIT_PARAMETERS.iter().any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
    };
    let kept: Vec<_> = url.query_pairs().into_owned().filter(|(name, _)| !is_of_visit(&name.to_lowercase())).collect();
    url.query_pairs_mut().clear().extend_pairs(kept);
    url.as_str().into()
}
