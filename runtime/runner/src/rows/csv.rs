//! Rows from CSV, as spreadsheets save it.

use std::collections::BTreeSet;

use csv::{ReaderBuilder, StringRecord};
use serde_json::{Number, Value};
use tap_base::json::MAX_SAFE_INTEGER;
use tap_base::text::{count, excerpt};
use tap_base::{Code, Error, Result};

/// If the header holds two of these equally often, the later wins, since a column's name may well hold a comma.
const SEPARATORS: [u8; 4] = [b',', b'|', b';', b'\t'];

/// Parses CSV whose first line names the columns. A column holds numbers if all its cells convert without loss, and
/// text otherwise.
pub fn parse(text: &str) -> Result<Value> {
    let (separator, text) = separator_of(text);
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut records: Vec<StringRecord> =
        reader.records().collect::<Result<_, _>>().map_err(|error| not_csv(&error.to_string()))?;
    // An unclosed quote swallows all the lines after it.
    if let Some(last) = records.last()
        && last.iter().next_back().is_some_and(|cell| cell.contains('\n') && !text.trim_end().ends_with('"'))
    {
        return Err(not_csv(&format!("a quote in line {} is never closed", line_of(last))));
    }
    records.retain(|record| record.iter().any(|cell| !cell.trim().is_empty()));
    let Some((header, rows)) = records.split_first().filter(|(header, rows)| header.len() > 1 || !rows.is_empty())
    else {
        return Err(not_csv("it has no header with rows under it"));
    };
    let names = names_in(header)?;
    // A header such as `a, b` shows that the space is part of the separator.
    let is_spaced = header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' '));
    let is_ragged = |row: &&StringRecord| {
        row.len() < names.len() || row.iter().skip(names.len()).any(|cell| !cell.trim().is_empty())
    };
    if let Some(row) = rows.iter().find(is_ragged) {
        let (line, cells, columns) = (line_of(row), count(row.len(), "cell"), count(names.len(), "column"));
        return Err(not_csv(&format!(
            "line {line} has {cells}, and the header in line {} names {columns}",
            line_of(header)
        )));
    }
    let is_numeric = |column: usize| {
        let mut cells = rows.iter().map(|row| row[column].trim()).filter(|cell| !cell.is_empty()).peekable();
        cells.peek().is_some() && cells.all(|cell| number(cell).is_some())
    };
    let numeric: Vec<_> = (0..names.len()).map(is_numeric).collect();
    let cell = |(text, is_numeric): (&str, &bool)| {
        if *is_numeric {
            Value::from(number(text.trim()))
        } else {
            Value::from(if is_spaced { text.trim() } else { text })
        }
    };
    Ok(rows
        .iter()
        .map(|row| Value::Object(names.iter().cloned().zip(row.iter().zip(&numeric).map(cell)).collect()))
        .collect())
}

/// Returns the separator that Excel's `sep=` line names, or else the most frequent one in the header, and the text
/// without any `sep=` line.
fn separator_of(text: &str) -> (u8, &str) {
    if let Some((line, rest)) = text.split_once('\n')
        && let [b's', b'e', b'p', b'=', separator] = line.trim_end_matches('\r').trim_matches('"').as_bytes()
    {
        return (*separator, rest);
    }
    let header = text.split(['\r', '\n']).find(|line| !line.trim().is_empty()).unwrap_or_default();
    let unquoted: String = header.split('"').step_by(2).collect();
    let counts = SEPARATORS.map(|separator| (unquoted.bytes().filter(|byte| *byte == separator).count(), separator));
    let most = counts.into_iter().filter(|(count, _)| *count > 0).max_by_key(|(count, _)| *count);
    (most.map_or(b',', |(_, separator)| separator), text)
}

/// Returns the names of the columns, without the unnamed ones that a spreadsheet leaves at the end.
fn names_in(header: &StringRecord) -> Result<Vec<String>> {
    let mut names: Vec<_> = header.iter().map(|name| name.trim().to_owned()).collect();
    names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    let mut seen = BTreeSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => {
            Err(not_csv(&format!("the header in line {} names `{}` twice", line_of(header), excerpt(name, 60))))
        }
        None => Ok(names),
    }
}

/// Parses a number only if it would be written back the same: `007`, `1.10` and a long id are text. So is `1.234`,
/// whose point may be a thousands separator.
fn number(text: &str) -> Option<Number> {
    let number: Number = text.parse().ok()?;
    let may_be_grouped = text.split_once('.').is_some_and(|(whole, fraction)| fraction.len() == 3 && whole != "0");
    (number.to_string() == text && !may_be_grouped && number.as_f64()?.abs() <= MAX_SAFE_INTEGER as f64)
        .then_some(number)
}

fn line_of(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

fn not_csv(why: &str) -> Error {
    Error::new(Code::Usage, format!("the rows given are neither JSON nor CSV: {why}"))
        .hint("Give JSON, JSON Lines, or CSV whose first line names the columns.")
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
        fn any_separator_and_line_end_give_the_rows_that_were_written(
            cells in prop::collection::vec(("x[a-c é,;|\t\"\n]{0,8}", any::<i32>(), "0[0-9]{2}"), 1..5),
            separator in prop::sample::select(SEPARATORS.to_vec()),
            end in prop::sample::select(vec![csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]),
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).terminator(end).quote_style(csv::QuoteStyle::NonNumeric).from_writer(vec![]);
            writer.write_record(["name, in full", "count", "code"]).unwrap();
            cells.iter().for_each(|row| writer.serialize(row).unwrap());
            let rows: Vec<_> = cells.iter().map(|(name, count, code)| json!({ "name, in full": name, "count": count, "code": code })).collect();
            prop_assert_eq!(parse(str::from_utf8(&writer.into_inner().unwrap()).unwrap()), Ok(json!(rows)));
        }
    }
}
