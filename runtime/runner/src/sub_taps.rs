//! The taps that one tap runs.

use std::sync::{Mutex, MutexGuard};

use async_trait::async_trait;
use serde_json::{Map, Value};
use tap_kernel::{Code, Error, Result, SubTaps};
use tap_library::TapFile;

use crate::frame::Frame;
use crate::verdict::Accepted;
use crate::{Report, Tap};

pub struct Calls {
    frame: Frame,
    findings: Mutex<Result<Vec<String>>>,
}

impl Calls {
    pub fn new(frame: Frame) -> Self {
        Self { frame, findings: Mutex::new(Ok(vec![])) }
    }

    /// Their warnings, or a write of theirs that is in doubt, which no `catch` in the caller may hide.
    pub fn findings(&self) -> Result<Vec<String>> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Result<Vec<String>>> {
        self.findings.lock().expect("nothing panics while it holds the findings")
    }
}

#[async_trait]
impl SubTaps for Calls {
    async fn run(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value> {
        let Frame { runner, callers, options, .. } = &self.frame;
        let file = runner.library.find(site, name, callers.last().map(|(caller, _)| &caller.source))?;
        let chain = || callers.iter().map(|(it, _)| it).chain([&file]).map(TapFile::id).collect::<Vec<_>>().join(" → ");
        let hint = "A tap that runs itself, directly or not, must come to an end.";
        if callers.iter().any(|(caller, given)| caller.url == file.url && *given == args) {
            return Err(Error::new(Code::Limit, format!("taps run each other in a cycle: {}", chain())).hint(hint));
        }
        let depth = options.limits().tap_depth;
        if callers.len() > depth {
            return Err(Error::new(Code::Limit, format!("taps run taps more than {depth} deep: {}", chain()))
                .hint(hint)
                .bound("tap-depth"));
        }
        let tap = Tap::load(file).await?;
        let Accepted { rows, warnings, .. } = self.frame.run(&tap, args, None).await.inspect_err(|error| {
            if error.code == Code::OutcomeUnknown {
                *self.lock() = Err(error.clone());
            }
        })?;
        if let Ok(all) = &mut *self.lock() {
            all.extend(warnings.iter().map(|it| format!("{}: {it}", tap.file.id())));
        }
        Ok(Report::new(&tap.manifest.columns, rows).rows.into())
    }
}
