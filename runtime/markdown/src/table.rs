//! Tells data tables from layout tables, and writes the former as a grid without spans, since GFM has none.

use std::fmt::Write;

use tap_dom::NodeRef;

use crate::clean::has_descendant;

const MAX_HEADER_ROWS: usize = 3;
/// The limit that HTML sets on `colspan`.
const MAX_COLSPAN: usize = 1000;
/// The most empty cells that are added to a short row.
const MAX_PADDING_CELLS: usize = 64;
/// Expanding spans may grow a table to this many times its size, plus `GROWTH_ALLOWANCE_BYTES`.
const MAX_GROWTH_FACTOR: usize = 20;
const GROWTH_ALLOWANCE_BYTES: usize = 100_000;

pub fn rows(table: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    table.children_it(false).flat_map(|section| section.children_it(false)).filter(|child| child.has_name("tr"))
}

pub fn cells(row: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    row.children_it(false).filter(|child| child.has_name("td") || child.has_name("th"))
}

/// Whether the table holds data. Any other table is for layout, and its cells are written one after another.
pub fn holds_data(table: NodeRef) -> bool {
    if table.attr("role").is_some_and(|role| matches!(&*role, "presentation" | "none")) {
        return false;
    }
    let has_header = rows(table).any(|row| {
        row.parent().is_some_and(|parent| parent.has_name("thead")) || cells(row).any(|cell| cell.has_name("th"))
    });
    let is_grid = || rows(table).filter(|row| cells(*row).nth(1).is_some()).nth(1).is_some();
    has_header || (is_grid() && !has_descendant(table, &["table", "pre", "blockquote", "h1", "h2", "h3"]))
}

pub struct Cell {
    pub text: String,
    pub is_header: bool,
    /// The cell's `colspan`.
    pub columns: usize,
    /// The cell's `rowspan`, where 0 means all the remaining rows.
    pub rows: usize,
}

/// Writes a GFM table. A cell's text is repeated in each position that it spans, so that every row can be read alone.
pub fn write(rows: &[Vec<Cell>]) -> String {
    let grid = expand_spans(rows).unwrap_or_else(|| rows.iter().map(|row| row.iter().map(Some).collect()).collect());
    let width = grid.iter().map(Vec::len).max().unwrap_or_default();
    // A cell that spans the whole width is a title, and is written only once.
    let text = |row: &[Option<&Cell>], column: usize| -> String {
        let is_title = column > 0
            && row.len() == width
            && matches!((row[0], row[width - 1]), (Some(a), Some(z)) if std::ptr::eq(a, z));
        row.get(column).copied().flatten().filter(|_| !is_title).map(|cell| cell.text.clone()).unwrap_or_default()
    };
    // A header may have a blank corner. A row whose first cell alone is a heading is data, though the rest be blank.
    let is_header = |row: &&Vec<Option<&Cell>>| {
        row.iter().flatten().skip(usize::from(row.len() > 1)).any(|cell| cell.is_header)
            && row.iter().flatten().all(|cell| cell.is_header || cell.text.is_empty())
    };
    // GFM has one header row, so several are joined, column by column.
    let headers =
        grid.iter().take(grid.len().saturating_sub(1).clamp(1, MAX_HEADER_ROWS)).take_while(is_header).count();
    let header = (0..width).map(|column| {
        let mut names: Vec<_> =
            grid[..headers].iter().map(|row| text(row, column)).filter(|name| !name.is_empty()).collect();
        names.dedup();
        names.join(" / ")
    });
    let mut out = String::new();
    let mut line = |cells: &mut dyn Iterator<Item = String>| {
        cells.for_each(|cell| _ = write!(out, "| {cell} "));
        out.push_str("|\n");
    };
    line(&mut { header });
    line(&mut (0..width).map(|_| "---".into()));
    for row in grid[headers..].iter().filter(|row| row.iter().flatten().any(|cell| !cell.text.is_empty())) {
        // The padding of a short row can be limited, since Markdown parsers add any cells that are missing.
        line(&mut (0..width.min(row.len() + MAX_PADDING_CELLS)).map(|column| text(row, column)));
    }
    out
}

/// Places each cell in every grid position that it spans. Returns `None` if that would make the table many times
/// larger.
fn expand_spans(rows: &[Vec<Cell>]) -> Option<Vec<Vec<Option<&Cell>>>> {
    let size = |cell: &Cell| cell.text.len() + 1;
    let mut budget = MAX_GROWTH_FACTOR * rows.iter().flatten().map(size).sum::<usize>() + GROWTH_ALLOWANCE_BYTES;
    let (mut grid, mut starts) = (vec![vec![]; rows.len()], std::collections::BTreeSet::new());
    for (top, row) in rows.iter().enumerate() {
        let mut column = 0;
        for cell in row {
            column += grid[top].iter().skip(column).take_while(|slot: &&Option<&Cell>| slot.is_some()).count();
            let end = column + cell.columns.clamp(1, MAX_COLSPAN);
            for line in grid[top..].iter_mut().take(if cell.rows == 0 { usize::MAX } else { cell.rows }) {
                budget = budget.checked_sub((end - column) * size(cell) + end.saturating_sub(line.len()))?;
                line.resize(end.max(line.len()), None);
                line[column..end].iter_mut().for_each(|slot| _ = slot.get_or_insert(cell));
            }
            starts.insert(column);
            column = end;
        }
    }
    // A column in which no cell begins only repeats another.
    let narrowed = |line: &Vec<_>| starts.range(..line.len()).map(|column| line[*column]).collect();
    Some(grid.iter().map(narrowed).collect())
}
