//! `tap forge verify`: runs an expression or a tap, and checks its rows against the page.

use serde_json::{Map, Value, json};
use tap_base::{Code, Error, Result};
use tap_library::TapFile;
use tap_net::wall::PageSnapshot;
use tap_runner::{Intent, Options, Report, Tap};

use crate::grounding::PageText;
use crate::{Args, Forge, diagnose, learn, sample, trial_args};

impl Forge {
    pub async fn verify_expression(&self, url: &str, expression: &str) -> Result<Value> {
        let args = [("url".into(), json!(tap_net::parse_user_url(url)?)), ("expression".into(), json!(expression))];
        let tap = self.runner.load(crate::scripts::verify()).await?;
        self.verify(tap, args.into_iter().collect(), expression, Some(url)).await.map_err(|mut error| {
            // The location is dropped, since it points into the internal tap that wraps the expression.
            if let Some(at) = error.location.take() {
                error.message = error.message.replace(&format!(" (at {}:{}:{})", at.file, at.line, at.column), "");
            }
            error
        })
    }

    pub async fn verify_code(&self, code: &str, args: Args, url: Option<&str>) -> Result<Value> {
        let file = self.runner.library.draft("draft", "draft", code)?;
        // Secrets and sub-taps are looked up by site, so the draft takes the site that the code declares.
        let site = self.runner.load(file.clone()).await?.manifest.site;
        let file = site.and_then(|site| self.runner.library.draft(&site, "draft", code).ok()).unwrap_or(file);
        self.verify_tap(file, args, url).await
    }

    /// `url` is the page to compare the rows with if the tap does not open one itself.
    pub async fn verify_tap(&self, file: TapFile, args: Args, url: Option<&str>) -> Result<Value> {
        let (code, tap) = (file.text()?, self.runner.load(file).await?);
        let args = trial_args(&tap, args);
        self.verify(tap, args, &code, url).await
    }

    async fn verify(&self, tap: Tap, args: Args, code: &str, url: Option<&str>) -> Result<Value> {
        let writes = tap.manifest.intent == Intent::Write;
        let mut options = Options { dry_run: writes || self.options.dry_run, ..self.own_script_options() };
        // A tap that only reads must not run a sub-tap that writes either.
        options.consent.no_writes = true;
        let (outcome, mut page) = self.run_observed(tap, args, options).await;
        if let (None, Some(url), Ok(_)) = (&page, url, &outcome) {
            page = self.snapshot_of(url).await;
        }
        let report = match outcome {
            Ok(report) if report.rows.is_empty() && !writes => Err(Error::new(Code::Empty, "it gave no rows")),
            outcome => outcome,
        };
        let report = report.map_err(|error| diagnose::explain(error, page.as_ref(), code))?;
        let mut summary = summarize(&report, page.as_ref().filter(|_| !writes));
        if writes {
            summary["note"] =
                json!("The tap may write, so this was a dry run. One that only reads says intent: \"read\".");
        }
        Ok(summary)
    }

    async fn snapshot_of(&self, url: &str) -> Option<PageSnapshot> {
        let args = [
            ("url".into(), json!(tap_net::parse_user_url(url).ok()?)),
            ("expression".into(), json!("document.body.innerText.trim() || null")),
        ];
        let tap = self.runner.load(crate::scripts::verify()).await.ok()?;
        self.run_observed(tap, args.into_iter().collect(), self.available_options()).await.1
    }
}

/// Describes each column (its type, its blanks, and how many of its values are on the page), with a sample of the rows.
fn summarize(report: &Report, page: Option<&PageSnapshot>) -> Value {
    let text = page.and_then(PageText::parse);
    let mut warnings = report.warnings.clone();
    let mut columns = Map::new();
    for name in &report.columns {
        let values: Vec<_> = report.rows.iter().map(|row| row.get(name).unwrap_or(&Value::Null)).collect();
        let mut column = json!({ "type": learn::types_of(&values).join("|") });
        let blanks = values.iter().filter(|value| tap_runner::is_blank(Some(value))).count();
        if blanks > 0 {
            column["blank"] = json!(blanks);
        }
        if let Some(grounding) = text.as_ref().and_then(|text| text.check_column(&values)) {
            column["on_page"] = json!(format!("{}/{}", grounding.found, grounding.total));
            warnings.extend(grounding.warning.map(|warning| format!("`{name}` {warning}")));
        }
        columns.insert(name.clone(), column);
    }
    let mut summary = json!({ "count": report.rows.len(), "runtime": report.runtime, "columns": columns, "sample": sample(&report.rows, 3) });
    if !warnings.is_empty() {
        summary["warnings"] = json!(warnings);
    }
    summary
}
