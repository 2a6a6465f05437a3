//! `--follow`: runs a record tap on the `url` of each row of a list, and adds its columns.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_library::TapFile;
use tap_net::{Hosts, display_url};
use url::Url;

use crate::check::series::Gap;
use crate::manifest::fields::Intent;
use crate::options::{Options, Purpose, RunRequest};
use crate::policy::allowlist::hosts_of;
use crate::rows::report::{Report, Row, columns_of};
use crate::runner::Runner;
use crate::tap::Tap;

const CONCURRENT_RECORDS: usize = 4;
/// The most failed addresses to list in an error.
const MAX_LISTED: usize = 5;

/// The tap to run on each row.
struct Follower {
    runner: Arc<Runner>,
    file: TapFile,
    columns: Vec<String>,
    /// The hosts of the list and of the record tap. A row's address comes from a page, so it may lead to no others.
    hosts: [Hosts; 2],
    options: Options,
    /// Set once the site has refused a run, after which no more are started.
    refusal: Mutex<Option<Error>>,
}

impl Runner {
    pub async fn run(self: &Arc<Self>, tap: Tap, mut request: RunRequest) -> Result<Report> {
        let Some(target) = request.follow.take() else { return self.run_one(tap, request).await };
        let (started, columns) = (Instant::now(), request.columns.take());
        let follower = Follower::new(self, &target, &tap, &request).await?;
        let mut report = follower.extend(self.run_one(tap, request).await?).await?;
        columns.map_or(Ok(()), |columns| report.select_columns(&columns))?;
        Ok(Report { elapsed: started.elapsed(), ..report })
    }
}

impl Follower {
    async fn new(runner: &Arc<Runner>, target: &str, list: &Tap, request: &RunRequest) -> Result<Self> {
        let record = runner.load(runner.library.resolve(target)?).await?;
        let refuse = |message: String, hint: &str| Err(Error::new(Code::Usage, message).hint(hint));
        if let Some(tap) = [list, &record].into_iter().find(|tap| tap.manifest.intent == Intent::Write) {
            let message = format!("--follow is for taps that only read, and {} may write", tap.file.id());
            return refuse(
                message,
                "One that only reads says intent: \"read\". `tap batch` runs writes for many rows.",
            );
        }
        if record.manifest.arg("url").is_none() {
            let message = format!("{} takes no --url, so it cannot follow a row", record.file.id());
            return refuse(message, "Forge one from a record's page: `tap forge URL --example title=VALUE`.");
        }
        if request.options.tape.is_some() || request.options.dry_run {
            return refuse(
                "--follow has no --record, --replay or --dry-run".into(),
                "Run each tap by itself for that.",
            );
        }
        Ok(Self {
            runner: runner.clone(),
            hosts: [
                hosts_of(list, &request.args, None, &runner.home)?,
                hosts_of(&record, &Map::new(), None, &runner.home)?,
            ],
            file: record.file,
            columns: record.manifest.columns,
            options: Options { purpose: Purpose::Follow, ..request.options.clone() },
            refusal: Mutex::default(),
        })
    }

    async fn extend(&self, mut list: Report) -> Result<Report> {
        if !list.rows.is_empty() && !list.columns.iter().any(|name| name == "url") {
            return Err(Error::new(Code::Usage, "--follow needs a column named `url`")
                .hint(format!("The columns are {}.", list.columns.join(", "))));
        }
        let address_of = |row: &Row| row.get("url").and_then(Value::as_str).map(String::from);
        let mut addresses: Vec<_> = list.rows.iter().filter_map(address_of).collect();
        let mut seen = std::collections::HashSet::new();
        addresses.retain(|address| seen.insert(address.clone()));
        // A session has one tab.
        let at_once = if self.options.target.session.is_some() { 1 } else { CONCURRENT_RECORDS };
        let report = |(index, outcome)| {
            self.options.progress.report(|| format!("followed {} of {}", index + 1, count(addresses.len(), "row")));
            outcome
        };
        let reads = stream::iter(addresses.clone()).map(|address| self.read(address)).buffered(at_once);
        let outcomes: Vec<_> = reads.enumerate().map(report).collect().await;

        let (mut records, mut failures) = (HashMap::new(), vec![]);
        for (address, outcome) in addresses.into_iter().zip(outcomes) {
            match outcome {
                Ok(Report { mut rows, warnings, .. }) => {
                    let warnings = warnings.iter().map(|warning| format!("{}: {warning}", self.file.id()));
                    let fresh: Vec<_> = warnings.filter(|warning| !list.warnings.contains(warning)).collect();
                    list.warnings.extend(fresh);
                    records.extend(rows.pop().map(|row| (address, row)));
                }
                Err(error) => failures.push((address, error)),
            }
        }
        let of_rows: Vec<_> =
            list.rows.iter().map(|row| address_of(row).and_then(|address| records.get(&address))).collect();
        for column in columns_of(&self.columns, &of_rows.iter().flatten().copied().cloned().collect::<Vec<_>>()) {
            let values: Vec<_> = of_rows.iter().map(|record| record.and_then(|record| record.get(&column))).collect();
            self.add_column(&mut list, &column, &values);
        }
        list.incomplete = list.incomplete.or_else(|| self.gap_of(&failures));
        Ok(list)
    }

    /// Adds a column. Where the list has one of that name with other values, the new one gets the tap's name before it.
    fn add_column(&self, list: &mut Report, column: &str, values: &[Option<&Value>]) {
        let mut name = column.to_owned();
        while list.columns.contains(&name) {
            if list.rows.iter().zip(values).all(|(row, value)| value.is_none() || row.get(&name) == *value) {
                return;
            }
            name = format!("{}_{name}", self.file.name);
        }
        for (row, value) in list.rows.iter_mut().zip(values) {
            row.insert(name.clone(), value.cloned().unwrap_or_default());
        }
        list.columns.push(name);
    }

    async fn read(&self, address: String) -> Result<Report> {
        if let Some(refusal) = self.refusal.lock().clone() {
            return Err(refusal);
        }
        let url = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::new(Code::Usage, "a row's `url` is not a web address"))?;
        self.hosts[0].check(&url).or_else(|_| self.hosts[1].check(&url))?;
        let args = Map::from_iter([("url".into(), url.as_str().into())]);
        let request = RunRequest { args, options: self.options.clone(), ..RunRequest::default() };
        let outcome = Box::pin(self.runner.run_one(self.runner.load(self.file.clone()).await?, request)).await;
        match outcome.and_then(Report::require_complete) {
            Ok(report) if report.rows.len() > 1 => {
                Err(Error::new(Code::Usage, format!("it gave {} rows, and not one", report.rows.len())))
            }
            Err(error) if matches!(error.code, Code::LoginRequired | Code::Blocked | Code::RateLimited) => {
                Err(self.refusal.lock().insert(error).clone())
            }
            outcome => outcome,
        }
    }

    fn gap_of(&self, failures: &[(String, Error)]) -> Option<Error> {
        let (_, first) = failures.first()?;
        let shown = |address: &str| Url::parse(address).map_or_else(|_| "a row".into(), |url| display_url(&url));
        let steps =
            failures.iter().take(MAX_LISTED).map(|(address, error)| format!("{}: {}", shown(address), error.code));
        let what = format!("{} failed on {}", self.file.id(), count(failures.len(), "row"));
        let Gap { error, .. } = Gap::new(first.clone(), &what, steps.collect());
        Some(Error { message: format!("some cells are null, since {what}: {first}"), ..error })
    }
}
