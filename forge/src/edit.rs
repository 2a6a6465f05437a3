//! Writes learned fields and repaired plans into a tap's source, where its author would have put them.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
pub use tap_syntax::Root;

const MAX_WIDTH: usize = 118;
const ENTRY_POINTS: [&str; 4] = ["extract", "run", "tap", "transform"];

/// Returns the source with these fields set, or `None` if it has no default export.
pub fn with_fields(code: &str, fields: &Map<String, Value>) -> Option<String> {
    let fields: Vec<_> = fields.iter().map(|(name, value)| (name.as_str(), field(name, value, 2))).collect();
    tap_syntax::with_fields(code, &fields, &ENTRY_POINTS)
}

/// Returns the source with the property at `path` set, or with `None`, removed.
pub fn with_value(code: &str, root: Root, path: &[&str], value: Option<&Value>) -> Option<String> {
    let name = path.last()?;
    let text = |indent| field(name, value.unwrap_or(&Value::Null), indent);
    tap_syntax::with_property(code, root, path, value.map(|_| &text as _))
}

/// One difference between two plans.
#[derive(Serialize)]
pub struct Change {
    /// Such as `columns.price`.
    #[serde(serialize_with = "join_path")]
    pub at: Vec<String>,
    pub was: Option<Value>,
    pub now: Option<Value>,
}

fn join_path<S: Serializer>(path: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    path.join(".").serialize(serializer)
}

/// The differences between two plans: of each field, each column, and each part of a step.
pub fn changes(old: &Value, new: &Value, at: &[String]) -> Vec<Change> {
    let inner = |name: &str, old: Option<&Value>, new: Option<&Value>| {
        let at = [at, &[name.into()]].concat();
        match (old, new) {
            (Some(old), Some(new)) => changes(old, new, &at),
            _ => vec![Change { at, was: old.cloned(), now: new.cloned() }],
        }
    };
    match (old, new, &at.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        _ if old == new => vec![],
        (Value::Object(old), Value::Object(new), [] | ["columns"] | ["steps", _]) => {
            let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
            names.flat_map(|name| inner(name, old.get(name), new.get(name))).collect()
        }
        (Value::Array(old), Value::Array(new), ["steps"]) if old.len() == new.len() => {
            (0..old.len()).flat_map(|index| inner(&index.to_string(), old.get(index), new.get(index))).collect()
        }
        _ => vec![Change { at: at.into(), was: Some(old.clone()), now: Some(new.clone()) }],
    }
}

pub fn with_changes(code: &str, changes: &[Change]) -> Option<String> {
    changes.iter().try_fold(code.to_owned(), |code, Change { at, now, .. }| {
        with_value(&code, Root::Plan, &at.iter().map(String::as_str).collect::<Vec<_>>(), now.as_ref())
    })
}

/// Replaces the entry point of a tap that was written as code with one that runs a plan.
pub fn with_plan_entry(code: &str, entry: &str, plan: &Value) -> Option<String> {
    let fields: String =
        plan.as_object()?.iter().map(|(name, value)| format!("      {},\n", field(name, value, 6))).collect();
    let run = |_| {
        format!(
            "async run(page, args) {{\n    const plan = {{\n{fields}    }};\n    return page.list(plan, args);\n  }}"
        )
    };
    let code = tap_syntax::with_property(code, Root::Export, &[entry], Some(&run))?;
    ["url", "waitFor", "timeout"].iter().try_fold(code, |code, name| with_value(&code, Root::Export, &[name], None))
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
