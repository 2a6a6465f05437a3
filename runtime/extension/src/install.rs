//! Writes the extension's files, and registers its native host with browsers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_library::store::{self, StoredFormat};
use tap_platform::native_host;

use crate::{folder, host_folder};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/browser");

/// The extension's id, which Chrome derives from the `key` in its manifest.
pub const ID: &str = "ancjgdjnodbolcfhhchcdlaafgbbjing";
const HOST_NAME: &str = "tap.relay";

#[derive(Default, Serialize, Deserialize)]
struct Installation {
    /// The binary that the host's launcher starts.
    program: PathBuf,
    /// The host's manifests, one for each browser.
    manifests: BTreeSet<PathBuf>,
}

impl StoredFormat for Installation {
    const VERSION: u32 = 1;
}

/// The extension's version: tap's version, followed by a hash of the extension's files. A browser keeps its cached
/// worker until the version changes.
pub fn version() -> String {
    let digest = FILES.files().map(|file| file.contents()).fold(Sha256::new(), Digest::chain_update).finalize();
    format!("{}.{}", env!("CARGO_PKG_VERSION"), u16::from_be_bytes([digest[0], digest[1]]))
}

fn installation_path(home: &Home) -> PathBuf {
    host_folder(home).join("installation.json")
}

fn launcher(home: &Home) -> PathBuf {
    host_folder(home).join(native_host::LAUNCHER)
}

fn read_json(path: &Path) -> Value {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// Whether a host manifest points to this home's launcher. An installation from another home may have replaced it.
fn points_to_home(manifest: &Path, home: &Home) -> bool {
    read_json(manifest)["path"].as_str().map(Path::new) == Some(&launcher(home))
}

/// Installs for the browser whose data folder is `user_data`, or with `None`, for every known browser.
pub fn install(home: &Home, user_data: Option<&Path>) -> Result<()> {
    for file in FILES.files() {
        let mut content = file.contents().to_vec();
        if file.path() == "manifest.json" {
            let mut manifest: Value = serde_json::from_slice(&content).expect("the manifest is JSON");
            manifest["version"] = version().into();
            content = format!("{manifest:#}\n").into();
        }
        store::replace(&folder(home).join(file.path()), &content)?;
    }

    let launcher = launcher(home);
    let unwritable = |error| store::failure("write", &launcher, &error);
    let program = std::env::current_exe().map_err(unwritable)?;
    store::replace(&launcher, &native_host::launcher(&program, home.root()))?;
    native_host::make_executable(&launcher).map_err(unwritable)?;

    let manifest = json!({
        "name": HOST_NAME, "description": "tap", "type": "stdio", "path": launcher.display().to_string(),
        "allowed_origins": [format!("chrome-extension://{ID}/")],
    });
    let manifests = native_host::manifests(HOST_NAME, user_data, &host_folder(home));
    for path in &manifests {
        store::replace(path, format!("{manifest:#}\n").as_bytes())?;
        native_host::register(HOST_NAME, path).map_err(|error| store::failure("register", path, &error))?;
    }
    store::update(&installation_path(home), |installation: &mut Installation| {
        installation.program = program;
        installation.manifests.extend(manifests);
    })
}

/// Removes the extension's files and its native host. Returns whether it was installed.
pub fn uninstall(home: &Home) -> Result<bool> {
    let Installation { manifests, .. } = store::read(&installation_path(home))?;
    for path in manifests.iter().filter(|manifest| points_to_home(manifest, home)) {
        fs::remove_file(path).map_err(|error| store::failure("remove", path, &error))?;
        native_host::unregister(HOST_NAME);
    }
    for path in [folder(home), host_folder(home)].iter().filter(|path| path.exists()) {
        fs::remove_dir_all(path).map_err(|error| store::failure("remove", path, &error))?;
    }
    Ok(!manifests.is_empty())
}

/// Fails if the installation is missing, broken or out of date, so that no browser could connect.
pub fn check(home: &Home) -> Result<()> {
    let Installation { program, manifests } = store::read(&installation_path(home))?;
    let problem = if manifests.is_empty() {
        "the extension is not installed".into()
    } else if !manifests.iter().any(|manifest| points_to_home(manifest, home)) || !launcher(home).is_file() {
        format!("no browser is told of the native host in {}", home.root().display())
    } else if !program.is_file() {
        format!("the native host starts {}, which is not there", program.display())
    } else if read_json(&folder(home).join("manifest.json"))["version"] != version() {
        format!("the extension in {} is not this tap's", folder(home).display())
    } else {
        return Ok(());
    };
    Err(Error::new(Code::NoBrowser, problem).hint("Run `tap extension install`."))
}
