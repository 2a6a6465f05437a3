//! Turns what the user gave into the `args` that a tap sees.

use serde_json::{Map, Value};
use tap_base::text::{closest, excerpt, shell_quote};
use tap_base::{Code, Error, Result};
use tap_engine::UndeclaredArg;
use tap_library::TapFile;
use tap_library::secrets::{Secrets, variable};

use super::arg_spec::{ArgSpec, ArgType};
use super::fields::{Dialect, Manifest};

/// Converts the given arguments, fills in secrets and defaults, and fails if a required one is missing. `secrets` is
/// `None` for a replay, which needs none because its recording holds none.
pub fn resolve(
    manifest: &Manifest,
    file: &TapFile,
    given: Map<String, Value>,
    secrets: Option<&Secrets>,
) -> Result<Map<String, Value>> {
    let (mut args, site) = (Map::new(), file.site.as_str());
    for (name, value) in given {
        match manifest.arg(&name) {
            _ if value.is_null() => {}
            Some(spec) => _ = args.insert(spec.name.clone(), spec.accept(value)?),
            None => _ = args.insert(name, value),
        }
    }
    for spec in &manifest.args {
        if args.contains_key(&spec.name) {
            continue;
        }
        let secret = match (spec.kind, secrets) {
            (ArgType::Secret, Some(secrets)) => secrets.get(site, &spec.name)?,
            (ArgType::Secret, None) => Some("REDACTED".into()),
            _ => None,
        };
        match secret.map(Value::from).or_else(|| spec.default.clone()) {
            Some(value) => _ = args.insert(spec.name.clone(), value),
            None if spec.required => {
                let typo = args
                    .keys()
                    .find(|name| manifest.arg(name).is_none() && suggest_arg(manifest, name) == Some(&spec.name));
                let hint = match (typo, spec.kind) {
                    (Some(typo), _) => format!("Note that this tap has no --{typo}. Did you mean --{}?", spec.name),
                    (_, ArgType::Secret) if !site.is_empty() => {
                        let [site_word, name] = [site, &spec.name].map(shell_quote);
                        format!("Run `tap secret set {site_word} {name}`, or set {}.", variable(site, &spec.name))
                    }
                    _ => format!("Add --{} with {}.", spec.name, spec.expected()),
                };
                return Err(Error::new(Code::Usage, format!("--{} is required", spec.name)).hint(hint));
            }
            None => {}
        }
    }
    Ok(args)
}

/// Points the hint of a 401 at the tap's required secret, if it has one. The site has most likely rejected that secret,
/// and signing in would not help.
pub fn blame_secret(error: Error, manifest: &Manifest, file: &TapFile) -> Error {
    let secret = manifest.args.iter().find(|spec| spec.kind == ArgType::Secret && spec.required);
    match secret.filter(|_| error.status == Some(401) && error.has_default_hint()) {
        Some(spec) => {
            let [site, name] = [&file.site, &spec.name].map(|word| shell_quote(word));
            error.hint(format!(
                "The site may refuse --{}. Store a new one with `tap secret set {site} {name}`.",
                spec.name
            ))
        }
        None => error,
    }
}

/// Returns the arguments that the tap does not declare, each with the error to report if the tap does not read it.
pub fn undeclared(manifest: &Manifest, args: &Map<String, Value>) -> Vec<UndeclaredArg> {
    let is_ours = |name: &str| name == "limit" || (name == "rows" && manifest.dialect == Dialect::Transform);
    let describe = |name: &String| {
        // A tap that forwards all its arguments would count as reading a misspelt `--dry-run`, and would send the write
        // that the flag was meant to stop.
        let means_dry_run = name.to_lowercase().starts_with("dry") || closest(name, ["dry-run"]).is_some();
        let declared: Vec<_> = manifest.args.iter().map(|spec| format!("--{}", spec.name)).collect();
        let hint = match suggest_arg(manifest, name) {
            _ if means_dry_run => "Did you mean --dry-run? Over MCP, `dry_run` stands beside `args`.".into(),
            Some(meant) => format!("Did you mean --{meant}?"),
            None if declared.is_empty() => "Leave it out. --help lists the flags that every tap takes.".into(),
            None => format!("It takes {}.", declared.join(", ")),
        };
        let error = Error::new(Code::Usage, format!("this tap has no --{}, and does not read it", excerpt(name, 80)))
            .hint(hint);
        UndeclaredArg { name: name.clone(), error, must_be_named: means_dry_run }
    };
    args.keys().filter(|name| manifest.arg(name).is_none() && !is_ours(name)).map(describe).collect()
}

/// Returns the declared argument that `name` misspells or abbreviates, if any.
pub fn suggest_arg<'a>(manifest: &'a Manifest, name: &str) -> Option<&'a str> {
    let (names, lower) = (|| manifest.args.iter().map(|spec| spec.name.as_str()), name.to_lowercase());
    closest(name, names())
        .or_else(|| names().find(|declared| lower.len() > 2 && declared.to_lowercase().starts_with(&lower)))
}

/// Removes and returns a `limit` that the tap does not declare. Among arguments that come as JSON, it means `--limit`.
pub fn take_limit(manifest: &Manifest, args: &mut Map<String, Value>) -> Result<Option<usize>> {
    let key = args.keys().find(|key| key.eq_ignore_ascii_case("limit") && manifest.arg(key).is_none()).cloned();
    let Some(given) = key.and_then(|key| args.shift_remove(&key)).filter(|value| !value.is_null()) else {
        return Ok(None);
    };
    let spec = ArgSpec { name: "limit".into(), kind: ArgType::Int, min: Some(0.0), ..ArgSpec::default() };
    Ok(spec.accept(given)?.as_u64().map(|limit| limit as usize))
}
