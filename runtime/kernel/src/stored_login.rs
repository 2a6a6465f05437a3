//! A browser's logins, as a runtime with no browser can use them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tap_net::Cookie;

/// A word of this many characters or more may be a token.
const MIN_TOKEN_LENGTH: usize = 16;

pub struct StoredLogin {
    pub cookies: Vec<Cookie>,
    /// By the origin of each signed-in page.
    pub pages: BTreeMap<String, PageTokens>,
}

/// What a page held when a browser last left it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageTokens {
    /// Its local storage.
    pub storage: BTreeMap<String, String>,
    /// The credential headers that it sent, by the origin that they went to.
    pub headers: BTreeMap<String, BTreeMap<String, String>>,
}

impl PageTokens {
    /// Adds the headers of `older`, and then keeps only those whose token is in storage. Any other ends with the page.
    #[must_use]
    pub fn after(mut self, older: Option<&Self>) -> Self {
        for (origin, headers) in older.map(|older| older.headers.clone()).unwrap_or_default() {
            self.headers.entry(origin).or_insert(headers);
        }
        let is_stored =
            |token: &str| token.len() >= MIN_TOKEN_LENGTH && self.storage.values().any(|item| item.contains(token));
        for headers in self.headers.values_mut() {
            headers.retain(|_, value| value.split(' ').next_back().is_some_and(is_stored));
        }
        self.headers.retain(|_, headers| !headers.is_empty());
        self
    }

    /// The same with each token altered, to see how a site treats one that has ended.
    #[must_use]
    pub fn spoiled(mut self) -> Self {
        let headers = self.headers.values_mut().flat_map(BTreeMap::values_mut);
        for value in self.storage.values_mut().chain(headers) {
            let is_in_token = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
            let spoil = |word: &str| {
                let mut letters: Vec<_> = word.chars().collect();
                if letters.len() >= MIN_TOKEN_LENGTH {
                    let at = letters.len() - 4;
                    letters[at] = if letters[at] == '0' { '1' } else { '0' };
                }
                String::from_iter(letters)
            };
            *value = value.split_inclusive(|character| !is_in_token(character)).map(spoil).collect();
        }
        self
    }
}
