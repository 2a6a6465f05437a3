//! Writes learned fields into a tap's source, where its author would have put them.

use serde_json::{Map, Value};

const MAX_WIDTH: usize = 118;
const ENTRY_POINTS: [&str; 4] = ["extract", "run", "tap", "transform"];

/// Returns the source with these fields set, or `None` if it has no default export.
pub fn with_fields(code: &str, fields: &Map<String, Value>) -> Option<String> {
    let fields: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), field(name, value, 2))).collect();
    tap_syntax::with_fields(code, &fields, &ENTRY_POINTS)
}

/// Formats `name: value`, on one line if it fits, and otherwise with one item on each line.
fn field(name: &str, value: &Value, indent: usize) -> String {
    let line = format!("{}: {}", key(name), literal(value));
    let margin = " ".repeat(indent);
    let parts: Vec<_> = match value {
        _ if indent + line.chars().count() < MAX_WIDTH => return line,
        Value::Object(fields) => fields.iter().map(|(name, value)| field(name, value, indent + 2)).collect(),
        Value::Array(items) => items.iter().map(literal).collect(),
        _ => return line,
    };
    let (open, close) = if value.is_object() { ('{', '}') } else { ('[', ']') };
    let parts: String = parts.iter().map(|part| format!("{margin}  {part},\n")).collect();
    format!("{}: {open}\n{parts}{margin}{close}", key(name))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            format!(
                "{{ {} }}",
                fields
                    .iter()
                    .map(|(name, value)| format!("{}: {}", key(name), literal(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}

/// Formats a property key. A column's name may come from a page, so it is quoted to keep it from being read as code.
/// `__proto__` is written as a computed key, since it would otherwise set the prototype.
fn key(name: &str) -> String {
    let is_bare =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match (name, is_bare) {
        ("__proto__", _) => format!("[{}]", Value::from(name)),
        (_, true) => name.into(),
        _ => Value::from(name).to_string(),
    }
}
