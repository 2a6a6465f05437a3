//! Learns a tap's contract (its `schema` and `health` fields) from one good run. The contract must fail when the site
//! changes, and still pass on tomorrow's data.

use serde_json::{Map, Value, json};
use tap_runner::{ArgType, Manifest, Report, Shape, count_distinct, first_rows, is_blank, median};

/// The factor by which a column's median may grow or shrink. A change from cents to dollars is a factor of 100.
const RANGE_FACTOR: f64 = 15.0;
/// With fewer rows than this, too little is known of a column's scale to learn a range.
const MIN_ROWS_FOR_RANGE: usize = 5;
/// The share of the rows that must have a column for it to get a shape.
const MIN_FILL: f64 = 0.8;
const MAX_UNIQUE: usize = 2;
/// A column whose name ends in one of these words holds identifiers or times, so no range is learned for it.
const LABEL_WORDS: [&str; 24] = [
    "id",
    "ids",
    "uid",
    "aid",
    "mid",
    "no",
    "number",
    "code",
    "zip",
    "rank",
    "index",
    "position",
    "page",
    "year",
    "time",
    "date",
    "at",
    "ts",
    "timestamp",
    "utc",
    "created",
    "updated",
    "age",
    "version",
];

/// Returns the `schema` and `health` fields to add to a tap, leaving out any that it already declares.
pub fn contract(manifest: &Manifest, args: &Map<String, Value>, report: &Report) -> Map<String, Value> {
    let (mut schema, mut non_empty, mut ranges) = (Map::new(), vec![], Map::new());
    let plan = report.plan.as_ref();
    let first_rows = first_rows(&report.rows, plan.and_then(|plan| plan.first_page));
    for name in &report.columns {
        let values: Vec<_> = report.rows.iter().filter_map(|row| row.get(name)).collect();
        let mut types = types_of(&values);
        types.retain(|kind| *kind != "null");
        let is_measure = types == ["number"];
        // A plan leaves a cell as text where it is not the number that it was, as with "00412" or "$10 to $20".
        match plan.and_then(|plan| plan.fields["columns"][name]["as"].as_str()) {
            _ if types.contains(&"array") => {}
            Some("number" | "price") => types = vec!["number", "string"],
            Some("boolean") => types = vec!["boolean", "string"],
            _ => {}
        }
        // Every type is nullable, since one missing value is not drift. `non_empty` catches a column that is entirely
        // blank.
        if !types.is_empty() && values.len() == report.rows.len() {
            schema.insert(name.clone(), json!(format!("{}|null", types.join("|"))));
        }
        // A record that lacks a field passes as long as the one that was forged on still has it.
        if report.rows.iter().all(|row| !is_blank(row.get(name))) {
            non_empty.push(name);
        }
        let numbers: Vec<_> = first_rows.iter().filter_map(|row| row.get(name)?.as_f64()).collect();
        if is_measure && numbers.len() >= MIN_ROWS_FOR_RANGE && !is_label(name, &numbers) {
            ranges.extend(
                median(first_rows, name)
                    .and_then(|median| range(median, &numbers))
                    .map(|bounds| (name.clone(), bounds)),
            );
        }
    }
    let mut health = Map::new();
    let declares_args = manifest.args.iter().any(|spec| !manifest.sets_cut(&spec.name) && spec.kind != ArgType::Secret);
    // A search may rightly find nothing, and a plan tells for itself whether no rows is right.
    if !declares_args && plan.is_none() {
        health.insert("min_rows".into(), json!(1));
    }
    health.extend((!non_empty.is_empty()).then(|| ("non_empty".into(), json!(non_empty))));
    health.extend((!ranges.is_empty()).then(|| ("ranges".into(), json!(ranges))));
    let looks = looks_of(report);
    let depends_on_args = !ranges.is_empty() || !looks.is_empty();
    health.extend(looks);
    let selection = manifest.selection(args);
    let takes_args = declares_args || !selection.is_empty();
    health.extend((depends_on_args && takes_args).then(|| ("ranges_for".into(), selection.into())));
    let learned = [("schema", schema), ("health", health)].into_iter();
    learned
        .filter(|(name, fields)| !fields.is_empty() && !manifest.declares(name))
        .map(|(name, fields)| (name.into(), fields.into()))
        .collect()
}

