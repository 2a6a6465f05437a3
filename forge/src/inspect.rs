//! `tap forge inspect`, and `tap forge URL`, which inspects, verifies and saves in one step with no agent.

use std::time::SystemTime;

use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_net::{parse_user_url, site_of};
use tap_runner::{EndedLogin, Options, Purpose, plain};
use url::Url;

use crate::credentials::{self, Credentials};
use crate::save::Author;
use crate::{Args, Forge, add_warnings};

const MAX_EXISTING_TAPS: usize = 8;

/// What the user asks of a site.
#[derive(Default)]
pub struct Question {
    /// The page, and any more of its kind.
    pub urls: Vec<String>,
    /// Values in the address, or in the API call behind it, by the name of the argument that each is to become.
    pub marks: Args,
    /// Values on the page, by the name of their column.
    pub examples: Args,
    /// How many pages of a list the tap reads unless it is told otherwise.
    pub pages: Option<u32>,
    /// One finding of an earlier report.
    pub key: Option<String>,
    /// What to do on the page before it is read, as the `steps` of a plan.
    pub steps: Option<Value>,
}

impl Question {
    /// The first address, and the arguments of `js/inspect.tap.js`.
    fn to_args(&self) -> Result<(Url, Args)> {
        let urls = self.urls.iter().map(|url| parse_user_url(url)).collect::<Result<Vec<_>>>()?;
        let (url, others) = urls.split_first().ok_or_else(|| Error::new(Code::Usage, "an address is required"))?;
        let args = [
            ("url", json!(url)),
            ("others", json!(others)),
            ("marks", json!(texts(&self.marks))),
            ("examples", json!(texts(&self.examples))),
            ("pages", json!(self.pages)),
            ("key", json!(self.key)),
            ("steps", json!(self.steps)),
        ];
        Ok((url.clone(), args.into_iter().map(|(name, value)| (name.into(), value)).collect()))
    }
}

/// An agent may give a number where the page has a text.
pub(crate) fn texts(values: &Args) -> Args {
    values.iter().map(|(name, value)| (name.clone(), plain(value).into())).collect()
}

impl Forge {
    /// Reports where a page's data comes from. With a `key`, it returns the details of that one finding.
    pub async fn inspect(&self, question: &Question) -> Result<Value> {
        let (url, args) = question.to_args()?;
        let mut findings = self.run_inspect(&url, args).await?;
        let existing = if question.key.is_none() { self.taps_for_site(&url).await } else { vec![] };
        if !existing.is_empty() {
            findings["taps"] = json!(existing);
        }
        Ok(findings)
    }

    /// Drafts a tap, runs it and saves it. Returns the result of `save`, with a sample of the rows, the names of any
    /// secrets that were stored, and the alternatives if the choice of list was in doubt.
    pub async fn forge(&self, question: &Question, site: &str, name: &str) -> Result<Value> {
        self.draft(site, name, "")?;
        let (url, mut args) = question.to_args()?;
        let credentials = Credentials::from_url(&url, site, name, &self.runner.home)?;
        args.extend(
            [("site", site), ("name", name), ("secret_prefix", &credentials.prefix)]
                .map(|(name, value)| (name.into(), value.into())),
        );
        let findings = self.run_inspect(&url, args).await?;
        if findings["login"] == "required" {
            return Err(Error::new(Code::LoginRequired, format!("{} asks for a sign-in", tap_net::display_url(&url))));
        }
        let Some(draft) = findings["draft"].as_str() else {
            let message =
                "the page holds no list, table, feed, data or labelled record that a tap could be drafted from";
            return Err(Error::new(Code::Empty, message).hint(if findings["runtime"] == "http" {
                "It was read with no browser, so its scripts did not run. If the values are in its markup, point at one with --example title=VALUE."
            } else {
                "Point at a value with --example title=VALUE. `tap forge inspect URL` shows what the page does hold."
            }));
        };
        let file = self.draft(site, name, draft)?;
        let secrets = credentials.secret_args(&self.runner.load(file.clone()).await?.manifest);
        let mut saved = self.save_by(Author::Forge { page: &url }, site, name, draft, secrets.clone()).await?;
        if !secrets.is_empty() {
            credentials::save_secrets(&self.runner.home, site, &secrets)?;
            saved["secrets"] = json!(secrets.keys().collect::<Vec<_>>());
        }
        add_warnings(&mut saved, findings.get("doubt").cloned());
        if let Some(alternatives) = findings.get("alternatives") {
            saved["alternatives"] = alternatives.clone();
        }
        Ok(saved)
    }

