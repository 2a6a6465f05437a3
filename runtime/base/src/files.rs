//! The files that the user has named in a run's arguments. A tap can upload no others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::text::excerpt;
use crate::{Code, Error, Result};

/// Absolute paths, keyed by the name that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Files(HashMap<String, PathBuf>);

impl Files {
    /// Collects the existing files that the arguments name. Many taps take files as plain text, so comma-separated
    /// lists and JSON arrays count too. Pass only what the user gave: a tap's own defaults must not grant a file.
    pub fn named_in<'a>(given: impl IntoIterator<Item = &'a Value>) -> Self {
        let values =
            given.into_iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let lists = values.filter_map(Value::as_str).flat_map(|text| {
            let items: Vec<String> = serde_json::from_str(text).unwrap_or_default();
            items.into_iter().chain([text].into_iter().chain(text.split(',')).map(String::from))
        });
        let file = |name: String| {
            let name = name.trim();
            Some((name.into(), std::path::absolute(name).ok().filter(|path| path.is_file())?))
        };
        Self(lists.filter_map(file).collect())
    }

    pub fn find(&self, name: &str) -> Result<&Path> {
        self.0.get(name.trim()).map(PathBuf::as_path).ok_or_else(|| {
            Error::new(Code::Denied, format!("`{}` is not a file that the arguments name", excerpt(name, 200)))
                .hint("A tap can upload only files that exist, and that the user gave it as arguments.")
        })
    }
}
