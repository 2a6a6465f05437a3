//! Forging a tap.

use schemars::JsonSchema;
use serde::Deserialize;
use tap_base::Result;
use tap_forge::{Args, Attendance, Question, StepsQuestion};
use tap_runner::Intent;

use super::page::tab_of;
use crate::mcp::tool::{Tool, ToolContext, ToolResult, usage};

/// Step 1 of forging a tap. Reports where a page's data comes from (API, state, DOM), whether it needs a login, and a
/// draft tap that runs: a list over all its pages, a search, or one record.
#[derive(Deserialize, JsonSchema)]
pub struct Inspect {
    url: String,
    /// Other records of the same kind
    #[serde(default)]
    more_urls: Vec<String>,
    /// {name: value}: values in the address or its API call that become arguments
    #[serde(default)]
    args: Args,
    /// {column: value}: values on the page, which choose the list or record and name its columns
    #[serde(default)]
    examples: Args,
    /// How many pages the tap reads by default; else 10
    pages: Option<u32>,
    /// Show one finding of the report in detail
    key: Option<String>,
}

impl Tool for Inspect {
    const NAME: &str = "forge_inspect";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let Self { url, more_urls, args, examples, pages, key } = self;
        let question =
            Question { urls: [vec![url], more_urls].concat(), marks: args, examples, pages, key, steps: None };
        context.forge.inspect(&question).await.map(ToolResult::Json)
    }
}

/// Step 2. Runs a whole tap (code), or an expression in a page (url, expression). Gives sample rows, each column's type,
/// and how many of its values the page shows. A tap that writes gets only a dry run.
#[derive(Deserialize, JsonSchema)]
pub struct Verify {
    /// A .tap.js module
    code: Option<String>,
    #[serde(default)]
    args: Args,
    url: Option<String>,
    /// JavaScript that gives rows
    expression: Option<String>,
}

impl Tool for Verify {
    const NAME: &str = "forge_verify";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let verified = match (self.code, self.url, self.expression) {
            (Some(code), url, _) => context.forge.verify_code(&code, self.args, url.as_deref()).await,
            (None, Some(url), Some(expression)) => context.forge.verify_expression(&url, &expression).await,
            (None, None, _) => Err(usage("`url` is required".into())),
            (None, _, None) => Err(usage("`expression` is required".into())),
        };
        verified.map(ToolResult::Json)
    }
}

/// Step 3. Saves a tap, runs it once to learn its contract, and keeps the previous version.
#[derive(Deserialize, JsonSchema)]
pub struct Save {
    site: String,
    name: String,
    code: String,
    /// For that run; else its first example
    #[serde(default)]
    args: Args,
}

impl Tool for Save {
    const NAME: &str = "forge_save";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        context.forge.save(&self.site, &self.name, &self.code, self.args).await.map(ToolResult::Json)
    }
}

/// Saves what page_act has done since the last page_nav as a tap, and sends nothing. Steps that sent a write make a tap
/// that writes; others make one for the list that they led to.
#[derive(Deserialize, JsonSchema)]
pub struct Session {
    site: String,
    name: String,
    /// {name: value}: values that were typed or chosen, which become arguments
    #[serde(default)]
    args: Args,
    /// Whether the steps write; else their requests decide
    writes: Option<bool>,
}

impl Tool for Session {
    const NAME: &str = "forge_session";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let Self { site, name, args, writes } = self;
        let intent = writes.map(|writes| if writes { Intent::Write } else { Intent::Read });
        let question = StepsQuestion { site, name, marks: args, intent };
        context.forge.forge_session(&tab_of(context)?, &question).await.map(ToolResult::Json)
    }
}

/// Repairs a saved tap that fails with drift, and shows the change. If it cannot be sure, it changes nothing and says what
/// it found.
#[derive(Deserialize, JsonSchema)]
pub struct Repair {
    site: String,
    name: String,
    /// Go back one version instead
    #[serde(default)]
    undo: bool,
}

impl Tool for Repair {
    const NAME: &str = "forge_repair";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let (forge, file) = (&context.forge, context.forge.runner.library.find(&self.site, &self.name, None)?);
        if self.undo { forge.undo(&file) } else { forge.repair(&file, Attendance::Attended).await }
            .map(ToolResult::Json)
    }
}
