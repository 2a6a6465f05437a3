//! The log of runs. It holds names and outcomes but no argument values, since many taps take an API key as a plain
//! argument.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tap_base::text::excerpt;
use tap_base::{Limits, Result};
use tap_library::{Home, store};

use crate::manifest::fields::Intent;
use crate::tap::Tap;

const MAX_ARGS: usize = 40;
const MAX_ARG_NAME_LENGTH: usize = 40;

/// A line of the log. A write also logs a `started` line beforehand, which is its only trace if the process is killed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// When the run started. Together with `pid`, it identifies the run.
    pub time: String,
    pub pid: u32,
    pub tap: String,
    pub source: String,
    pub sha256: String,
    pub intent: Intent,
    /// The tap that ran it, or `mcp`, `batch` or `worker`.
    pub by: Option<String>,
    /// The names of the arguments.
    pub args: Vec<String>,
    /// `ok`, an error's code, `dry_run`, `replayed`, `cancelled`, `started` or `repaired`.
    pub outcome: String,
    pub runtime: Option<String>,
    pub rows: Option<usize>,
    pub ms: Option<u64>,
}

impl Record {
    pub(crate) fn of(tap: &Tap, args: &Map<String, Value>, by: Option<String>, outcome: &str) -> Self {
        Self {
            version: 1,
            time: format!("{:.6}", jiff::Timestamp::now()),
            pid: std::process::id(),
            tap: tap.file.id(),
            source: tap.file.source.name().into(),
            sha256: tap.sha256.clone(),
            intent: tap.manifest.intent,
            by,
            args: args.keys().take(MAX_ARGS).map(|name| excerpt(name, MAX_ARG_NAME_LENGTH)).collect(),
            outcome: outcome.into(),
            runtime: None,
            rows: None,
            ms: None,
        }
    }
}

/// Logs a run when it is dropped, so that the line is written however the run ends.
pub(crate) struct LogGuard<'a> {
    pub record: Record,
    home: &'a Home,
    started: Instant,
}

impl<'a> LogGuard<'a> {
    pub fn new(home: &'a Home, record: Record) -> Self {
        Self { record, home, started: Instant::now() }
    }

    /// Logs the `started` line of a write. If this fails, the write must not start, since it could leave no trace.
    pub fn begin_write(&self) -> Result<()> {
        append(self.home, &Record { outcome: "started".into(), ..self.record.clone() })
    }
}

impl Drop for LogGuard<'_> {
    fn drop(&mut self) {
        self.record.ms = Some(self.started.elapsed().as_millis() as u64);
        _ = append(self.home, &self.record);
    }
}

/// Logs something that was done to a tap, such as `repaired`.
pub fn note(home: &Home, tap: &Tap, outcome: &str) {
    _ = append(home, &Record { ms: Some(0), ..Record::of(tap, &Map::new(), None, outcome) });
}

/// Returns the rotated file and the current one, which replaces it when full. Writes have files of their own, so that a
/// loop of reads cannot push them out.
fn files(home: &Home, intent: Intent) -> [PathBuf; 2] {
    let name = if intent == Intent::Write { "writes" } else { "reads" };
    [".1.jsonl", ".jsonl"].map(|end| home.root().join("logs").join(format!("{name}{end}")))
}

fn append(home: &Home, record: &Record) -> Result<()> {
    let [older, path] = files(home, record.intent);
    let _lock = store::lock(&path.with_extension("lock"))?;
    if path.metadata().is_ok_and(|metadata| metadata.len() > Limits::current().log.bytes() as u64) {
        _ = std::fs::rename(&path, older);
    }
    let write = || {
        let (mut file, mut last) = (tap_platform::private_file().read(true).append(true).open(&path)?, [b'\n']);
        // A line that was cut short must not take this one with it.
        _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
        let start = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{start}{}\n", serde_json::json!(record)).as_bytes())
    };
    write().map_err(|error| store::failure("write", &path, &error))
}

/// Returns the logged runs, newest first. A line that a full disk has cut short is skipped.
pub fn read(home: &Home) -> Vec<Record> {
    let texts = [Intent::Read, Intent::Write]
        .into_iter()
        .flat_map(|intent| files(home, intent))
        .filter_map(|path| std::fs::read(path).ok());
    let parse = |text: Vec<u8>| {
        text.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect::<Vec<Record>>()
    };
    let mut records: Vec<_> = texts.flat_map(parse).collect();
    records.sort_by(|a, b| (&b.time, b.pid, b.ms).cmp(&(&a.time, a.pid, a.ms)));
    records.dedup_by(|start, end| start.ms.is_none() && (&start.time, start.pid) == (&end.time, end.pid));
    records
}
