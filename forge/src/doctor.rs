//! `tap doctor`: checks the installation, runs taps against their live sites, and gathers what is needed to repair
//! those that fail.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tap_base::text::{count, shell_quote};
use tap_base::{Code, Error, Result};
use tap_daemon::Profile;
use tap_library::{TapFile, store};
use tap_runner::{Dialect, Grants, Intent, Options, Purpose, Report, RuntimeName, Tap};

use crate::plan::StoredPlan;
use crate::repair::{Attendance, may_be_repaired};
use crate::versions::{self, Companions};
use crate::{Args, Forge, diagnose, sample, test, trial_args};

/// How many sites are checked at once. The taps of one site run one after another.
const CONCURRENT_SITES: usize = 4;

/// The result of one check, which is one row of the report.
pub struct Check {
    /// A part of the installation, or a tap.
    pub name: String,
    pub status: &'static str,
    pub detail: String,
    pub failure: Option<Error>,
    /// What an agent needs to repair a failed tap: the error, the arguments and the next commands to run.
    pub repair: Value,
}

impl Check {
    fn new(name: &str, status: &'static str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), status, detail: detail.into(), failure: None, repair: Value::Null }
    }

    fn from_result(name: &str, outcome: Result<String>) -> Self {
        outcome.map_or_else(|error| Self::failed(name, "broken", error), |detail| Self::new(name, "ok", detail))
    }

    fn failed(name: &str, status: &'static str, error: Error) -> Self {
        Self { failure: Some(error.clone()), ..Self::new(name, status, format!("{error}. {}", error.hint)) }
    }
}

impl Forge {
    /// Checks the taps that `target` names. With no target, it checks the installation, the user's own taps and the
    /// built-in ones; installed taps are checked only when named. With `repairs`, the user's own that have drifted are repaired.
    pub async fn doctor(&self, target: Option<&str>, repairs: bool) -> Result<Vec<Check>> {
        let (mut checks, files) = match target {
            Some(target) => (vec![], self.resolve_taps(target)?),
            None => {
                let is_ours = |file: &TapFile| ["user", "builtin"].contains(&file.source.name());
                (self.check_installation().await, self.runner.library.all().into_iter().filter(is_ours).collect())
            }
        };
        let sites = files
            .chunk_by(|a, b| a.site == b.site)
            .map(|files| stream::iter(files).then(|file| self.check_or_repair(file, repairs)).collect::<Vec<_>>());
        checks.extend(stream::iter(sites).buffered(CONCURRENT_SITES).concat().await);
        Ok(checks)
    }

    async fn check_installation(&self) -> Vec<Check> {
        let home = &self.runner.home;
        let writable = store::lock(&home.root().join("doctor.lock")).map(|_| home.root().display().to_string());
        _ = std::fs::remove_file(home.root().join("doctor.lock"));
        let stored = Profile::all(home)
            .iter()
            .try_for_each(|profile| profile.logins().and(profile.cookies()).map(drop))
            .and(Grants::read(home))
            .and(self.runner.library.load_errors().into_iter().try_for_each(Err));
        let browser = async {
            let probe = self.runner.load(tap_runner::page_command("eval")).await?;
            let mut options = Options { purpose: Purpose::Explore, ..self.options.clone().on(RuntimeName::Browser) };
            options.target.session = None;
            let args = [("script".into(), json!("navigator.userAgent.match(/Chrome.\\S+/)[0]"))].into_iter().collect();
            let rows = self.run_observed(probe, args, options).await.0?.rows;
            Ok(rows.first().and_then(|row| row.get("value")).map(tap_runner::plain).unwrap_or_default())
        };
        let mut checks = vec![
            Check::new("engine", "ok", tap_engine::name()),
            Check::from_result("home", writable),
            Check::from_result("stored files", stored.map(|_| "all can be read".into())),
            // A missing browser is not a failure, since many taps need none.
            if self.options.has_browser(home) {
                Check::from_result("browser", browser.await)
            } else {
                Check::new("browser", "missing", "taps that need a live page cannot run. Install Chrome or Chromium.")
            },
        ];
        // A disconnected extension is not a failure, since the browser may simply be closed.
        if tap_extension::folder(home).exists() {
            checks.push(match tap_extension::state(home).await.and_then(|state| state.check()) {
                Ok(()) => Check::new("extension", "ok", "connected"),
                Err(error) => Check::new("extension", "missing", format!("{error}. {}", error.hint)),
            });
        }
        checks
    }

