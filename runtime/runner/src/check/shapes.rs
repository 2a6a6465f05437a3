//! Finds what a column's values look like, and the changes in that which no day's new items could make.
//!
//! One column's look may rightly change, as when a forum's dates become "2 hours ago". So a column fails alone only where
//! it has lost what its kind cannot be without. Two columns fail where each looks as the other did.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use crate::manifest::shape::Shape;
use crate::rows::report::Row;

/// The share of a column's values that must be of one kind for it to have a shape.
const MIN_AGREEMENT: f64 = 0.8;
/// Fewer rows than this say too little of one column by itself.
pub const MIN_ROWS: usize = 4;
/// With this many rows, a column that was nearly always filled is not blank by chance.
const MANY_ROWS: usize = 10;
/// Two texts are told apart if one is this many times as long: any two, and two of which one is a title.
const APART: (f64, f64) = (3.0, 1.5);
/// Lengths within this factor are the same.
const SAME_LENGTH: f64 = 1.35;
const MAX_DATE_LENGTH: usize = 40;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Whether a cell is missing, null, only whitespace, or an empty array.
pub fn is_blank(value: Option<&Value>) -> bool {
    match value {
        None | Some(Value::Null) => true,
        Some(Value::String(text)) => text.trim().is_empty(),
        Some(Value::Array(items)) => items.is_empty(),
        Some(_) => false,
    }
}

impl Shape {
    /// The shape of a column's values, if nearly all have the same one.
    pub fn of_column(rows: &[Row], column: &str) -> Option<Self> {
        let shapes: Vec<_> = values(rows, column).map(Self::of_value).collect();
        let alike = |shape: &Self| {
            shapes.iter().flatten().filter(|other| other.is_kind_of(*shape)).copied().collect::<Vec<_>>()
        };
        let kinds = [Self::Url, Self::Date, Self::Number, Self::Digits, Self::Text(0)];
        let mut most = kinds
            .iter()
            .map(alike)
            .find(|all| !all.is_empty() && all.len() as f64 >= shapes.len() as f64 * MIN_AGREEMENT)?;
        most.sort_by_key(|shape| shape.length());
        Some(most[most.len() / 2])
    }

    fn of_value(value: &Value) -> Option<Self> {
        let Some(text) = value.as_str() else { return value.is_number().then_some(Self::Number) };
        let [digits, letters] =
            [char::is_numeric, char::is_alphabetic].map(|is| text.chars().filter(|c| is(*c)).count());
        Some(match text {
            _ if text.starts_with("http://") || text.starts_with("https://") => Self::Url,
            _ if digits > 0 && text.len() <= MAX_DATE_LENGTH && is_date(text) => Self::Date,
            _ if digits >= letters && digits > 0 => Self::Digits,
            _ => Self::Text(text.chars().count()),
        })
    }

