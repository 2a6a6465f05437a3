//! Finds the request that a series lacks: the page or the item whose failure a tap has caught.
//!
//! A series is requests that differ only in a number, an id or a cursor. Missing a gap gives part of an answer as the
//! whole. Seeing one in a tap that fell back on another source is a false alarm, so each rule here names both sides.

use std::collections::BTreeMap;

use serde_json::Value;
use tap_base::text::count;
use tap_base::{Code, Error};
use tap_net::{Attempt, AttemptKind};
use url::{Position, form_urlencoded};

use crate::manifest::arg_spec::plain;

/// The most failed requests to examine. Each is compared with every request, and one gap is enough to fail a run.
const MAX_EXAMINED: usize = 200;
/// The most missing requests to list in an error.
const MAX_LISTED: usize = 5;
/// A value with spaces that is longer than this, such as a GraphQL query, is compared without its ids.
const LONG_TEXT: usize = 40;

/// Parameters that mark a position in a list. These lists match a parameter's whole name or its last word.
const PAGING_PARAMS: &[&str] = &[
    "page",
    "p",
    "pn",
    "pg",
    "paged",
    "offset",
    "skip",
    "start",
    "from",
    "cursor",
    "after",
    "before",
    "next",
    "continuation",
    "continue",
    "marker",
    "token",
    "bookmark",
    "since",
    "until",
];
/// Parameters that identify one item.
const ID_PARAMS: &[&str] = &["id", "ids", "uid", "uuid", "slug", "sku", "name", "user", "username", "symbol", "code"];
/// Parameters that do not identify a request. One that differs only in these is a retry, perhaps for a smaller page.
const IGNORED_PARAMS: &[&str] = &[
    "",
    "t",
    "ts",
    "timestamp",
    "nonce",
    "rand",
    "random",
    "cb",
    "callback",
    "sig",
    "sign",
    "signature",
    "attempt",
    "retry",
    "try",
    "limit",
    "size",
    "pagesize",
    "perpage",
    "count",
    "first",
];
/// Parameters that choose a source, so that a request which differs in one is a fallback and not part of a series.
const SOURCE_PARAMS: &[&str] =
    &["v", "ver", "version", "format", "source", "sources", "mirror", "mirrors", "api", "feed", "feeds"];

/// Rows that are known to be missing, because a request for them failed.
#[derive(Clone)]
pub struct Gap {
    /// Why the first missing request failed.
    pub cause: Error,
    /// The error that the run reports.
    pub error: Error,
}

impl Gap {
    pub fn new(cause: Error, what: &str, steps: Vec<String>) -> Self {
        let error = Error::new(Code::Incomplete, format!("rows are missing, since {what}: {cause}"));
        let hint = match cause.code {
            Code::RateLimited | Code::LoginRequired | Code::Blocked => cause.hint.clone(),
            _ => error.hint.clone(),
        };
        Self { error: Error { status: cause.status, steps, hint, ..error }, cause }
    }
}

/// Returns the gap that failed requests have left in a series, if there is one.
pub fn find_gap(attempts: &[Attempt]) -> Option<Gap> {
    let has_failed = |attempt: &Attempt| attempt.kind != AttemptKind::Background && attempt.failure().is_some();
    attempts.iter().find(|attempt| has_failed(attempt))?;
    let requests: Vec<_> =
        attempts.iter().filter(|attempt| attempt.kind != AttemptKind::Background).map(Request::of).collect();
    let failed = (0..requests.len()).filter(|index| has_failed(requests[*index].attempt));
    let gaps: Vec<_> = failed
        .take(MAX_EXAMINED)
        .filter_map(|index| Some((&requests[index], missing_member(&requests, index)?)))
        .collect();
    let steps =
        gaps.iter().take(MAX_LISTED).map(|(request, which)| format!("no answer to {}{which}", request.attempt.name()));
    let more = if gaps.len() == MAX_EXAMINED { "at least " } else { "" };
    let what = format!("{more}{} of a series failed", count(gaps.len(), "request"));
    Some(Gap::new(gaps.first()?.0.attempt.failure()?.clone(), &what, steps.collect()))
}

