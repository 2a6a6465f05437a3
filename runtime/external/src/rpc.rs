//! JSON-RPC 2.0 messages, one a line.

use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::json::without_lone_surrogates;
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};

const METHOD_NOT_FOUND: i64 = -32601;
/// The longest text of a program's that is passed on to the user.
const LONGEST_MESSAGE: usize = 2000;

#[derive(Debug, PartialEq)]
pub enum Incoming {
    Response {
        id: u64,
        result: Result<Value>,
    },
    /// The notification `note`, which has something to tell the user.
    Note(String),
    /// A blank line, or a notification that this version does not know.
    Ignored,
}

pub fn request(id: u64, method: &str, params: &Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string()
}

/// `None` for a line that is neither a response nor a notification.
pub fn parse(line: &str) -> Option<Incoming> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() {
        return Some(Incoming::Ignored);
    }
    let mut message: Value = serde_json::from_str(&without_lone_surrogates(line)).ok().filter(Value::is_object)?;
    match (message["method"].as_str(), message.get("id")) {
        (Some("note"), None) => Some(Incoming::Note(excerpt(message["params"]["text"].as_str()?, LONGEST_MESSAGE))),
        (Some(_), None) => Some(Incoming::Ignored),
        (None, Some(id)) => {
            let id = id.as_u64()?;
            // `JSON.stringify` leaves out a result that is undefined, so a response may have neither field.
            let result =
                if message["error"].is_null() { Ok(message["result"].take()) } else { Err(error(&message["error"])?) };
            Some(Incoming::Response { id, result })
        }
        _ => None,
    }
}

fn error(fields: &Value) -> Option<Error> {
    let code = match Code::deserialize(&fields["data"]["code"]) {
        Ok(code) => code,
        Err(_) if fields["code"] == METHOD_NOT_FOUND => Code::Unsupported,
        Err(_) => Code::Script,
    };
    let error = Error::new(code, excerpt(fields["message"].as_str()?, LONGEST_MESSAGE));
    Some(match fields["data"]["hint"].as_str().filter(|hint| !hint.is_empty()) {
        Some(hint) => error.hint(excerpt(hint, LONGEST_MESSAGE)),
        None => error,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_result_arrives_unchanged(id: u64, text: String, before in "\u{feff}? ?", after in "\r?") {
            let line = format!("{before}{}{after}", json!({ "jsonrpc": "2.0", "id": id, "result": text }));
            prop_assert_eq!(parse(&line), Some(Incoming::Response { id, result: Ok(text.into()) }));
        }

        #[test]
        fn a_response_that_is_cut_short_is_refused(text: String, lost in 1..20_usize) {
            let line = json!({ "jsonrpc": "2.0", "id": 1, "result": text }).to_string();
            prop_assert_eq!(parse(&line[..line.floor_char_boundary(line.len() - lost)]), None);
        }

        #[test]
        fn an_echoed_request_is_no_response(id: u64, method in "[a-z]{1,8}") {
            prop_assert_eq!(parse(&request(id, &method, &json!({ "text": "" }))), None);
        }
    }
}
