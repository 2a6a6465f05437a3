//! The report that a run returns, and the parser for rows that are given as input.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Map, Value};
use tap_base::json::quote_unsafe_integers;
pub use tap_base::rows::{Row, Rows};
use tap_base::text::closest;
use tap_base::{Code, Error, Result};

/// The result of a run.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub columns: Vec<String>,
    /// Each row has its keys in the order of `columns`.
    pub rows: Rows,
    pub warnings: Vec<String>,
    /// Set if rows are known to be missing. The run has then failed, and `rows` holds the partial result.
    pub incomplete: Option<Error>,
    /// Whether the rows are the first of a longer list, as the user or the tap's defaults asked.
    pub more: bool,
    pub plan: Option<UsedPlan>,
    /// What `--repair` changed in the tap before it gave these rows, and why.
    pub repair: Option<Value>,
    pub runtime: Option<String>,
    pub elapsed: Duration,
}

/// The plan that a tap gave to `page.list` or `page.record`.
#[derive(Clone, Debug)]
pub struct UsedPlan {
    /// As `stdlib/plan.d.ts` describes them, and its `kind`.
    pub fields: Map<String, Value>,
    /// How many of the rows a list's first page gave.
    pub first_page: Option<usize>,
}

impl Report {
    pub fn new(declared: &[String], rows: impl Into<Rows>) -> Self {
        let (mut rows, mut columns) = (rows.into(), Columns::new(declared));
        rows.each().for_each(|row| columns.add(&row));
        if columns.has_disorder {
            rows.change_each(|row| order_keys(row, &columns.names));
        }
        let columns = columns.names;
        Self { columns, rows, ..Self::default() }
    }

    /// Fails if rows are missing, for a caller that has no use for a partial result.
    pub fn require_complete(self) -> Result<Self> {
        self.incomplete.clone().map_or(Ok(self), Err)
    }

    /// Keeps these columns, in this order. On an error, nothing changes.
    pub fn select_columns(&mut self, wanted: &[String]) -> Result<()> {
        let names = || self.columns.iter().map(String::as_str);
        let find = |name: &String| {
            let found = names()
                .find(|column| column == name)
                .or_else(|| names().find(|column| column.eq_ignore_ascii_case(name)));
            found.or(self.rows.is_empty().then_some(name)).map(String::from).ok_or_else(|| {
                Error::new(Code::Usage, format!("there is no column `{name}`")).hint(match closest(name, names()) {
                    Some(meant) => format!("Did you mean `{meant}`?"),
                    None => format!("The columns are {}.", self.columns.join(", ")),
                })
            })
        };
        self.columns = Columns::new(&wanted.iter().map(find).collect::<Result<Vec<_>>>()?).names;
        self.rows.change_each(|row| order_keys(row, &self.columns));
        Ok(())
    }
}

/// The declared columns, then any others in order of first appearance.
#[derive(Default)]
pub struct Columns {
    pub names: Vec<String>,
    places: HashMap<String, usize>,
    /// Whether some row has had its keys in another order.
    has_disorder: bool,
}

impl Columns {
    pub fn new(declared: &[String]) -> Self {
        let mut columns = Self::default();
        declared.iter().for_each(|name| _ = columns.place_of(name));
        columns
    }

    /// Adds the column if it is new.
    pub fn place_of(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.into(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    fn add(&mut self, row: &Row) {
        let places: Vec<_> = row.keys().map(|name| self.place_of(name)).collect();
        self.has_disorder |= !places.is_sorted();
    }
}

pub fn columns_of(declared: &[String], rows: &[Row]) -> Vec<String> {
    let mut columns = Columns::new(declared);
    rows.iter().for_each(|row| columns.add(row));
    columns.names
}

/// Puts a row's keys in the order of `columns`, and drops any others.
fn order_keys(row: &mut Row, columns: &[String]) {
    let mut remaining = columns.iter();
    if !row.keys().all(|key| remaining.any(|column| column == key)) {
        *row = columns.iter().filter_map(|column| row.remove_entry(column)).collect();
    }
}

/// Parses JSON, JSON Lines or CSV into an array of rows. Each item of a top-level array is a row.
pub fn parse_rows(text: &str) -> Result<Value> {
    let mut rows = vec![];
    for value in serde_json::Deserializer::from_str(&quote_unsafe_integers(text)).into_iter() {
        match value {
            Ok(Value::Array(items)) => rows.extend(items),
            Ok(row) => rows.push(row),
            Err(_) if !text.trim_start().starts_with(['[', '{']) => return super::csv::parse(text),
            Err(error) => {
                return Err(Error::new(Code::Usage, format!("the rows given are not JSON: {error}"))
                    .hint("Give a JSON array, or one JSON object a line, as `tap ... -f json` prints."));
            }
        }
    }
    Ok(rows.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn json_and_json_lines_give_the_same_rows(cells: Vec<(String, i32)>, gap in "(\r?\n){1,3}") {
            let rows: Vec<_> = cells.iter().map(|(text, number)| json!({ "text": text, "number": number })).collect();
            let lines: String = rows.iter().map(|row| format!("{row}{gap}")).collect();
            prop_assert_eq!(parse_rows(&lines).unwrap(), json!(rows));
            prop_assert_eq!(parse_rows(&format!("{:#}", json!(rows))).unwrap(), json!(rows));
        }
    }
}
