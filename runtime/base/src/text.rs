//! Helpers for reading users' text and for wording messages.

use crate::{Code, Error, Result};

/// The candidate that `word` most likely misspells.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).clamp(1, 3);
    let distances = candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&word, &candidate.to_lowercase()), candidate));
    distances.filter(|(distance, _)| *distance <= allowed).min().map(|(_, candidate)| candidate)
}

/// Truncates a text to `length` characters. Secrets are redacted first, since half of one would not be recognized.
pub fn excerpt(text: &str, length: usize) -> String {
    let text = crate::redact(text);
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Collapses each run of white space to one space, and trims the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Quotes a text as one shell argument, for a command that we suggest. An agent will run that command verbatim.
pub fn shell_quote(text: &str) -> String {
    shlex::try_quote(text).map(String::from).unwrap_or_default()
}

/// Splits a text into pieces of at most `size` bytes, at character boundaries.
pub fn pieces(mut text: &str, size: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(size));
        (!piece.is_empty()).then_some(piece)
    })
}

/// A number with its noun, such as "1 row" or "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Decodes a user's file as UTF-8, or as its byte order mark says. `name` is what to call it in an error.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(Error::new(Code::Usage, format!("{name} is not UTF-8 text")).hint("Save it as UTF-8.")),
    }
}
