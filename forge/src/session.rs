//! `tap forge session` and `tap forge record`: make a tap of steps that were taken by hand. `js/session.tap.js` makes the
//! plan.

use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result, redact};
use tap_daemon::{BrowserRuntime, Request, SessionSteps};
use tap_kernel::Runtime;
use tap_net::parse_user_url;
use tap_runner::{Intent, Options, Purpose, Row, RuntimeName, Target, plain};
use url::Url;

use crate::credentials::{self, Credentials};
use crate::inspect::texts;
use crate::plan::StoredPlan;
use crate::{Args, Forge, Question, add_warnings, scripts, without_nulls};

/// The tap that the user wants of some steps.
pub struct StepsQuestion {
    pub site: String,
    pub name: String,
    /// Values that were entered or chosen, by the name of the argument that each is to become.
    pub marks: Args,
    /// Whether the steps write, where the forge is not to decide.
    pub intent: Option<Intent>,
}

/// The row of `js/session.tap.js`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Planned {
    Write {
        draft: String,
        plan: Args,
        clues: Vec<Vec<String>>,
    },
    /// `result` is the address that the steps led to, if it stands for them.
    Read {
        url: String,
        steps: Value,
        result: Option<String>,
    },
}

impl Forge {
    /// The steps of the target's session, as rows, from the `nav` that began them.
    pub async fn steps(&self, target: &Target) -> Result<Vec<Row>> {
        let SessionSteps { url, steps, .. } = self.browser_of(target)?.steps().await?;
        let opened = url.map(|mut url| {
            _ = (url.set_username(""), url.set_password(None));
            json!({ "action": "nav", "target": redact(url.as_str()) })
        });
        let row_of = |step: Value| {
            let value = if step["isSecret"] == true { json!("[not kept]") } else { step["value"].clone() };
            let cells = [("action", step["action"].clone()), ("target", step["target"].clone()), ("value", value)];
            cells.into_iter().map(|(name, cell)| (name.into(), cell)).collect()
        };
        Ok(opened.into_iter().chain(steps).map(row_of).collect())
    }

    /// Makes a tap of the steps of the target's session.
    pub async fn forge_session(&self, target: &Target, question: &StepsQuestion) -> Result<Value> {
        self.draft(&question.site, &question.name, "")?;
        let steps = self.browser_of(target)?.steps().await?;
        self.forge_steps(steps, Options { target: target.clone(), ..self.options.clone() }, question).await
    }

    /// Opens a window, and makes a tap of what a person does there until it closes or `done` resolves.
    pub async fn forge_recorded(
        &self,
        url: &str,
        question: &StepsQuestion,
        done: impl Future<Output = ()>,
    ) -> Result<Value> {
        self.draft(&question.site, &question.name, "")?;
        let url = parse_user_url(url)?;
        let on_http = Options { purpose: Purpose::Explore, ..Options::default().on(RuntimeName::Http) };
        let recorder = self.run(&scripts::recorder(), &Args::new(), on_http.clone()).await?.rows.remove(0);
        let browser = self.browser_of(&Target {
            headed: self.options.target.cdp.is_none(),
            session: None,
            ..self.options.target.clone()
        })?;
        browser.record_steps(plain(&recorder["source"])).await?;
        browser.open_for_person(&url, done, self.options.timeout).await?;
        let mut steps: SessionSteps = browser.connect().await?.ask(Request::Steps).await?;
        browser.release(false).await?;
        steps.look.get_or_insert_with(|| json!({ "url": url, "lines": [], "links": [], "messages": [] }));
        self.forge_steps(steps, on_http, question).await
    }

    fn browser_of(&self, target: &Target) -> Result<BrowserRuntime> {
        if matches!(target.runtime, RuntimeName::Http | RuntimeName::External(_)) {
            return Err(Error::new(Code::Unsupported, "steps are kept only in Chrome").hint("Leave out --runtime."));
        }
        let options = Options { target: target.clone(), ..self.options.clone() };
        options.tabs_config(&self.runner.home, "page", "steps").chromium()
    }

    /// `options` say where the page that the steps led to is open.
    async fn forge_steps(&self, session: SessionSteps, options: Options, question: &StepsQuestion) -> Result<Value> {
        let StepsQuestion { site, name, marks, intent } = question;
        let credentials = Credentials::from_url(start_of(&session)?, site, name, &self.runner.home)?;
        let args = json!({ "session": session, "marks": texts(marks), "intent": intent, "site": site, "name": name, "secret_prefix": credentials.prefix });
        let options = Options { purpose: Purpose::Explore, ..options };
        let row =
            self.run(&scripts::session(), args.as_object().expect("it is an object"), options).await?.rows.remove(0);
        let warnings = row["warnings"].as_array().cloned().unwrap_or_default();
        let mut saved = match serde_json::from_value(row.into()).expect("the tap gives such a row") {
            Planned::Write { draft, plan, clues } => {
                let plan = StoredPlan { arguments: texts(marks), plan, clues, page: None };
                self.save_write(question, &draft, &plan, &credentials).await?
            }
            Planned::Read { url, steps, result } => self.save_read(question, url, steps, result).await?,
        };
        add_warnings(&mut saved, warnings);
        Ok(saved)
    }

    /// The tap is not run, since that would write.
    async fn save_write(
        &self,
        question: &StepsQuestion,
        draft: &str,
        plan: &StoredPlan,
        credentials: &Credentials,
    ) -> Result<Value> {
        let file = self.draft(&question.site, &question.name, draft)?;
        let manifest = self.runner.load(file.clone()).await?.manifest;
        let mut saved = self.store(&file, None, Some(plan)).await?;
        credentials::save_secrets(&self.runner.home, &question.site, &credentials.secret_args(&manifest))?;
        let flags: String =
            plan.arguments.iter().map(|(name, value)| format!(" --{name} {}", shell_quote(&plain(value)))).collect();
        saved["run"] = json!(format!("{}{flags} --dry-run", plain(&saved["run"])));
        saved["intent"] = json!(Intent::Write);
        saved["steps"] = plan.plan["steps"].clone();
        saved["success"] = plan.plan["success"].clone();
        Ok(without_nulls(saved))
    }

    /// An address is cheaper to open than steps are to take, and outlasts a change of the form.
    async fn save_read(
        &self,
        question: &StepsQuestion,
        url: String,
        steps: Value,
        result: Option<String>,
    ) -> Result<Value> {
        let StepsQuestion { site, name, marks, .. } = question;
        let mut options = self.options.clone();
        (options.target.session, options.target.session_lock) = (None, None);
        let forge = Self { runner: self.runner.clone(), options };
        let at = |url, steps| Question { urls: vec![url], marks: marks.clone(), steps, ..Question::default() };
        if let Some(result) = result {
            match forge.forge(&at(result, None), site, name).await {
                Err(error) if error.code.is_symptom() || matches!(error.code, Code::Usage | Code::HttpStatus) => {}
                saved => return saved,
            }
        }
        forge.forge(&at(url, Some(steps)), site, name).await
    }
}

fn start_of(session: &SessionSteps) -> Result<&Url> {
    if session.is_cut {
        return Err(Error::new(
            Code::Limit,
            format!("more steps were taken than the {} that are kept", session.steps.len()),
        )
        .hint("Begin again at a page that is nearer to the form."));
    }
    session.url.as_ref().filter(|url| url.has_host()).ok_or_else(|| {
        Error::new(Code::Usage, "the session has opened no page")
            .hint("Begin with `tap page nav URL`, take the steps, and forge from the same --session.")
    })
}
