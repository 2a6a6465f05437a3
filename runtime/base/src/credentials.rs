//! Detects credentials by name. The patterns are in a JavaScript module, because the forge needs the same answers.

use std::sync::LazyLock;

use regex::Regex;

/// The source of `credential-names.js`, for the forge to import.
pub const TABLE: &str = include_str!("../credential-names.js");

static CERTAIN: LazyLock<Regex> = LazyLock::new(|| pattern("CERTAIN"));
static LIKELY: LazyLock<Regex> = LazyLock::new(|| pattern("LIKELY"));
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern("KEY"));
static IN_HEADER: LazyLock<Regex> = LazyLock::new(|| pattern("IN_HEADER"));
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| pattern("HARMLESS"));

/// The shortest value that can count as a token.
const MIN_OPAQUE_LENGTH: usize = 16;

/// Compiles the regex literal that `credential-names.js` exports as `name`.
fn pattern(name: &str) -> Regex {
    let declaration = TABLE.split_once(&format!("export const {name} =")).map(|(_, rest)| rest);
    let literal = declaration.and_then(|rest| rest.split('/').nth(1)).expect("the table has each name");
    Regex::new(literal).expect("the table's patterns are valid")
}

fn matches_any(name: &str, patterns: &[&Regex]) -> bool {
    let words = heck::AsSnakeCase(name).to_string();
    patterns.iter().any(|regex| regex.is_match(&words)) && !HARMLESS.is_match(&words)
}

/// Whether a header or cookie with this name holds a credential.
pub fn is_credential_header(name: &str) -> bool {
    matches_any(name, &[&CERTAIN, &LIKELY, &IN_HEADER])
}

/// Whether a field of JSON, a form or a script holds a credential.
pub fn is_credential_field(name: &str, value: &str) -> bool {
    matches_any(name, &[&CERTAIN]) || (is_opaque(value) && matches_any(name, &[&LIKELY]))
}

/// Whether a query or form parameter holds a credential.
pub fn is_credential_parameter(name: &str, value: &str) -> bool {
    is_credential_field(name, value) || (is_opaque(value) && matches_any(name, &[&KEY]))
}

/// Whether a value looks like a token, whatever its name.
pub fn is_opaque(text: &str) -> bool {
    text.len() >= MIN_OPAQUE_LENGTH
        && text.parse::<jiff::Timestamp>().is_err()
        && !text.contains([' ', '{'])
        && !text.contains("://")
        && text.bytes().any(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_known_however_its_name_is_spelled() {
        for name in ["apikey", "token", "X-API-Key", "accessToken", "Ocp-Apim-Subscription-Key", "PHPSESSID", "_csrf"] {
            assert!(is_credential_header(name) && is_credential_field(name, "plain"), "{name}");
        }
        for name in ["author", "x-author-name", "next_page_token", "Idempotency-Key", "accept", "x-inside"] {
            assert!(!is_credential_header(name) && !is_credential_parameter(name, "a1b2c3d4e5f6a7b8c9"), "{name}");
        }
        assert!(is_credential_header("X-WP-Nonce") && is_credential_header("x-goog-authuser"));
        assert!(!is_credential_field("session", "afternoon") && !is_credential_field("tokens_used", "many"));
    }
}
