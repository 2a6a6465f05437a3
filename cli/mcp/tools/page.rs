//! Acting on a tab that lasts between calls. Each tool runs a command of `tap page`.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tap_base::{Error, Result};
use tap_engine::PageCommand;
use tap_forge::Args;
use tap_runner::{Intent, Options, Purpose, Report, RunRequest, Target};

use crate::commands::page::{find, state_text};
use crate::mcp::screenshot;
use crate::mcp::tool::{Tool, ToolContext, ToolResult, usage};

/// Open a URL in a browser tab that lasts between calls.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Nav {
    url: String,
}

impl Tool for Nav {
    const NAME: &str = "page_nav";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        rows(context, "nav", self).await
    }
}

/// The tab's text and controls, in at most 8 KB. Each control has a ref such as @12, to use as a target.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct State {
    /// Only this element, such as a folded one
    target: Option<String>,
    #[schemars(range(min = 1))]
    part: Option<u32>,
}

impl Tool for State {
    const NAME: &str = "page_state";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        Ok(ToolResult::Text(state_text(&run(context, "state", self).await?)))
    }
}

/// Act on the tab. It waits until the target can take the action. On a site where the user is signed in, this needs their
/// consent.
#[derive(Deserialize, JsonSchema)]
pub struct Act {
    #[schemars(schema_with = "action_names")]
    action: String,
    /// A ref, a CSS selector or visible text; for scroll, also down or up
    target: Option<String>,
    /// The text, the option, the key, for dialog, accept or dismiss, or for window, part of its URL or title, or opener
    value: Option<String>,
}

impl Tool for Act {
    const NAME: &str = "page_act";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let mut actions = PageCommand::all().into_iter().filter_map(|command| Some((command.name, command.action?)));
        let Some((command, action)) = actions.find(|(_, action)| action.name == self.action) else {
            return Err(usage(format!("`{}` is not an action", self.action)));
        };
        let given = [Some("target".to_owned()).zip(self.target), action.value.zip(self.value)];
        let args: Args = given.into_iter().flatten().map(|(name, value)| (name, value.into())).collect();
        rows(context, &command, args).await
    }
}

fn action_names(_: &mut SchemaGenerator) -> Schema {
    let names: Vec<_> = PageCommand::all().into_iter().filter_map(|command| Some(command.action?.name)).collect();
    json_schema!({ "type": "string", "enum": names })
}

/// Run JavaScript in the tab, and give its last value. On a site where the user is signed in, this needs their consent.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Eval {
    script: String,
}

impl Tool for Eval {
    const NAME: &str = "page_eval";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        rows(context, "eval", self).await
    }
}

/// The API calls that the tab's page has made, as shapes. With a key, that one's reply.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Network {
    key: Option<String>,
}

impl Tool for Network {
    const NAME: &str = "page_network";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        rows(context, "network", self).await
    }
}

/// What has been done in the tab since the last page_nav.
#[derive(Deserialize, JsonSchema)]
pub struct Steps {}

impl Tool for Steps {
    const NAME: &str = "page_steps";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let steps = context.forge.steps(&tab_of(context)?).await?;
        Ok(ToolResult::Json(context.pages.of_rows(Report::new(&[], steps))))
    }
}

/// A picture of the tab. A tall one comes in parts.
#[derive(Deserialize, JsonSchema)]
pub struct Screenshot {
    full: Option<bool>,
    #[schemars(range(min = 1))]
    part: Option<u32>,
}

impl Tool for Screenshot {
    const NAME: &str = "page_screenshot";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let part = self.part.unwrap_or(1);
        let report = run(context, "screenshot", json!({ "full": self.full })).await?;
        let data_url = report.rows.first().and_then(|row| row.get("image")?.as_str()).unwrap_or_default();
        let data = data_url.rsplit(',').next().unwrap_or_default().into();
        let cut = tokio::task::spawn_blocking(move || screenshot::part_of(data, part));
        cut.await.expect("cutting does not panic").map(ToolResult::Image)
    }
}

async fn rows(context: &ToolContext<'_>, command: &str, args: impl Serialize) -> Result<ToolResult> {
    Ok(ToolResult::Json(context.pages.of_rows(run(context, command, args).await?)))
}

async fn run(context: &ToolContext<'_>, command: &str, args: impl Serialize) -> Result<Report> {
    let args = serde_json::from_value(json!(args)).expect("a tool's arguments are an object");
    let runner = &context.forge.runner;
    let tap = runner.load(find(command)?).await?;
    let mut options = Options { purpose: Purpose::Explore, target: tab_of(context)?, ..context.forge.options.clone() };
    options.consent.own_script = tap.manifest.intent == Intent::Write;
    runner.run(tap, RunRequest { args, options, ..RunRequest::default() }).await
}

/// Each server has a tab of its own, unless the user has named a session or a tab.
pub fn tab_of(context: &ToolContext<'_>) -> Result<Target> {
    let mut target = context.forge.options.target.clone();
    if target.session.is_none() && target.tab.is_none() {
        let session = format!("mcp-{}", std::process::id());
        let lock = context.forge.runner.home.daemon().join(format!("{session}.lock"));
        context.tab_lock.get_or_init(|| tap_library::store::lock(&lock)).as_ref().map_err(Error::clone)?;
        (target.session, target.session_lock) = (Some(session), Some(lock));
    }
    Ok(target)
}
