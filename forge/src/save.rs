//! `tap forge save`: adds a tap to the user's own, with a learned contract, its `needs`, and a recording for `tap
//! test`.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tap_base::{Code, Error, Result};
use tap_library::TapFile;
use tap_net::WriteLog;
use tap_net::tape::{Recording, Tape};
use tap_runner::{ArgType, Dialect, Grants, Intent, Manifest, Options, Purpose, Report, RuntimeName, Tap};

use url::Url;

use crate::plan::StoredPlan;
use crate::versions::{self, Companions};
use crate::{Args, Forge, edit, learn, sample, trial_args, without_nulls};

const NO_BROWSER_WARNING: &str = "it was forged with no browser, so it declares `needs: []` and gives the page as the server sends \
    it. If the page's scripts add or change rows, run `tap doctor` on it where there is a browser";
const SENT_WRITE_WARNING: &str =
    "it sent a request that may write, so it ran only once. If it only reads, say intent: \"read\"";

/// What a live run of a tap teaches.
#[derive(Default)]
pub(crate) struct Learned {
    /// The fields to add to the tap.
    pub fields: Map<String, Value>,
    pub recording: Option<Recording>,
    pub plan: Option<StoredPlan>,
    pub report: Option<Report>,
}

/// Who wrote the code that is saved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author<'a> {
    /// It is kept even if its run fails, since the caller may have no other copy.
    Caller,
    /// It is kept only if it runs, and the result shows a sample of its rows.
    Forge { page: &'a Url },
}

impl Forge {
    pub async fn save(&self, site: &str, name: &str, code: &str, args: Args) -> Result<Value> {
        self.save_by(Author::Caller, site, name, code, args).await
    }

    pub(crate) async fn save_by(
        &self,
        author: Author<'_>,
        site: &str,
        name: &str,
        code: &str,
        args: Args,
    ) -> Result<Value> {
        let file = self.draft(site, name, code)?;
        let tap = self.runner.load(file.clone()).await?;
        let (args, mut warnings) = (trial_args(&tap, args), vec![]);
        let learned = match (tap.manifest.intent, tap.manifest.dialect) {
            (Intent::Write, _) => Err("it may write. One that only reads says intent: \"read\"".into()),
            _ if self.options.dry_run => Err("nothing is learned from a dry run".into()),
            (_, Dialect::Transform) => Err("it is a transform".into()),
            _ => match self.learn(&tap, &args, &mut warnings).await {
                Err(error) if error.code == Code::Denied && self.options.consent.agent => return Err(error),
                Err(error) if self.runner.library.find(site, name, None).is_ok() => {
                    let (id, candidate) = (file.id(), versions::write_candidate(&file)?);
                    let message = format!("{id} stays as it was, since the new version failed: {error}");
                    let steps = [error.steps, vec![format!("the new version is in {}", candidate.display())]].concat();
                    return Err(Error { message, steps, ..error });
                }
                Err(error) if author != Author::Caller => return Err(error),
                learned => learned.map_err(|error| format!("its run failed with {}: {error}", error.code)),
            },
        };
        let Learned { fields, recording, plan, report } = learned.unwrap_or_else(|why: String| {
            warnings.push(format!("the tap has no learned contract and no recording: {why}"));
            Learned::default()
        });
        let file = self.with_fields(&file, &fields).await.unwrap_or_else(|| {
            warnings.push(format!("add these fields to the tap by hand: {}", json!(fields)));
            file
        });
        let rows = report.as_ref().map(|report| report.rows.len());
        let recording = match recording {
            Some(recording) => self
                .check_replay(&file, recording, rows.unwrap_or_default())
                .await
                .inspect_err(|error| {
                    warnings.push(format!("the tap has no recording, since its replay failed: {error}"));
                })
                .ok(),
            None => None,
        };
        let page = match author {
            Author::Forge { page } => Some(page_address(page)),
            Author::Caller => StoredPlan::read(&file).ok().and_then(|known| known.page),
        };
        // A write is not run, so what was learned when it was forged must stay.
        let plan = plan.or_else(|| {
            StoredPlan::read(&file).ok().filter(|known| !known.clues.is_empty() && tap.manifest.intent == Intent::Write)
        });
        let plan = plan.map(|plan| StoredPlan { page: page.filter(|_| !plan.plan.contains_key("url")), ..plan });
        let mut saved = self.store(&file, recording.as_ref(), plan.as_ref()).await?;
        saved["count"] = json!(rows);
        saved["learned"] = json!(fields);
        saved["more"] = json!(report.as_ref().is_some_and(|report| report.more).then_some(true));
        saved["sample"] = json!(report.filter(|_| author != Author::Caller).map(|report| sample(&report.rows, 3)));
        saved["warnings"] = json!((!warnings.is_empty()).then_some(warnings));
        Ok(without_nulls(saved))
    }

