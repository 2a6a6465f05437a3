//! Finds a secret in text however it has been escaped, and redacts the secrets that this process has handed to taps.
//!
//! URLs, forms, JSON and HTML each escape different characters, and they nest. So a secret is matched character by
//! character, and each character may appear in any of its escaped forms.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use parking_lot::RwLock;
use regex::bytes::{NoExpand, Regex, RegexBuilder};

/// A shorter value would be found in ordinary words.
const MIN_SECRET_LENGTH: usize = 4;
/// The shortest part of a secret that is redacted on its own, where a URL has split the secret.
const MIN_PIECE_LENGTH: usize = 6;
/// A secret this long is matched in any letter case, since it may have been lowercased as part of a host name.
const MIN_CASELESS_LENGTH: usize = 12;
/// Matches a backslash, plain or percent-encoded.
const BACKSLASH: &str = r"(?:\\|%(?:25)?5[cC])";

/// A secret's pattern, compiled when a message first needs it.
type LazyPattern = OnceLock<Option<SecretPattern>>;

/// The registered secrets, sorted by length, so that one which contains another can be replaced first.
static SECRETS: RwLock<BTreeMap<(usize, String), LazyPattern>> = RwLock::new(BTreeMap::new());

/// Matches one secret in each of its escaped forms.
pub struct SecretPattern(Regex);

impl SecretPattern {
    /// Returns `None` for a value that is too short to tell from other text.
    pub fn of(secret: &str) -> Option<Self> {
        let secret = Some(secret.trim()).filter(|secret| secret.len() >= MIN_SECRET_LENGTH)?;
        // A secret that is put into a URL unescaped is split at these characters.
        let pieces = secret.split(['#', '?', '&']).map(str::trim);
        let pieces = pieces.filter(|piece| (MIN_PIECE_LENGTH..secret.len()).contains(&piece.len()));
        let ending =
            |piece: &str| if piece.ends_with(|last: char| last.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        let all: Vec<_> =
            [pattern(secret)].into_iter().chain(pieces.map(|piece| pattern(piece) + ending(piece))).collect();
        let mut builder = RegexBuilder::new(&all.join("|"));
        builder.case_insensitive(secret.len() >= MIN_CASELESS_LENGTH).size_limit(usize::MAX).build().ok().map(Self)
    }

    pub fn replace<'t>(&self, bytes: &'t [u8], replacement: &str) -> Cow<'t, [u8]> {
        self.0.replace_all(bytes, NoExpand(replacement.as_bytes()))
    }

    pub fn replace_in(&self, text: &mut Cow<str>, replacement: &str) {
        if let Cow::Owned(bytes) = self.replace(text.as_bytes(), replacement) {
            *text = String::from_utf8(bytes).expect("a match is of whole characters").into();
        }
    }
}

fn pattern(secret: &str) -> String {
    let characters: Vec<_> = secret.chars().collect();
    let runs = characters.chunk_by(|a, b| a.is_whitespace() && b.is_whitespace());
    runs.map(|run| match run {
        [letter] if letter.is_ascii_alphanumeric() => letter.to_string(),
        [symbol] if !symbol.is_whitespace() => format!("(?:{})", spellings(*symbol)),
        // A message joins white space into one space, and a URL drops tabs and line breaks.
        blanks => {
            let all: Vec<_> = blanks.iter().chain([&' ']).map(|blank| spellings(*blank)).collect();
            format!("(?:{}){}", all.join("|"), if blanks.contains(&' ') { "+" } else { "*" })
        }
    })
    .collect()
}

/// A regex for one character, plain or escaped as in a URL, a form, JSON, HTML or Rust's debug output.
fn spellings(character: char) -> String {
    let in_url = |character: char| -> String {
        character.to_string().bytes().map(|byte| format!("%(?:25)?(?i:{byte:02x})")).collect()
    };
    let (plain, code) = (regex::escape(&character.to_string()), u32::from(character));
    let units: String =
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{BACKSLASH}+u(?i:{unit:04x})")).collect();
    let mut all = vec![
        format!(r"{BACKSLASH}+u\{{{code:x}\}}"),
        units,
        format!("&(?:[a-zA-Z]+|#0*{code}|#(?i:x0*{code:x}));"),
        format!("{BACKSLASH}*(?:{}|{plain})", in_url(character)),
    ];
    all.extend(character.is_ascii_control().then(|| format!("{BACKSLASH}+[0bfnrt]")));
    all.extend(match character {
        ' ' => Some(format!(r"\+|{}", in_url('+'))),
        '+' => Some(" ".into()),
        // A URL's path turns a backslash into a slash.
        '\\' => Some("/".into()),
        _ => None,
    });
    all.join("|")
}

pub fn register_secret(secret: &str) {
    let mut secrets = SECRETS.write();
    secrets.entry((secret.len(), secret.into())).or_default();
}

/// Replaces each registered secret with `[secret]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    let (secrets, mut text) = (SECRETS.read(), Cow::from(text));
    for ((_, secret), spellings) in secrets.iter().rev() {
        if let Some(spellings) = spellings.get_or_init(|| SecretPattern::of(secret)) {
            spellings.replace_in(&mut text, "[secret]");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;
    use url::{Url, form_urlencoded};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, ..ProptestConfig::default() })]

        #[test]
        fn a_secret_is_found_in_each_spelling(signs in "[ -/:-@\\[-`{-~\\t\\n\\x01é日😀]{1,5}") {
            let secret = format!("Front9{signs}Back42");
            let in_form = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let in_json = |text: &str| json!(text).to_string();
            let in_url = |front: &str| Url::parse(&format!("https://example.com/{front}{secret}")).unwrap().to_string();
            let spellings = SecretPattern::of(&secret).unwrap();
            for text in [
                in_form(&in_form(&secret)),
                in_form(&in_json(&secret)),
                in_json(&in_json(&secret)),
                format!("{secret:?}"),
                crate::text::one_line(&secret),
                secret.replace('&', "&amp;").replace('\'', "&#x27;").replace('<', "&lt;"),
                in_url("?key="),
                in_url("v1/").split(['?', '#']).next().unwrap().into(),
            ] {
                let mut clean = Cow::from(format!("before {text} after"));
                spellings.replace_in(&mut clean, "_");
                let is_whole = clean.starts_with("before ") && clean.ends_with(" after");
                prop_assert!(is_whole && !clean.contains("Front9") && !clean.contains("Back42"), "{} in {}", secret, clean);
            }
        }
    }
}
