//! `tap runtime`.

use clap::Subcommand;
use serde_json::json;
use tap_base::Result;
use tap_base::text::shell_quote;
use tap_external::Registry;
use tap_library::Home;

use crate::flags::SharedFlags;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Action {
    /// Register a program that speaks the primitives as JSON-RPC, for --runtime NAME
    Add {
        name: String,
        /// The program and its arguments, after --. It will run in this folder
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// List the registered runtimes
    List,
    /// Forget a registered runtime
    Remove { name: String },
}

pub fn run(action: Action, shared: &SharedFlags, output: &Output) -> Result<()> {
    let home = Home::find()?;
    match action {
        Action::Add { name, command } => Registry::add(&home, &name, command)?,
        Action::Remove { name } => Registry::remove(&home, &name)?,
        Action::List => {}
    }
    let rows = Registry::read(&home)?.runtimes.into_iter().map(|(name, registration)| {
        let words: Vec<_> = registration.command.iter().map(|word| shell_quote(word)).collect();
        [json!(name), json!(words.join(" ")), json!(registration.folder)]
    });
    output.report(&shared.table(["name", "command", "folder"], rows)?)
}
