//! The taps that one tap runs.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::{Code, Error, Result};
use tap_kernel::SubTaps;
use tap_library::TapFile;
use tap_net::{Attempt, AttemptKind, Network};

use crate::check::series::Gap;
use crate::check::verdict::RunOutput;
use crate::run::context::RunContext;
use crate::{Report, Tap};

pub struct SubTapRunner {
    frame: RunContext,
    /// The caller's, whose history they join.
    network: Arc<Network>,
    findings: Mutex<Result<SubTapResults>>,
}

/// What the caller's rows inherit from theirs.
#[derive(Clone, Default)]
pub struct SubTapResults {
    pub warnings: Vec<String>,
    pub gap: Option<Gap>,
}

impl SubTapRunner {
    pub fn new(frame: RunContext, network: Arc<Network>) -> Self {
        Self { frame, network, findings: Mutex::new(Ok(SubTapResults::default())) }
    }

    /// Fails for a write of theirs that is in doubt, which no `catch` in the caller may hide.
    pub fn findings(&self) -> Result<SubTapResults> {
        self.findings.lock().clone()
    }

    /// Runs of one tap for one id after another are a series too.
    fn record(&self, tap: &Tap, args: &Map<String, Value>, error: Option<&Error>) {
        use Code::*;
        let Ok(url) = format!("tap://{}", tap.file.id()).parse() else { return };
        let error = error.filter(|error| {
            matches!(error.code, Network | HttpStatus | Timeout | RateLimited | LoginRequired | Blocked)
        });
        let body = Value::from(tap.manifest.without_secrets(args)).to_string();
        self.network.record(Attempt {
            error: error.cloned(),
            ..Attempt::new(AttemptKind::Visit, "RUN", &url, body.as_bytes())
        });
    }
}

#[async_trait]
impl SubTaps for SubTapRunner {
    async fn run(&self, site: &str, name: &str, args: Map<String, Value>) -> Result<Value> {
        let RunContext { runner, callers, options, .. } = &self.frame;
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
        let RunOutput { rows, warnings, gap, .. } = outcome.inspect_err(|error| {
            if error.code == Code::OutcomeUnknown {
                *self.findings.lock() = Err(error.clone());
            }
        })?;
        if let Ok(all) = &mut *self.findings.lock() {
            all.warnings.extend(warnings.iter().map(|it| format!("{}: {it}", tap.file.id())));
            all.gap = all.gap.take().or(gap);
        }
        Ok(Report::new(&tap.manifest.columns, rows).rows.into())
    }
}
