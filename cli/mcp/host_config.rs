//! `tap mcp --print-config`: the entry that makes a host start the server as this shell would. A host passes a server little
//! more than `HOME` and `PATH`.

use serde_json::json;
use tap_base::{Code, Error, Result};
use tap_net::proxy_url;

use crate::output::Output;
use crate::settings::{self, Variables};

const FLAG: &str = "--print-config";

/// `env` holds this shell's own settings. Credentials are left out, since a host's configuration is often shared or committed.
pub fn print(mut env: Variables, output: &Output) -> Result<()> {
    let command = std::env::current_exe().map_err(|error| {
        Error::new(Code::Config, format!("cannot find tap's own program: {error}")).hint("Run it by its full path.")
    })?;
    let has_login = |value: &str| {
        value.contains('@') && proxy_url(value).is_none_or(|url| url.password().is_some() || !url.username().is_empty())
    };
    for (name, _) in env.extract_if(.., |name, value| name.to_lowercase().ends_with("_proxy") && has_login(value)) {
        let file = settings::path().map_or("a settings file".into(), |path| path.display().to_string());
        output.warn(&format!(
            r#"{name} holds a login, and is left out. The server needs it in {file}, as {{"version": 1, "env": {{"{name}": "..."}}}}"#
        ));
    }
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TAP_SECRET_")) {
        output.warn(&format!("{} is left out. Store it with `tap secret set`", name.display()));
    }
    let args: Vec<_> =
        std::env::args_os().skip(1).filter(|word| word != FLAG).map(|word| word.display().to_string()).collect();
    let server = json!({ "command": command.display().to_string(), "args": args, "env": env });
    output.raw(&format!("{:#}\n", json!({ "mcpServers": { "tap": server } })))
}
