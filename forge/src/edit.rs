//! Writes learned fields into a tap's source, where its author would have put them.

use serde_json::{Map, Value};

const WIDTH: usize = 118;
const ENTRIES: [&str; 4] = ["extract", "run", "tap", "transform"];

/// The texts to try, best first. Nothing here parses JavaScript, so the caller loads each and takes the first that
/// declares the fields. A field that has a line of its own is replaced.
pub fn with_fields(code: &str, fields: &Map<String, Value>) -> Vec<String> {
    let end = if code.contains("\r\n") { "\r\n" } else { "\n" };
    let is_replaced = |line: &&str| {
        fields.keys().any(|name| line.starts_with(&format!("  {name}: "))) && line.trim_end().ends_with("],")
    };
    let code: String = code.split_inclusive('\n').filter(|it| !is_replaced(it)).collect();
    let lines: String = fields.iter().map(|(name, value)| format!("  {},\n", field(name, value, 2))).collect();
    let lines = lines.replace('\n', end);
    let wrapper = |name: &str| format!("{end}export default {{{end}  ...{name},{end}{lines}}};{end}");
    let mut places: Vec<_> = code
        .rmatch_indices("export default")
        .take(4)
        .flat_map(|(at, _)| in_export(&code, at, &lines, end, &wrapper("unchecked")))
        .collect();
    // `export { tap as default }`
    for (at, words) in code.rmatch_indices(" as default").take(4) {
        let name = code[..at].rsplit([' ', '{', ',', '\n']).next().unwrap_or_default();
        places.push([&code[..at], &code[at + words.len()..], &wrapper(name)].concat());
    }
    places
}

fn in_export(code: &str, export: usize, lines: &str, end: &str, wrapper: &str) -> Vec<String> {
    let (front, rest) = (&code[..export], &code[export + "export default".len()..]);

    let mut places = vec![];
    if let Some(body) = rest.trim_start().strip_prefix('{') {
        let opening = code.len() - body.len();
        let entry = body.match_indices("\n  ").map(|(at, _)| at + 1).find(|at| begins_entry(&body[at + 2..]));
        // A comment above the function belongs to it.
        let follows_field = |at: &usize| body[..*at].trim_end().ends_with(',');
        places.extend(entry.filter(follows_field).map(|at| [&code[..opening + at], lines, &body[at..]].concat()));
        places.push([&code[..opening], end, lines, body.trim_start_matches(['\r', '\n'])].concat());
    }
    places.push(format!("{front}const unchecked ={}{end}{wrapper}", rest.trim_end()));
    places
}

fn begins_entry(line: &str) -> bool {
    let line = line.strip_prefix("async ").unwrap_or(line);
    ENTRIES.iter().any(|name| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(['(', ':'])))
}

/// On one line if it fits there.
fn field(name: &str, value: &Value, indent: usize) -> String {
    let line = format!("{}: {}", key(name), literal(value));
    let margin = " ".repeat(indent);
    let parts: Vec<_> = match value {
        _ if indent + line.chars().count() < WIDTH => return line,
        Value::Object(fields) => fields.iter().map(|(name, it)| field(name, it, indent + 2)).collect(),
        Value::Array(items) => items.iter().map(literal).collect(),
        _ => return line,
    };
    let (open, close) = if value.is_object() { ('{', '}') } else { ('[', ']') };
    let parts: String = parts.iter().map(|it| format!("{margin}  {it},\n")).collect();
    format!("{}: {open}\n{parts}{margin}{close}", key(name))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            format!(
                "{{ {} }}",
                fields
                    .iter()
                    .map(|(name, it)| format!("{}: {}", key(name), literal(it)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}

/// A column's name may come from a page, and must stay a name.
fn key(name: &str) -> String {
    let is_bare = name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    match (name, is_bare) {
        ("__proto__", _) => format!("[{}]", Value::from(name)),
        (_, true) => name.into(),
        _ => Value::from(name).to_string(),
    }
}