    /// Writes a tap with its companions, and returns where they are.
    pub(crate) async fn store(
        &self,
        file: &TapFile,
        recording: Option<&Recording>,
        plan: Option<&StoredPlan>,
    ) -> Result<Value> {
        let Tap { sha256, manifest, .. } = self.runner.load(file.clone()).await?;
        if self.options.consent.agent {
            Grants::change(&self.runner.home, |grants| grants.by_agents.insert(sha256))?;
        }
        let is_private = self.is_private(&manifest, recording).await?;
        let previous = versions::write_tap(file, Companions::Replace { recording, plan, is_private })?;
        Ok(json!({
            "saved": file.id(),
            "path": file.path(),
            "run": format!("tap {} {}", file.site, file.name),
            "recording": recording.and(file.recording()),
            "plan": plan.and(file.plan()),
            "previous": previous,
        }))
    }

    /// Whether a tap runs with a login or a key, so that what it records may be for the user's eyes alone.
    async fn is_private(&self, manifest: &Manifest, recording: Option<&Recording>) -> Result<bool> {
        if manifest.args.iter().any(|spec| spec.kind == ArgType::Secret) {
            return Ok(true);
        }
        if recording.is_some_and(|recording| recording.notes.runtime.as_deref() == Some("http"))
            && manifest.needs.as_ref().is_some_and(Vec::is_empty)
        {
            return Ok(false);
        }
        let browser = self.options.tabs(&self.runner.home, "", "")?.browser;
        let has_login = browser.has_login_for(None, &manifest.hosts).await;
        Ok(has_login || self.options.target.cdp.is_some())
    }

    /// The tap's file as it would be saved, without writing it. Fails if the site or the name is not allowed.
    pub(crate) fn draft(&self, site: &str, name: &str, code: &str) -> Result<TapFile> {
        if RESERVED_SITES.contains(&site.to_lowercase().as_str()) {
            return Err(Error::new(
                Code::Usage,
                format!("`{site}` is a command of tap, so no site can have that name"),
            )
            .hint("Choose another."));
        }
        self.runner.library.draft(site, name, code)
    }

    /// Learns from a run of the tap. If a later page of its list fails, the first is enough, since the site may be at fault.
    pub(crate) async fn learn(&self, tap: &Tap, args: &Args, warnings: &mut Vec<String>) -> Result<Learned> {
        match self.learn_from_run(tap, args, warnings).await {
            Err(error) if error.code == Code::Incomplete && tap.manifest.sets_cut("pages") => {
                let mut first_page = args.clone();
                first_page.retain(|name, _| name != "all");
                first_page.insert("pages".into(), 1.into());
                warnings.push(format!("only the first page was checked, and a run of more is incomplete: {error}"));
                self.learn_from_run(tap, &first_page, warnings).await
            }
            learned => learned,
        }
    }

