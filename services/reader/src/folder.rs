//! Saves a crawl as files: one for each page, at a path that mirrors its URL.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::json;
use tap_base::Result;
use tap_library::{sha256, store};
use url::Url;

use crate::Page;

/// The limits on one name in a path, and on the number of names.
const MAX_NAME_BYTES: usize = 100;
const MAX_DEPTH: usize = 12;

pub struct OutputDir {
    root: PathBuf,
    /// The paths used so far, in lower case because some file systems ignore case.
    taken: HashSet<String>,
}

impl OutputDir {
    pub fn new(root: &Path) -> Result<Self> {
        std::fs::create_dir_all(root).map_err(|error| store::failure("write", root, &error))?;
        Ok(Self { root: root.into(), taken: HashSet::new() })
    }

    /// Writes the page atomically, so that an interrupted crawl leaves no partial file. Returns its path.
    pub fn save(&mut self, page: &Page) -> Result<PathBuf> {
        let name = self.name(&page.url) + if page.is_html { ".html" } else { ".md" };
        let path = self.root.join(name);
        let front_matter = format!("---\nurl: {}\ntitle: {}\n---\n\n", json!(page.url), json!(page.converted.title));
        let text = format!("{}{}\n", if page.is_html { "" } else { &front_matter }, page.text().trim_end());
        store::replace(&path, text.as_bytes()).map(|()| path)
    }

    fn name(&mut self, url: &Url) -> String {
        let path = url.path().trim_end_matches(".html");
        let mut names: Vec<_> = [tap_net::authority(url)]
            .into_iter()
            .chain(path.split('/').skip(1))
            .take(MAX_DEPTH)
            .map(safe_file_name)
            .collect();
        // A folder must not take the name of a file.
        names
            .iter_mut()
            .rev()
            .skip(1)
            .filter(|folder| folder.ends_with(".md") || folder.ends_with(".html"))
            .for_each(|folder| folder.push('_'));
        let name = names.join("/");
        if url.query().or(url.fragment()).is_none() && self.taken.insert(name.to_lowercase()) {
            name
        } else {
            format!("{name}-{}", &sha256(url.as_str())[..10])
        }
    }
}

fn safe_file_name(segment: &str) -> String {
    let options = sanitize_filename::Options { windows: true, truncate: true, replacement: "_" };
    let name = sanitize_filename::sanitize_with_options(percent_decode_str(segment).decode_utf8_lossy(), options);
    let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim_matches(['.', ' ']);
    if name.is_empty() { "index".into() } else { name.into() }
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_address_has_a_file_of_its_own_inside_the_folder(
            paths in prop::collection::vec(r"(a|A|/|\.|%2e|%2F|%5C|%00|界|\?|index|\.html){0,6}", 1..8),
        ) {
            let urls: HashSet<_> = paths.iter().filter_map(|path| Url::parse(&format!("http://example.com:81/{path}")).ok()).collect();
            let mut folder = OutputDir { root: PathBuf::new(), taken: HashSet::new() };
            let names: HashSet<_> = urls.iter().map(|url| folder.name(url).to_lowercase()).collect();
            prop_assert_eq!(names.len(), urls.len());
            prop_assert!(names.iter().flat_map(|name| Path::new(name).components()).all(|component| matches!(component, Component::Normal(_))));
        }
    }
}
