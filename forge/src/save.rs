//! `save`: a tap joins the user's own, with a contract, its `needs` and a recording to test it by.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tap_kernel::{Code, Error, Result};
use tap_library::{TapFile, store};
use tap_net::tape::{Recording, Tape};
use tap_runner::{Entry, Grants, Intent, Options, Report, Runtime, Tap};

use crate::{Args, Forge, edit, learn, trial_args};

/// What a live run has taught.
#[derive(Default)]
struct Lesson {
    fields: Map<String, Value>,
    recording: Option<Recording>,
    rows: Option<usize>,
}

impl Forge {
    pub async fn save(&self, site: &str, name: &str, code: &str, args: Args) -> Result<Value> {
        let file = self.draft(site, name, code)?;
        let tap = self.runner.load(file.clone()).await?;
        let (args, mut warnings) = (trial_args(&tap, args), vec![]);
        let lesson = match (tap.manifest.intent, tap.manifest.entry) {
            (Intent::Write, _) => Err("it may write. One that only reads says intent: \"read\"".into()),
            _ if self.options.dry_run => Err("nothing is learned from a dry run".into()),
            (_, Entry::Transform) => Err("it is a transform".into()),
            _ => match self.study(&tap, &args, &mut warnings).await {
                Err(error) if error.code == Code::Denied && self.options.consent.agent => return Err(error),
                lesson => lesson.map_err(|error| format!("its run failed with {}: {error}", error.code)),
            },
        };
        let Lesson { fields, recording, rows } = lesson.unwrap_or_else(|why: String| {
            warnings.push(format!("the tap has no learned contract and no recording: {why}"));
            Lesson::default()
        });
        let file = self.amend(&file, &fields).await.unwrap_or_else(|| {
            warnings.push(format!("add these fields to the tap by hand: {}", json!(fields)));
            file
        });
        let recording = match recording {
            Some(recording) => self
                .prove(&file, recording, rows.unwrap_or_default())
                .await
                .inspect_err(|error| {
                    warnings.push(format!("the tap has no recording, since its replay failed: {error}"));
                })
                .ok(),
            None => None,
        };
        if self.options.consent.agent {
            let sha256 = self.runner.load(file.clone()).await?.sha256;
            Grants::change(&self.runner.home, |it| it.by_agents.insert(sha256))?;
        }
        let previous = write(&file, Some(recording.as_ref()))?;
        let mut saved =
            json!({ "saved": file.id(), "path": file.path(), "run": format!("tap {site} {name}"), "count": rows });
        saved["learned"] = json!(fields);
        saved["recording"] = json!(recording.and(file.recording()));
        saved["previous"] = json!(previous);
        saved["warnings"] = json!((!warnings.is_empty()).then_some(warnings));
        saved.as_object_mut().expect("it is an object").retain(|_, it| !it.is_null());
        Ok(saved)
    }

    /// The tap as it would be saved, if it can have that name.
    pub(crate) fn draft(&self, site: &str, name: &str, code: &str) -> Result<TapFile> {
        if RESERVED.contains(&site.to_lowercase().as_str()) {
            return Err(Error::new(
                Code::Usage,
                format!("`{site}` is a command of tap, so no site can have that name"),
            )
            .hint("Choose another."));
        }
        self.runner.library.draft(site, name, code)
    }

    async fn study(&self, tap: &Tap, args: &Args, warnings: &mut Vec<String>) -> Result<Lesson> {
        let mut options = Options { probing: true, ..self.own_script() };
        options.consent.no_writes = true;
        let record = async |runtime| {
            let tape = Arc::new(Tape::blank());
            tape.annotate(|notes| notes.args = tap.manifest.without_secrets(args));
            let report =
                self.run(&tap.file, args, Options { runtime, tape: Some(tape.clone()), ..options.clone() }).await?;
            Ok::<_, Error>((report, tape.recording()))
        };
        let (needs, (report, recording)) = match tap.manifest.needs.is_none() && self.can_compare() {
            false => (None, record(options.runtime).await?),
            true => {
                let live = record(Runtime::Browser).await;
                if let Err(denied @ Error { code: Code::Denied | Code::RateLimited, .. }) = live {
                    return Err(denied);
                }
                let plain = record(Runtime::Http).await;
                let needs = self.needs(tap, live.as_ref().map(|it| &it.0), plain.as_ref().map(|it| &it.0)).await;
                let is_plain = needs.as_ref().map_or(live.is_err(), Vec::is_empty);
                (needs, if is_plain { plain } else { live }?)
            }
        };
        warnings.extend(report.warnings.clone());
        if report.rows.is_empty() {
            return Err(Error::new(Code::Empty, "it gave no rows"));
        }
        let mut fields: Map<_, _> = needs.map(|it| ("needs".into(), json!(it))).into_iter().collect();
        fields.extend(learn::contract(&tap.manifest, &report));
        Ok(Lesson { fields, recording: Some(recording), rows: Some(report.rows.len()) })
    }

