//! The tools: `tools.json` describes them, and each is a call to the runner or the forge.

use std::fs::File;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tap_base::json::quote_unsafe_integers;
use tap_base::text::closest;
use tap_base::{Code, Error, Result};
use tap_forge::{Args, Forge};
use tap_runner::{ArgSpec, ArgType, Dialect, Intent, Options, Purpose, Report, RunRequest, take_limit};

use super::paging::Pages;
use crate::commands::page::state_text;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    name: String,
    description: String,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    required: Vec<String>,
    properties: Map<String, Value>,
}

fn all() -> Vec<Tool> {
    serde_json::from_str(include_str!("tools.json")).expect("the tools are well described")
}

pub fn find(name: &str) -> Option<Tool> {
    all().into_iter().find(|it| it.name == name)
}

pub fn list() -> Value {
    let describe = |it: Tool| {
        json!({
            "name": it.name, "description": it.description, "annotations": { "readOnlyHint": it.read_only },
            "inputSchema": { "type": "object", "properties": it.properties, "required": it.required },
        })
    };
    all().into_iter().map(describe).collect()
}

pub struct Tools<'a> {
    pub forge: Forge,
    pub pages: &'a Pages,
    pub tab_lock: &'a OnceLock<Result<File>>,
}

pub enum Answer {
    /// A content block.
    Whole(Value),
    /// The rows that there are, with the `error` that says what is missing.
    Incomplete(Value),
}

/// A call's arguments.
pub struct Given(Args);

impl Given {
    pub fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let value = self.0.get(name).cloned().unwrap_or_default();
        // Some models send an object or a number as its JSON text.
        let in_text = || serde_json::from_str(&quote_unsafe_integers(value.as_str()?)).ok();
        serde_json::from_value(value.clone())
            .or_else(|error| in_text().ok_or_else(|| usage(format!("`{name}` is not valid: {error}"))))
    }

    pub fn required<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| usage(format!("`{name}` is required")))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.required(name)
    }

    /// One text is a list of one.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        self.optional(name).map(Option::unwrap_or_default).or_else(|_| Ok(vec![self.text(name)?]))
    }

    fn args(&self) -> Result<Args> {
        let exact = |args: Args| serde_json::from_str(&quote_unsafe_integers(&json!(args).to_string())).unwrap_or(args);
        Ok(self.optional("args")?.map(exact).unwrap_or_default())
    }
}

fn usage(message: String) -> Error {
    Error::new(Code::Usage, message).hint("See the tool's input schema.")
}

