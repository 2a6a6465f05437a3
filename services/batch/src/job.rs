//! Parses one line of a list of jobs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use tap_base::json::quote_unsafe_integers;
use tap_base::text::{closest, excerpt};
use tap_base::{Code, Error, Result};

const FIELDS: [&str; 4] = ["id", "tap", "args", "sha256"];

/// A request to run a tap. It only names the tap, and carries neither code nor consent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub tap: String,
    pub args: Map<String, Value>,
    /// If given, the job runs only if the tap's code has this hash.
    pub sha256: Option<String>,
}

pub struct Line {
    /// The line number, starting at 1.
    pub number: u64,
    /// Kept as raw JSON, since a number may have more digits than a double can hold.
    id: Option<Box<RawValue>>,
    pub job: Result<Job>,
}

type Fields = BTreeMap<String, Box<RawValue>>;

impl Line {
    pub fn parse(number: u64, text: &str) -> Self {
        let written: Fields = match serde_json::from_str(text) {
            Ok(fields) => fields,
            Err(error) => return Self::invalid(number, parse_error(text.trim(), &error)),
        };
        let count = written.len();
        let mut fields: Fields = written.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
        let has_duplicate = fields.len() < count;
        fields.retain(|_, value| value.get() != "null");
        let id = fields.remove("id");
        if id.as_ref().is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
            return Self::invalid(number, usage_error("`id` must be a string or a number"));
        }
        Self {
            number,
            id,
            job: if has_duplicate { Err(usage_error("a field is given twice")) } else { Job::from_fields(&fields) },
        }
    }

    pub fn invalid(number: u64, error: Error) -> Self {
        Self { number, id: None, job: Err(error) }
    }

    /// Returns the `id` field. It defaults to the line number for a valid job, and to `null` otherwise.
    pub fn id(&self) -> Box<RawValue> {
        let from_line_number = || to_raw_value(&self.job.is_ok().then_some(self.number)).expect("a number is JSON");
        self.id.clone().unwrap_or_else(from_line_number)
    }

    /// Identifies the job in the journal. It does not change when other lines are added or removed, or when this one is
    /// reformatted.
    pub fn digest(&self, job: &Job) -> String {
        let id = self.id.as_ref().and_then(|id| value_of(id).ok());
        let mut all = json!([id, job.tap, job.args]);
        all.sort_all_objects();
        tap_library::sha256(all.to_string())[..32].into()
    }
}

impl Job {
    fn from_fields(fields: &Fields) -> Result<Self> {
        // Unknown fields are refused, since ignoring a misspelt `args` or `sha256` would give a wrong answer that looks
        // right.
        if let Some(name) = fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
            let error = usage_error(&format!("a job has no field `{}`", excerpt(name, 60)));
            return Err(match closest(name, FIELDS) {
                Some(meant) => error.hint(format!("Did you mean `{meant}`?")),
                None => error,
            });
        }
        let field = |name: &str| fields.get(name).map(|value| value_of(value)).transpose();
        let Some(Value::String(tap)) = field("tap")? else { return Err(usage_error("`tap` must name a tap")) };
        let args = match field("args")? {
            None => Map::new(),
            Some(Value::Object(args)) => args,
            Some(_) => return Err(usage_error("`args` must be an object")),
        };
        let sha256 = match field("sha256")? {
            None => None,
            Some(Value::String(hex)) if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                Some(hex)
            }
            Some(_) => return Err(usage_error("`sha256` must be 64 hexadecimal digits")),
        };
        Ok(Self { tap: tap.trim().into(), args, sha256: sha256.map(|hex| hex.to_lowercase()) })
    }
}

/// Explains why a line is not a JSON object.
fn parse_error(text: &str, error: &serde_json::Error) -> Error {
    match error.classify() {
        _ if text.starts_with(['[', ']']) => {
            usage_error("the line is not a JSON object, but an array or a part of one")
                .hint("Write one job a line. `jq -c '.[]' FILE` makes such lines of an array.")
        }
        _ if text.starts_with(['#', '/', '`']) => usage_error("the line is not JSON, but a comment or a fence"),
        _ if text.contains("}\r{") => usage_error("the lines end in CR alone").hint("Save the file with LF or CRLF."),
        Category::Data => usage_error("the line is not a JSON object"),
        _ => usage_error(&format!("the line is not JSON: {}", error.to_string().replace(" at line 1 ", " at "))),
    }
}

fn value_of(raw: &RawValue) -> Result<Value> {
    serde_json::from_str(&quote_unsafe_integers(raw.get()))
        .map_err(|error| usage_error(&format!("the line is not JSON: {error}")))
}

fn usage_error(message: &str) -> Error {
    Error::new(Code::Usage, message).hint(r#"Write one job a line, as {"id": 1, "tap": "site/name", "args": {}}."#)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn layout_order_and_letter_case_change_nothing(id in "[1-9][0-9]{0,25}", a: String, b: i32, gap in "[ \t\r]{0,2}") {
            let a = json!(a);
            let plain = Line::parse(1, &format!(r#"{{"id":{id},"tap":"a/b","args":{{"a":{a},"b":{b}}}}}"#));
            let other = format!(r#"{gap}{{"Args":{gap}{{"b":{b},{gap}"a":{a}}},"TAP":"a/b","ID":{gap}{id}{gap}}}{gap}"#);
            let other = Line::parse(9, &other);
            let (job, same) = (plain.job.as_ref().unwrap(), other.job.as_ref().unwrap());
            prop_assert_eq!(json!(job.args), json!({ "a": a, "b": b }));
            prop_assert_eq!(plain.digest(job), other.digest(same));
            prop_assert_eq!(other.id().to_string(), id);
        }

        #[test]
        fn a_line_that_is_cut_short_is_no_job(text: String, cut in 0.0..1.0) {
            let whole = json!({ "id": text, "tap": "a/b", "args": { "text": text } }).to_string();
            let part = &whole[..whole.floor_char_boundary((whole.len() as f64 * cut) as usize)];
            prop_assert_eq!(Line::parse(1, part).job.unwrap_err().code, Code::Usage);
        }
    }
}
