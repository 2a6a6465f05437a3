//! Checks rows against the tap's contract: its `schema` and its `health`.

use std::borrow::Cow;

use serde_json::{Map, Value};
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_engine::ScriptOutput;

use super::shapes::{MIN_ROWS, find_misfit, find_repeats};
use super::tally::{ColumnTally, Tally, number_in};
use crate::manifest::fields::{Health, Manifest};
use crate::manifest::shape::Shape;
use crate::rows::report::Row;

/// How many rows are compared with `shapes` and `unique`.
const SHAPE_SAMPLE: usize = 200;
const MIN_PASSAGE_LENGTH: usize = 20;

impl Manifest {
    pub(crate) fn has_contract(&self) -> bool {
        self.schema.is_some() || !self.health.non_empty.is_empty() || !self.health.ranges.is_empty()
    }
}

/// Fails if the rows cannot be right, and returns warnings if they may not be. `limit` is the one that the tap was
/// given. It caps `min_rows`, since a tap cannot fall short by returning what was asked for.
pub fn check(
    manifest: &Manifest,
    ScriptOutput { rows, first_page, optional, .. }: &ScriptOutput,
    args: &Map<String, Value>,
    limit: Option<usize>,
) -> Result<Vec<String>> {
    let health = &manifest.health;
    let promised = health.min_rows.min(limit.unwrap_or(usize::MAX));
    if rows.is_empty() && promised > 0 {
        let error = Error::new(Code::Empty, format!("the tap found no rows, and promises at least {promised}"));
        return Err(if health.requires_auth {
            error.hint("This site needs a login: check that you have one.")
        } else {
            error
        });
    }
    if rows.is_empty() {
        return Ok(vec![]);
    }
    let drift = |message| Err(Error::new(Code::Drift, message));
    let mut warnings = vec![];
    let tally = Tally::of(manifest, rows, *first_page)?;
    // The two or three items of a forged list may all lack a text such as their description.
    let may_lack = |column: &String| {
        let is_passage = matches!(health.shapes.get(column), Some(Shape::Text(MIN_PASSAGE_LENGTH..)));
        first_page.is_some() && rows.len() < MIN_ROWS && is_passage && !health.unique.contains(column)
    };
    for column in health.non_empty.iter().filter(|column| !optional.contains(column)) {
        match rows.len() - tally.of_column(column).filled {
            0 => {}
            blanks if blanks == rows.len() && !may_lack(column) => {
                return drift(format!("`{column}` is blank in every row"));
            }
            blanks => warnings.push(format!("`{column}` is blank in {blanks} of {} rows", rows.len())),
        }
    }
    // Another search or category may rightly give numbers of another size.
    let ranges_hold =
        health.ranges_for.as_ref().is_none_or(|usual| manifest.selection(usual) == manifest.selection(args));
    let Health { shapes, unique, .. } = health;
    // Another search may give ten editions of one title, but never ten items with one address.
    let unique: Vec<_> =
        unique.iter().filter(|column| ranges_hold || shapes.get(*column) == Some(&Shape::Url)).cloned().collect();
    let sample = &rows.each().take(SHAPE_SAMPLE).map(Cow::into_owned).collect::<Vec<_>>();
    if let Some(misfit) = find_misfit(shapes, &health.unique, sample, ranges_hold && optional.is_empty())
        .or_else(|| find_repeats(&unique, sample))
    {
        return drift(misfit);
    }
    for (column, (low, high)) in health.ranges.iter().filter(|_| ranges_hold) {
        let ColumnTally { numbers, first_numbers, nulls, .. } = tally.of_column(column);
        match median_of(numbers[..*first_numbers].to_vec()) {
            Some(median) if (low..=high).contains(&&median) => {}
            Some(median) => return drift(format!("the median of `{column}` is {median}, outside {low} to {high}")),
            None if !numbers.is_empty() => {}
            None if *nulls == rows.len() => {
                warnings.push(format!("`{column}` is null in every row"));
            }
            None => return drift(format!("`{column}` holds no numbers, and should be from {low} to {high}")),
        }
    }
    if rows.len() < promised {
        warnings.push(format!("the tap found {}, and promises at least {promised}", count(rows.len(), "row")));
    }
    for (column, found) in tally.columns() {
        if found.has_unsafe_integer {
            warnings.push(format!("`{column}` holds an integer above 2^53, whose last digits may be wrong"));
        } else if !manifest.has_contract() && found.nulls == found.values {
            warnings.push(format!("`{column}` is missing or null in every row"));
        }
    }
    Ok(warnings)
}

/// The rows whose medians are compared with `ranges`. In a sorted list, those of more pages would be other medians.
pub fn first_rows(rows: &[Row], first_page: Option<usize>) -> &[Row] {
    first_page.and_then(|count| rows.get(..count)).unwrap_or(rows)
}

/// Returns the median of a column's numbers, or `None` if it has none.
pub fn median(rows: &[Row], column: &str) -> Option<f64> {
    median_of(rows.iter().filter_map(|row| number_in(row.get(column)?)).collect())
}

fn median_of(mut numbers: Vec<f64>) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    let above = *numbers.get(numbers.len() / 2)?;
    Some(numbers[(numbers.len() - 1) / 2].midpoint(above))
}
