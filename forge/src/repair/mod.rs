//! `tap repair`, `--repair` and `tap forge undo`. A repair is saved only once it has run, and one that is in doubt changes
//! nothing.

mod read;
mod write;

use serde_json::{Value, json};
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result};
use tap_library::{Secrets, TapFile, store};
use tap_net::tape::Recording;
use tap_runner::{ArgType, Dialect, Intent, Manifest, Options, Purpose, Report, RunRequest, Tap, log};

use crate::plan::StoredPlan;
use crate::{Args, Forge, add_warnings, test, trial_args, versions, without_nulls};

/// Whether someone will read the repair's result. Only then may it give up a column that the site has dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Attendance {
    Attended,
    Unattended,
}

/// A tap that has failed, with what was kept from when it worked.
struct Broken {
    file: TapFile,
    manifest: Manifest,
    code: String,
    /// The arguments that it was saved with.
    args: Args,
    stored: StoredPlan,
    recording: Option<Recording>,
    attendance: Attendance,
}

/// A new version that has been seen to work.
struct Repaired {
    file: TapFile,
    recording: Option<Recording>,
    plan: Option<StoredPlan>,
    /// The `changes`, and what shows them to be right.
    summary: Value,
    warnings: Vec<String>,
}

/// Whether a change of the site could have caused an error. A sign-in page, a challenge and an outage never count.
pub fn may_be_repaired(error: &Error) -> bool {
    match error.code {
        Code::Drift | Code::Empty | Code::NotFound | Code::Script => true,
        Code::HttpStatus => matches!(error.status, Some(404 | 410)),
        Code::Incomplete => error.status.is_none_or(|status| status == 404),
        _ => false,
    }
}

impl Forge {
    /// Repairs a tap if it fails with the arguments that it was saved with. The result says `repaired: false` if it works.
    pub async fn repair(&self, file: &TapFile, attendance: Attendance) -> Result<Value> {
        self.require_own(file, "repaired")?;
        // Runs that meet one change at once make one repair, and the others then find that the tap works.
        let lock = self
            .runner
            .home
            .root()
            .join("repairs")
            .join(format!("{}.lock", &tap_library::sha256(file.url.as_str())[..16]));
        let _lock = tokio::task::spawn_blocking(move || store::lock(&lock)).await.expect("locking does not panic")?;
        let tap = self.runner.load(file.clone()).await?;
        let (stored, recording) = (StoredPlan::read(file)?, test::recording_of(file).transpose()?);
        let saved_args = recording.as_ref().map_or(&stored.arguments, |recording| &recording.notes.args);
        let (mut args, is_write) = (trial_args(&tap, saved_args.clone()), tap.manifest.intent == Intent::Write);
        args.retain(|name, _| !tap.manifest.sets_cut(name));
        let mut options = Options { purpose: Purpose::Check, dry_run: is_write, ..self.options.clone() };
        options.consent.no_writes = true;
        let report = |stage: &str| self.options.progress.report(|| format!("repairing {}: {stage}", file.id()));
        report("running it as it is");
        let symptom = match self.run(file, &args, options).await {
            Ok(report) if report.rows.is_empty() => Error::new(Code::Empty, "it gave no rows"),
            Ok(_) => return Ok(json!({ "tap": file.id(), "repaired": false, "note": "It works as it is." })),
            Err(error) if may_be_repaired(&error) => error,
            Err(error) => return Err(error),
        };
        // That run has shown that the caller may run the tap, and none of what follows is the caller's code.
        let mut forge = Self { runner: self.runner.clone(), options: self.options.clone() };
        forge.options.consent.agent = false;
        let old = self.runner.load(file.clone()).await?;
        let broken = Broken {
            file: file.clone(),
            manifest: tap.manifest,
            code: file.text()?,
            args,
            stored,
            recording,
            attendance,
        };
        report("surveying the page");
        let outcome = if is_write { forge.repair_write(&broken).await } else { forge.repair_read(&broken).await };
        let Repaired { file, recording, plan, summary, warnings } =
            outcome.map_err(|error| refusal(&broken, &symptom, error))?;
        if attendance == Attendance::Unattended && versions::was_undone(&file) {
            return Err(refusal(&broken, &symptom, unsure("the repair that was found is the one that was undone")));
        }
        self.runner.inherit_authorship(&old, &file).await?;
        let saved = forge.store(&file, recording.as_ref(), plan.as_ref()).await?;
        log::note(&self.runner.home, &self.runner.load(file.clone()).await?, "repaired");
        let mut result = json!({ "tap": file.id(), "repaired": true, "because": symptom.message });
        result.as_object_mut().expect("it is an object").extend(summary.as_object().cloned().unwrap_or_default());
        result["path"] = saved["path"].clone();
        result["undo"] = json!(format!("tap forge undo {}", shell_quote(&self.runner.library.target(&file))));
        add_warnings(&mut result, warnings.into_iter().map(Value::from));
        Ok(without_nulls(result))
    }

