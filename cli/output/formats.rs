//! The output formats that `--format` selects.

use std::io::{self, IsTerminal, Write};

use clap::ValueEnum;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};
use serde::Serialize;
use serde_json::{Value, json};
use tap_runner::{Report, Rows};

use super::cells;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Jsonl,
    Csv,
    #[value(alias = "markdown")]
    Md,
    #[value(alias = "yml")]
    Yaml,
    Plain,
    Report,
}

impl Format {
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Jsonl | Self::Report)
    }

    pub fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Json => json_line(&report.rows, out),
            Self::Jsonl => report.rows.each().try_for_each(|row| json_line(&row, out)),
            Self::Report => {
                json_line(&Summary { columns: &report.columns, rows: &report.rows, rest: summary(report) }, out)
            }
            Self::Yaml => out.write_all(serde_saphyr::to_string(&report.rows).map_err(io::Error::other)?.as_bytes()),
            Self::Table if report.rows.is_empty() => writeln!(out, "No rows."),
            _ if report.columns.is_empty() => Ok(()),
            Self::Table => writeln!(out, "{}", fit_to_terminal(report).trim_fmt()),
            Self::Csv => csv(report, out),
            Self::Md => markdown(report, out),
            Self::Plain => plain(report, out),
        }
    }
}

pub fn json_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    if io::stdout().is_terminal() {
        return writeln!(out, "{}", cells::sanitize_json(&json!(value)));
    }
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// Writes each row as a block of `name: value` lines. A report with a single cell is written as just its text.
fn plain(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let is_one_cell = report.rows.len() == 1 && report.rows[0].len() == 1;
    let line = |(name, value): (&String, &Value)| match cells::table(Some(value)) {
        text if is_one_cell => format!("{text}\n"),
        text if text.is_empty() => text,
        text => format!("{}: {text}\n", cells::sanitize(name)),
    };
    let blocks: Vec<String> = report.rows.iter().map(|row| row.iter().map(line).collect()).collect();
    out.write_all(blocks.join("\n").as_bytes())
}

/// The JSON for `--format report`.
#[derive(Serialize)]
struct Summary<'a> {
    columns: &'a [String],
    rows: &'a Rows,
    #[serde(flatten)]
    rest: Value,
}

/// The run's timing and health.
fn summary(report: &Report) -> Value {
    let status_if_complete = if report.warnings.is_empty() { "ok" } else { "warning" };
    let mut summary = json!({
        "count": report.rows.len(),
        "timing": { "total_ms": report.elapsed.as_millis() },
        "health": { "status": if report.incomplete.is_some() { "incomplete" } else { status_if_complete }, "warnings": report.warnings },
        "runtime": report.runtime,
    });
    if report.more {
        summary["more"] = json!(true);
    }
    if let Some(repair) = &report.repair {
        summary["repaired"] = repair.clone();
    }
    if let Some(error) = &report.incomplete {
        summary["error"] = json!(error);
    }
    summary
}

/// The header and then each row, escaped by `cell`. The header is escaped too, since a column's name may come from a
/// page.
fn grid(report: &Report, cell: fn(Option<&Value>) -> String) -> impl Iterator<Item = Vec<String>> {
    let header = report.columns.iter().map(|name| cell(Some(&name.as_str().into()))).collect();
    let lines = report.rows.each().map(move |row| report.columns.iter().map(|name| cell(row.get(name))).collect());
    std::iter::once(header).chain(lines)
}

/// Lays the report out as a table. If the terminal is too narrow for readable columns, each row becomes a block of
/// names and values instead.
fn fit_to_terminal(report: &Report) -> Table {
    const MIN_READABLE_WIDTH: u16 = 24;
    const BORDER_WIDTH: usize = 3;
    let columns = table(report);
    let needed: usize = columns
        .column_max_content_widths()
        .iter()
        .map(|width| usize::from(MIN_READABLE_WIDTH.min(*width)) + BORDER_WIDTH)
        .sum();
    if columns.width().is_none_or(|width| needed < usize::from(width)) {
        return columns;
    }
    let (mut blocks, mut lines) = (Table::new(), grid(report, cells::table));
    blocks.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    let names = lines.next().unwrap_or_default();
    for (index, cells) in lines.enumerate() {
        blocks.add_rows((index > 0).then_some([""]));
        blocks.add_rows(names.iter().zip(&cells).map(|(name, cell)| [name, cell]));
    }
    if let Some(column) = blocks.column_mut(0) {
        column.set_constraint(ColumnConstraint::ContentWidth).set_padding((0, 1));
    }
    blocks
}

fn table(report: &Report) -> Table {
    let mut lines = grid(report, cells::table);
    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(lines.next().unwrap_or_default()).add_rows(lines);
    for (name, column) in report.columns.iter().zip(table.column_iter_mut()) {
        // Numeric columns never wrap, since a wrapped number reads as two numbers.
        if report.rows.iter().filter_map(|row| row.get(name)).all(|value| value.is_number() || value.is_null()) {
            column.set_constraint(ColumnConstraint::ContentWidth).set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}

fn csv(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    grid(report, cells::csv).try_for_each(|line| writer.write_record(line))?;
    let text = writer.into_inner().map_err(io::Error::other)?;
    if io::stdout().is_terminal() {
        out.write_all(cells::sanitize(&String::from_utf8_lossy(&text)).as_bytes())
    } else {
        out.write_all(&text)
    }
}

fn markdown(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = grid(report, cells::markdown);
    let rule = vec!["---".to_owned(); report.columns.len()];
    let header = lines.next().unwrap_or_default();
    [header, rule].into_iter().chain(lines).try_for_each(|line| writeln!(out, "| {} |", line.join(" | ")))
}