    async fn check_or_repair(&self, file: &TapFile, repairs: bool) -> Check {
        let check = self.check_tap(file).await;
        // A write is checked only by the dry run with which its repair begins.
        let is_forged_write =
            || StoredPlan::read(file).is_ok_and(|stored| stored.plan.get("kind").is_some_and(|kind| kind == "write"));
        let is_due =
            check.failure.as_ref().map_or_else(|| check.status == "skipped" && is_forged_write(), may_be_repaired);
        if !repairs || !is_due || self.require_own(file, "").is_err() {
            return check;
        }
        match self.repair(file, Attendance::Unattended).await {
            Ok(repair) if repair["repaired"] == true => Check {
                repair: repair.clone(),
                ..Check::new(&check.name, "repaired", tap_runner::plain(&repair["because"]))
            },
            Ok(_) if check.failure.is_some() => check,
            Ok(_) => Check::new(&check.name, "working", "its dry run finds every target"),
            Err(error) => {
                let status = check
                    .failure
                    .as_ref()
                    .map_or(if error.code == Code::Drift { "drifted" } else { "broken" }, |_| check.status);
                let mut repair = if check.repair.is_null() { json!({}) } else { check.repair };
                repair["error"] = json!(error);
                Check { repair, ..Check::failed(&check.name, status, error) }
            }
        }
    }

    async fn check_tap(&self, file: &TapFile) -> Check {
        let id = file.id();
        let recorded =
            test::recording_of(file).and_then(Result::ok).map(|recording| recording.notes).unwrap_or_default();
        let failed = |error: Error, url: Option<String>, args: &Args| {
            let status = match error.code {
                Code::Empty => "empty",
                Code::Blocked | Code::RateLimited => "blocked",
                Code::LoginRequired => "logged_out",
                Code::Drift | Code::NotFound | Code::NotActionable => "drifted",
                Code::HttpStatus if error.status == Some(403) => "blocked",
                Code::HttpStatus if error.status < Some(500) => "drifted",
                // The script worked when it was recorded, so the site's replies must have changed.
                Code::Script if recorded.rows.is_some() && url.is_some() => "drifted",
                Code::Network | Code::Timeout | Code::HttpStatus | Code::Incomplete => "unreachable",
                _ => "broken",
            };
            let next = match status {
                "logged_out" => format!("tap login {}", shell_quote(url.as_deref().unwrap_or(&file.site))),
                "blocked" | "unreachable" => {
                    format!("wait, then: tap doctor {}", shell_quote(&self.runner.library.target(file)))
                }
                _ => format!(
                    "tap repair {}; or tap forge inspect {}; mend the code; tap forge verify --file F; tap forge save {} {} --file F",
                    shell_quote(&self.runner.library.target(file)),
                    shell_quote(url.as_deref().unwrap_or("URL")),
                    shell_quote(&file.site),
                    shell_quote(&file.name)
                ),
            };
            let mut repair = json!({ "error": error, "url": url, "args": args, "next": next });
            if matches!(status, "empty" | "drifted" | "broken") {
                repair["file"] = json!(file.path());
                repair["code"] = json!(file.text().ok());
                repair["rows_when_saved"] = json!(recorded.rows.as_ref().map(|rows| sample(rows, 2)));
            }
            Check { repair, ..Check::failed(&id, status, error) }
        };
        let tap = match self.runner.load(file.clone()).await {
            Ok(tap) => tap,
            Err(error) => return failed(error, None, &Args::new()),
        };
        let args = trial_args(&tap, recorded.args.clone());
        if tap.manifest.intent == Intent::Write || tap.manifest.dialect == Dialect::Transform {
            return Check::new(
                &id,
                "skipped",
                if tap.manifest.intent == Intent::Write { "it may write" } else { "it is a transform" },
            );
        }
        let mut options =
            Options { purpose: Purpose::Check, write_log: Some(Default::default()), ..self.options.clone() };
        options.consent.no_writes = true;
        let front_page = tap.manifest.front_page().map(String::from);
        let (outcome, page) = self.run_observed(tap, args.clone(), options.clone()).await;
        let url = page.as_ref().map(|page| page.head.asked.to_string()).or(front_page);
        let outcome = match self.update_needs(file, &args, &options, &outcome).await {
            Some((report, note)) => {
                return Check::new(&id, "working", format!("{}; {note}", count(report.rows.len(), "row")));
            }
            None => outcome,
        };
        let explained = |error| diagnose::explain(error, page.as_ref(), &file.text().unwrap_or_default());
        match outcome {
            Ok(report) if report.rows.is_empty() => {
                failed(explained(Error::new(Code::Empty, "it gave no rows")), url, &args)
            }
            Ok(report) => {
                Check::new(&id, "working", [vec![count(report.rows.len(), "row")], report.warnings].concat().join("; "))
            }
            Err(error) if error.code == Code::Usage => {
                Check::new(&id, "skipped", format!("{error}, and it has no `examples`"))
            }
            Err(error) => failed(explained(error), url, &args),
        }
    }

