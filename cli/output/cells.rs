//! Escapes untrusted text from a page, so that it cannot control a terminal, run as a spreadsheet formula, or break out
//! of a Markdown cell.

use serde_json::Value;
use tap_runner::plain;

/// Matches control characters other than newline and tab, and the bidirectional controls, which reorder text.
fn is_unsafe_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes text safe for a terminal, by replacing unsafe control characters with U+FFFD.
pub fn sanitize(text: &str) -> String {
    text.replace("\r\n", "\n").replace(is_unsafe_control, "\u{fffd}")
}

/// Serializes JSON for a terminal. JSON itself escapes only the first 32 control characters, and terminals obey more.
pub fn sanitize_json(value: &Value) -> String {
    let escape = |c: char| if is_unsafe_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    value.to_string().chars().map(escape).collect()
}

fn text(value: Option<&Value>) -> String {
    value.filter(|value| !value.is_null()).map(plain).unwrap_or_default()
}

pub fn table(value: Option<&Value>) -> String {
    sanitize(&text(value)).replace('\t', " ")
}

/// A CSV cell. A spreadsheet evaluates a cell that starts like a formula, so such a cell gets a leading apostrophe.
pub fn csv(value: Option<&Value>) -> String {
    let text = text(value);
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite) && !text.starts_with('+');
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !is_number { format!("'{text}") } else { text }
}

pub fn markdown(value: Option<&Value>) -> String {
    let text = table(value);
    let mut cell = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (text[..at].chars().next_back(), &text[at + c.len_utf8()..]);
        // `_` is not markup inside a word, nor is `&` unless it starts an entity. Leaving them unescaped keeps URLs
        // usable.
        let is_markup = match c {
            '_' => !(before.is_some_and(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)),
            '&' => after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').starts_with(';'),
            _ => matches!(c, '\\' | '|' | '`' | '*' | '[' | ']' | '<' | '~'),
        };
        cell.extend(is_markup.then_some('\\'));
        if c == '\n' { cell.push_str("<br>") } else { cell.push(c) }
    }
    cell
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_markdown_cell_renders_as_its_text(inner in "([\\\\|`*_~<>!()\\[\\]&#; \né]|amp|b){0,16}") {
            let text = format!("a{inner}z");
            let source = format!("| h |\n|---|\n| {} |\n", markdown(Some(&text.clone().into())));
            let body = Parser::new_ext(&source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
                .skip_while(|event| *event != Event::Start(Tag::TableRow));
            let rendered: String = body.filter_map(|event| match event {
                Event::Text(text) => Some(text.to_string()),
                Event::InlineHtml(tag) if &*tag == "<br>" => Some("\n".into()),
                _ => None,
            }).collect();
            prop_assert_eq!(rendered, text);
        }

        #[test]
        fn escaped_json_means_the_same(text in "[\\x00-\\xa0\u{202e}]{0,12}") {
            let json = sanitize_json(&text.clone().into());
            prop_assert!(!json.contains(is_unsafe_control));
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
