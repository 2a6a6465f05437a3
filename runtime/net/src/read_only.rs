//! Restricts the methods of an installed tap whose intent is `read`. POST is allowed, since searches use it.

use tap_base::{Code, Error, Result};
use url::{Url, form_urlencoded};

use crate::display_url;

const READ_METHODS: [&str; 8] = ["GET", "HEAD", "OPTIONS", "POST", "QUERY", "SEARCH", "PROPFIND", "REPORT"];
/// Web frameworks treat a POST as another method if one of these headers, or the field below, says so.
const OVERRIDE_HEADERS: [&str; 3] = ["x-http-method-override", "x-http-method", "x-method-override"];
const OVERRIDE_FIELD: &str = "_method";

pub fn check_read_only(method: &str, url: &Url, headers: &[(String, String)], body: &[u8]) -> Result<()> {
    let is_override = |name: &str| OVERRIDE_HEADERS.iter().any(|header| header.eq_ignore_ascii_case(name));
    let in_headers = headers.iter().filter(|(name, _)| is_override(name)).map(|(_, value)| value.clone());
    let fields = url.query_pairs().chain(form_urlencoded::parse(body));
    let in_fields = fields.filter(|(name, _)| name == OVERRIDE_FIELD).map(|(_, value)| value.into_owned());
    let in_json = serde_json::from_slice::<serde_json::Value>(body).unwrap_or_default()[OVERRIDE_FIELD].take();
    let overrides = in_headers.chain(in_fields).chain(in_json.as_str().map(Into::into)).chain(in_multipart(body));
    // Only these three overrides are refused, since some APIs put a procedure's name in `_method`.
    let write_override =
        overrides.map(|name| name.trim().to_uppercase()).find(|name| matches!(&**name, "PUT" | "PATCH" | "DELETE"));
    let Some(method) = write_override.or((!READ_METHODS.contains(&&*method.to_uppercase())).then(|| method.into()))
    else {
        return Ok(());
    };
    Err(Error::new(
        Code::Denied,
        format!("the tap says that it only reads, so {method} {} was not sent", display_url(url)),
    )
    .hint("A tap that changes something says `intent: \"write\"`, and is then asked for. Tell its author."))
}

fn in_multipart(body: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(body);
    let (_, part) = text.split_once(&format!("name=\"{OVERRIDE_FIELD}\""))?;
    Some(part.split_once("\r\n\r\n")?.1.lines().next()?.into())
}
