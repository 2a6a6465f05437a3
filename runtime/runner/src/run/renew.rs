//! Repeats a read that has met an ended login, once, after a remembered sign-in has been made again.

use std::sync::Arc;
use std::time::SystemTime;

use tap_base::{Code, Error, Result};
use tap_net::{Hosts, WriteLog, site_of};

use crate::manifest::fields::Intent;
use crate::options::{EndedLogin, RunRequest};
use crate::rows::report::Report;
use crate::runner::Runner;
use crate::tap::Tap;

impl Runner {
    pub(super) async fn run_one(self: &Arc<Self>, tap: Tap, mut request: RunRequest) -> Result<Report> {
        let options = &mut request.options;
        let may_repeat = tap.manifest.intent == Intent::Read && !options.is_replay() && !options.purpose.is_exploring();
        let Some(renewer) = options.renewer.clone().filter(|_| may_repeat) else {
            return self.run_once(tap, request).await;
        };
        let writes: Arc<WriteLog> = options.write_log.get_or_insert_default().clone();
        let (file, hosts, run_began) = (tap.file.clone(), tap.manifest.hosts.clone(), SystemTime::now());
        let error = match self.run_once(tap, request.clone()).await {
            Err(error) if error.code == Code::LoginRequired && !writes.has_begun() => error,
            outcome => return outcome,
        };
        let Some(site) = self.remembered_site(&request, &hosts, &error)? else { return Err(error) };
        let is_certain = !file.source.is_installed();
        if !renewer.renew(EndedLogin { options: &request.options, site: &site, run_began, is_certain }).await? {
            return Err(error);
        }
        if let Some(tape) = &request.options.tape {
            tape.rewind();
        }
        self.run_once(self.load(file).await?, request).await
    }

    /// The site with a remembered sign-in that the error names, or else that the tap's hosts do.
    fn remembered_site(&self, request: &RunRequest, hosts: &Hosts, error: &Error) -> Result<Option<String>> {
        let mut sign_ins = request.options.target.sign_ins(&self.home)?;
        sign_ins.retain(|sign_in| sign_in.is_remembered);
        let named = error.message.split_whitespace().filter_map(|word| word.parse().ok()).filter(url::Url::has_host);
        let named: Vec<_> = named.map(|url| site_of(&url)).collect();
        let sites = if named.is_empty() { hosts.sites().unwrap_or_default() } else { named };
        Ok(sites.into_iter().find(|site| sign_ins.iter().any(|sign_in| sign_in.site == *site)))
    }
}
