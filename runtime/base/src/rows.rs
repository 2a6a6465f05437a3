//! A list of rows that takes little memory when it is long.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};

pub type Row = Map<String, Value>;

/// A longer list is kept as JSON text, which takes a tenth of the memory of parsed rows.
const MAX_PARSED: usize = 2000;

/// The methods here hold one parsed row at a time. Any other use is as a `Vec`, and parses them all.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Empty, unless the list is long and has not been changed as a `Vec`.
    texts: Vec<Box<RawValue>>,
    parsed: OnceLock<Vec<Row>>,
}

fn parse(text: &RawValue) -> Row {
    serde_json::from_str(text.get()).expect("it was checked when it was read")
}

impl Rows {
    /// Takes each row as JSON. Fails if one is no object, or nests too deep.
    pub fn from_texts(texts: Vec<Box<RawValue>>) -> serde_json::Result<Self> {
        let mut rows = texts.iter().map(|text| serde_json::from_str::<Row>(text.get()));
        if texts.len() <= MAX_PARSED {
            return rows.collect();
        }
        rows.try_for_each(|row| row.map(drop))?;
        Ok(Self { texts, parsed: OnceLock::new() })
    }

    pub fn len(&self) -> usize {
        self.parsed.get().map_or(self.texts.len(), Vec::len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn each(&self) -> impl Iterator<Item = Cow<'_, Row>> {
        (0..self.len()).map(|at| {
            self.parsed.get().map_or_else(|| Cow::Owned(parse(&self.texts[at])), |rows| Cow::Borrowed(&rows[at]))
        })
    }

    pub fn change_each(&mut self, change: impl Fn(&mut Row)) {
        if self.parsed.get().is_some() {
            return self.iter_mut().for_each(change);
        }
        for text in &mut self.texts {
            let mut row = parse(text);
            change(&mut row);
            *text = to_raw_value(&row).expect("a row is JSON");
        }
    }

    pub fn truncate(&mut self, length: usize) {
        self.texts.truncate(length);
        self.parsed.get_mut().into_iter().for_each(|rows| rows.truncate(length));
    }

    pub fn into_vec(mut self) -> Vec<Row> {
        std::mem::take(&mut *self)
    }
}

impl Deref for Rows {
    type Target = Vec<Row>;

    fn deref(&self) -> &Vec<Row> {
        self.parsed.get_or_init(|| self.texts.iter().map(|text| parse(text)).collect())
    }
}

impl DerefMut for Rows {
    fn deref_mut(&mut self) -> &mut Vec<Row> {
        let texts = std::mem::take(&mut self.texts);
        self.parsed.get_or_init(|| texts.into_iter().map(|text| parse(&text)).collect());
        self.parsed.get_mut().expect("it has just been set")
    }
}

impl From<Vec<Row>> for Rows {
    fn from(rows: Vec<Row>) -> Self {
        Self { texts: vec![], parsed: rows.into() }
    }
}

impl From<Rows> for Value {
    fn from(rows: Rows) -> Self {
        rows.into_vec().into()
    }
}

impl FromIterator<Row> for Rows {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl IntoIterator for Rows {
    type Item = Row;
    type IntoIter = std::vec::IntoIter<Row>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        self.each().eq(other.each())
    }
}

impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.each())
    }
}
