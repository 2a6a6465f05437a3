//! Removes credentials from a recording.
//!
//! A token in a header has often come from an earlier page or reply. So the values of credentials are collected first,
//! and then replaced wherever they appear, each by its own placeholder. A page that reads a token and sends it back
//! still replays.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tap_base::credentials::{is_credential_field, is_credential_header, is_credential_parameter, is_opaque};
use tap_base::{Limits, SecretPattern};
use tap_dom::{Document, Selector, Syntax};
use url::form_urlencoded;

use super::{Recording, TapeEntry, har};

pub const PLACEHOLDER: &str = "REDACTED";
/// Shorter values are as likely to be data, and replacing them everywhere would change the rows.
const MIN_SECRET_LENGTH: usize = 8;

pub fn scrub(recording: &mut Recording, known: BTreeSet<String>) {
    let mut collector = SecretCollector(known);
    recording.entries.iter().for_each(|entry| collector.scan_entry(entry));
    for (key, value) in recording.notes.storage.values().flatten() {
        collector.scan_storage(key, &serde_json::from_str(value).unwrap_or_else(|_| json!(value)));
    }
    let mut secrets = Vec::from_iter(collector.0);
    // Longest first, since one secret may contain another.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    let patterns = secrets.iter().filter_map(|secret| SecretPattern::of(secret));
    let replacements: Vec<_> =
        patterns.enumerate().map(|(number, pattern)| (pattern, format!("{PLACEHOLDER}{number}x"))).collect();
    let clean = |text: &mut String| {
        let mut cleaned = Cow::from(std::mem::take(text));
        replacements.iter().for_each(|(pattern, placeholder)| pattern.replace_in(&mut cleaned, placeholder));
        *text = cleaned.into();
    };

    for entry in &mut recording.entries {
        _ = (entry.url.set_username(""), entry.url.set_password(None));
        let (origin, mut rest) =
            (&entry.url[..url::Position::BeforePath], entry.url[url::Position::BeforePath..].to_owned());
        clean(&mut rest);
        entry.url =
            format!("{origin}/{}", rest.strip_prefix('/').unwrap_or(&rest)).parse().expect("a mark is plain text");
        entry.url.set_fragment(None);
        for headers in [&mut entry.sent_headers, &mut entry.headers] {
            headers.retain(|(name, _)| !is_credential_header(name) && !har::is_framing(name));
            headers.iter_mut().for_each(|(_, value)| clean(value));
        }
        clean(&mut entry.sent_body);
        for (pattern, placeholder) in &replacements {
            if let Cow::Owned(body) = pattern.replace(&entry.body, placeholder) {
                entry.body = body;
            }
        }
    }
    recording.notes.storage.values_mut().flat_map(|storage| storage.values_mut()).for_each(clean);
    recording.notes.args.values_mut().for_each(|value| clean_json(value, &clean));
}

fn clean_json(value: &mut Value, clean: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => clean(text),
        Value::Array(items) => items.iter_mut().for_each(|item| clean_json(item, clean)),
        Value::Object(fields) => fields.values_mut().for_each(|field| clean_json(field, clean)),
        _ => {}
    }
}

/// Collects the values in a recording that look like credentials.
struct SecretCollector(BTreeSet<String>);

impl SecretCollector {
    fn add(&mut self, value: &str) {
        // A number may be a time or an id, and may stand in JSON without quotes.
        if value.len() >= MIN_SECRET_LENGTH && !value.starts_with(PLACEHOLDER) && value.parse::<f64>().is_err() {
            self.0.extend([value.into(), percent_decode_str(value).decode_utf8_lossy().into()]);
        }
    }

    fn scan_entry(&mut self, entry: &TapeEntry) {
        self.add(entry.url.password().unwrap_or_default());
        for (name, value) in entry.sent_headers.iter().chain(&entry.headers) {
            match name.as_str() {
                "cookie" => value.split(';').for_each(|pair| self.scan_cookie(pair)),
                "set-cookie" => {
                    value.lines().for_each(|line| self.scan_cookie(line.split(';').next().unwrap_or_default()))
                }
                "www-authenticate" | "proxy-authenticate" => {}
                name if is_credential_header(name) => self.add(value.rsplit(' ').next().unwrap_or_default()),
                _ => {}
            }
        }
        for (name, value) in entry.url.query_pairs().chain(form_urlencoded::parse(entry.sent_body.as_bytes())) {
            if is_credential_parameter(&name, &value) {
                self.add(&value);
            }
        }
        for body in [entry.sent_body.as_bytes(), &entry.body] {
            match serde_json::from_slice(body) {
                Ok(value) => self.scan_json(&value),
                Err(_) if body.trim_ascii_start().starts_with(b"<") => self.scan_page(&String::from_utf8_lossy(body)),
                Err(_) => {}
            }
        }
    }

    fn scan_cookie(&mut self, pair: &str) {
        let (name, value) = pair.trim().split_once('=').unwrap_or_default();
        if is_opaque(value) || is_credential_header(name) {
            self.add(value.trim_matches('"'));
        }
    }

    fn scan_json(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.scan_json(item)),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| match field.as_str() {
                Some(text) if is_credential_field(name, text) && !text.contains(' ') => self.add(text),
                _ => self.scan_json(field),
            }),
            _ => {}
        }
    }

    /// Scans form fields, meta tags, and `"name": "value"` pairs in scripts.
    fn scan_page(&mut self, html: &str) {
        let Ok(page) = Document::parse(html, Syntax::Page, &Limits::current()) else { return };
        let selector = Selector::parse("input[name], meta[name], script").expect("it is a selector");
        for node in page.select(page.root(), &selector) {
            let attribute = |name| tap_dom::attribute(node, name);
            let value = attribute("value").or(attribute("content")).unwrap_or_default();
            if attribute("name").is_some_and(|name| is_credential_field(&name, &value)) {
                self.add(&value);
            }
            let script = tap_dom::text(node);
            let parts: Vec<_> = script.split(['"', '\'']).collect();
            for window in parts.windows(3).filter(|window| is_opaque(window[2])) {
                let Some(front) = window[1].trim_end().strip_suffix([':', '=']).map(str::trim) else { continue };
                let name = if front.is_empty() { window[0] } else { front };
                if is_credential_field(name.rsplit([' ', ',', '{', ';']).next().unwrap_or_default(), window[2]) {
                    self.add(window[2]);
                }
            }
        }
    }

    fn scan_storage(&mut self, key: &str, value: &Value) {
        match value {
            Value::String(text) if is_credential_field(key, text) || is_opaque(text) => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.scan_storage(key, item)),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.scan_storage(key, field)),
            _ => {}
        }
    }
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
            let entry = TapeEntry {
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