/// Returns `None` unless the failed request at `index` leaves a gap. Otherwise returns the numeric fields, other than
/// its path, that tell it from the rest of its series, as in ` page=2`.
fn missing_member(requests: &[Request], index: usize) -> Option<String> {
    let (failed, later) = (&requests[index], &requests[index + 1..]);
    // Only its last try counts.
    if later.iter().any(|other| failed.difference(other).is_some_and(|difference| difference.is_empty())) {
        return None;
    }
    let siblings = requests.iter().enumerate().filter_map(|(at, other)| {
        Some((at, other, failed.difference(other).filter(|difference| !difference.is_empty())?))
    });
    let siblings: Vec<_> = siblings.collect();
    let strength =
        siblings.iter().map(|(.., difference)| difference.iter().map(|field| field.strength).min()).max()??;
    // Trying one name after another until one answers is a fallback.
    let answered: Vec<_> = siblings.iter().filter(|(_, other, _)| other.attempt.error.is_none()).collect();
    let ends_at_first_answer =
        matches!(answered[..], [(at, ..)] if *at > index && Some(*at) == siblings.last().map(|last| last.0));
    match strength {
        Strength::Word if siblings.len() < 2 => return None,
        Strength::Word | Strength::Name if ends_at_first_answer => return None,
        _ => {}
    }
    let own = &siblings[0].2;
    let others: Vec<_> =
        answered.iter().flat_map(|(.., difference)| difference.iter().filter_map(|field| field.other)).collect();
    // A fallback is another source that returned this very member, and is not just a second series over the same
    // members.
    let is_fallback = |source: &Request| {
        let is_second_series = || {
            let of_source = |other: &&Request| source.difference(other).is_some();
            requests
                .iter()
                .filter(of_source)
                .any(|other| others.iter().any(|value| other.has(value) && !source.has(value)))
        };
        source.attempt.error.is_none()
            && failed.difference(source).is_none()
            && own.iter().all(|field| field.own.is_some_and(|value| source.has(value)))
            && (failed.is_mirrored_by(source) || !is_second_series())
    };
    if later.iter().any(is_fallback) {
        return None;
    }
    // A cursor may be a credential, and a number is not.
    let shown = own.iter().filter(|field| !field.name.starts_with('/')).filter_map(|field| {
        Some(format!(" {}={}", field.name, field.own.filter(|value| value.parse::<u32>().is_ok())?))
    });
    Some(shown.collect())
}

/// How surely a difference in one field makes a series.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// Any two words.
    Word,
    /// Words in a place that holds ids, as in `/users/ada`.
    Name,
    Number,
}

/// A field in which two requests differ.
struct Difference<'a> {
    name: &'a str,
    own: Option<&'a str>,
    other: Option<&'a str>,
    strength: Strength,
}

/// A request, split into fields that can be compared.
struct Request<'a> {
    attempt: &'a Attempt,
    /// The parts of the path and of a route in the fragment, each as `/` and its index; the query; and the body.
    fields: BTreeMap<String, String>,
}

impl<'a> Request<'a> {
    fn of(attempt: &'a Attempt) -> Self {
        let (url, mut fields) = (&attempt.url, BTreeMap::new());
        let (route, route_query) =
            url.fragment().map_or(("", ""), |fragment| fragment.split_once('?').unwrap_or((fragment, "")));
        let mut parts: Vec<_> = url.path().split('/').chain(route.split('/')).filter(|part| !part.is_empty()).collect();
        // The first page of `/news/page/2` is `/news`.
        if let [.., "page" | "p", number] = parts[..] {
            fields.insert("page".into(), number.into());
            parts.truncate(parts.len() - 2);
        }
        fields.extend(parts.iter().enumerate().map(|(index, part)| (format!("/{index}"), (*part).into())));
        let mut pairs: Vec<_> = url.query_pairs().chain(form_urlencoded::parse(route_query.as_bytes())).collect();
        match serde_json::from_str(&attempt.body) {
            Ok(body) => flatten("body", &body, &mut fields),
            Err(_) if attempt.body.contains('=') => pairs.extend(form_urlencoded::parse(attempt.body.as_bytes())),
            Err(_) => flatten("body", &attempt.body.as_str().into(), &mut fields),
        }
        for (name, value) in pairs {
            let nested = serde_json::from_str(&value).ok().filter(Value::is_object);
            flatten(&name, &nested.unwrap_or_else(|| value.into()), &mut fields);
        }
        fields.retain(|name, _| !is_among(IGNORED_PARAMS, name));
        Self { attempt, fields }
    }

    fn has(&self, value: &str) -> bool {
        self.fields.values().any(|own| own == value || own.split('.').next() == Some(value))
    }

