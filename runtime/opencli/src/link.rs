//! Resolves an adapter's imports of Node modules and packages. Each import gets a generated link module, which
//! re-exports our implementation from `js/`.

use std::fmt::Write;

use include_dir::{Dir, include_dir};
use serde_json::json;
use url::Url;

use crate::PACKAGES;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/js");

pub const ROOT: &str = "tap://adapters/";

/// Returns the URL of the link module for what `source` imports from `specifier`. That module exports every imported
/// name, because an import must link even if we do not implement it.
pub fn link(specifier: &str, source: &str) -> Url {
    let names = Vec::from_iter(tap_syntax::names_imported(source, specifier)).join(",");
    Url::parse_with_params(&format!("{ROOT}link"), [("of", specifier), ("names", &names)])
        .expect("the root is an address")
}

/// Returns the source of a module under [`ROOT`]. `sources` are the texts of the adapter's own modules.
pub fn text<'a>(url: &Url, sources: impl Iterator<Item = &'a str>) -> Option<String> {
    match url.path() {
        "/sources" => Some(format!("export default {};", json!(sources.collect::<Vec<_>>()))),
        "/link" => {
            let mut parameters = url.query_pairs().map(|(_, value)| value);
            Some(link_text(&parameters.next()?, &parameters.next()?))
        }
        path => MODULES.get_file(&path[1..])?.contents_utf8().map(Into::into),
    }
}

fn link_text(specifier: &str, names: &str) -> String {
    let implementation =
        PACKAGES.iter().find_map(|package| specifier.strip_prefix(package)).map(|name| format!("public/{name}.js"));
    let mut text = match implementation.filter(|path| MODULES.contains(path)).map(|path| json!(format!("./{path}"))) {
        Some(implementation) => format!("import * as own from {implementation}; export * from {implementation};"),
        None => format!("const own = null; pick(own, {});", json!(specifier)),
    };
    for (index, name) in names.split(',').filter(|name| !name.is_empty()).enumerate() {
        _ = write!(
            text,
            "const it{index} = pick(own, {}, {}); export {{ it{index} as {name} }};",
            json!(specifier),
            json!(name)
        );
    }
    text + "import { pick } from './link.js';"
}
