//! What a tap declares. It drives the tap's flags, its help and the checks on its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::Result;
use tap_net::{Hosts, WriteMethods};
use url::Url;

use super::arg_spec::{ArgSpec, ArgType};
use super::schema::Schema;
use super::shape::Shape;
use super::spelling::{self, invalid};

/// Which function is the tap's entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Extract,
    #[serde(alias = "tap")]
    Run,
    Transform,
}

/// Whether a tap only reads, or may change things on its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    Read,
    Write,
}

/// What a tap promises about its rows, and whether it needs a login.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Health {
    pub min_rows: usize,
    pub non_empty: Vec<String>,
    pub requires_auth: bool,
    pub ranges: BTreeMap<String, (f64, f64)>,
    pub shapes: BTreeMap<String, Shape>,
    /// The columns that have another value in each row. The first identifies a row.
    pub unique: Vec<String>,
    /// The arguments for which `ranges`, and the stricter checks of `shapes` and `unique`, hold. With `None`, they hold for any.
    pub ranges_for: Option<Map<String, Value>>,
}

/// The most that a tap's site allows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ requests, seconds }")]
struct RateLimit {
    requests: f64,
    seconds: f64,
}

impl RateLimit {
    fn per_second(self) -> Result<f64> {
        let rate = Some(self.requests / self.seconds).filter(|rate| self.seconds > 0.0 && (1e-5..=1e6).contains(rate));
        rate.ok_or_else(|| invalid("rateLimit", &"both numbers must be above 0, and allow a request a day"))
    }
}

/// The parsed fields of a tap's default export.
pub struct Manifest {
    /// The fields as the tap gave them.
    pub declared: Value,
    /// The site that the tap declares. The name of its folder takes precedence.
    pub site: Option<String>,
    pub description: String,
    pub dialect: Dialect,
    pub intent: Intent,
    /// Which requests count as writes. A POST is a read only if the tap itself declares that it reads, and never
    /// because of a label or a default of ours.
    pub(crate) write_methods: WriteMethods,
    pub args: Vec<ArgSpec>,
    pub columns: Vec<String>,
    pub examples: Vec<Map<String, Value>>,
    /// The tap's `url`, if that is a string and not a function.
    url: Option<String>,
    pub health: Health,
    pub(crate) schema: Option<Schema>,
    pub(crate) runtime: Option<String>,
    pub needs: Option<Vec<String>>,
    pub hosts: Hosts,
    /// Its `rateLimit`, in requests a second.
    pub(crate) rate: Option<f64>,
    /// The hosts of a tap that declares none. They are found on first use, since that reads every module of its folder.
    pub(crate) inferred_hosts: OnceLock<BTreeSet<String>>,
    /// A site that it may reach with all its subdomains, where it declares no hosts.
    pub(crate) domain: Option<String>,
    /// The format of its output where the user names none.
    pub format: Option<String>,
    /// The reason why the tap cannot run, if it cannot.
    pub unsupported: Option<String>,
    pub(crate) has_cleanup: bool,
}

impl Manifest {
    /// Reads what `stdlib/run/manifest.js` wrote.
    pub(crate) fn parse(mut fields: Value) -> Result<Self> {
        spelling::check(&fields)?;
        let (declared, fields) = (fields.clone(), &mut fields);
        let dialect = field(fields, "entry")?.unwrap_or(Dialect::Run);
        let implied = if dialect == Dialect::Run { Intent::Write } else { Intent::Read };
        field::<f64>(fields, "timeout")?;
        field::<String>(fields, "waitFor")?;
        Ok(Self {
            declared,
            site: fields["site"].as_str().map(Into::into),
            description: field(fields, "description")?.unwrap_or_default(),
            dialect,
            intent: field(fields, "intent")?.or(field(fields, "access")?).unwrap_or(implied),
            write_methods: if fields["declaresRead"] == true {
                WriteMethods::ExceptPost
            } else {
                WriteMethods::AnyUnsafe
            },
            args: arg_specs(fields["args"].take())?,
            columns: field(fields, "columns")?.unwrap_or_default(),
            examples: field(fields, "examples")?.unwrap_or_default(),
            url: field(fields, "url")?,
            health: field(fields, "health")?.unwrap_or_default(),
            schema: field(fields, "schema")?.map(Schema::parse).transpose()?,
            runtime: field(fields, "runtime")?,
            needs: field(fields, "needs")?,
            hosts: Hosts::new(field::<Vec<String>>(fields, "hosts")?.as_deref())?,
            rate: field(fields, "rateLimit")?.map(RateLimit::per_second).transpose()?,
            inferred_hosts: OnceLock::new(),
            domain: fields["domain"].as_str().map(Into::into),
            format: fields["defaultFormat"].as_str().map(Into::into),
            unsupported: fields["unsupported"].as_str().map(Into::into),
            has_cleanup: fields["cleanup"] == true,
        })
    }

