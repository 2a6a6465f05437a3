//! Parses the cookie files of browser add-ons, curl and yt-dlp.

use serde::Deserialize;
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_library::store;
use tap_net::Cookie;

use crate::LoginExport;

const HTTP_ONLY: &str = "#HttpOnly_";
/// An expiry from this value up is in milliseconds, as some add-ons write it. In seconds, this would be the year 5138.
const MILLISECONDS_THRESHOLD: f64 = 1e11;

impl LoginExport {
    /// Reads our own export, Playwright's storage state, a JSON array of cookies, or a Netscape `cookies.txt`.
    pub fn parse(text: &str) -> Result<Self> {
        let cookies = match text.trim_start().chars().next() {
            Some('{') => return store::parse(text, "the file of logins").map_err(|error| invalid_file(&error.message)),
            Some('[') => from_json(text)?,
            _ => from_netscape(text)?,
        };
        if cookies.is_empty() {
            return Err(invalid_file("the file of logins holds no cookie"));
        }
        Ok(Self { cookies, ..Self::default() })
    }
}

/// A cookie in the format of `chrome.cookies`, which add-ons such as Cookie-Editor export, or of Playwright or
/// Selenium.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExportedCookie {
    name: String,
    value: String,
    domain: String,
    path: Option<String>,
    host_only: Option<bool>,
    #[serde(alias = "expires", alias = "expiry")]
    expiration_date: Option<f64>,
    http_only: Option<bool>,
    secure: Option<bool>,
    same_site: Option<String>,
    partition_key: Option<Value>,
}

fn from_json(text: &str) -> Result<Vec<Cookie>> {
    let all: Vec<ExportedCookie> = serde_json::from_str(text)
        .map_err(|error| invalid_file(&format!("cannot read the list of cookies: {error}")))?;
    let same_site = |word: String| match word.to_lowercase().as_str() {
        "strict" => Some("Strict".into()),
        "lax" => Some("Lax".into()),
        "none" | "no_restriction" => Some("None".into()),
        _ => None,
    };
    let convert = |cookie: ExportedCookie| Cookie {
        name: cookie.name,
        value: cookie.value,
        domain: domain(&cookie.domain, cookie.host_only.map_or(cookie.domain.starts_with('.'), |host_only| !host_only)),
        path: cookie.path.unwrap_or("/".into()),
        expires: expiry(cookie.expiration_date.unwrap_or_default()),
        http_only: cookie.http_only == Some(true),
        secure: cookie.secure == Some(true),
        same_site: cookie.same_site.and_then(same_site),
        partition_key: cookie.partition_key,
    };
    Ok(all.into_iter().map(convert).collect())
}

/// A line has the domain, whether it covers subdomains, the path, whether it is secure, the expiry, the name and the
/// value.
fn from_netscape(text: &str) -> Result<Vec<Cookie>> {
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(|line| line.trim_start());
    let cookies = lines.filter(|line| line.starts_with(HTTP_ONLY) || !line.starts_with('#')).enumerate();
    // The line is not quoted, since it holds a credential.
    let unreadable = |index: usize| {
        invalid_file(&format!(
            "the file of logins is not JSON, and its cookie {} lacks the 7 fields of a cookies.txt",
            index + 1
        ))
    };
    cookies.map(|(index, line)| netscape_line(line).ok_or_else(|| unreadable(index))).collect()
}

fn netscape_line(line: &str) -> Option<Cookie> {
    let bare = line.trim_start_matches(HTTP_ONLY);
    // An editor or a terminal may have turned the tabs into spaces.
    let fields: Vec<_> =
        if bare.contains('\t') { bare.split('\t').collect() } else { bare.split_whitespace().collect() };
    let [host, subdomains, path, secure, expires, name, value @ ..] = &fields[..] else { return None };
    let flag = |word: &str| word.trim().to_lowercase().parse::<bool>().ok();
    Some(Cookie {
        name: (*name).into(),
        value: value.join(" ").trim().into(),
        domain: domain(host.trim(), flag(subdomains)?),
        path: (*path).into(),
        expires: expiry(if expires.is_empty() {
            0.0
        } else {
            expires.trim().parse().ok().filter(|time: &f64| time.is_finite())?
        }),
        http_only: line.starts_with(HTTP_ONLY),
        secure: flag(secure)?,
        same_site: None,
        partition_key: None,
    })
}

/// Returns a cookie's domain, with a leading dot if it covers subdomains. An IP address has no subdomains.
fn domain(host: &str, covers_subdomains: bool) -> String {
    let host = host.trim_start_matches('.');
    let is_name = matches!(url::Host::parse(host), Ok(url::Host::Domain(_)));
    format!("{}{host}", if covers_subdomains && is_name { "." } else { "" })
}

/// Converts an expiry to Chrome's form, in seconds. A session cookie is 0 in the files, and -1 for Chrome.
fn expiry(time: f64) -> f64 {
    match time {
        ..=0.0 => -1.0,
        MILLISECONDS_THRESHOLD.. => time / 1000.0,
        _ => time,
    }
}

fn invalid_file(message: &str) -> Error {
    Error::new(Code::Usage, message)
        .hint("Give what `tap login export` wrote, Playwright's storage state, Cookie-Editor's JSON or a cookies.txt.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn both_formats_give_the_same_cookie(
            (name, value) in ("[a-z_]{1,8}", "[!-~]{0,12}"),
            [subdomains, secure, http_only] in any::<[bool; 3]>(),
            expires in prop_oneof![Just(0), 1..4_000_000_000_u64],
            gap in prop::sample::select(vec!["\t", "   "]),
            end in "(\r?\n){1,2}",
        ) {
            let flag = |on: bool| on.to_string().to_uppercase();
            let host = format!("{}example.com", if http_only { HTTP_ONLY } else { "" });
            let line = [host, flag(subdomains), "/a".into(), flag(secure), expires.to_string(), name.clone(), value.clone()].join(gap);
            let listed = json!([{
                "name": name, "value": value, "domain": "example.com", "path": "/a", "hostOnly": !subdomains, "secure": secure,
                "httpOnly": http_only, "sameSite": "unspecified", "expirationDate": (expires > 0).then_some(expires),
            }]);
            let cookies = LoginExport::parse(&format!("# Netscape HTTP Cookie File{end}{line}{end}")).unwrap().cookies;
            prop_assert_eq!((&cookies[0].value, cookies[0].domain.starts_with('.'), cookies[0].expires < 0.0), (&value, subdomains, expires == 0));
            prop_assert_eq!(cookies, LoginExport::parse(&listed.to_string()).unwrap().cookies);
        }
    }
}
