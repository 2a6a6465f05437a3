//! The taps that one tap runs.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use serde_json::{Map, Value};
use tap_base::{Code, Error, Result};
use tap_kernel::SubTaps;
use tap_library::TapFile;
use tap_net::{Attempt, Kind, Network};

use crate::frame::Frame;
use crate::series::Gap;
use crate::verdict::Accepted;
use crate::{Report, Tap};

pub struct Calls {
    frame: Frame,
    /// The caller's, whose history they join.
    network: Arc<Network>,
    findings: Mutex<Result<Findings>>,
}

/// What the caller's rows inherit from theirs.
#[derive(Clone, Default)]
pub struct Findings {
    pub warnings: Vec<String>,
    pub gap: Option<Gap>,
}

impl Calls {
    pub fn new(frame: Frame, network: Arc<Network>) -> Self {
        Self { frame, network, findings: Mutex::new(Ok(Findings::default())) }
    }

    /// Fails for a write of theirs that is in doubt, which no `catch` in the caller may hide.
    pub fn findings(&self) -> Result<Findings> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Result<Findings>> {
        self.findings.lock().expect("nothing panics while it holds the findings")
    }

    /// Runs of one tap for one id after another are a series too.
    fn record(&self, tap: &Tap, args: &Map<String, Value>, error: Option<&Error>) {
        use Code::*;
        let Ok(url) = format!("tap://{}", tap.file.id()).parse() else { return };
        let error = error.filter(|error| {
            matches!(error.code, Network | HttpStatus | Timeout | RateLimited | LoginRequired | Blocked)
        });
        let body = Value::from(tap.manifest.without_secrets(args)).to_string();
        self.network
            .record(Attempt { error: error.cloned(), ..Attempt::new(Kind::Visit, "RUN", &url, body.as_bytes()) });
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
        let outcome = self.frame.run_called(&tap, args.clone()).await;
        self.record(&tap, &args, outcome.as_ref().err());
        let Accepted { rows, warnings, gap, .. } = outcome.inspect_err(|error| {
            if error.code == Code::OutcomeUnknown {
                *self.lock() = Err(error.clone());
            }
        })?;
        if let Ok(all) = &mut *self.lock() {
            all.warnings.extend(warnings.iter().map(|it| format!("{}: {it}", tap.file.id())));
            all.gap = all.gap.take().or(gap);
        }
        Ok(Report::new(&tap.manifest.columns, rows).rows.into())
    }
}