    /// Whether `other` is the same request, to another host or another version of an API.
    fn is_mirrored_by(&self, other: &Self) -> bool {
        let is_same = |((name, own), (other_name, other)): ((&String, &String), (&String, &String))| {
            name == other_name && (own == other || is_version(own))
        };
        self.fields.len() == other.fields.len() && self.fields.iter().zip(&other.fields).all(is_same)
    }

    /// Returns the fields in which two requests of one series differ, or `None` if they are not of one series.
    fn difference(&'a self, other: &'a Self) -> Option<Vec<Difference<'a>>> {
        let endpoint = |request: &'a Self| {
            (&request.attempt.method, &request.attempt.url[Position::BeforeHost..Position::AfterPort])
        };
        if endpoint(self) != endpoint(other) {
            return None;
        }
        let names = self.fields.keys().chain(other.fields.keys().filter(|name| !self.fields.contains_key(*name)));
        let values =
            names.map(|name| (name, [self, other].map(|request| request.fields.get(name).map(String::as_str))));
        let differing = values.filter(|(_, [own, other])| own != other);
        let all: Vec<_> = differing
            .map(|(name, [own, other])| {
                Some(Difference { name, own, other, strength: self.strength(name, own, other)? })
            })
            .collect::<Option<_>>()?;
        // Two words that both differ make another request altogether.
        (all.len() == 1 || all.iter().all(|field| field.strength > Strength::Word)).then_some(all)
    }

    /// Rates a difference in one field. Returns `None` if it shows that the requests are not of one series.
    fn strength(&self, name: &str, own: Option<&str>, other: Option<&str>) -> Option<Strength> {
        // The first page has no cursor.
        if is_among(PAGING_PARAMS, name) || (is_among(ID_PARAMS, name) && (own.is_none() || other.is_none())) {
            return Some(Strength::Number);
        }
        let (own, other) = (own?, other?);
        let index: Option<usize> = name.strip_prefix('/').and_then(|index| index.parse().ok());
        let part = |index: Option<usize>| self.fields.get(&format!("/{}", index?)).map(String::as_str);
        let (before, is_last) =
            (part(index.and_then(|index| index.checked_sub(1))), part(index.map(|index| index + 1)).is_none());
        let is_version = |value: &str| is_version(value) && (value.starts_with('v') || !is_last);
        let extension = |value: &str| {
            value.rsplit_once('.').map(|(_, end)| end.to_owned()).filter(|end| index.is_some() && !has_digit(end))
        };
        if is_among(SOURCE_PARAMS, name) || is_version(own) || extension(own) != extension(other) {
            return None;
        }
        if own.contains(char::is_whitespace) && own.len() > LONG_TEXT {
            let without_ids = |text: &str| {
                text.split(|c: char| !c.is_alphanumeric() && !"=+/_-".contains(c))
                    .filter(|word| !has_digit(word))
                    .collect::<String>()
            };
            return (without_ids(own) == without_ids(other)).then_some(Strength::Number);
        }
        let names_host = name == "/0" && !is_last && !own.starts_with(|c: char| c.is_ascii_digit());
        let is_collection = before.is_some_and(|part| part.ends_with('s') || part.len() == 1);
        match before {
            _ if has_digit(own) && has_digit(other) => Some(if names_host { Strength::Name } else { Strength::Number }),
            Some(part) if SOURCE_PARAMS.contains(&part) || is_version(part) => None,
            None if index.is_some() => None,
            _ if is_collection || is_among(ID_PARAMS, name) => Some(Strength::Name),
            _ => Some(Strength::Word),
        }
    }
}

/// Adds the leaves of a JSON value to `fields`, under dotted names.
fn flatten(name: &str, value: &Value, fields: &mut BTreeMap<String, String>) {
    match value {
        Value::Object(inner) => inner.iter().for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, fields)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().enumerate().for_each(|(index, item)| flatten(&format!("{name}.{index}"), item, fields));
        }
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        value => fields.entry(name.into()).or_default().push_str(&plain(value)),
    }
}

