//! Counts what the contract asks about each column, in one pass over the rows.

use serde_json::Value;
use tap_base::json::MAX_SAFE_INTEGER;
use tap_base::{Code, Error, Result};

use super::shapes::is_blank;
use crate::manifest::fields::Manifest;
use crate::rows::report::{Columns, Rows};

#[derive(Clone)]
pub struct ColumnTally {
    /// How many rows have the column, how many of those as null, and how many as more than a blank.
    pub values: usize,
    pub nulls: usize,
    pub filled: usize,
    pub has_unsafe_integer: bool,
    /// Its numbers if it has a range, and how many of them are on the first page.
    pub numbers: Vec<f64>,
    pub first_numbers: usize,
}

static ABSENT: ColumnTally =
    ColumnTally { values: 0, nulls: 0, filled: 0, has_unsafe_integer: false, numbers: vec![], first_numbers: 0 };

pub struct Tally {
    names: Vec<String>,
    tallies: Vec<ColumnTally>,
}

impl Tally {
    /// Fails at the first row that departs from the schema.
    pub fn of(manifest: &Manifest, rows: &Rows, first_page: Option<usize>) -> Result<Self> {
        let (mut columns, mut tallies) = (Columns::new(&manifest.columns), vec![]);
        tallies.resize(columns.names.len(), ABSENT.clone());
        for (index, row) in rows.each().enumerate() {
            if let Some(why) = manifest.schema.as_ref().and_then(|schema| schema.violation(&row)) {
                return Err(Error::new(Code::Drift, format!("row {} of {}: {why}", index + 1, rows.len())));
            }
            for (name, value) in row.iter() {
                let place = columns.place_of(name);
                tallies.resize(columns.names.len(), ABSENT.clone());
                let tally = &mut tallies[place];
                tally.values += 1;
                tally.nulls += usize::from(value.is_null());
                tally.filled += usize::from(!is_blank(Some(value)));
                tally.has_unsafe_integer |= has_unsafe_integer(value);
                if manifest.health.ranges.contains_key(name) {
                    tally.numbers.extend(number_in(value));
                    if first_page.is_none_or(|count| index < count) {
                        tally.first_numbers = tally.numbers.len();
                    }
                }
            }
        }
        Ok(Self { names: columns.names, tallies })
    }

    pub fn columns(&self) -> impl Iterator<Item = (&String, &ColumnTally)> {
        self.names.iter().zip(&self.tallies)
    }

    pub fn of_column(&self, name: &str) -> &ColumnTally {
        self.columns().find(|(column, _)| *column == name).map_or(&ABSENT, |(_, tally)| tally)
    }
}

/// Numeric text counts as a number, since many taps return that.
pub fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok().filter(|parsed: &f64| parsed.is_finite()))
}

/// Whether a value holds an integer that may have lost digits. JavaScript writes a number of 10^21 or more with an
/// exponent, so such a number is a measurement and not an id.
fn has_unsafe_integer(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.as_f64().is_some_and(|number| number.abs() > MAX_SAFE_INTEGER as f64 && number.abs() < 1e21)
        }
        Value::Array(items) => items.iter().any(has_unsafe_integer),
        Value::Object(fields) => fields.values().any(has_unsafe_integer),
        _ => false,
    }
}
