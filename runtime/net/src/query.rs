//! Tells a POST that only asks for data from one that could write. Where it is in doubt, it could write.

use serde_json::Value;
use url::Url;

/// The first or last word of a path's last segment that makes a POST a query. `refresh` renews a page's token.
const QUERY_WORDS: [&str; 9] =
    ["search", "query", "lookup", "suggest", "suggestions", "autocomplete", "get", "fetch", "refresh"];
const WRITE_WORDS: [&str; 14] = [
    "add", "and", "create", "delete", "execute", "new", "or", "remove", "run", "save", "saved", "send", "set", "update",
];

pub fn is_query(method: &str, url: &Url, body: &str) -> bool {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let operations = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
    let documents: Option<Vec<_>> =
        operations.iter().map(|operation| operation["query"].as_str().filter(|text| text.contains('{'))).collect();
    match documents.filter(|documents| !documents.is_empty()) {
        _ if method != "POST" => matches!(method, "QUERY" | "SEARCH" | "PROPFIND" | "REPORT"),
        Some(documents) => documents.into_iter().all(is_graphql_query),
        None => names_query(url),
    }
}

fn is_graphql_query(document: &str) -> bool {
    let begins_as_query = ["{", "query", "fragment"].iter().any(|start| document.trim_start().starts_with(start));
    begins_as_query && !words_of(document).iter().any(|word| word == "mutation")
}

fn names_query(url: &Url) -> bool {
    let words = words_of(url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let is_named = [words.first(), words.last()].into_iter().flatten().any(|word| QUERY_WORDS.contains(&word.as_str()));
    is_named && !words.iter().any(|word| WRITE_WORDS.contains(&word.as_str()))
}

/// The words of `searchRuns` or `search-runs`, in lower case.
fn words_of(text: &str) -> Vec<String> {
    let spaced: String = text.chars().flat_map(|c| [c.is_uppercase().then_some(' '), Some(c)]).flatten().collect();
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_says_that_it_asks_is_a_query() {
        let check =
            |path: &str, body: &str| is_query("POST", &format!("https://example.com/{path}").parse().unwrap(), body);
        for (path, body) in [("runs/search", ""), ("getUser/", ""), ("graphql", r#"[{"query":"query { a }"}]"#)] {
            assert!(check(path, body), "{path}");
        }
        for (path, body) in [
            ("search/1/delete", ""),
            ("saved-search", ""),
            ("getOrCreate", ""),
            ("budget", "[]"),
            ("query", r#"{"query":"mutation { a }"}"#),
            ("graphql", r#"[{"query":"{ a }"},{"id":"7"}]"#),
        ] {
            assert!(!check(path, body), "{path}");
        }
    }
}
