//! A long result comes in pages. Nothing is cut, and asking for the next page runs nothing again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tap_base::{Code, Error, Limits, Result};
use tap_runner::Report;

/// The most bytes in one page of a result.
pub fn page_size() -> usize {
    Limits::current().mcp_page
}

/// Keeps the later pages of recent results, by their cursors.
#[derive(Default)]
pub struct Pages(Mutex<RecentResults>);

#[derive(Default)]
struct RecentResults {
    count: u64,
    results: VecDeque<(u64, Arc<[Value]>)>,
}

impl Pages {
    /// Column names come once, and each row is an array.
    pub fn of_rows(&self, Report { columns, rows, warnings, incomplete, more, .. }: Report) -> Value {
        let mut head = json!({ "columns": columns, "count": rows.len(), "rows": [] });
        if !warnings.is_empty() {
            head["warnings"] = json!(warnings);
        }
        if more {
            head["more"] = json!(true);
        }
        if let Some(error) = incomplete {
            head["error"] = json!(error);
        }
        let (mut pages, mut size) = (vec![head], 0);
        for (index, mut row) in rows.into_iter().enumerate() {
            let cells: Value = columns.iter().map(|name| row.remove(name).unwrap_or_default()).collect();
            let text = cells.to_string();
            if size > 0 && size + text.len() > page_size() {
                pages.push(json!({ "columns": columns, "from": index + 1, "rows": [] }));
                size = 0;
            }
            size += text.len() + 1;
            if text.len() <= page_size() {
                pages.last_mut().and_then(|page| page["rows"].as_array_mut()).expect("a page has rows").push(cells);
                continue;
            }
            // A row that is longer than a page comes as its JSON text, in pieces to be joined.
            let mut pieces = pieces(&text).into_iter().map(|piece| json!(piece));
            pages.last_mut().expect("there is a page")["row_piece"] = pieces.next().unwrap_or_default();
            pages.extend(pieces.map(|piece| json!({ "row_piece": piece })));
        }
        self.first(pages)
    }

    /// Gives the first page, with a cursor if there are more.
    pub fn first(&self, pages: Vec<Value>) -> Value {
        self.first_of(|_| pages)
    }

    /// For pages that name each other: `make` can ask for the cursor of any.
    pub fn first_of(&self, make: impl FnOnce(&dyn Fn(usize) -> String) -> Vec<Value>) -> Value {
        let mut recent = self.0.lock();
        recent.count += 1;
        let number = recent.count;
        let pages = Arc::<[Value]>::from(make(&|index| format!("{number}.{index}")));
        if pages.len() > 1 {
            recent.results.truncate(Limits::current().mcp_results - 1);
            recent.results.push_front((number, pages.clone()));
        }
        page(number, &pages, 0).unwrap_or_default()
    }

    pub fn at(&self, cursor: &str) -> Result<Value> {
        let recent = self.0.lock();
        let found = cursor.split_once('.').and_then(|(number, index)| {
            let (number, pages) = recent.results.iter().find(|(known, _)| known.to_string() == number)?;
            page(*number, pages, index.parse().ok()?)
        });
        found.ok_or_else(unknown_cursor)
    }
}

pub fn unknown_cursor() -> Error {
    Error::new(Code::Usage, "that cursor is not one of a recent result").hint("Make the call again.")
}

fn page(number: u64, pages: &[Value], index: usize) -> Option<Value> {
    let mut page = pages.get(index)?.clone();
    if index + 1 < pages.len() {
        page["cursor"] = json!(format!("{number}.{}", index + 1));
    }
    Some(page)
}

pub fn pieces(text: &str) -> Vec<&str> {
    tap_base::text::pieces(text, page_size()).collect()
}
