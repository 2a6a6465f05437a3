//! `tap forge inspect`, and `tap forge URL`, which inspects, verifies and saves in one step with no agent.

use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_net::{parse_user_url, site_of};
use tap_runner::{Options, Purpose};
use url::Url;

use crate::Forge;
use crate::credentials::{self, Credentials};

const MAX_EXISTING_TAPS: usize = 8;

impl Forge {
    /// Reports where a page's data comes from. With a `key`, it returns the details of that one finding.
    pub async fn inspect(&self, url: &str, key: Option<&str>) -> Result<Value> {
        let url = parse_user_url(url)?;
        let mut findings = self.run_inspect(json!({ "url": url, "key": key })).await?;
        let existing = if key.is_none() { self.taps_for_site(&url).await } else { vec![] };
        if !existing.is_empty() {
            findings["taps"] = json!(existing);
        }
        Ok(findings)
    }

    /// Drafts a tap from a URL, verifies it and saves it. Returns the result of `save`, with a sample of the rows and
    /// the names of any secrets that were stored.
    pub async fn forge(&self, url: &str, site: &str, name: &str) -> Result<Value> {
        self.draft(site, name, "")?;
        let url = parse_user_url(url)?;
        let credentials = Credentials::from_url(&url, site, name, &self.runner.home)?;
        let findings = self
            .run_inspect(json!({ "url": url, "site": site, "name": name, "secret_prefix": credentials.prefix }))
            .await?;
        if findings["login"] == "required" {
            return Err(Error::new(Code::LoginRequired, format!("{} asks for a sign-in", tap_net::display_url(&url))));
        }
        let Some(draft) = findings["draft"].as_str() else {
            return Err(Error::new(
                Code::Empty,
                "the page holds no list, table, feed or data that a tap could be drafted from",
            )
            .hint(
                "`tap forge inspect URL` shows what it does hold. Write the tap by hand, then `tap forge save` it.",
            ));
        };
        let file = self.draft(site, name, draft)?;
        let secrets = credentials.secret_args(&self.runner.load(file.clone()).await?.manifest);
        let verified = self.verify_tap(file, secrets.clone(), None).await?;
        let mut saved = self.save(site, name, draft, secrets.clone()).await?;
        if !secrets.is_empty() {
            credentials::save_secrets(&self.runner.home, site, &secrets)?;
            saved["secrets"] = json!(secrets.keys().collect::<Vec<_>>());
        }
        saved["sample"] = verified["sample"].clone();
        Ok(saved)
    }

    async fn run_inspect(&self, args: Value) -> Result<Value> {
        let Value::Object(args) = args else { unreachable!("the arguments are an object") };
        let options = Options { purpose: Purpose::Explore, ..self.available_options() };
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