    /// Runs a tap. If a change of the site has broken it, it is repaired and run again.
    pub async fn run_repairing(&self, tap: Tap, request: RunRequest) -> Result<Report> {
        if tap.manifest.intent == Intent::Write {
            return Err(Error::new(
                Code::Usage,
                format!("--repair is for taps that only read, and {} may write", tap.file.id()),
            )
            .hint("`tap repair` repairs a forged write by a dry run, so that you can look before it sends."));
        }
        let file = tap.file.clone();
        let outcome = self.runner.run(tap, request.clone()).await;
        let error = outcome.as_ref().map_or_else(Some, |report| report.incomplete.as_ref());
        if !error.is_some_and(may_be_repaired) || self.require_own(&file, "").is_err() {
            return outcome;
        }
        let repair = match (self.repair(&file, Attendance::Unattended).await, outcome) {
            (Ok(repair), _) => repair,
            (Err(error), Ok(partial)) => {
                return Ok(Report { warnings: [partial.warnings, vec![error.message]].concat(), ..partial });
            }
            (Err(error), Err(_)) => return Err(error),
        };
        let mut report = self.runner.run(self.runner.load(file).await?, request).await?;
        if repair["repaired"] == true {
            report.warnings.push(format!(
                "the tap was repaired, since {}. `{}` goes back",
                tap_runner::plain(&repair["because"]),
                tap_runner::plain(&repair["undo"])
            ));
            report.repair = Some(json!({ "because": repair["because"], "changes": repair["changes"] }));
        }
        Ok(report)
    }

    /// Goes back to a tap's previous version.
    pub fn undo(&self, file: &TapFile) -> Result<Value> {
        self.require_own(file, "changed")?;
        let undone = versions::undo(file)?.ok_or_else(|| {
            Error::new(Code::Usage, format!("{} has no earlier version", file.id()))
                .hint("One is kept each time that it is saved or repaired.")
        })?;
        Ok(json!({ "restored": file.id(), "path": file.path(), "undone": undone }))
    }

    /// An installed tap must match its lock, and the user's other folder of taps is read-only.
    pub(crate) fn require_own(&self, file: &TapFile, done: &str) -> Result<()> {
        let is_saved = self.runner.library.draft(&file.site, &file.name, "").is_ok_and(|draft| draft.url == file.url);
        if is_saved || (file.source.name() == "file" && file.path().is_some()) {
            return Ok(());
        }
        Err(Error::new(Code::Usage, format!("{} is not a tap of your own, so it cannot be {done} here", file.id()))
            .hint("Repair it where it came from and run `tap update`, or copy its files to your own folder of taps."))
    }

    /// The arguments with their defaults and their secrets, and the names of the latter.
    fn values_of(&self, Broken { file, manifest, args, .. }: &Broken) -> Result<(Args, Vec<String>)> {
        let (mut values, mut secrets) = (manifest.selection(args), vec![]);
        for spec in manifest.args.iter().filter(|spec| spec.kind == ArgType::Secret) {
            if let Some(value) = Secrets::of(&self.runner.home).get(&file.site, &spec.name)? {
                tap_base::register_secret(&value);
                values.insert(spec.name.clone(), value.into());
            }
            secrets.push(spec.name.clone());
        }
        Ok((values, secrets))
    }
}

/// The plan in a tap's source, with its kind. It is `None` for a tap that was written as code.
fn plan_in(Broken { code, manifest, .. }: &Broken) -> Result<Option<(String, Value)>> {
    match tap_syntax::plan_of(code) {
        _ if manifest.dialect == Dialect::Transform => Err(unsure("it reads no site")),
        Some((_, None)) => Err(unsure("its plan is computed, and only one that is plain data can be edited")),
        found => Ok(found.and_then(|(kind, plan)| Some((kind, plan?)))),
    }
}

fn unsure(why: &str) -> Error {
    Error::new(Code::Drift, why)
}

/// Says why nothing was changed, with what an agent needs to finish the repair by hand.
fn refusal(Broken { file, stored, recording, .. }: &Broken, symptom: &Error, error: Error) -> Error {
    if !error.code.is_symptom() || error.code == Code::Timeout {
        return error;
    }
    let first_request =
        recording.as_ref().and_then(|recording| recording.entries.first()).map(|entry| entry.url.to_string());
    let page = stored.page.clone().or(first_request).or(stored.plan.get("url").map(tap_runner::plain));
    let rows = recording.as_ref().and_then(|recording| recording.notes.rows.as_deref());
    let old_row = rows.map(|rows| format!("it gave rows such as {}", crate::sample(rows, 1)[0]));
    let [site, name, path] = [&file.site, &file.name, &file.path().unwrap_or_default().display().to_string()]
        .map(|word| shell_quote(word).to_string());
    let hint = match stored.plan.get("kind").and_then(Value::as_str) {
        Some("write") => {
            format!("Edit the steps in {path}, or do them again and run `tap forge session --as {site}/{name}`.")
        }
        _ => format!(
            "`tap forge inspect {}` shows what the page holds now. Edit {path}, then `tap forge verify --file` and `tap forge save {site} {name} --file` it.",
            shell_quote(page.as_deref().unwrap_or("URL"))
        ),
    };
    let steps =
        [format!("it fails with {}: {symptom}", symptom.code)].into_iter().chain(old_row).chain(error.steps).collect();
    Error { steps, ..Error::new(Code::Drift, format!("{} was not repaired: {}", file.id(), error.message)).hint(hint) }
}
