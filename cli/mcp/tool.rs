//! What a tool is. Each is one struct: its fields are its arguments, and its doc comments are what the agent reads. The
//! input schema and the checks on a call are derived from that.

use std::fs::File;
use std::sync::OnceLock;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tap_base::json::quote_unsafe_integers;
use tap_base::text::{closest, one_line};
use tap_base::{Code, Error, Result};
use tap_forge::Forge;

use super::crawls::{CURSOR_PREFIX, Caller, Crawls, RunningCrawl};
use super::paging::Pages;
use super::screenshot::ImagePart;

pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    /// Whether it changes nothing, so that a host need not ask the user about each call.
    const IS_READ_ONLY: bool;

    fn call(self, context: &ToolContext) -> impl Future<Output = Result<ToolResult>> + Send;
}

/// What one call of a tool works with.
pub struct ToolContext<'a> {
    pub forge: Forge,
    pub pages: &'a Pages,
    pub crawls: &'a Crawls,
    /// Whether the host has asked for progress notifications.
    pub takes_progress: bool,
    /// Held from the first use of the server's own tab. The daemon closes that tab when this process ends.
    pub tab_lock: &'a OnceLock<Result<File>>,
}

impl ToolContext<'_> {
    /// What a cursor leads to: a later page of a result, or more of a crawl.
    pub async fn at(&self, cursor: &str) -> Result<ToolResult> {
        if cursor.starts_with(CURSOR_PREFIX) {
            return self.collect(&*self.crawls.at(cursor)?, false).await;
        }
        self.pages.at(cursor).map(ToolResult::Json)
    }

    pub async fn collect(&self, crawl: &RunningCrawl, is_patient: bool) -> Result<ToolResult> {
        let caller = Caller { pages: self.pages, progress: &self.forge.options.progress, is_patient };
        self.crawls.collect(crawl, caller).await.map(ToolResult::Json)
    }
}

pub enum ToolResult {
    Json(Value),
    Text(String),
    Image(ImagePart),
    /// The rows that there are, with the `error` that says what is missing.
    Incomplete(Value),
}

/// A [`Tool`] whose type is no longer known, so that all can stand in one list.
pub struct AnyTool {
    pub name: &'static str,
    is_read_only: bool,
    schema: fn() -> Value,
    call: for<'a> fn(Value, &'a ToolContext) -> BoxFuture<'a, Result<ToolResult>>,
}

impl AnyTool {
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            is_read_only: T::IS_READ_ONLY,
            schema: schema_of::<T>,
            call: |args, context| Box::pin(async move { parse::<T>(args)?.call(context).await }),
        }
    }

    /// Its entry in `tools/list`.
    pub fn describe(&self) -> Value {
        let schema = (self.schema)();
        json!({
            "name": self.name,
            "description": schema["description"],
            "annotations": { "readOnlyHint": self.is_read_only },
            "inputSchema": { "type": "object", "properties": schema["properties"], "required": schema["required"] },
        })
    }

    pub async fn call(&self, args: Map<String, Value>, context: &ToolContext<'_>) -> Result<ToolResult> {
        (self.call)(self.conform(args)?.into(), context).await
    }

    /// Checks the names of the arguments, and converts each value to its type where a model has sent another.
    fn conform(&self, mut args: Map<String, Value>) -> Result<Map<String, Value>> {
        let schema = (self.schema)();
        let properties = schema["properties"].as_object().expect("its schema has them");
        if let Some(unknown) = args.keys().find(|name| !properties.contains_key(*name)) {
            let error = usage(format!("{} has no argument `{unknown}`", self.name));
            return Err(match closest(unknown, properties.keys().map(String::as_str)) {
                Some(meant) => error.hint(format!("Did you mean `{meant}`?")),
                None => error,
            });
        }
        args.retain(|_, value| !value.is_null());
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(missing) = required.find(|name| !args.contains_key(*name)) {
            return Err(usage(format!("`{missing}` is required")));
        }
        for (name, value) in &mut args {
            *value = convert(value.take(), properties[name]["type"].as_str().unwrap_or_default());
        }
        Ok(args)
    }
}

pub fn usage(message: String) -> Error {
    Error::new(Code::Usage, message).hint("See the tool's input schema.")
}

/// Some models send an object or a number as its JSON text, a number for a text, or one text for a list.
fn convert(value: Value, kind: &str) -> Value {
    let parse = |json: &str| serde_json::from_str::<Value>(&quote_unsafe_integers(json)).ok();
    match (kind, &value) {
        ("string", Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
        ("string", _) => value,
        ("array", Value::String(text)) => parse(text).filter(Value::is_array).unwrap_or_else(|| json!([text])),
        (_, Value::String(text)) => parse(text).unwrap_or(value),
        ("object", _) => parse(&value.to_string()).unwrap_or(value),
        _ => value,
    }
}

fn parse<T: Tool>(args: Value) -> Result<T> {
    serde_path_to_error::deserialize(args)
        .map_err(|error| usage(format!("`{}` is not valid: {}", error.path(), error.inner())))
}

/// The schema without what an agent would pay for and not need: Rust's number formats, defaults and `null` types.
fn schema_of<T: Tool>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let unwrap_lines = |text: &mut Value| *text = one_line(text.as_str().unwrap_or_default()).into();
    unwrap_lines(&mut schema["description"]);
    schema["properties"] = schema.get("properties").cloned().unwrap_or(json!({}));
    schema["required"] = schema.get("required").cloned().unwrap_or(json!([]));
    for property in
        schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut)
    {
        property.retain(|key, _| !["format", "default", "additionalProperties"].contains(&key.as_str()));
        property.entry("type").and_modify(|kind| *kind = kind.get(0).unwrap_or(kind).clone());
        property.entry("description").and_modify(unwrap_lines);
    }
    schema
}
