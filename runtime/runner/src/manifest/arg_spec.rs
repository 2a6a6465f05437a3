//! One declared argument. Text is converted by its declared type, and by nothing else.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tap_base::json::{MAX_SAFE_INTEGER, quote_unsafe_integers};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArgType {
    #[default]
    #[serde(alias = "str")]
    String,
    #[serde(alias = "integer")]
    Int,
    #[serde(alias = "float")]
    Number,
    #[serde(alias = "bool")]
    Boolean,
    Array,
    Object,
    File,
    Date,
    Secret,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, expecting = "an object such as { type: \"string\" }")]
pub struct ArgSpec {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ArgType,
    pub default: Option<Value>,
    pub required: bool,
    pub description: String,
    pub choices: Vec<Value>,
    pub positional: bool,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl ArgSpec {
    /// Converts a value to the argument's type, and checks it against `min`, `max` and `choices`.
    pub(crate) fn accept(&self, given: Value) -> Result<Value> {
        let refuse = || {
            let shown = if self.kind == ArgType::Secret { "that".into() } else { excerpt(&given.to_string(), 80) };
            Error::new(Code::Usage, format!("--{} cannot be {shown}", self.name))
                .hint(format!("It takes {}.", self.expected()))
        };
        let value = self.convert(&given).ok_or_else(refuse)?;
        let number = value.as_f64();
        if number
            .is_some_and(|number| self.min.is_some_and(|min| number < min) || self.max.is_some_and(|max| number > max))
        {
            return Err(refuse());
        }
        if self.choices.is_empty() {
            return Ok(value);
        }
        let choose = |value: &Value| {
            let alike = || self.choices.iter().find(|choice| plain(choice).eq_ignore_ascii_case(&plain(value)));
            self.choices.iter().find(|choice| *choice == value).or_else(alike).cloned()
        };
        match &value {
            Value::Array(items) => items.iter().map(choose).collect(),
            _ => choose(&value),
        }
        .ok_or_else(refuse)
    }

    fn convert(&self, given: &Value) -> Option<Value> {
        let text = match (self.kind, given) {
            (ArgType::Array, Value::Array(_)) | (ArgType::Object, Value::Object(_)) => return Some(given.clone()),
            (_, Value::Array(_) | Value::Object(_)) => return None,
            _ => plain(given),
        };
        let json = || serde_json::from_str::<Value>(&quote_unsafe_integers(&text)).ok();
        let trimmed = text.trim();
        match self.kind {
            ArgType::String | ArgType::Secret => Some(text.into()),
            ArgType::Int => {
                // Programs write 5.0 for 5. In 5.000 the point may be a thousands separator.
                let digits = trimmed.strip_suffix(".0").unwrap_or(trimmed);
                digits.parse::<i64>().ok().filter(|number| number.unsigned_abs() <= MAX_SAFE_INTEGER).map(Into::into)
            }
            ArgType::Number => match trimmed.parse::<i128>() {
                Ok(whole) => (whole.unsigned_abs() <= MAX_SAFE_INTEGER.into()).then(|| (whole as i64).into()),
                Err(_) => serde_json::Number::from_f64(trimmed.parse().ok()?).map(Value::Number),
            },
            ArgType::Boolean => parse_boolean(trimmed).map(Value::Bool),
            ArgType::Array if trimmed.starts_with('[') => json(),
            ArgType::Array => Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()),
            ArgType::Object => json().filter(Value::is_object),
            ArgType::File => Path::new(&text).is_file().then(|| text.into()),
            ArgType::Date => jiff::civil::Date::strptime("%Y-%m-%d", trimmed)
                .ok()
                .filter(|date| date.year() >= 1000)
                .map(|date| date.to_string().into()),
        }
    }

    /// Describes a valid value, for help and error messages.
    pub fn expected(&self) -> String {
        if !self.choices.is_empty() {
            return format!("one of {}", self.choices.iter().map(plain).collect::<Vec<_>>().join(", "));
        }
        let kind = match self.kind {
            ArgType::String | ArgType::Secret => "a text",
            ArgType::Int if self.max.is_none() => "a whole number below 2^53",
            ArgType::Int => "a whole number",
            ArgType::Number => "a number",
            ArgType::Boolean => "true or false",
            ArgType::Array => "a list, as a,b,c or as JSON",
            ArgType::Object => "a JSON object",
            ArgType::File => "the path of a file that exists",
            ArgType::Date => "a date, as 2026-02-01",
        };
        let bounds = [("at least", self.min), ("at most", self.max)];
        bounds
            .iter()
            .filter_map(|(word, bound)| Some(format!(", {word} {}", (*bound)?)))
            .fold(kind.into(), |all, part| all + &part)
    }

    /// Whether the word after this flag is its value. A boolean flag needs no value, and takes only a word such as
    /// `true` or `no`.
    pub fn takes(&self, word: &str) -> bool {
        self.kind != ArgType::Boolean || parse_boolean(word).is_some()
    }
}

fn parse_boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// Formats a value for display: a string without its quotes, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn accept(kind: ArgType, text: &str) -> Option<Value> {
        ArgSpec { kind, ..ArgSpec::default() }.accept(text.into()).ok()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn text_stays_text(text in "[0-9a-z\\[\\]{}\", .-]{0,24}") {
            prop_assert_eq!(accept(ArgType::String, &text), Some(json!(text)));
        }

        #[test]
        fn an_integer_is_exact_or_refused(n: i64, shift in 0..63_u32) {
            let n = n >> shift;
            let exact = (n.unsigned_abs() <= MAX_SAFE_INTEGER).then(|| json!(n));
            prop_assert_eq!(accept(ArgType::Int, &n.to_string()), exact.clone());
            prop_assert_eq!(accept(ArgType::Int, &format!("{n}.0")), exact.clone());
            prop_assert_eq!(accept(ArgType::Number, &n.to_string()), exact);
            prop_assert_eq!(accept(ArgType::Int, &format!("{n}x")), None);
        }

        #[test]
        fn a_list_reads_alike_with_commas_and_as_json(items in prop::collection::vec("[0-9a-zé]{1,20}", 0..5)) {
            prop_assert_eq!(accept(ArgType::Array, &items.join(", ")), Some(json!(items)));
            prop_assert_eq!(accept(ArgType::Array, &json!(items).to_string()), Some(json!(items)));
        }
    }
}