    /// Runs and records the tap, and learns its contract. If it declares no `needs`, it is run both in a browser and on
    /// `http` where that is possible.
    async fn learn_from_run(&self, tap: &Tap, args: &Args, warnings: &mut Vec<String>) -> Result<Learned> {
        let writes = Arc::<WriteLog>::default();
        let mut options =
            Options { purpose: Purpose::Check, write_log: Some(writes.clone()), ..self.own_script_options() };
        options.consent.no_writes = true;
        let record = async |runtime| {
            let tape = Arc::new(Tape::blank());
            tape.annotate(|notes| notes.args = tap.manifest.without_secrets(args));
            let options = Options { tape: Some(tape.clone()), ..options.clone().on(runtime) };
            let (report, page) =
                self.run_observed(self.runner.load(tap.file.clone()).await?, args.clone(), options).await;
            Ok::<_, Error>((report?, tape.recording(), page.is_some()))
        };
        let (needs, (report, recording, _)) = match (&tap.manifest.needs, &options.target.runtime) {
            (None, RuntimeName::Http) => {
                let on_http @ (.., has_page) = record(RuntimeName::Http).await?;
                warnings.extend(has_page.then(|| NO_BROWSER_WARNING.into()));
                (has_page.then(Vec::new), on_http)
            }
            (None, _) if self.can_compare_runtimes() => match record(RuntimeName::Browser).await {
                Err(denied @ Error { code: Code::Denied | Code::RateLimited, .. }) => return Err(denied),
                in_browser if writes.has_begun() => {
                    warnings.push(SENT_WRITE_WARNING.into());
                    (None, in_browser?)
                }
                // The rows that are missing in a browser would be missing on `http` too, with no sign of it.
                Err(incomplete @ Error { code: Code::Incomplete, .. }) if tap.manifest.sets_cut("pages") => {
                    return Err(incomplete);
                }
                in_browser => {
                    let on_http = record(RuntimeName::Http).await;
                    let needs = self
                        .infer_needs(tap, in_browser.as_ref().map(|run| &run.0), on_http.as_ref().map(|run| &run.0))
                        .await;
                    let needs = match (&in_browser, &on_http) {
                        (Ok((report, ..)), Err(_))
                            if needs.is_some() && self.needs_only_credentials(tap, args, &options, report).await =>
                        {
                            Some(vec!["credentials"])
                        }
                        _ => needs,
                    };
                    let use_http = needs.as_ref().map_or(in_browser.is_err(), Vec::is_empty);
                    (needs, if use_http { on_http } else { in_browser }?)
                }
            },
            _ => (None, record(options.target.runtime.clone()).await?),
        };
        warnings.extend(report.warnings.clone());
        if report.rows.is_empty() {
            return Err(Error::new(Code::Empty, "it gave no rows"));
        }
        let mut fields: Map<_, _> = needs.map(|needs| ("needs".into(), json!(needs))).into_iter().collect();
        fields.extend(learn::contract(&tap.manifest, args, &report));
        let plan = StoredPlan::of(&tap.manifest, args, &report);
        Ok(Learned { fields, recording: Some(recording), plan, report: Some(report) })
    }

    /// Whether `http` gives the browser's rows when it has the login's cookies and tokens.
    async fn needs_only_credentials(&self, tap: &Tap, args: &Args, options: &Options, in_browser: &Report) -> bool {
        let agrees = async {
            let browser = options.tabs(&self.runner.home, &tap.file.site, &tap.file.name).ok()?.browser;
            let has_login = browser.has_login_for(tap.manifest.front_page().as_ref(), &tap.manifest.hosts).await;
            browser.stored_login().await.ok()?.filter(|_| has_login)?;
            let file = self.with_fields(&tap.file, json!({ "needs": ["credentials"] }).as_object()?).await?;
            let report =
                self.run_observed(self.runner.load(file).await.ok()?, args.clone(), options.clone()).await.0.ok()?;
            Some(report.runtime.as_deref() == Some("http") && reports_agree(in_browser, &report))
        };
        agrees.await == Some(true)
    }

    pub(crate) fn can_compare_runtimes(&self) -> bool {
        self.options.target.runtime == RuntimeName::Auto
            && self.options.target.cdp.is_none()
            && self.options.has_browser(&self.runner.home)
    }

