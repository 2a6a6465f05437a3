//! A run from start to end, and the sub-taps inside it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::{Map, Value};
use tap_engine::{Host, Input};
use tap_http::{HttpKernel, Tab};
use tap_kernel::{Code, Error, Kernel, Result, SubTaps};
use tap_library::TapFile;
use tap_net::Network;

use crate::verdict::{Accepted, Case, Evidence};
use crate::{Entry, Intent, Manifest, Options, Order, Report, Runner, Runtime, Tap, args, parse_rows};

/// `args.limit` for an `extract` tap, where nothing sets it.
const USUAL_LIMIT: usize = 20;
/// The time that `cleanup` has after a run that has used up its own.
const GRACE: Duration = Duration::from_secs(2);

impl Runner {
    pub async fn run(self: &Arc<Self>, tap: Tap, mut order: Order) -> Result<Report> {
        let started = Instant::now();
        let deadline = started + order.options.limits().run;
        let cut = order.limit.filter(|_| tap.manifest.arg("limit").is_none());
        if let Some(limit) = order.limit {
            order.args.entry("limit").or_insert(limit.into());
        }
        let frame =
            Frame { runner: self.clone(), options: order.options, tab: Arc::default(), deadline, callers: vec![] };
        let Accepted { rows, warnings } = frame.run(&tap, order.args, order.rows).await?;
        let mut report = Report::new(&tap.manifest.columns, rows);
        report.rows.truncate(cut.unwrap_or(usize::MAX));
        report.warnings = warnings;
        if let Some(Err(error)) = order.columns.map(|columns| report.pick(&columns)) {
            // A write has happened by now, and its receipt must not be lost to a typo.
            if tap.manifest.intent == Intent::Read {
                return Err(error);
            }
            report.warnings.push(error.message);
        }
        Ok(Report { runtime: Some("http"), elapsed: started.elapsed(), ..report })
    }
}

/// Where a tap runs: in which tab, until when, and inside which other taps.
#[derive(Clone)]
struct Frame {
    runner: Arc<Runner>,
    options: Options,
    tab: Arc<Tab>,
    deadline: Instant,
    callers: Vec<(TapFile, Map<String, Value>)>,
}

impl Frame {
    async fn run(&self, tap: &Tap, given: Map<String, Value>, rows: Option<Value>) -> Result<Accepted> {
        let Tap { file, manifest, engine } = tap;
        let limits = self.options.limits();
        let mut inner = self.clone();
        inner.callers.push((file.clone(), given.clone()));
        let (mut args, mut notes) = args::resolve(manifest, &file.site, given)?;
        let wanted = args.get("limit").and_then(Value::as_u64).map(|it| it as usize);
        if manifest.entry == Entry::Extract {
            args.entry("limit").or_insert(USUAL_LIMIT.into());
        }
        let rows = match (manifest.entry, args.get("rows")) {
            (Entry::Transform, Some(Value::String(text))) => Some(parse_rows(text)?),
            (Entry::Transform, Some(rows)) => Some(rows.clone()),
            _ => rows,
        };

        let writes = manifest.intent == Intent::Write;
        let (client, jar) = (self.runner.client.clone(), self.tab.jar.clone());
        let network = Arc::new(Network::new(client, jar, manifest.hosts.clone(), limits, writes));
        let sub_taps = Arc::new(Calls { frame: inner, warnings: Default::default() });
        let kernel = Arc::new(HttpKernel::new(self.tab.clone(), network.clone(), engine.evaluator(), sub_taps.clone()));
        self.check_runtime(manifest, &*kernel)?;
        tracing::info!("{} runs on http", file.id());

        let host = Host { kernel: kernel.clone(), network: network.clone(), downloads: self.runner.home.downloads() };
        let patience = self.options.timeout.unwrap_or_default().as_millis() as u64;
        let input = Input { args: &args, rows: rows.as_ref(), writes, patience };
        let late = |_| Err(Error::new(Code::Timeout, format!("the run passed its {} s", limits.run.as_secs_f64())));
        let outcome =
            tokio::time::timeout_at(self.deadline.into(), engine.run(host, &input)).await.unwrap_or_else(late);
        let evidence =
            Evidence { page: kernel.seen(), trouble: network.trouble().clone(), unanswered: kernel.unanswered() };
        if manifest.has_cleanup {
            let until = self.deadline.max(Instant::now() + GRACE);
            if let Err(error) =
                tokio::time::timeout_at(until.into(), engine.clean_up()).await.unwrap_or_else(|it| late(it).map(drop))
            {
                notes.push(format!("cleanup failed: {error}"));
            }
        }

        let trusts_static = self.options.runtime == Runtime::Http || manifest.needs.is_some();
        let mut accepted = Case { manifest, limits: &limits, wanted, trusts_static }.judge(outcome, &evidence)?;
        accepted.warnings.append(&mut *sub_taps.warnings.lock().await);
        if self.options.strict && !accepted.warnings.is_empty() {
            let error = Error::new(Code::Drift, accepted.warnings.join("; "));
            return Err(error.hint("Without --strict, this is a warning and the rows are printed."));
        }
        accepted.warnings.extend(notes);
        Ok(accepted)
    }

    /// Refuses a tap that could only fail half-way.
    fn check_runtime(&self, manifest: &Manifest, kernel: &dyn Kernel) -> Result<()> {
        let has = serde_json::json!(kernel.capabilities().kernel);
        let lacking = manifest
            .needs
            .iter()
            .flatten()
            .find(|need| !has.as_array().is_some_and(|it| it.contains(&need.as_str().into())));
        let named = manifest.runtime.as_ref().filter(|it| !matches!(it.as_str(), "http" | "auto"));
        match (self.options.runtime, named, lacking) {
            (Runtime::Chrome | Runtime::Extension, ..) => {
                Err(Error::new(Code::Unsupported, "this build has only the http runtime"))
            }
            (_, Some(runtime), _) => Err(Error::new(Code::Unsupported, format!("the tap needs the {runtime} runtime"))),
            (_, _, Some(need)) => Err(Error::unsupported(need, "http")),
            _ => Ok(()),
        }
    }
}

/// The sub-taps of one tap.
struct Calls {
    frame: Frame,
    warnings: tokio::sync::Mutex<Vec<String>>,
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
            return Err(
                Error::new(Code::Limit, format!("taps run taps more than {depth} deep: {}", chain())).hint(hint)
            );
        }
        let tap = Tap::load(file).await?;
        let Accepted { rows, warnings } = self.frame.run(&tap, args, None).await?;
        self.warnings.lock().await.extend(warnings.iter().map(|it| format!("{}: {it}", tap.file.id())));
        Ok(Report::new(&tap.manifest.columns, rows).rows.into())
    }
}
