//! Fixes for JSON text that JavaScript and Rust would read differently.

use std::borrow::Cow;

pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Puts quotes around each integer that a double cannot hold: JavaScript would round it, and turn one id into another.
pub fn quote_unsafe_integers(json: &str) -> Cow<'_, str> {
    let bytes = json.as_bytes();
    let mut quoted = String::new();
    let (mut at, mut copied) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            while let Some(&inside) = bytes.get(at) {
                at += if inside == b'\\' { 2 } else { 1 };
                if inside == b'"' {
                    break;
                }
            }
        } else if byte == b'-' || byte.is_ascii_digit() {
            at += bytes[at..].iter().take_while(|b| b.is_ascii_digit() || b"+-.eE".contains(b)).count();
            if is_unsafe_integer(&json[start..at]) {
                quoted.extend([&json[copied..start], "\"", &json[start..at], "\""]);
                copied = at;
            }
        }
    }
    if copied == 0 { Cow::Borrowed(json) } else { Cow::Owned(quoted + &json[copied..]) }
}

fn is_unsafe_integer(number: &str) -> bool {
    let digits = number.strip_prefix('-').unwrap_or(number);
    digits.len() >= 16
        && digits.bytes().all(|b| b.is_ascii_digit())
        && digits.parse().map_or(true, |n: u64| n > MAX_SAFE_INTEGER)
}

/// Replaces each escaped lone surrogate with an escaped U+FFFD. JavaScript writes lone surrogates, but a Rust string
/// cannot hold one.
pub fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut fixed, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (length, lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(unit), _) => (6, (0xD800..0xE000).contains(&unit)),
            _ => (escape.ceil_char_boundary(2), false),
        };
        fixed.extend([&rest[..at], if lone { "\\ufffd" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    fixed + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_unsafe_integers_change(n: i64, shift in 0..20_u32, x in -1e300..1e300, text in "[\"\\\\:,é0-9]{0,40}") {
            let n = n >> shift;
            let before = json!({ &text: [n, x, text] }).to_string();
            let id = if n.unsigned_abs() > MAX_SAFE_INTEGER { json!(n.to_string()) } else { json!(n) };
            let after: Value = serde_json::from_str(&quote_unsafe_integers(&before)).unwrap();
            prop_assert_eq!(after, json!({ &text: [id, x, text] }));
        }

        #[test]
        fn a_message_loses_its_lone_surrogates_and_nothing_else(
            units in prop::collection::vec(prop::sample::select(vec![0x5C_u16, 0x75, 0x64, 0x38, 0xE9, 0xD83C, 0xDF0A]), 0..12),
        ) {
            let escape = |unit: &u16| match u8::try_from(*unit) {
                Ok(b'\\') => "\\\\".into(),
                Ok(byte) => char::from(byte).to_string(),
                Err(_) => format!("\\u{unit:04x}"),
            };
            let message = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            prop_assert_eq!(serde_json::from_str::<Value>(&without_lone_surrogates(&message)).ok(), Some(json!(String::from_utf16_lossy(&units))));
        }

        #[test]
        fn any_text_gains_nothing_but_quotes(text in "[\"\\\\é0-9eE. -]{0,60}") {
            prop_assert_eq!(quote_unsafe_integers(&text).replace('"', ""), text.replace('"', ""));
        }
    }
}
