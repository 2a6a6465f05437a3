//! The commands of `tap page`, as `stdlib/operations/definitions` defines them.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct PageCommand {
    pub name: String,
    pub action: Option<PageAction>,
}

/// A command as an action of the MCP tool `page_act`.
#[derive(Deserialize)]
pub struct PageAction {
    pub name: String,
    /// The command's argument that takes the tool's `value`.
    pub value: Option<String>,
}

impl PageCommand {
    pub fn all() -> Vec<Self> {
        let json = include_str!(concat!(env!("OUT_DIR"), "/page_commands.json"));
        serde_json::from_str(json).expect("the build script wrote it")
    }

    /// The source of a module that the engine loads as the command of that name.
    pub fn module(name: &str) -> String {
        format!("export const pageCommand = {};", serde_json::json!(name))
    }
}
