//! OpenCLI's and WebCMD's adapters as taps. Each command is given a module of ours, which loads its file and exports a tap.

use std::path::Path;

use serde_json::json;
use tap_kernel::imports::PACKAGES;
use url::Url;

/// OpenCLI's own package keeps its adapters here, beside a program that is none of ours.
pub const FOLDER: &str = "clis";

pub fn is_adapter(text: &str) -> bool {
    PACKAGES.iter().any(|it| text.contains(it))
}

/// It may do so through a module beside it.
pub fn may_register(text: &str) -> bool {
    PACKAGES.iter().any(|it| text.contains(&format!("{it}registry"))) || text.contains("'.") || text.contains("\".")
}

pub fn is_test(path: &Path) -> bool {
    path.file_stem().and_then(|it| it.to_str()).is_some_and(|it| it.ends_with(".test") || it.ends_with(".spec"))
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
