//! Converts a recording to and from HAR 1.2. Only the fields that a replay needs are read, so a browser's own export
//! works too.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};

use super::{Notes, Recording, TapeEntry};

/// The version of our own field, `log._tap`.
const VERSION: u64 = 1;
/// These describe the bytes on the wire, which a recording does not hold.
const FRAMING_HEADERS: [&str; 4] = ["content-encoding", "content-length", "transfer-encoding", "connection"];

impl Recording {
    pub fn to_har(&self) -> String {
        let began = jiff::Timestamp::from_millisecond(self.began.unwrap_or_default()).unwrap_or_default().to_string();
        let mut notes = json!(self.notes);
        notes["version"] = json!(VERSION);
        let log = json!({
            "version": "1.2",
            "creator": { "name": "tap", "version": env!("CARGO_PKG_VERSION") },
            "entries": self.entries.iter().map(|entry| entry_to_har(entry, &began)).collect::<Vec<_>>(),
            "_tap": notes,
        });
        format!("{:#}\n", json!({ "log": log }))
    }

    /// Parses a HAR file. `name` is what to call it in an error.
    pub fn from_har(text: &str, name: &str) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(Code::Usage, format!("{name} is not a recording: {why}"))
                .hint("Give a HAR file, as --record writes it or a browser exports it.")
        };
        let har: Value = serde_json::from_str(text).map_err(|error| refuse(&error))?;
        let (entries, tap_field) =
            (har["log"]["entries"].as_array().ok_or_else(|| refuse(&"it has no log.entries"))?, &har["log"]["_tap"]);
        if tap_field["version"].as_u64() > Some(VERSION) {
            return Err(refuse(&"a newer tap wrote it").hint("Upgrade tap."));
        }
        let notes = Option::<Notes>::deserialize(tap_field).map_err(|error| refuse(&error))?;
        let began =
            entries.first().and_then(|entry| entry["startedDateTime"].as_str()?.parse::<jiff::Timestamp>().ok());
        Ok(Self {
            entries: entries.iter().filter_map(|entry| entry_from_har(entry, notes.is_none())).collect(),
            began: began.map(jiff::Timestamp::as_millisecond),
            notes: notes.unwrap_or_default(),
        })
    }
}

fn entry_to_har(entry: &TapeEntry, began: &str) -> Value {
    let pairs = |all: &[(String, String)]| {
        all.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect::<Value>()
    };
    let find = |all: &[(String, String)], name| {
        all.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value).to_owned()
    };
    let mut content = json!({ "size": entry.body.len(), "mimeType": find(&entry.headers, "content-type") });
    match str::from_utf8(&entry.body) {
        Ok(text) => content["text"] = json!(text),
        Err(_) => {
            (content["text"], content["encoding"]) = (json!(BASE64_STANDARD.encode(&entry.body)), json!("base64"))
        }
    }
    let mut request = json!({
        "method": entry.method, "url": entry.url, "httpVersion": "", "cookies": [], "headers": pairs(&entry.sent_headers),
        "queryString": pairs(&entry.url.query_pairs().into_owned().collect::<Vec<_>>()), "headersSize": -1, "bodySize": -1,
    });
    if !entry.sent_body.is_empty() {
        request["postData"] = json!({ "mimeType": find(&entry.sent_headers, "content-type"), "text": entry.sent_body });
    }
    json!({
        "startedDateTime": began, "time": 0, "cache": {}, "timings": { "send": 0, "wait": 0, "receive": 0 },
        "request": request,
        "response": {
            "status": entry.status, "statusText": "", "httpVersion": "", "cookies": [], "headers": pairs(&entry.headers),
            "content": content, "redirectURL": find(&entry.headers, "location"), "headersSize": -1, "bodySize": -1,
        },
    })
}

/// Returns `None` for a request that had no reply, or whose body the export left out. A browser's export holds text
/// that is already decoded, so its charset is reset to UTF-8.
fn entry_from_har(entry: &Value, is_browser_export: bool) -> Option<TapeEntry> {
    let (request, response) = (&entry["request"], &entry["response"]);
    let content = &response["content"];
    let status = u16::try_from(response["status"].as_u64()?).ok().filter(|status| (200..1000).contains(status))?;
    let has_no_body = content["size"].as_i64() <= Some(0) || matches!(status, 301..=303 | 307 | 308);
    let text = content["text"].as_str().or(has_no_body.then_some(""))?;
    let is_binary = content["encoding"] == "base64";
    let pairs = |all: &Value| -> Vec<(String, String)> {
        let pair =
            |header: &Value| Some((header["name"].as_str()?.to_ascii_lowercase(), header["value"].as_str()?.into()));
        all.as_array().into_iter().flatten().filter_map(pair).filter(|(name, _)| !name.starts_with(':')).collect()
    };
    let mut headers = pairs(&response["headers"]);
    headers.retain(|(name, _)| !FRAMING_HEADERS.contains(&name.as_str()));
    if let Some(mime_type) =
        content["mimeType"].as_str().filter(|mime_type| is_browser_export && !is_binary && !mime_type.is_empty())
    {
        headers.retain(|(name, _)| name != "content-type");
        headers.push(("content-type".into(), format!("{}; charset=utf-8", mime_type.split(';').next()?)));
    }
    Some(TapeEntry {
        method: request["method"].as_str()?.to_ascii_uppercase(),
        url: request["url"].as_str()?.parse().ok()?,
        sent_headers: pairs(&request["headers"]),
        sent_body: request["postData"]["text"].as_str().unwrap_or_default().into(),
        // For a 304, the export holds the body from the browser's cache.
        status: if status == 304 && !text.is_empty() { 200 } else { status },
        headers,
        body: if is_binary { BASE64_STANDARD.decode(text).ok()? } else { text.into() },
    })
}

pub(super) fn is_framing(name: &str) -> bool {
    FRAMING_HEADERS.contains(&name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_reply_comes_back_byte_for_byte(
            body in prop_oneof![any::<Vec<u8>>(), any::<String>().prop_map(String::into_bytes)],
            sent_body: String,
            status in prop::sample::select(vec![200_u16, 302, 404, 503]),
        ) {
            let headers = vec![("content-type".into(), "text/html; charset=gbk".into())];
            let url = "https://example.com/a?b=c".parse().unwrap();
            let entry = TapeEntry { method: "POST".into(), url, sent_headers: vec![], sent_body, status, headers, body };
            let recording = Recording { entries: vec![entry], began: Some(1_700_000_000_123), notes: Notes::default() };
            prop_assert_eq!(json!(Recording::from_har(&recording.to_har(), "").unwrap()), json!(recording));
        }
    }
}