    /// Runs one of the user's own taps in a browser and on `http`. If that changes its `needs`, rewrites the tap, and
    /// returns the browser's report with a note of the change.
    async fn update_needs(
        &self,
        file: &TapFile,
        args: &Args,
        options: &Options,
        first_outcome: &Result<Report>,
    ) -> Option<(Report, String)> {
        // Only taps in the folder that `save` writes to are rewritten. The user's other folder of taps is read-only.
        let is_ours = self.runner.library.draft(&file.site, &file.name, "").is_ok_and(|draft| draft.url == file.url);
        let tap = Tap::load(file.clone()).await.ok().filter(|_| is_ours && self.can_compare_runtimes())?;
        let is_inconclusive = first_outcome
            .as_ref()
            .is_err_and(|error| matches!(error.code, Code::Network | Code::RateLimited | Code::Usage | Code::Timeout));
        let has_written = || options.write_log.as_ref().is_some_and(|log| log.has_begun());
        if is_inconclusive || has_written() || tap.manifest.needs.as_ref().is_some_and(|needs| !needs.is_empty()) {
            return None;
        }
        let run_on = async |runtime, name: &str| match first_outcome {
            Ok(report) if report.runtime.as_deref() == Some(name) => Ok(report.clone()),
            _ => self.run(file, args, options.clone().on(runtime)).await,
        };
        let (in_browser, on_http) = (
            run_on(RuntimeName::Browser, &options.tabs(&self.runner.home, "", "").ok()?.browser.info().name).await,
            run_on(RuntimeName::Http, "http").await,
        );
        // A tap that opens no page runs on `http` either way, so the comparison shows nothing.
        let needs = self
            .infer_needs(&tap, in_browser.as_ref(), on_http.as_ref())
            .await
            .filter(|_| in_browser.as_ref().is_ok_and(|report| report.runtime.as_deref() != Some("http")))?;
        let fields = [("needs".into(), json!(needs))]
            .into_iter()
            .filter(|(_, value)| tap.manifest.declared.get("needs") != Some(value));
        let fields = Some(fields.collect::<Args>()).filter(|fields| !fields.is_empty())?;
        let amended = self.with_fields(file, &fields).await?;
        self.runner.inherit_authorship(&tap, &amended).await.ok()?;
        versions::write_tap(&amended, Companions::Keep).ok()?;
        Some((in_browser.ok()?, format!("wrote needs: {}", json!(needs))))
    }
}
