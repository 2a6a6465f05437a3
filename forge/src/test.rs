//! `tap test`: replays each tap against its recording, and checks that it returns the rows that it returned when saved.

use std::sync::Arc;

use serde_json::Value;
use tap_base::text::{count, decode, excerpt};
use tap_base::{Code, Error, Result};
use tap_library::{TapFile, store};
use tap_net::tape::{Recording, Tape};
use tap_runner::{Options, Report, Row};

use crate::Forge;

pub struct TestResult {
    pub tap: String,
    /// The number of rows, or the failure. It is `None` if the tap has no recording.
    pub outcome: Option<Result<usize>>,
}

impl Forge {
    /// Tests the taps that `target` names, or with no target, the user's own and the installed ones that have recordings.
    pub async fn test(&self, target: Option<&str>) -> Result<Vec<TestResult>> {
        let is_tested =
            |file: &TapFile| file.source.name() == "user" || file.recording().is_some_and(|path| path.exists());
        let files = match target {
            Some(target) => self.resolve_taps(target)?,
            None => self.runner.library.all().into_iter().filter(is_tested).collect(),
        };
        let mut results = vec![];
        for file in files {
            let outcome = match recording_of(&file) {
                Some(recording) => Some(async { self.test_one(&file, recording?).await }.await),
                None => None,
            };
            results.push(TestResult { tap: file.id(), outcome });
        }
        Ok(results)
    }

    async fn test_one(&self, file: &TapFile, mut recording: Recording) -> Result<usize> {
        let expected = recording.notes.rows.take();
        let rows = self.replay(file, recording).await?.rows;
        match expected.and_then(|expected| difference(&expected, &rows)) {
            Some(difference) => Err(Error::new(Code::Drift, difference)
                .hint("If the change to the tap is meant, `tap forge save` it again for a new recording.")),
            None => Ok(rows.len()),
        }
    }

    pub(crate) async fn replay(&self, file: &TapFile, recording: Recording) -> Result<Report> {
        let args = recording.notes.args.clone();
        self.run(file, &args, Options { tape: Some(Arc::new(Tape::replaying(recording))), ..self.options.clone() })
            .await
    }
}

/// Reads a tap's recording. Returns `None` if it has none.
pub fn recording_of(file: &TapFile) -> Option<Result<Recording>> {
    let path = file.recording().filter(|path| path.exists())?;
    let name = path.display().to_string();
    let bytes = std::fs::read(&path).map_err(|error| store::failure("read", &path, &error));
    Some(bytes.and_then(|bytes| Recording::from_har(&decode(&bytes, &name)?, &name)))
}

/// Describes the first difference between the recorded rows and the new ones.
fn difference(expected: &[Row], rows: &[Row]) -> Option<String> {
    if expected.len() != rows.len() {
        return Some(format!("it gives {}, and gave {}", count(rows.len(), "row"), expected.len()));
    }
    let (index, (old, new)) = expected.iter().zip(rows).enumerate().find(|(_, (old, new))| old != new)?;
    let name = old.keys().chain(new.keys()).find(|name| old.get(*name) != new.get(*name))?;
    let show = |value: Option<&Value>| value.map_or("missing".into(), |value| excerpt(&value.to_string(), 80));
    Some(format!("in row {}, `{name}` is {}, and was {}", index + 1, show(new.get(name)), show(old.get(name))))
}
