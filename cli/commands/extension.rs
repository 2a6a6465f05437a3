//! `tap extension`.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;
use tap_base::Result;
use tap_library::{Home, store};

use crate::output::Output;

#[derive(Subcommand)]
pub enum Action {
    /// Write the extension out, and register its native host with Chrome, Chromium, Edge and Brave
    Install {
        /// Register it for the browser that is started with this folder instead
        #[arg(long, value_name = "DIR")]
        user_data_dir: Option<PathBuf>,
    },
    /// Say whether a browser is connected, and if not, why
    Status,
    /// Remove the extension's files and its native host
    Uninstall,
    #[command(hide = true)]
    Host,
}

pub async fn run(action: Action, output: &Output) -> Result<()> {
    let home = Home::find()?;
    let folder = tap_extension::folder(&home).display().to_string();
    match action {
        Action::Host => tap_extension::relay(&home).await,
        Action::Install { user_data_dir } => {
            let to_absolute =
                |path: PathBuf| std::path::absolute(&path).map_err(|error| store::failure("find", &path, &error));
            tap_extension::install(&home, user_data_dir.map(to_absolute).transpose()?.as_deref())?;
            let connected = tap_extension::reload(&home).await;
            let steps = if connected {
                "The extension is up to date, and your browser is connected.".into()
            } else {
                format!(
                    "What is left, in your browser:\n  1. Open chrome://extensions, and turn on Developer mode.\n  \
                     2. Choose \"Load unpacked\", and pick {folder}\n     If tap is already there, reload it.\n  \
                     3. Check with `tap extension status`."
                )
            };
            if output.is_table() {
                return output.text(&steps);
            }
            output.say(&steps);
            output.object(&json!({ "path": folder, "id": tap_extension::ID, "connected": connected }))
        }
        Action::Status => {
            let state = tap_extension::state(&home).await;
            let problem = state.as_ref().map_err(Clone::clone).and_then(|state| state.check()).err();
            let mut status = json!({ "connected": state.is_ok(), "ready": problem.is_none(), "path": folder });
            if let Ok(state) = state {
                (status["version"], status["paused"]) = (state.version.into(), state.paused.into());
            }
            if let Some(problem) = problem {
                (status["problem"], status["hint"]) = (problem.message.into(), problem.hint.into());
            }
            output.object(&status)
        }
        Action::Uninstall => {
            let removed = tap_extension::uninstall(&home)?;
            if removed {
                output.say("Remove tap at chrome://extensions too.");
            }
            output.object(&json!({ "removed": removed }))
        }
    }
}
