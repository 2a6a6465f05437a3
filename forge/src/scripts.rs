//! The forge's internal taps. Their source is in `js/`, which is embedded in the binary.

use include_dir::{Dir, include_dir};
use tap_library::TapFile;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/js");
/// The forge imports the stdlib's readers, so that it tries a draft with the code that will run it.
static STDLIB: Dir = include_dir!("$CARGO_MANIFEST_DIR/../stdlib");

pub fn inspect() -> TapFile {
    TapFile::command("forge", "inspect", "forge/js/inspect.tap.js", read)
}

pub fn verify() -> TapFile {
    TapFile::command("forge", "verify", "forge/js/verify.tap.js", read)
}

/// The tap behind `tap page network`, which describes a page's API calls as `inspect` does.
pub fn network() -> TapFile {
    TapFile::command("page", "network", "forge/js/network.tap.js", read)
}

fn read(path: &str) -> Option<&'static str> {
    match path {
        "runtime/base/credential-names.js" => Some(tap_base::credentials::TABLE),
        _ if let Some(path) = path.strip_prefix("stdlib/") => STDLIB.get_file(path)?.contents_utf8(),
        _ => MODULES.get_file(path.strip_prefix("forge/js/")?)?.contents_utf8(),
    }
}
