//! The settings file, which holds environment variables for a program that passes none on, such as an MCP host or cron.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_base::text::closest;
use tap_base::{Code, Error, Result};
use tap_library::store::{self, StoredFormat};
use tap_net::PROXY_VARIABLES;

/// Names another settings file, or `off` for none.
pub const FILE_VARIABLE: &str = "TAP_SETTINGS";
/// The variables that name a file or a folder.
const PATHS: [&str; 7] =
    ["TAP_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "XAUTHORITY", "XDG_RUNTIME_DIR"];
const OTHERS: [&str; 8] = [
    "TAP_CHROME",
    "TAP_CHROME_ARGS",
    "TAP_CONTACT",
    "TAP_DAEMON_IDLE",
    "TAP_KEY_STORE",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
];

#[derive(Default, Serialize, Deserialize)]
struct SettingsFile {
    #[serde(default)]
    env: BTreeMap<String, Value>,
    /// The version, and any mistake.
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

impl StoredFormat for SettingsFile {
    const VERSION: u32 = 1;
}

/// The variables that a settings file can hold, and that an MCP host needs.
fn names() -> impl Iterator<Item = &'static str> + Clone {
    PATHS.into_iter().chain(OTHERS).chain(PROXY_VARIABLES)
}

/// A proxy's variable counts in either letter case.
fn in_environment(name: &str) -> Option<(String, String)> {
    let with_value =
        |name: String| std::env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value));
    [name.into(), name.to_uppercase()].into_iter().find_map(with_value)
}

/// The default depends on the user's home folder alone, since a host passes on none of the `XDG_` variables.
pub fn path() -> Option<PathBuf> {
    match in_environment(FILE_VARIABLE) {
        Some((_, named)) => (named != "off").then(|| named.into()),
        None => Some(std::env::home_dir()?.join(".config/tap/settings.json")),
    }
}

/// Makes a value that is a path absolute. `TAP_CHROME` may also be the name of a program on `PATH`.
fn resolve(name: &str, value: String, folder: &Path) -> String {
    let is_path =
        PATHS.contains(&name) || name == FILE_VARIABLE || (name == "TAP_CHROME" && value.contains(['/', '\\']));
    if !is_path || value.is_empty() {
        return value;
    }
    let in_home = value.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = in_home.unwrap_or_else(|| folder.join(value));
    std::path::absolute(&path).unwrap_or(path).display().to_string()
}

/// The file's variables. A relative path there is relative to the file.
fn read(path: &Path) -> Result<BTreeMap<&'static str, String>> {
    let invalid = |why: String| Error::new(Code::Config, format!("cannot use {}: {why}", path.display()));
    if in_environment(FILE_VARIABLE).is_some() && !path.exists() {
        return Err(invalid("there is no such file".into()).hint("Point TAP_SETTINGS at a settings file, or unset it."));
    }
    let SettingsFile { env, rest } = store::read(path)?;
    if let Some(key) = rest.keys().find(|key| *key != "version") {
        return Err(invalid(format!("it has no field `{key}`"))
            .hint(r#"Write it as {"version": 1, "env": {"TAP_HOME": "~/taps"}}."#));
    }
    let variable = |(key, value): (String, Value)| {
        let Some(name) = names().find(|name| name.eq_ignore_ascii_case(key.trim())) else {
            let all = || format!("It can hold {}.", Vec::from_iter(names()).join(", "));
            let hint = closest(&key, names()).map_or_else(all, |meant| format!("Did you mean {meant}?"));
            return Err(invalid(format!("`{key}` is not a setting")).hint(hint));
        };
        match value {
            Value::String(text) if !text.contains('\0') => {
                Ok((name, resolve(name, text.trim().into(), path.parent().unwrap_or(path))))
            }
            Value::Number(number) => Ok((name, number.to_string())),
            _ => Err(invalid(format!("the value of {key} is not text"))
                .hint("Write it as it would be in a shell, in quotes.")),
        }
    };
    env.into_iter().map(variable).collect()
}

/// Sets each of the file's variables that the environment lacks. Returns the variables that the environment had itself, with
/// their paths made absolute.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn apply() -> Result<Variables> {
    let own = names().filter_map(in_environment).chain(in_environment(FILE_VARIABLE).filter(|_| path().is_some()));
    let own = own.map(|(name, value)| (name.clone(), resolve(&name, value, Path::new(".")))).collect();
    for (name, value) in path().map(|path| read(&path)).transpose()?.unwrap_or_default() {
        if in_environment(name).is_none() {
            // SAFETY: the caller promises that no other thread can be reading the environment.
            unsafe { std::env::set_var(name, value) };
        }
    }
    Ok(own)
}

pub type Variables = BTreeMap<String, String>;