    pub(crate) fn can_compare(&self) -> bool {
        self.options.runtime == Runtime::Auto
            && self.options.cdp.is_none()
            && self.options.has_browser(&self.runner.home)
    }

    /// What a tap needs, from its runs in a browser and on `http`. Nothing where they do not settle it.
    pub(crate) async fn needs(
        &self,
        tap: &Tap,
        live: Result<&Report, &Error>,
        plain: Result<&Report, &Error>,
    ) -> Option<Vec<&'static str>> {
        let live = live.ok().filter(|it| !it.rows.is_empty())?;
        let seat = self.options.seat(&self.runner.home, [&tap.file.site, &tap.file.name], Default::default()).ok()?;
        let has_login = seat.has_login_for(tap.manifest.front_page().as_ref(), &tap.manifest.hosts).await;
        match plain {
            // The same rows today do not show that the login will never matter.
            Ok(plain) if agree(live, plain) => (!has_login).then(Vec::new),
            Err(error) if error.code == Code::LoginRequired && has_login => Some(vec!["login"]),
            Err(
                Error { code: Code::Network | Code::RateLimited, .. }
                | Error { code: Code::HttpStatus, status: Some(500..), .. },
            ) => None,
            _ => Some(vec!["scripts"]),
        }
    }

    /// The tap with these fields written into it, if that can be done.
    pub(crate) async fn amend(&self, file: &TapFile, fields: &Map<String, Value>) -> Option<TapFile> {
        if fields.is_empty() {
            return Some(file.clone());
        }
        for text in edit::with_fields(&file.text().ok()?, fields) {
            let amended = file.with_text(&text);
            let Ok(Tap { manifest, .. }) = Tap::load(amended.clone()).await else { continue };
            if fields.iter().all(|(name, value)| manifest.declared.get(name) == Some(value)) {
                return Some(amended);
            }
        }
        None
    }

    /// A test expects the rows of the replay, which may differ from the live ones where credentials were removed.
    async fn prove(&self, file: &TapFile, mut recording: Recording, live: usize) -> Result<Recording> {
        let rows = self.replay(file, recording.clone()).await?.rows;
        if rows.len() != live {
            return Err(Error::new(Code::Drift, format!("it gave {} rows, and the site {live}", rows.len())));
        }
        recording.notes.rows = Some(rows);
        Ok(recording)
    }
}

/// The first words of tap's own commands.
const RESERVED: [&str; 23] = [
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
    "run",
    "secret",
    "test",
    "update",
    "worker",
];

/// Whether `http` gave what the browser did. A count may have ticked between the two runs; a text may not.
fn agree(live: &Report, plain: &Report) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= (a.abs() / 50.0).max(1.0);
    let same = |name: &String| {
        let pairs =
            || live.rows.iter().zip(&plain.rows).map(|(a, b)| (a.get(name), b.get(name))).filter(|(a, b)| a != b);
        let has_ticked = |(a, b): (Option<&Value>, Option<&Value>)| {
            a.and_then(Value::as_f64).zip(b.and_then(Value::as_f64)).is_some_and(|(a, b)| is_near(a, b))
        };
        pairs().all(has_ticked) && pairs().count() * 3 <= live.rows.len()
    };
    plain.warnings.len() <= live.warnings.len() && plain.rows.len() == live.rows.len() && live.columns.iter().all(same)
}

/// Writes a tap, and its recording or the lack of one where that is given. Gives the file that keeps the last version.
pub fn write(file: &TapFile, recording: Option<Option<&Recording>>) -> Result<Option<std::path::PathBuf>> {
    let (path, har, text) =
        (file.path().expect("it is the user's"), file.recording().expect("it is the user's"), file.text()?);
    let _turn = store::lock(&path.with_file_name(".lock"))?;
    let keep = |path: &Path, new: &[u8]| match std::fs::read(path) {
        Ok(old) if old != new => {
            let previous = path.with_added_extension("previous");
            store::replace(&previous, &old).map(|()| Some(previous))
        }
        _ => Ok(None),
    };
    let previous = keep(&path, text.as_bytes())?;
    if let Some(recording) = recording {
        keep(&har, b"")?;
        match recording {
            Some(recording) => store::replace(&har, recording.to_har().as_bytes())?,
            None => _ = std::fs::remove_file(har),
        }
    }
    store::replace(&path, text.as_bytes()).map(|()| previous)
}