    /// Infers a tap's `needs` by comparing its runs in a browser and on `http`. Returns `None` if they are
    /// inconclusive.
    pub(crate) async fn infer_needs(
        &self,
        tap: &Tap,
        in_browser: Result<&Report, &Error>,
        on_http: Result<&Report, &Error>,
    ) -> Option<Vec<&'static str>> {
        let in_browser = in_browser.ok().filter(|report| !report.rows.is_empty())?;
        let browser = self.options.tabs(&self.runner.home, &tap.file.site, &tap.file.name).ok()?.browser;
        let has_login = browser.has_login_for(tap.manifest.front_page().as_ref(), &tap.manifest.hosts).await;
        match on_http {
            // Equal rows today do not prove that the user's login will never matter.
            Ok(on_http) if reports_agree(in_browser, on_http) => (!has_login).then(Vec::new),
            Err(error) if error.code == Code::LoginRequired && has_login => Some(vec!["login"]),
            Err(
                Error { code: Code::Network | Code::RateLimited, .. }
                | Error { code: Code::HttpStatus, status: Some(500..), .. },
            ) => None,
            _ => Some(vec!["scripts"]),
        }
    }

    /// Returns the tap with these fields written into its source, or `None` if the edited tap does not load and declare
    /// them.
    pub(crate) async fn with_fields(&self, file: &TapFile, fields: &Map<String, Value>) -> Option<TapFile> {
        if fields.is_empty() {
            return Some(file.clone());
        }
        let amended = file.with_text(&edit::with_fields(&file.text().ok()?, fields)?);
        let declared = Tap::load(amended.clone()).await.ok()?.manifest.declared;
        fields.iter().all(|(name, value)| declared.get(name) == Some(value)).then_some(amended)
    }

    /// Replays a recording, checks its row count, and stores its rows in it for `tap test` to expect. They may differ
    /// from the live rows where credentials were removed.
    pub(crate) async fn check_replay(
        &self,
        file: &TapFile,
        mut recording: Recording,
        live_rows: usize,
    ) -> Result<Recording> {
        let rows = self.replay(file, recording.clone()).await?.rows;
        if rows.len() != live_rows {
            return Err(Error::new(Code::Drift, format!("it gave {} rows, and the site {live_rows}", rows.len())));
        }
        recording.notes.rows = Some(rows.into_vec());
        Ok(recording)
    }
}

/// An address with none of its credentials.
fn page_address(url: &Url) -> String {
    let mut url = url.clone();
    _ = (url.set_username(""), url.set_password(None));
    tap_base::redact(url.as_str()).into()
}

/// The names of `tap`'s own commands, which no site may have.
const RESERVED_SITES: [&str; 25] = [
    "allow",
    "batch",
    "completions",
    "crawl",
    "daemon",
    "demo",
    "doctor",
    "extension",
    "forge",
    "help",
    "install",
    "list",
    "login",
    "logs",
    "mcp",
    "page",
    "read",
    "remove",
    "repair",
    "run",
    "runtime",
    "secret",
    "test",
    "update",
    "worker",
];

/// Whether `http` returned the same rows as the browser. A counter may change between the two runs, so a number may
/// differ by 2% or by 1 in up to a third of the rows. Text must be equal.
fn reports_agree(in_browser: &Report, on_http: &Report) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= (a.abs() / 50.0).max(1.0);
    let same = |name: &String| {
        let pairs = || {
            in_browser
                .rows
                .iter()
                .zip(on_http.rows.iter())
                .map(|(a, b)| (a.get(name), b.get(name)))
                .filter(|(a, b)| a != b)
        };
        let is_small_change = |(a, b): (Option<&Value>, Option<&Value>)| {
            a.and_then(Value::as_f64).zip(b.and_then(Value::as_f64)).is_some_and(|(a, b)| is_near(a, b))
        };
        pairs().all(is_small_change) && pairs().count() * 3 <= in_browser.rows.len()
    };
    on_http.warnings.len() <= in_browser.warnings.len()
        && (on_http.rows.len(), on_http.more) == (in_browser.rows.len(), in_browser.more)
        && in_browser.columns.iter().all(same)
}
