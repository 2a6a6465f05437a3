//! The forge's internal taps. Their source is in `js/`, which is embedded in the binary.

use include_dir::{Dir, include_dir};
use tap_library::TapFile;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/js");

pub fn inspect() -> TapFile {
    TapFile::command("forge", "inspect", "forge/js/inspect.tap.js", read)
}

pub fn session() -> TapFile {
    // As a command of `tap page`, it leaves the session's tab as it finds it.
    TapFile::command("page", "forge", "forge/js/session.tap.js", read)
}

pub fn repair() -> TapFile {
    TapFile::command("forge", "repair", "forge/js/repair.tap.js", read)
}

pub fn repair_steps() -> TapFile {
    TapFile::command("forge", "repair-steps", "forge/js/repair-steps.tap.js", read)
}

pub fn recorder() -> TapFile {
    TapFile::command("forge", "recorder", "forge/js/recorder.tap.js", read)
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
        _ => tap_engine::stdlib_source(path)
            .or_else(|| MODULES.get_file(path.strip_prefix("forge/js/")?)?.contents_utf8()),
    }
}
