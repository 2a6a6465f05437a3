//! Refuses a misspelt field of a tap. Otherwise it would be ignored, and so would the check that it was meant to make.

use serde_json::Value;
use tap_base::{Code, Error, Result};

const FIELDS: &[&str] = &[
    "description",
    "url",
    "waitFor",
    "timeout",
    "args",
    "examples",
    "columns",
    "defaultFormat",
    "domain",
    "unsupported",
    "schema",
    "health",
    "intent",
    "access",
    "needs",
    "runtime",
    "hosts",
    "rateLimit",
    "cleanup",
];
const HEALTH: &[&str] = &["min_rows", "non_empty", "requires_auth", "ranges", "ranges_for", "shapes", "unique"];
const ARGUMENT: &[&str] = &["type", "default", "required", "description", "choices", "positional", "min", "max"];
const JSON_SCHEMA: &[&str] = &[
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "pattern",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "additionalProperties",
    "exclusiveMinimum",
    "exclusiveMaximum",
];
/// Other formats' names for the keys of an argument, each with ours.
const SYNONYMS: [(&str, &str); 3] = [("enum", "choices"), ("minimum", "min"), ("maximum", "max")];

/// Checks the keys of `fields`, which `stdlib/run/manifest.js` wrote. A key that resembles none of ours is allowed,
/// except in `health`, since it may be the tap's own function or note.
pub fn check(fields: &Value) -> Result<()> {
    let keys: Vec<_> = fields["keys"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    check_keys("", &keys, FIELDS)?;
    // A tap may have `ranges` of its own, but hardly a `min_rows`.
    let in_health = |key: &str| similar_key(key, HEALTH).filter(|meant| meant.contains('_'));
    if let Some((key, meant)) = keys.iter().find_map(|key| Some((key, in_health(key)?))) {
        return Err(unknown_field(key, format!("Write it inside `health`, as `health: {{ {meant}: ... }}`.")));
    }
    if let Some(key) = keys_of(&fields["health"]).into_iter().find(|key| !HEALTH.contains(key)) {
        let all = || format!("`health` takes {}.", HEALTH.join(", "));
        return Err(unknown_field(&format!("health.{key}"), similar_key(key, HEALTH).map_or_else(all, did_you_mean)));
    }
    let listed =
        fields["args"].as_array().into_iter().flatten().map(|spec| (spec["name"].as_str().unwrap_or_default(), spec));
    for (name, spec) in
        fields["args"].as_object().into_iter().flatten().map(|(name, spec)| (name.as_str(), spec)).chain(listed)
    {
        check_keys(&format!("args.{name}."), &keys_of(spec), ARGUMENT)?;
        if let Some((key, meant)) =
            SYNONYMS.iter().find(|(key, meant)| spec.get(key).is_some() && spec.get(meant).is_none())
        {
            return Err(unknown_field(&format!("args.{name}.{key}"), did_you_mean(meant)));
        }
    }
    Ok(())
}

/// Checks the keywords of a JSON Schema, whose validator would ignore a misspelt one.
pub fn check_json_schema(path: &str, schema: &Value) -> Result<()> {
    check_keys(path, &keys_of(schema), JSON_SCHEMA)?;
    let mut columns = schema["properties"].as_object().into_iter().flatten();
    columns.try_for_each(|(name, column)| check_json_schema(&format!("{path}properties.{name}."), column))
}

fn check_keys(path: &str, keys: &[&str], known: &[&str]) -> Result<()> {
    let mut unknown = keys.iter().filter(|key| !known.contains(key));
    match unknown.find_map(|key| Some((key, similar_key(key, known).filter(|meant| !keys.contains(meant))?))) {
        Some((key, meant)) => Err(unknown_field(&format!("{path}{key}"), did_you_mean(meant))),
        None => Ok(()),
    }
}

/// Returns the known key that `key` spells in another style or with one typo. A distance of two would match other
/// words, such as `content` for `intent`.
fn similar_key<'a>(key: &str, known: &[&'a str]) -> Option<&'a str> {
    let letters = |word: &str| word.replace(['-', '_'], "").to_lowercase();
    let is_typo = |meant: &&str| strsim::damerau_levenshtein(&letters(key), &letters(meant)) <= 1;
    known.iter().copied().filter(is_typo).min_by_key(|meant| letters(key) != letters(meant))
}

fn keys_of(object: &Value) -> Vec<&str> {
    object.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str)).collect()
}

fn did_you_mean(key: &str) -> String {
    format!("Did you mean `{key}`?")
}

fn unknown_field(path: &str, hint: String) -> Error {
    Error::new(Code::Script, format!("a tap has no field `{path}`")).hint(hint)
}

pub fn invalid(name: &str, why: &dyn std::fmt::Display) -> Error {
    Error::new(Code::Script, format!("the tap's `{name}` is not valid: {why}"))
        .hint("docs/writing-taps.md describes each field.")
}