/// The `shapes` and `unique` of a contract.
pub fn looks_of(Report { rows, columns, .. }: &Report) -> Map<String, Value> {
    let is_filled = |name: &&String| {
        rows.iter().filter(|row| !is_blank(row.get(*name))).count() as f64 >= rows.len() as f64 * MIN_FILL
    };
    let shapes: Vec<_> =
        columns.iter().filter(is_filled).filter_map(|name| Some((name, Shape::of_column(rows, name)?))).collect();
    // A figure or a date differs from row to row only by chance, and changes.
    let rank = |(name, shape): &(&String, Shape)| match (name.to_lowercase().rsplit('_').next()?, shape) {
        _ if rows.len() < 2 || count_distinct(rows, name) < rows.len() => None,
        ("id" | "uuid" | "sku" | "key" | "slug", _) if !name.contains('_') => Some(0),
        (_, Shape::Url) if *name == "url" => Some(1),
        ("id" | "uuid" | "sku", _) if columns.first() == Some(name) => Some(2),
        ("title" | "name" | "subject" | "headline", Shape::Text(_)) => Some(3),
        _ => None,
    };
    let mut unique: Vec<_> = shapes.iter().filter_map(|column| Some((rank(column)?, column.0))).collect();
    unique.sort_by_key(|(rank, _)| *rank);
    let unique: Vec<_> = unique.into_iter().map(|(_, name)| name).take(MAX_UNIQUE).collect();
    let shapes: Map<_, _> = shapes.iter().map(|(name, shape)| ((*name).clone(), shape.to_string().into())).collect();
    let fields = [
        (!shapes.is_empty()).then(|| ("shapes".into(), shapes.into())),
        (!unique.is_empty()).then(|| ("unique".into(), json!(unique))),
    ];
    fields.into_iter().flatten().collect()
}

/// The names of the JSON types that occur among the values.
pub fn types_of(values: &[&Value]) -> Vec<&'static str> {
    type Test = fn(&Value) -> bool;
    let kinds: [(_, Test); 6] = [
        ("string", Value::is_string),
        ("number", Value::is_number),
        ("boolean", Value::is_boolean),
        ("array", Value::is_array),
        ("object", Value::is_object),
        ("null", Value::is_null),
    ];
    kinds.into_iter().filter(|(_, has_type)| values.iter().any(|value| has_type(value))).map(|(name, _)| name).collect()
}

/// Whether a column's numbers are identifiers, timestamps or ranks, and not quantities.
fn is_label(name: &str, numbers: &[f64]) -> bool {
    let snake_case: String = name.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c)]).flatten().collect();
    let last_word = |name: &str| name.to_lowercase().rsplit(|c: char| !c.is_alphanumeric()).next().map(String::from);
    let is_named =
        [last_word(name), last_word(&snake_case)].iter().flatten().any(|word| LABEL_WORDS.contains(&word.as_str()));
    let is_epoch = |number: &f64| (1e9..4e9).contains(number) || (1e12..4e12).contains(number);
    is_named || numbers.iter().all(is_epoch) || numbers.windows(2).all(|pair| (pair[1] - pair[0]).abs() == 1.0)
}

/// The range allowed for a column's median, rounded outwards to one significant digit. Returns `None` if the median is
/// not positive or any value is negative, since the median then says nothing of the scale.
fn range(median: f64, numbers: &[f64]) -> Option<Value> {
    if median <= 0.0 || numbers.iter().any(|number| *number < 0.0) {
        return None;
    }
    let round = |bound: f64, round_outward: fn(f64) -> f64| {
        let power = bound.log10().floor() as i32;
        let bound: f64 = format!("{}e{power}", round_outward(bound / 10_f64.powi(power))).parse().unwrap_or(bound);
        if bound.fract() == 0.0 && bound < 1e15 { json!(bound as i64) } else { json!(bound) }
    };
    // A small count, such as the comments on new posts, may well be zero tomorrow.
    let is_small_count = median <= RANGE_FACTOR && numbers.iter().all(|number| number.fract() == 0.0);
    Some(json!([
        if is_small_count { json!(0) } else { round(median / RANGE_FACTOR, f64::floor) },
        round(median * RANGE_FACTOR, f64::ceil)
    ]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_range_takes_a_tenfold_change_and_not_a_hundredfold_one(cents in 1..100_000_000_u32) {
            let median = f64::from(cents) / 100.0 + 0.005;
            let [low, high]: [f64; 2] = serde_json::from_value(range(median, &[median]).unwrap()).unwrap();
            prop_assert!(median / 100.0 < low && low <= median / 10.0);
            prop_assert!(median * 10.0 <= high && high < median * 100.0);
        }
    }
}
