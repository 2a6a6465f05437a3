//! The `tap` primitive: the taps that one tap runs.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::{Code, Error, Result};
use tap_engine::SubTaps;
use tap_library::TapFile;
use tap_net::{Attempt, AttemptKind, Network};

use super::context::{RunContext, TapCall};
use crate::check::series::Gap;
use crate::check::verdict::RunOutput;
use crate::rows::report::Report;
use crate::tap::Tap;

pub struct SubTapRunner {
    context: RunContext,
    /// The caller's network, whose history the calls join.
    network: Arc<Network>,
    results: Mutex<Result<SubTapResults>>,
}

/// What a caller's rows inherit from its sub-taps.
#[derive(Clone, Default)]
pub struct SubTapResults {
    warnings: Vec<String>,
    gap: Option<Gap>,
    more: bool,
}

impl SubTapResults {
    pub fn add_to(self, output: RunOutput) -> RunOutput {
        RunOutput {
            warnings: [output.warnings, self.warnings].concat(),
            gap: output.gap.or(self.gap),
            more: output.more || self.more,
            ..output
        }
    }
}

impl SubTapRunner {
    pub fn new(context: RunContext, network: Arc<Network>) -> Self {
        Self { context, network, results: Mutex::new(Ok(SubTapResults::default())) }
    }

    /// Fails if a sub-tap's write has an unknown outcome, which no `catch` in the caller may hide.
    pub fn results(&self) -> Result<SubTapResults> {
        self.results.lock().clone()
    }

    fn check_recursion(&self, file: &TapFile, args: &Map<String, Value>) -> Result<()> {
        let (callers, depth) = (&self.context.callers, self.context.options.limits().tap_depth);
        let chain =
            || callers.iter().map(|caller| &caller.file).chain([file]).map(TapFile::id).collect::<Vec<_>>().join(" → ");
        let hint = "A tap that runs itself, directly or not, must come to an end.";
        if callers.iter().any(|caller| caller.file.url == file.url && caller.args == *args) {
            return Err(Error::new(Code::Limit, format!("taps run each other in a cycle: {}", chain())).hint(hint));
        }
        if callers.len() > depth {
            let message = format!("taps run taps more than {depth} deep: {}", chain());
            return Err(Error::new(Code::Limit, message).hint(hint).bound("tap-depth"));
        }
        Ok(())
    }

    /// Records the call as a request, since runs of one tap for one id after another are a series too.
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
        let context = &self.context;
        let file = context.runner.library.find(site, name, context.callers.last().map(|caller| &caller.file.source))?;
        self.check_recursion(&file, &args)?;
        let tap = Tap::load(file).await?;
        let outcome = (context.run_sub_tap)(context, TapCall { tap: &tap, args: &args, rows: None }).await;
        self.record(&tap, &args, outcome.as_ref().err());
        let RunOutput { rows, warnings, gap, more, .. } = outcome.inspect_err(|error| {
            if error.code == Code::OutcomeUnknown {
                *self.results.lock() = Err(error.clone());
            }
        })?;
        if let Ok(results) = &mut *self.results.lock() {
            results.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", tap.file.id())));
            results.gap = results.gap.take().or(gap);
            // A caller that sets a cut has all that it wants.
            results.more |= more && !args.contains_key("limit") && !args.contains_key("pages");
        }
        Ok(Report::new(&tap.manifest.columns, rows).rows.into())
    }
}
