//! `--new` and `--diff`: compares a run's rows with those that earlier runs gave.
//!
//! A row must never be lost, so the state moves on last, once the rows are out. A run that is killed before that gives
//! them again. The state stays locked from before the run, so runs at the same time take turns.

mod key;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_library::Home;
use tap_library::store::{self, StoredFormat};
use tap_runner::{Health, Intent, Report, Row, RunRequest, Tap};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    New,
    Diff,
}

/// The contents of a file in `seen/`.
#[derive(Default, Serialize, Deserialize)]
struct State {
    tap: String,
    /// The columns that identify a row. They are chosen once, so that a later run's rows cannot change the choice.
    key: Option<Vec<String>>,
    /// For `--new`, the identity of every row that has been given.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    given: BTreeSet<String>,
    /// For `--diff`, the last rows, each with its identity.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows: Vec<(String, Row)>,
}

impl StoredFormat for State {
    const VERSION: u32 = 1;
}

/// The comparison of one run with the earlier ones of its tap and arguments.
pub struct Changes {
    mode: Mode,
    by: Option<Vec<String>>,
    columns: Option<Vec<String>>,
    /// The most rows that the tap will give, if it cuts its own list.
    limit: Option<usize>,
    health: Health,
    path: PathBuf,
    state: State,
    is_whole: bool,
    _lock: File,
}

impl Changes {
    /// Waits for other runs on this state. It takes the request's `columns`, since a key may not be among them.
    pub async fn begin(
        home: &Home,
        tap: &Tap,
        request: &mut RunRequest,
        mode: Mode,
        by: Option<Vec<String>>,
    ) -> Result<Self> {
        let (Tap { file, manifest, .. }, options) = (tap, &request.options);
        if manifest.intent == Intent::Write || options.dry_run || options.tape.as_ref().is_some_and(|tape| tape.replays)
        {
            return Err(Error::new(Code::Usage, "--new and --diff are for a live run of a tap that only reads")
                .hint("One that only reads says intent: \"read\". Leave out --dry-run and --replay."));
        }
        let columns = request.columns.take();
        let mut selection = manifest.selection(&request.args);
        selection.sort_keys();
        let name =
            file.path().filter(|_| file.source.name() == "file").map_or(file.id(), |path| path.display().to_string());
        let profile = options.target.profile(home)?.name;
        let question = json!([
            name,
            selection,
            profile,
            request.follow,
            mode,
            by,
            columns.as_ref().filter(|_| mode == Mode::Diff)
        ]);
        let path = home.root().join("seen").join(format!("{}.json", &tap_library::sha256(question.to_string())[..24]));
        let lock_path = path.with_extension("lock");
        let _lock =
            tokio::task::spawn_blocking(move || store::lock(&lock_path)).await.expect("locking does not panic")?;
        let own_limit = request.args.get("limit").or(manifest.arg("limit").and_then(|spec| spec.default.as_ref()));
        let limit = request.limit.or(own_limit.and_then(|limit| tap_runner::plain(limit).parse().ok()));
        let state = State { tap: name, ..store::read(&path)? };
        Ok(Self { mode, by, columns, limit, health: manifest.health.clone(), path, state, is_whole: false, _lock })
    }

    /// The rows that are new, or with `--diff`, those that were added, changed and removed.
    pub fn compare(&mut self, mut report: Report) -> Result<Report> {
        if self.state.key.is_none() && !report.rows.is_empty() {
            self.state.key = Some(match &self.by {
                Some(by) => named(&report, by)?,
                None => key::choose(&self.health, &report),
            });
        }
        let key = self.state.key.clone().unwrap_or_default();
        if let Some(lost) = key.iter().find(|name| !report.rows.is_empty() && !report.columns.contains(name)) {
            return Err(Error::new(Code::Usage, format!("rows were known by `{lost}`, which the tap no longer gives"))
                .hint("Name another column with --by."));
        }
        let identities = key::identities(&report, &key);
        let is_cut =
            report.more || report.incomplete.is_some() || self.limit.is_some_and(|limit| report.rows.len() >= limit);
        self.is_whole = report.incomplete.is_none();
        self.columns.as_ref().map_or(Ok(()), |columns| report.select_columns(columns))?;
        let rows = identities.into_iter().zip(std::mem::take(&mut report.rows));
        match self.mode {
            Mode::New => {
                report.rows =
                    rows.filter_map(|(identity, row)| self.state.given.insert(identity).then_some(row)).collect()
            }
            Mode::Diff => self.diff(rows.collect(), is_cut, &mut report),
        }
        Ok(report)
    }

    fn diff(&mut self, rows: Vec<(String, Row)>, is_cut: bool, report: &mut Report) {
        let [change, old] = ["change", "old"].map(|name| {
            let mut names = (0..).map(|count| format!("{}{name}", "_".repeat(count)));
            names.find(|name| !report.columns.contains(name)).expect("the columns are finite")
        });
        let marked = |kind: &str, row: &Row, was: Value| -> Row {
            [(change.clone(), kind.into())].into_iter().chain(row.clone()).chain([(old.clone(), was)]).collect()
        };
        let earlier = std::mem::take(&mut self.state.rows);
        let mut unmatched: HashMap<_, _> = earlier.iter().map(|(identity, row)| (identity, row)).collect();
        for (identity, row) in &rows {
            let Some(before) = unmatched.remove(identity) else {
                report.rows.push(marked("added", row, Value::Null));
                continue;
            };
            let differs = |(name, value): &(&String, &Value)| {
                row.get(*name).is_some_and(|now| key::without_visit(now) != key::without_visit(value))
            };
            let was: Row = before.iter().filter(differs).map(|(name, value)| (name.clone(), value.clone())).collect();
            report.rows.extend((!was.is_empty()).then(|| marked("changed", row, was.into())));
        }
        // What a cut list lacks may be further down it.
        let (unseen, gone): (Vec<_>, Vec<_>) =
            earlier.iter().filter(|(identity, _)| unmatched.contains_key(identity)).cloned().partition(|_| is_cut);
        report.rows.extend(gone.iter().map(|(_, row)| marked("removed", row, Value::Null)));
        let columns = [vec![change], std::mem::take(&mut report.columns), vec![old]].concat();
        report.columns = Report::new(&columns, report.rows.clone()).columns;
        self.state.rows = [rows, unseen].concat();
    }

    /// Moves the state on. Call it once the rows have been written out. It does nothing after an `incomplete` run.
    pub fn commit(self) -> Result<()> {
        if self.is_whole { store::write(&self.path, &self.state) } else { Ok(()) }
    }
}

/// The columns that the user has named, as the tap spells them.
fn named(Report { columns, rows, .. }: &Report, names: &[String]) -> Result<Vec<String>> {
    let mut first = Report::new(columns, rows[..1].to_vec());
    first.select_columns(names).map(|()| first.columns)
}