    /// Whether the tap is known to need its login's cookies or tokens, and nothing else of a browser.
    pub fn needs_only_credentials(&self) -> bool {
        self.needs.as_ref().is_some_and(|needs| *needs == ["credentials"])
    }

    pub fn declares(&self, field: &str) -> bool {
        !self.declared[field].is_null()
    }

    /// The arguments that may be shown or stored.
    pub fn without_secrets(&self, args: &Map<String, Value>) -> Map<String, Value> {
        let is_plain = |name: &str| self.arg(name).is_none_or(|spec| spec.kind != ArgType::Secret);
        args.iter().filter(|(name, _)| is_plain(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// The arguments that choose which rows a run gives, defaults included.
    pub fn selection(&self, given: &Map<String, Value>) -> Map<String, Value> {
        let defaults = self.args.iter().filter_map(|spec| Some((spec.name.clone(), spec.default.clone()?)));
        let typed = |(name, value): (&String, &Value)| match self.arg(name) {
            Some(spec) => (spec.name.clone(), spec.accept(value.clone()).unwrap_or_else(|_| value.clone())),
            None => (name.clone(), value.clone()),
        };
        let mut all = self.without_secrets(&defaults.chain(given.iter().map(typed)).collect());
        all.retain(|name, _| !self.sets_cut(name));
        all
    }

    /// Whether an argument only says how much of a list to read: `limit`, or the `pages` and `all` of a tap that has both.
    pub fn sets_cut(&self, name: &str) -> bool {
        const PAGING: [&str; 2] = ["pages", "all"];
        name == "limit" || (PAGING.contains(&name) && PAGING.iter().all(|name| self.arg(name).is_some()))
    }

    /// The front page of the tap's site, if it names one.
    pub fn front_page(&self) -> Option<Url> {
        let of_url = self.url.as_ref().and_then(|url| Url::parse(url).ok()?.join("/").ok());
        of_url.or_else(|| self.hosts.front_page()).or_else(|| tap_net::parse_user_url(self.domain.as_ref()?).ok())
    }

    /// The declared argument that a flag means, in any letter case, with `-`, `_` or neither between its words.
    pub fn arg(&self, flag: &str) -> Option<&ArgSpec> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let exact = self.args.iter().find(|spec| spec.name == flag);
        exact.or_else(|| self.args.iter().find(|spec| letters(&spec.name) == letters(flag)))
    }
}

fn field<T: DeserializeOwned>(fields: &mut Value, name: &str) -> Result<Option<T>> {
    serde_json::from_value(fields[name].take()).map_err(|error| invalid(name, &error))
}

/// Parses `args`, which is a map of specs or an array of specs with names.
fn arg_specs(declared: Value) -> Result<Vec<ArgSpec>> {
    let named: Vec<(String, Value)> = match declared {
        Value::Null => vec![],
        Value::Object(specs) => specs.into_iter().collect(),
        Value::Array(specs) => {
            specs.into_iter().map(|spec| (spec["name"].as_str().unwrap_or_default().into(), spec)).collect()
        }
        _ => return Err(invalid("args", &"expected an object or an array")),
    };
    let parse = |(name, spec): (String, Value)| match serde_json::from_value(spec) {
        _ if name.is_empty() => Err(invalid("args", &"an argument has no name")),
        Ok(spec) => Ok(ArgSpec { name, ..spec }),
        Err(error) => Err(invalid(&format!("args.{name}"), &error)),
    };
    named.into_iter().map(parse).collect()
}
