//! Listing and running taps.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::Result;
use tap_changes::Changes;
use tap_forge::{Args, Forge};
use tap_runner::{
    ArgSpec, ArgType, Dialect, Manifest, Options, Report, Row, RunRequest, matches_query, plain, take_limit,
};

use crate::flags::change_mode;
use crate::mcp::tool::{Tool, ToolContext, ToolResult, usage};

/// List taps: saved commands that give a website's data as rows. With a site or words, also their arguments.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Words that the site, name or description must hold
    #[serde(default)]
    query: String,
    site: Option<String>,
}

impl Tool for List {
    const NAME: &str = "tap_list";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let runner = &context.forge.runner;
        let mut files =
            self.site.as_ref().map_or_else(|| Ok(runner.library.all()), |site| runner.library.site(site))?;
        files.dedup_by(|shadowed, first| shadowed.id() == first.id());
        let shows_arguments = self.site.is_some() || !self.query.is_empty();
        let mut rows = vec![];
        for (file, manifest) in files.iter().zip(runner.index.manifests(&files).await) {
            let is_wanted =
                |manifest: &Manifest| matches_query(file, &manifest.description, self.query.split_whitespace());
            let Some(manifest) = manifest.ok().filter(is_wanted) else { continue };
            let mut row = Row::from_iter([
                ("site".into(), json!(file.site)),
                ("name".into(), json!(file.name)),
                ("intent".into(), json!(manifest.intent)),
                ("description".into(), json!(manifest.description)),
            ]);
            row.extend(shows_arguments.then(|| ("args".into(), signatures(&manifest).into())));
            rows.push(row);
        }
        Ok(ToolResult::Json(context.pages.of_rows(Report::new(&[], rows))))
    }
}

/// The arguments that an agent may give a tap. Secrets come from the store.
fn signatures(manifest: &Manifest) -> Args {
    let declared = manifest.args.iter().filter(|spec| spec.kind != ArgType::Secret);
    let rows = (manifest.dialect == Dialect::Transform).then(|| ("rows".into(), json!("array, required")));
    declared.map(|spec| (spec.name.clone(), signature(spec))).chain(rows).collect()
}

/// Such as `int, default 20: how many`.
fn signature(spec: &ArgSpec) -> Value {
    let choices: Vec<_> = spec.choices.iter().map(plain).collect();
    let kind = if choices.is_empty() { format!("{:?}", spec.kind).to_lowercase() } else { choices.join("|") };
    let default = spec.default.as_ref().map(|default| format!(", default {default}"));
    let need = default.or(spec.required.then(|| ", required".into()));
    let about = (!spec.description.is_empty()).then(|| format!(": {}", spec.description));
    json!([Some(kind), need, about].into_iter().flatten().collect::<String>())
}

/// Run a tap that only reads; one that writes is refused. Gives columns, and rows as arrays; `more` means that the list goes on.
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    site: String,
    name: String,
    /// As tap_list shows them; `rows` for a transform
    #[serde(default)]
    args: Args,
    limit: Option<usize>,
    /// Only these
    columns: Option<Vec<String>>,
    /// site/name of a tap to run on each row's url, adding its columns
    follow: Option<String>,
}

impl Tool for Query {
    const NAME: &str = "tap_query";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let Self { site, name, args, limit, columns, follow } = self;
        let mut forge = Forge { runner: context.forge.runner.clone(), options: context.forge.options.clone() };
        forge.options.consent.is_query = true;
        Run { site, name, args, limit, columns, follow, ..Run::default() }
            .call(&ToolContext { forge, ..*context })
            .await
    }
}

/// Like tap_query, for any tap, and with the options that store something. A tap that writes needs the user's consent.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Run {
    site: String,
    name: String,
    #[serde(default)]
    args: Args,
    limit: Option<usize>,
    columns: Option<Vec<String>>,
    follow: Option<String>,
    /// Stop before the first step that could change anything
    #[serde(default)]
    dry_run: bool,
    /// Only the rows that no earlier `new` run has given
    #[serde(default)]
    new: bool,
    /// Only the rows added, changed or removed since the last `diff` run
    #[serde(default)]
    diff: bool,
    /// For new and diff: the columns that identify a row
    by: Option<Vec<String>>,
    /// On drift, repair a tap that reads, and run it again
    #[serde(default)]
    repair: bool,
}

impl Tool for Run {
    const NAME: &str = "tap_run";
    const IS_READ_ONLY: bool = false;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        let Self { site, name, mut args, limit, columns, follow, dry_run, new, diff, by, repair } = self;
        let (forge, runner) = (&context.forge, &context.forge.runner);
        let file = match site.split_once(':') {
            Some((source, site)) => runner.library.find_in(source, site, &name)?,
            None => runner.library.find(&site, &name, None)?,
        };
        // An agent may name only taps of the library, and no file.
        let follow = follow.map(|id| match id.split_once('/') {
            Some((site, name)) => runner.library.find(site, name, None).map(|file| runner.library.target(&file)),
            None => Err(usage("`follow` is a site and a name, as in shop/item".into())),
        });
        let (follow, tap) = (follow.transpose()?, runner.load(file).await?);
        let limit = take_limit(&tap.manifest, &mut args)?.or(limit);
        let options = Options { dry_run, ..context.forge.options.clone() };
        let mut request = RunRequest { args, rows: None, columns, limit, follow, options };
        let changes = match change_mode(new, diff, by.is_some())? {
            Some(mode) => Some(Changes::begin(&runner.home, &tap, &mut request, mode, by).await?),
            None => None,
        };
        let mut report = if repair { forge.run_repairing(tap, request).await } else { runner.run(tap, request).await }?;
        if let Some(mut changes) = changes {
            report = changes.compare(report)?;
            changes.commit()?;
        }
        let result = if report.incomplete.is_some() { ToolResult::Incomplete } else { ToolResult::Json };
        Ok(result(context.pages.of_rows(report)))
    }
}

/// The next page of any result that had a cursor. Nothing is run again.
#[derive(Deserialize, JsonSchema)]
pub struct NextPage {
    cursor: String,
}

impl Tool for NextPage {
    const NAME: &str = "next_page";
    const IS_READ_ONLY: bool = true;

    async fn call(self, context: &ToolContext<'_>) -> Result<ToolResult> {
        context.at(&self.cursor).await
    }
}
