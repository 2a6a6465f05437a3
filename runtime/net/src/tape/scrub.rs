//! Removes credentials from a recording.
//!
//! A token that a header carries has often come in a page or a reply. So credentials are first gathered by value, and
//! then replaced wherever they stand, each by a mark of its own. A page that reads one and sends it still replays.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use tap_dom::{Document, Selector, Syntax};
use tap_kernel::Limits;
use url::form_urlencoded;

use super::{Entry, Recording, har};
use crate::network::is_credential;

pub const MARK: &str = "REDACTED";
/// Shorter values are as likely to be data, and replacing them everywhere would change the rows.
const SHORTEST: usize = 8;
/// A value that is known to be a password is removed if it has this many bytes.
const SHORTEST_KNOWN: usize = 4;
/// A run of letters and digits this long, in a cookie or in storage, is a token whatever its name.
const OPAQUE: usize = 16;

pub fn scrub(recording: &mut Recording, known: BTreeSet<String>) {
    let mut found = Found(known.into_iter().filter(|it| it.len() >= SHORTEST_KNOWN).collect());
    recording.entries.iter().for_each(|entry| found.in_entry(entry));
    for (key, value) in recording.notes.storage.values().flatten() {
        found.in_stored(key, &serde_json::from_str(value).unwrap_or_else(|_| json!(value)));
    }
    let spelled =
        found.0.iter().enumerate().flat_map(|(n, it)| spellings(it).map(move |it| (it, format!("{MARK}{n}x"))));
    let (patterns, marks): (Vec<_>, Vec<_>) = spelled.unzip();
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).expect("there is room");
    let clean = |text: &mut String| *text = finder.replace_all(text, &marks);

    for entry in &mut recording.entries {
        _ = (entry.url.set_username(""), entry.url.set_password(None), entry.url.set_fragment(None));
        let rest = finder.replace_all(&entry.url[url::Position::BeforePath..], &marks);
        entry.url = format!("{}{rest}", &entry.url[..url::Position::BeforePath]).parse().expect("a mark is plain text");
        for headers in [&mut entry.sent_headers, &mut entry.headers] {
            headers.retain(|(name, _)| !is_credential(name) && !har::is_framing(name));
            headers.iter_mut().for_each(|(_, value)| clean(value));
        }
        clean(&mut entry.sent_body);
        entry.body = finder.replace_all_bytes(&entry.body, &marks);
    }
    recording.notes.storage.values_mut().flat_map(|it| it.values_mut()).for_each(clean);
    for value in recording.notes.args.values_mut() {
        if let Value::String(text) = value {
            clean(text);
        }
    }
}

/// As it is, and as a URL, a form, JSON and HTML write it.
fn spellings(secret: &str) -> impl Iterator<Item = String> + use<> {
    const COMPONENT: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    const BY_SCRIPT: &percent_encoding::AsciiSet =
        &COMPONENT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
    let quoted = json!(secret).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    BTreeSet::from([
        secret.into(),
        utf8_percent_encode(secret, COMPONENT).to_string(),
        utf8_percent_encode(secret, BY_SCRIPT).to_string(),
        form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        escaped.into(),
        escaped.replace('/', "\\/"),
        secret.replace('&', "&amp;").replace('"', "&quot;"),
    ])
    .into_iter()
}

/// Whether a field or a parameter is named as a credential is. `author` and `tokens_used` are not.
fn names_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_', '.'], "");
    let ends =
        ["token", "secret", "password", "passwd", "apikey", "accesskey", "signature", "sessionid", "authorization"];
    ends.iter().any(|it| name.ends_with(it))
        || ["csrf", "xsrf"].iter().any(|it| name.contains(it))
        || ["sid", "jwt", "pwd", "auth", "sig"].contains(&name.as_str())
}

struct Found(BTreeSet<String>);

impl Found {
    fn add(&mut self, value: &str) {
        // A number may be a time or an id, and may stand in JSON without quotes.
        if value.len() >= SHORTEST && !value.starts_with(MARK) && value.parse::<f64>().is_err() {
            self.0.extend([value.into(), percent_decode_str(value).decode_utf8_lossy().into()]);
        }
    }

