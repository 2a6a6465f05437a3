//! A value of `health.shapes`: what a column's values look like.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Shape {
    Url,
    Date,
    Number,
    /// A text that is mostly digits, such as a code or an amount.
    Digits,
    /// Words, with their usual number of characters.
    Text(usize),
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(length) => write!(f, "text {length}"),
            other => f.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let plain =
            [Self::Url, Self::Date, Self::Number, Self::Digits].into_iter().find(|shape| shape.to_string() == text);
        let with_length = || Some(Self::Text(text.strip_prefix("text ")?.parse().ok()?));
        plain
            .or_else(with_length)
            .ok_or(format!("`{text}` is no shape; those are url, date, number, digits and text LENGTH"))
    }
}