impl Tools<'_> {
    pub async fn call(&self, tool: &Tool, args: Args) -> Result<Answer> {
        let (forge, given) = (&self.forge, Given(args));
        let text = |text: String| Answer::Whole(json!({ "type": "text", "text": text }));
        if let Some(cursor) = given.optional::<String>("cursor")?.filter(|it| !it.is_empty()) {
            return Ok(text(self.pages.at(&cursor)?.to_string()));
        }
        if let Some(stray) = given.0.keys().find(|it| *it != "cursor" && !tool.properties.contains_key(*it)) {
            let error = usage(format!("{} has no argument `{stray}`", tool.name));
            return Err(match closest(stray, tool.properties.keys().map(String::as_str)) {
                Some(meant) => error.hint(format!("Did you mean `{meant}`?")),
                None => error,
            });
        }
        let result = match tool.name.as_str() {
            "tap_list" => self.pages.of_rows(self.list(&given).await?),
            "tap_run" => match self.run(&given).await? {
                report if report.incomplete.is_some() => return Ok(Answer::Incomplete(self.pages.of_rows(report))),
                report => self.pages.of_rows(report),
            },
            "web_read" => self.read(&given).await?,
            "web_crawl" => self.crawl(&given).await?,
            "forge_inspect" => forge.inspect(&given.text("url")?, given.optional::<String>("key")?.as_deref()).await?,
            "forge_verify" => match given.optional::<String>("code")? {
                Some(code) => {
                    forge.verify_code(&code, given.args()?, given.optional::<String>("url")?.as_deref()).await?
                }
                None => forge.verify_expression(&given.text("url")?, &given.text("expression")?).await?,
            },
            "forge_save" => {
                forge.save(&given.text("site")?, &given.text("name")?, &given.text("code")?, given.args()?).await?
            }
            "page_state" => return Ok(text(state_text(&self.page("state", given.0).await?))),
            "page_screenshot" => {
                let url = self.page("screenshot", given.0).await?.rows.pop().and_then(|mut it| it.remove("image"));
                let data = url.as_ref().and_then(|it| it.as_str()?.rsplit(',').next());
                return Ok(Answer::Whole(json!({ "type": "image", "mimeType": "image/png", "data": data })));
            }
            "page_act" => self.pages.of_rows(self.act(&given).await?),
            name => match name.strip_prefix("page_") {
                Some(operation) => self.pages.of_rows(self.page(operation, given.0).await?),
                None => return Err(usage("`cursor` is required".into())),
            },
        };
        Ok(text(result.to_string()))
    }

    async fn list(&self, given: &Given) -> Result<Report> {
        let (site, query) = (given.optional::<String>("site")?, given.optional::<String>("query")?.unwrap_or_default());
        let library = &self.forge.runner.library;
        let mut files = site.as_ref().map_or_else(|| Ok(library.all()), |site| library.site(site))?;
        files.dedup_by(|shadowed, first| shadowed.id() == first.id());
        let is_narrow = site.is_some() || !query.is_empty();
        let mut rows = vec![];
        for (file, manifest) in files.iter().zip(self.forge.runner.index.manifests(&files).await) {
            let Some(manifest) =
                manifest.ok().filter(|it| tap_runner::mentions(file, &it.description, query.split_whitespace()))
            else {
                continue;
            };
            let mut args: Args = manifest
                .args
                .iter()
                .filter(|it| it.kind != ArgType::Secret)
                .map(|it| (it.name.clone(), signature(it)))
                .collect();
            args.extend((manifest.dialect == Dialect::Transform).then(|| ("rows".into(), json!("array, required"))));
            let cells = [
                ("site", json!(file.site)),
                ("name", json!(file.name)),
                ("intent", json!(manifest.intent)),
                ("description", json!(manifest.description)),
            ];
            rows.push(
                cells
                    .into_iter()
                    .chain(is_narrow.then(|| ("args", json!(args))))
                    .map(|(name, it)| (name.into(), it))
                    .collect(),
            );
        }
        Ok(Report::new(&[], rows))
    }

    async fn run(&self, given: &Given) -> Result<Report> {
        let (runner, site) = (&self.forge.runner, given.text("site")?);
        let file = match site.split_once(':') {
            Some((source, site)) => runner.library.find_in(source, site, &given.text("name")?)?,
            None => runner.library.find(&site, &given.text("name")?, None)?,
        };
        let dry_run = given.optional("dry_run")?.unwrap_or(false);
        let options = Options { dry_run, ..self.forge.options.clone() };
        let (mut args, tap) = (given.args()?, runner.load(file).await?);
        let limit = take_limit(&tap.manifest, &mut args)?.or(given.optional("limit")?);
        runner.run(tap, RunRequest { args, rows: None, columns: given.optional("columns")?, limit, options }).await
    }

    async fn act(&self, given: &Given) -> Result<Report> {
        let (operation, value_is) = match given.text("action")?.as_str() {
            "click" => ("click", None),
            "hover" => ("hover", None),
            "scroll" => ("scroll", None),
            "wait_for" => ("waitFor", None),
            "type" => ("type", Some("text")),
            "select" => ("select", Some("value")),
            "press" => ("pressKey", Some("key")),
            "dialog" => ("dialog", Some("answer")),
            other => return Err(usage(format!("`{other}` is not an action"))),
        };
        let names = [("target", Some("target")), ("value", value_is)];
        self.page(
            operation,
            names.into_iter().filter_map(|(from, to)| Some((to?.into(), given.0.get(from)?.clone()))).collect(),
        )
        .await
    }

    /// Each server has a tab of its own, unless the user has named a session.
    async fn page(&self, operation: &str, args: Args) -> Result<Report> {
        let tap = self.forge.runner.load(crate::commands::page::find(operation)?).await?;
        let mut options = Options { purpose: Purpose::Explore, ..self.forge.options.clone() };
        if options.target.session.is_none() && options.target.tab.is_none() {
            let session = format!("mcp-{}", std::process::id());
            let lock = self.forge.runner.home.daemon().join(format!("{session}.lock"));
            self.tab_lock.get_or_init(|| tap_library::store::lock(&lock)).as_ref().map_err(Error::clone)?;
            (options.target.session, options.target.session_lock) = (Some(session), Some(lock));
        }
        options.consent.own_script = tap.manifest.intent == Intent::Write;
        self.forge.runner.run(tap, RunRequest { args, options, ..RunRequest::default() }).await
    }
}

/// Such as `int, default 20: how many`.
fn signature(spec: &ArgSpec) -> Value {
    let kind = match spec.choices.is_empty() {
        true => format!("{:?}", spec.kind).to_lowercase(),
        false => spec.choices.iter().map(tap_runner::plain).collect::<Vec<_>>().join("|"),
    };
    let need = spec.default.as_ref().map(|it| format!(", default {it}")).or(spec.required.then(|| ", required".into()));
    let about = (!spec.description.is_empty()).then(|| format!(": {}", spec.description));
    json!([Some(kind), need, about].into_iter().flatten().collect::<String>())
}