    /// Inspects a page, after signing in again if it asks for a login that is remembered.
    pub(crate) async fn run_inspect(&self, url: &Url, args: Args) -> Result<Value> {
        let (run_began, site, options) = (SystemTime::now(), &site_of(url), &self.options);
        let findings = self.inspect_once(url, args.clone()).await?;
        let is_remembered = || {
            Ok::<_, Error>(
                options.target.sign_ins(&self.runner.home)?.iter().any(|it| it.site == *site && it.is_remembered),
            )
        };
        if let Some(renewer) = options.renewer.as_ref().filter(|_| findings["login"] == "required")
            && is_remembered()?
            && renewer.renew(EndedLogin { options, site, run_began, is_certain: true }).await?
        {
            return self.inspect_once(url, args).await;
        }
        Ok(findings)
    }

    /// What is known of how the user's login to a page looks. It is `None` if the user has none. In a browser of the
    /// user's, a cookie is no proof of one.
    async fn login_signs(&self, url: &Url) -> Result<Option<Value>> {
        let (home, origin) = (&self.runner.home, url.origin().ascii_serialization());
        let has_login = self.options.tabs(home, "", "")?.browser.info().logins.include(url);
        let known = self.options.target.sign_ins(home)?.into_iter().find(|sign_in| sign_in.origin == origin);
        Ok(has_login.then(|| known.map_or(json!({}), |sign_in| sign_in.signs)))
    }

    async fn inspect_once(&self, url: &Url, mut args: Args) -> Result<Value> {
        args.insert("login".into(), json!(self.login_signs(url).await?));
        let has_steps = args.get("steps").is_some_and(Value::is_array);
        let options = if has_steps { self.own_script_options() } else { self.available_options() };
        let options = Options { purpose: Purpose::Explore, ..options };
        let (outcome, page) =
            self.run_observed(self.runner.load(crate::scripts::inspect()).await?, args, options).await;
        // A sign-in form is reported as a finding. A challenge or an error page fails, since it is not the page that
        // was asked for.
        let page_error = page.and_then(|page| {
            tap_net::wall::certain(&page.head, &page.html, &self.options.limits()).or(page.head.status_error())
        });
        match (page_error, outcome) {
            (Some(page_error), Ok(mut report)) if page_error.code == Code::LoginRequired => {
                let mut findings = report.rows.pop().unwrap_or_default();
                findings.retain(|name, _| ["url", "title", "status", "runtime", "forms"].contains(&name.as_str()));
                findings.extend([("login".into(), json!("required")), ("hint".into(), json!(page_error.hint))]);
                Ok(findings.into())
            }
            (Some(page_error), _) => Err(page_error),
            (None, outcome) => Ok(outcome?.rows.pop().unwrap_or_default().into()),
        }
    }

    /// The ids of a few existing taps for the URL's site.
    async fn taps_for_site(&self, url: &Url) -> Vec<String> {
        let (site, files) = (site_of(url), self.runner.library.all());
        let serves = |(file, manifest): &(&tap_library::TapFile, Result<tap_runner::Manifest>)| {
            let Ok(manifest) = manifest else { return false };
            match manifest.front_page() {
                _ if !manifest.hosts.is_any() => manifest.hosts.names(url),
                Some(page) => site_of(&page) == site,
                None => site.split('.').next() == Some(&file.site),
            }
        };
        files
            .iter()
            .zip(self.runner.index.manifests(&files).await)
            .filter(serves)
            .map(|(file, _)| file.id())
            .take(MAX_EXISTING_TAPS)
            .collect()
    }
}
