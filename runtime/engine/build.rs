//! Evaluates the web globals and `stdlib/` once, here, and saves the heap. A run starts from that snapshot.
//!
//! Our own ops are not in the snapshot, since `deno_core` binds them at start-up. This script therefore needs none of
//! our crates.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use deno_core::snapshot::{CreateSnapshotOptions, create_snapshot};
use deno_core::{Extension, ExtensionFileSource, JsRuntimeForSnapshot};

#[path = "src/web.rs"]
mod web;

/// Scripts that few taps use. They load on first use, and cost the others nothing.
const ON_DEMAND: [&str; 4] = ["06_streams.js", "09_file.js", "14_compression.js", "15_performance.js"];

fn main() {
    let stdlib = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../stdlib");
    println!("cargo::rerun-if-changed={}", stdlib.display());
    // Loading a function's bytecode costs a run less than compiling it on its first call.
    deno_core::v8::V8::set_flags_from_string("--no-lazy");
    let mut extensions = web::extensions();
    let on_demand = on_demand_table(&extensions);
    let esm_files = modules(&stdlib).into();
    extensions.push(Extension {
        name: "stdlib",
        esm_files,
        esm_entry_point: Some("ext://stdlib/main.js"),
        ..Default::default()
    });
    let options = CreateSnapshotOptions {
        cargo_manifest_dir: env!("CARGO_MANIFEST_DIR"),
        startup_snapshot: None,
        skip_op_registration: false,
        extensions,
        extension_transpiler: None,
        with_runtime_cb: Some(Box::new(save_page_commands)),
    };
    let snapshot = create_snapshot(options, None).unwrap_or_else(|error| panic!("stdlib does not load: {error}"));
    fs::write(output("snapshot.bin"), snapshot.output).unwrap();
    fs::write(output("on_demand.rs"), on_demand).unwrap();
}

fn output(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("OUT_DIR").unwrap()).join(name)
}

/// Saves the list of `tap page` commands, which the stdlib derives from its definitions.
fn save_page_commands(runtime: &mut JsRuntimeForSnapshot) {
    let json = runtime.execute_script("ext://stdlib/commands", "JSON.stringify(describeCommands())").unwrap();
    deno_core::scope!(scope, runtime);
    let json = deno_core::v8::Local::new(scope, json).to_rust_string_lossy(scope);
    fs::write(output("page_commands.json"), json).unwrap();
}

/// The stdlib's modules. Unlike a bare `ext:`, `ext://stdlib/` has a path, so they can import each other by relative
/// names that `tsc` can follow.
fn modules(stdlib: &Path) -> Vec<ExtensionFileSource> {
    let files = walkdir::WalkDir::new(stdlib).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "js"))
        .map(|path| {
            let name = path.strip_prefix(stdlib).unwrap().to_str().unwrap().replace('\\', "/");
            ExtensionFileSource::new_computed(
                format!("ext://stdlib/{name}").leak(),
                as_ascii(&fs::read_to_string(path).unwrap()).into(),
            )
        })
        .collect()
}

/// Escapes what is not ASCII, which `deno_core` refuses. The escapes mean the same in a string, a template and a regular
/// expression, and the stdlib's names are all ASCII.
fn as_ascii(source: &str) -> String {
    let escape = |unit: u16| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
    source.encode_utf16().map(escape).collect()
}

/// The Rust source of the table of on-demand scripts. It must be sorted by name, since `deno_core` uses binary search.
fn on_demand_table(extensions: &[Extension]) -> String {
    let mut table = String::from("&[");
    for file in extensions.iter().flat_map(|extension| extension.lazy_loaded_js_files.iter()) {
        if ON_DEMAND.iter().any(|name| file.specifier.ends_with(name)) {
            write!(table, "({:?}, {:?}),", file.specifier, file.load().unwrap().as_str()).unwrap();
        }
    }
    table + "]"
}