/// Whether a name or its last word, as in `next_cursor`, `pageToken` or `page[after]`, is one of `words`.
fn is_among(words: &[&str], name: &str) -> bool {
    let own = name.rsplit(['.', '[']).next().unwrap_or(name).trim_matches(|c: char| !c.is_alphanumeric());
    let last = own.rfind(|c: char| c.is_ascii_uppercase() || !c.is_alphanumeric()).map_or(own, |at| &own[at..]);
    let letters = |text: &str| text.replace(['-', '_'], "").to_lowercase();
    !name.starts_with('/')
        && (words.contains(&&*letters(own))
            || (last.len() > 2 || letters(last) == "id") && words.contains(&&*letters(last)))
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether the text is a version, such as `v2`, `v1beta1` or `1.1`.
fn is_version(text: &str) -> bool {
    let is_numbered = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit())
            && rest.split(|c: char| !c.is_ascii_digit()).all(|run| run.len() <= 2)
    };
    text.len() <= 8 && text.strip_prefix('v').map_or(text.contains('.') && text.parse::<f64>().is_ok(), is_numbered)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each request is a path, or a path and a body. One that ends in `!` failed, and one that ends in `?` got a 404.
    fn has_gap<T: AsRef<str>>(requests: &[T]) -> bool {
        let attempt = |text: &T| {
            let status = [('!', 500), ('?', 404)]
                .into_iter()
                .find(|(mark, _)| text.as_ref().ends_with(*mark))
                .map(|(_, status)| status);
            let text = text.as_ref().trim_end_matches(['!', '?']);
            let (path, body) = text.split_once(' ').unwrap_or((text, ""));
            let url = url::Url::parse("https://example.com").unwrap().join(path).unwrap();
            let error = status.map(|status| Error::new(Code::HttpStatus, "failed").status(status));
            Attempt { error, ..Attempt::new(AttemptKind::Fetch, "GET", &url, body.as_bytes()) }
        };
        find_gap(&requests.iter().map(attempt).collect::<Vec<_>>()).is_some()
    }

    #[test]
    fn a_page_or_an_item_that_failed_is_a_gap() {
        for requests in [
            &["/list", "/list?page=2!"][..],
            &["/list?page=1!", "/list?page=2"],
            &["/news/", "/news/page/2/!"],
            &["/list?per_page=9", "/list?per_page=9&nextPageToken=abc!"],
            &["/list?offset=0&_=1700000000", "/list?offset=50&_=1700000001!"],
            &["/item/17.json", "/item/18.json!", "/item/19.json"],
            &["/top", "/item/1!", "/item/2!"],
            &["/users/ada/repos", "/users/bob/repos!"],
            &["/wiki/Oslo", "/wiki/Bergen!", "/wiki/Narvik"],
            &["/item/1", "/item/2!", "/comments/1", "/comments/2"],
            &["/#/list/1", "/#/list/2!"],
            &[
                r#"/graphql {"variables":{"after":null}}"#,
                r#"/graphql {"variables":{"after":"abc"}}!"#,
                r#"/graphql {"variables":{"after":"def"}}"#,
            ],
            &["/search q=rope&p=1", "/search q=rope&p=2!"],
        ] {
            assert!(has_gap(requests), "{requests:?}");
        }
    }

    #[test]
    fn an_answer_a_second_try_and_a_fallback_are_none() {
        for requests in [
            &["/list?page=1", "/list?page=2?"][..],
            &["/list?page=1", "/list?page=2!", "/list?page=2"],
            &["/list?_=1700000000!", "/list?_=1700000001"],
            &["/list?limit=100!", "/list?limit=20"],
            &["/list?per_page=100!", "/list?per_page=20"],
            &["/v2/list!", "/v1/list"],
            &["/api/2.0/list!", "/api/1.1/list"],
            &["//api1.example.com/list!", "//api2.example.com/list"],
            &["/mirror1/list!", "/mirror2/list"],
            &["/api/me", "/api/primary!", "/api/backup"],
            &["/lists/new!", "/lists/newer!", "/lists/old"],
            &["/data/all.json!", "/data/all.xml"],
            &["/list?format=json!", "/list?format=xml"],
            &["/account/orders", "/account/adverts!"],
            &["/v2/item/1", "/v2/item/2!", "/archive?item=2", "/v2/item/3"],
            &["/v2/list?page=1", "/v2/list?page=2!", "/v1/list?page=1", "/v1/list?page=2"],
        ] {
            assert!(!has_gap(requests), "{requests:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_numbered_series_has_a_gap_exactly_when_a_member_failed(
            template in prop::sample::select(vec!["/a?n=#", "/a/#", "/a/x#/b?c=d", "/a {\"n\":#}", "/a n=#", "/a-#.html"]),
            ends in prop::collection::vec(prop::sample::select(vec!["", "", "?", "!"]), 2..8),
        ) {
            let requests: Vec<_> = ends.iter().enumerate().map(|(n, end)| template.replace('#', &n.to_string()) + end).collect();
            prop_assert_eq!(has_gap(&requests), ends.contains(&"!"));
        }
    }
}
