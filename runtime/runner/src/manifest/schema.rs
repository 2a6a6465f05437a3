//! The shape of one row: JSON Schema, or the shorthand `{ title: "string", points: "number|null" }`.

use serde_json::{Map, Value};
use tap_base::Result;
use tap_base::text::excerpt;

use super::spelling::{self, invalid};
use crate::rows::report::Row;

const TYPES: [&str; 10] = ["string", "number", "float", "integer", "int", "boolean", "array", "object", "null", "any"];

pub enum Schema {
    /// Each column with its allowed types. It is checked directly, since compiling a JSON Schema would take a fair part
    /// of a run's time.
    Shorthand(Vec<(String, Vec<String>)>),
    Full(Box<jsonschema::Validator>),
}

impl Schema {
    pub fn parse(schema: Map<String, Value>) -> Result<Self> {
        // `type` is also a common name for a column, so it takes more than that key to make a JSON Schema.
        let is_keyword = |(key, value): (&String, &Value)| key.starts_with('$') || !value.is_string();
        let is_type =
            |value: &Value| value.as_str().is_some_and(|text| text.split('|').all(|name| TYPES.contains(&name.trim())));
        let is_object = schema.get("type").is_some_and(|kind| kind == "object");
        if schema.iter().any(is_keyword) || (is_object && (schema.len() == 1 || !schema.values().all(is_type))) {
            // JSON Schema ignores words that it does not know, so such a mixture would check nothing.
            let shorthand =
                schema.iter().find(|(key, value)| is_type(value) && !["type", "title"].contains(&key.as_str()));
            if let Some((column, _)) = shorthand {
                return Err(invalid("schema", &format!("`{column}` is shorthand, but the rest is JSON Schema")));
            }
            let schema = Value::Object(schema);
            spelling::check_json_schema("schema.", &schema)?;
            let validator = jsonschema::validator_for(&schema);
            return Ok(Self::Full(validator.map_err(|error| invalid("schema", &error))?.into()));
        }
        let columns = schema.into_iter().map(|(column, types)| match types.as_str() {
            Some(text) if is_type(&types) => Ok((column, text.split('|').map(|name| name.trim().into()).collect())),
            _ => Err(invalid(&format!("schema.{column}"), &format!("{types} is not among {}", TYPES.join(", ")))),
        });
        columns.collect::<Result<_>>().map(Self::Shorthand)
    }

    /// The first way in which a row departs from the schema.
    pub fn violation(&self, row: &Row) -> Option<String> {
        match self {
            Self::Shorthand(columns) => columns.iter().find_map(|(column, types)| {
                let value = row.get(column);
                if types.iter().any(|name| is_a(name, value.unwrap_or(&Value::Null))) {
                    return None;
                }
                let found = value.map_or("missing".into(), |value| excerpt(&value.to_string(), 60));
                Some(format!("`{column}` is {found}, where the schema says {}", types.join("|")))
            }),
            Self::Full(validator) => validator.validate(&Value::Object(row.clone())).err().map(|error| {
                let (path, why) = (error.instance_path().to_string(), excerpt(&error.to_string(), 200));
                path.strip_prefix('/').map_or_else(|| why.clone(), |column| format!("`{column}`: {why}"))
            }),
        }
    }
}

fn is_a(name: &str, value: &Value) -> bool {
    match (name, value) {
        ("integer" | "int", Value::Number(number)) => number.as_f64().is_some_and(|number| number.fract() == 0.0),
        ("any", _)
        | ("string", Value::String(_))
        | ("number" | "float", Value::Number(_))
        | ("boolean", Value::Bool(_))
        | ("array", Value::Array(_))
        | ("object", Value::Object(_))
        | ("null", Value::Null) => true,
        _ => false,
    }
}
