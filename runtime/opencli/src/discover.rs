//! Recognises OpenCLI and WebCMD adapters. Each command gets a generated shim module, which imports the adapter's file
//! and exports a tap.

use std::path::Path;

use serde_json::json;
use url::Url;

use crate::PACKAGES;

/// The folder of OpenCLI's package that holds its adapters. The rest of that package is OpenCLI's own program.
pub const FOLDER: &str = "clis";

/// Whether the module imports from OpenCLI's or WebCMD's package.
pub fn is_adapter(text: &str) -> bool {
    imports(text, |specifier| package_subpath(specifier).is_some())
}

/// Whether loading the module may register a command: it imports the registry, or a relative module that might.
pub fn may_register(text: &str) -> bool {
    imports(text, |specifier| specifier.starts_with('.') || package_subpath(specifier) == Some("registry"))
}

/// Whether any import satisfies `is_wanted`. A module that does not parse counts if it mentions one of the packages, so
/// that loading it reports the syntax error.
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

/// Returns the URL and source of the shim for one command of an adapter file. With no command, the shim exports the
/// list of the file's commands.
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