    fn in_entry(&mut self, entry: &Entry) {
        self.add(entry.url.password().unwrap_or_default());
        for (name, value) in entry.sent_headers.iter().chain(&entry.headers) {
            match name.as_str() {
                "cookie" => value.split(';').for_each(|it| self.in_cookie(it)),
                "set-cookie" => value.lines().for_each(|it| self.in_cookie(it.split(';').next().unwrap_or_default())),
                "www-authenticate" | "proxy-authenticate" => {}
                name if is_credential(name) => self.add(value.rsplit(' ').next().unwrap_or_default()),
                _ => {}
            }
        }
        for (name, value) in entry.url.query_pairs().chain(form_urlencoded::parse(entry.sent_body.as_bytes())) {
            if names_secret(&name) || (["key", "appid", "code"].contains(&&*name) && is_opaque(&value)) {
                self.add(&value);
            }
        }
        for body in [entry.sent_body.as_bytes(), &entry.body] {
            match serde_json::from_slice(body) {
                Ok(value) => self.in_json(&value),
                Err(_) if body.trim_ascii_start().starts_with(b"<") => self.in_page(&String::from_utf8_lossy(body)),
                Err(_) => {}
            }
        }
    }

    fn in_cookie(&mut self, pair: &str) {
        let (name, value) = pair.trim().split_once('=').unwrap_or_default();
        let name = name.to_ascii_lowercase();
        if is_opaque(value)
            || is_credential(&name)
            || names_secret(&name)
            || name.contains("sess")
            || name.contains("sid")
        {
            self.add(value.trim_matches('"'));
        }
    }

    fn in_json(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|it| self.in_json(it)),
            Value::Object(fields) => fields.iter().for_each(|(name, it)| match it.as_str() {
                Some(text) if names_secret(name) && !text.contains(' ') => self.add(text),
                _ => self.in_json(it),
            }),
            _ => {}
        }
    }

    /// Hidden fields and meta tags, and `"name": "value"` in scripts.
    fn in_page(&mut self, html: &str) {
        let Ok(page) = Document::parse(html, Syntax::Page, &Limits::current()) else { return };
        let selector = Selector::parse("input[name], meta[name], script").expect("it is a selector");
        for node in page.select(page.root(), &selector) {
            let attribute = |name| tap_dom::attribute(node, name);
            if attribute("name").is_some_and(|it| names_secret(&it)) {
                self.add(&attribute("value").or(attribute("content")).unwrap_or_default());
            }
            let script = tap_dom::text(node);
            let parts: Vec<_> = script.split(['"', '\'']).collect();
            for three in parts.windows(3).filter(|it| is_opaque(it[2])) {
                let Some(front) = three[1].trim_end().strip_suffix([':', '=']).map(str::trim) else { continue };
                let name = if front.is_empty() { three[0] } else { front };
                if names_secret(name.rsplit([' ', ',', '{', ';']).next().unwrap_or_default()) {
                    self.add(three[2]);
                }
            }
        }
    }

    fn in_stored(&mut self, key: &str, value: &Value) {
        match value {
            Value::String(text) if names_secret(key) || is_opaque(text) => self.add(text),
            Value::Array(items) => items.iter().for_each(|it| self.in_stored(key, it)),
            Value::Object(fields) => fields.iter().for_each(|(key, it)| self.in_stored(key, it)),
            _ => {}
        }
    }
}

fn is_opaque(text: &str) -> bool {
    let is_time = text.parse::<jiff::Timestamp>().is_ok();
    text.len() >= OPAQUE
        && !is_time
        && !text.contains([' ', '{'])
        && !text.contains("://")
        && text.bytes().any(|b| b.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_token_goes_from_every_place_and_the_data_stays(core in "[g-z]{12}", tail in "[+/=&é]{0,3}", author in "[a-f]{9,20}") {
            let token = format!("{core}{tail}");
            let entry = Entry {
                method: "POST".into(),
                url: url::Url::parse_with_params("https://example.com/", [("t", &token)]).unwrap(),
                sent_headers: vec![("authorization".into(), format!("Bearer {token}"))],
                sent_body: form_urlencoded::Serializer::new(String::new()).append_pair("x", &token).finish(),
                status: 200,
                headers: vec![("x-echo".into(), token.clone())],
                body: json!({ "echo": token, "author": author }).to_string().into(),
            };
            let mut recording = Recording { entries: vec![entry], ..Recording::default() };
            scrub(&mut recording, BTreeSet::new());
            prop_assert!(!recording.to_har().contains(&core));
            prop_assert_eq!(&serde_json::from_slice::<Value>(&recording.entries[0].body).unwrap()["author"], &json!(author));
        }
    }
}
