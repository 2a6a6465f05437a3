//! `inspect`, and the forge with no agent: inspect, verify and save in one.

use serde_json::{Value, json};
use tap_base::{Code, Error, Result};
use tap_net::{parse_user_url, site_of};
use tap_runner::{Options, Purpose};
use url::Url;

use crate::Forge;
use crate::credentials::{self, Credentials};

impl Forge {
    /// With a key, the detail of that one finding.
    pub async fn inspect(&self, url: &str, key: Option<&str>) -> Result<Value> {
        let url = parse_user_url(url)?;
        let mut found = self.look(json!({ "url": url, "key": key })).await?;
        let existing = if key.is_none() { self.taps_of(&url).await } else { vec![] };
        if !existing.is_empty() {
            found["taps"] = json!(existing);
        }
        Ok(found)
    }

    /// Gives what `save` gives, with the code and a sample of the rows.
    pub async fn forge(&self, url: &str, site: &str, name: &str) -> Result<Value> {
        self.draft(site, name, "")?;
        let url = parse_user_url(url)?;
        let credentials = Credentials::in_address(&url, site, name, &self.runner.home)?;
        let found =
            self.look(json!({ "url": url, "site": site, "name": name, "secret_prefix": credentials.prefix })).await?;
        if found["login"] == "required" {
            return Err(Error::new(Code::LoginRequired, format!("{} asks for a sign-in", tap_net::display_url(&url))));
        }
        let Some(draft) = found["draft"].as_str() else {
            return Err(Error::new(
                Code::Empty,
                "the page holds no list, table, feed or data that a tap could be drafted from",
            )
            .hint(
                "`tap forge inspect URL` shows what it does hold. Write the tap by hand, then `tap forge save` it.",
            ));
        };
        let file = self.draft(site, name, draft)?;
        let secrets = credentials.taken_by(&self.runner.load(file.clone()).await?.manifest);
        let verified = self.verify_tap(file, secrets.clone(), None).await?;
        let mut saved = self.save(site, name, draft, secrets.clone()).await?;
        if !secrets.is_empty() {
            credentials::keep(&self.runner.home, site, &secrets)?;
            saved["secrets"] = json!(secrets.keys().collect::<Vec<_>>());
        }
        saved["sample"] = verified["sample"].clone();
        Ok(saved)
    }

    async fn look(&self, args: Value) -> Result<Value> {
        let Value::Object(args) = args else { unreachable!("the arguments are an object") };
        let options = Options { purpose: Purpose::Explore, ..self.at_hand() };
        let (outcome, page) = self.observe(self.runner.load(crate::scripts::inspect()).await?, args, options).await;
        // A sign-in form is a finding. A challenge or an error page is not the page.
        let fault = page.and_then(|it| {
            tap_net::wall::certain(&it.head, &it.html, &self.options.limits()).or(it.head.status_error())
        });
        match (fault, outcome) {
            (Some(fault), Ok(mut report)) if fault.code == Code::LoginRequired => {
                let mut found = report.rows.pop().unwrap_or_default();
                found.retain(|name, _| ["url", "title", "status", "runtime", "forms"].contains(&name.as_str()));
                found.extend([("login".into(), json!("required")), ("hint".into(), json!(fault.hint))]);
                Ok(found.into())
            }
            (Some(fault), _) => Err(fault),
            (None, outcome) => Ok(outcome?.rows.pop().unwrap_or_default().into()),
        }
    }

    /// A few of the taps that serve the URL's site.
    async fn taps_of(&self, url: &Url) -> Vec<String> {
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
            .take(8)
            .collect()
    }
}