    fn is_kind_of(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    fn length(self) -> usize {
        if let Self::Text(length) = self { length } else { 0 }
    }

    /// A number that a rule could not read stays text, so the two kinds are one where columns have changed places.
    fn is_like(self, other: Self, factor: f64) -> bool {
        let (a, b) = (self.length().max(1) as f64, other.length().max(1) as f64);
        let is_figure = |shape| matches!(shape, Self::Number | Self::Digits);
        (self.is_kind_of(other) && a.max(b) / a.min(b) < factor) || (is_figure(self) && is_figure(other))
    }
}

fn is_date(text: &str) -> bool {
    let lower = text.to_lowercase();
    let names_month = lower.split(|c: char| !c.is_alphabetic()).any(|word| {
        word == "ago" || (word.len() <= "september".len() && MONTHS.iter().any(|month| word.starts_with(month)))
    });
    let is_numeric = |word: &str| {
        ['-', '/', '.'].iter().any(|mark| {
            let lengths: Vec<_> = word.split(*mark).map(|part| part.parse::<u16>().map_or(0, |_| part.len())).collect();
            matches!(lengths[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 2 | 4])
        })
    };
    names_month || lower.split([' ', 't', ',']).any(is_numeric)
}

fn values<'a>(rows: &'a [Row], column: &'a str) -> impl Iterator<Item = &'a Value> {
    rows.iter().filter_map(move |row| row.get(column)).filter(|value| !is_blank(Some(value)))
}

pub fn count_distinct(rows: &[Row], column: &str) -> usize {
    values(rows, column).map(Value::to_string).collect::<HashSet<_>>().len()
}

/// Says how the rows differ from their shapes, if that shows a change of the site. `is_usual` says that the arguments
/// are those that the shapes were learned with.
pub fn find_misfit(
    shapes: &BTreeMap<String, Shape>,
    unique: &[String],
    rows: &[Row],
    is_usual: bool,
) -> Option<String> {
    let now: BTreeMap<_, _> = shapes.keys().filter_map(|name| Some((name, Shape::of_column(rows, name)?))).collect();
    let apart = |names: [&String; 2]| match names.iter().any(|name| unique.contains(name)) {
        // The lengths of a few texts may be anything.
        _ if rows.len() < MIN_ROWS => f64::INFINITY,
        true => APART.1,
        false => APART.0,
    };
    let looks_as = |name: &String, other: Shape| {
        let factor = if shapes[name].is_kind_of(other) { SAME_LENGTH } else { f64::INFINITY };
        now.get(name).is_some_and(|shape| shape.is_like(other, factor))
    };
    for (name, shape) in shapes {
        let is_swapped = |(other, its): &(&String, &Shape)| {
            !shape.is_like(**its, apart([name, other])) && looks_as(name, **its) && looks_as(other, *shape)
        };
        if let Some((other, _)) = shapes.iter().find(is_swapped) {
            return Some(format!("`{name}` and `{other}` each look as the other did"));
        }
        if is_usual && rows.len() >= MANY_ROWS && values(rows, name).next().is_none() {
            return Some(format!("`{name}` is blank in every row"));
        }
        let is_lacking = |value: &&Value| match (shape, value.as_str()) {
            (Shape::Url, Some(text)) => !text.contains(':'),
            (Shape::Text(_), Some(_)) => !matches!(Shape::of_value(value), Some(Shape::Text(_))),
            (Shape::Number, Some(_)) => true,
            (_, Some(text)) => !text.contains(char::is_numeric),
            _ => false,
        };
        // A few words, such as "Free" or "Today", may stand for a figure in every row.
        let is_all_lacking =
            count_distinct(rows, name) >= MIN_ROWS && values(rows, name).all(|value| is_lacking(&value));
        if let Some(first) =
            values(rows, name).next().filter(|_| is_all_lacking && (is_usual || *shape != Shape::Number))
        {
            return Some(format!(
                "`{name}` was {shape}, and now has values such as {}",
                tap_base::text::excerpt(&first.to_string(), 60)
            ));
        }
    }
    None
}

/// Says so if a column that told the rows apart no longer does. A pinned item may stand twice, so a few repeats pass.
pub fn find_repeats(unique: &[String], rows: &[Row]) -> Option<String> {
    unique.iter().filter(|_| rows.len() >= MIN_ROWS).find_map(|name| {
        let (filled, distinct) = (values(rows, name).count(), count_distinct(rows, name));
        if filled * 5 <= rows.len() * 3 {
            return Some(format!("`{name}` is blank in {} of {} rows", rows.len() - filled, rows.len()));
        }
        (distinct * 3 <= filled)
            .then(|| format!("`{name}` was another in each row, and has {distinct} in {filled} rows"))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn rows_fit_the_shapes_that_were_learned_from_them(cells in prop::collection::vec(["[a-z \\d/.:-]{0,24}", "\\PC{0,9}"], 1..14)) {
            let rows: Vec<Row> = cells.iter().map(|[a, b]| Row::from_iter([("a".into(), a.clone().into()), ("b".into(), b.clone().into())])).collect();
            let learn = |name: &str| Some((name.into(), Shape::try_from(Shape::of_column(&rows, name)?.to_string()).unwrap()));
            prop_assert_eq!(find_misfit(&["a", "b"].into_iter().filter_map(learn).collect(), &[], &rows, false), None);
        }
    }
}
