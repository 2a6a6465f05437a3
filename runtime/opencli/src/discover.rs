//! OpenCLI's and WebCMD's adapters as taps. Each command is given a module of ours, which loads its file and exports a tap.

use std::path::Path;

use serde_json::json;
use url::Url;

use crate::PACKAGES;

/// OpenCLI's own package keeps its adapters here, beside a program that is none of ours.
pub const FOLDER: &str = "clis";

/// Whether the module imports from one of their packages.
pub fn is_adapter(text: &str) -> bool {
    imports(text, |specifier| package_subpath(specifier).is_some())
}

/// Whether loading the module may register a command: it imports their registry, or a module beside it that might.
pub fn may_register(text: &str) -> bool {
    imports(text, |specifier| specifier.starts_with('.') || package_subpath(specifier) == Some("registry"))
}

/// A module that does not parse counts if it names one of their packages, so that loading it reports the fault.
fn imports(text: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    match tap_syntax::specifiers(text) {
        Some(specifiers) => specifiers.iter().any(|specifier| is_wanted(specifier)),
        None => PACKAGES.iter().any(|package| text.contains(package)),
    }
}

fn package_subpath(specifier: &str) -> Option<&str> {
    PACKAGES.iter().find_map(|package| specifier.strip_prefix(package))
}

pub fn is_test(path: &Path) -> bool {
    path.file_stem()
        .and_then(|stem| stem.to_str())
        .is_some_and(|stem| stem.ends_with(".test") || stem.ends_with(".spec"))
}

/// The address and the text of the module for one command of a file, or with none, for the list of its commands.
pub fn shim(file: &Url, command: Option<&str>) -> (Url, String) {
    let (mut url, path) = (file.clone(), format!("./{}", file.path().rsplit('/').next().unwrap_or_default()));
    url.query_pairs_mut().append_pair("command", command.unwrap_or_default());
    let export = match command {
        None => "catalogue()".into(),
        Some(id) => {
            let again = json!(format!("{path}?again"));
            format!("adopt({}, (await import('tap://adapters/sources')).default, () => import({again}))", json!(id))
        }
    };
    let imports = format!("import {{ adopt, catalogue }} from 'tap://adapters/adopt.js';\nimport {};", json!(path));
    (url, format!("{imports}\nexport default {export};\n"))
}
