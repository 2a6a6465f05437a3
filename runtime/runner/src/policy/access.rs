//! An installed tap gets nothing of the user's unasked: no login, no secret, and no rows of another source's tap.
//!
//! With no grant for a login it runs as a guest, so a public tap on a public site meets no question. All that is known to
//! be needed is asked for at once, before the tap starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use tap_base::text::shell_word;
use tap_base::{Code, Error, Result};
use tap_daemon::{BrowserHandle, BrowserKind, Guest};
use tap_http::Tab;
use tap_library::{Secrets, TapFile};
use tap_net::{Hosts, WithheldLogins};

use crate::check::verdict::RunOutput;
use crate::log::LogGuard;
use crate::manifest::args;
use crate::policy::allowlist::own_hosts;
use crate::policy::requirements::{Requirements, is_same, secrets_taken, shares_grants, sites_of};
use crate::run::context::RunContext;
use crate::{Answer, Asset, Dialect, Grants, Intent, Options, Question, Runner, Runtime, Tap};

/// What an installed tap has been granted for one run, which the taps that share its grants have too.
pub struct Access {
    file: TapFile,
    runner: Arc<Runner>,
    /// Those of its hosts that only this run's arguments give it.
    from_args: BTreeSet<String>,
    /// The sites that have a login. Nothing in the user's own browser, where any may.
    known_logins: Option<Vec<String>>,
    state: Mutex<State>,
}

struct State {
    wants: Requirements,
    granted: BTreeSet<Asset>,
    /// A refusal stands even if the tap catches it.
    refusal: Option<Error>,
}

impl Access {
    fn lacking(&self, assets: BTreeSet<Asset>) -> BTreeSet<Asset> {
        let granted = &self.state.lock().granted;
        let covers = |has: &Asset, asset: &Asset| {
            is_same(has, asset) || matches!((has, asset), (Asset::Login(site), Asset::Login(_)) if site == "*")
        };
        assets.into_iter().filter(|asset| !granted.iter().any(|has| covers(has, asset))).collect()
    }

    fn withheld_logins(&self) -> BTreeSet<Asset> {
        let wants = self.state.lock().wants.clone();
        if wants.may_use_browser { self.lacking(wants.logins(self.known_logins.as_deref())) } else { BTreeSet::new() }
    }

    fn granted_logins(&self) -> Vec<String> {
        let site = |asset: &Asset| if let Asset::Login(site) = asset { Some(site.clone()) } else { None };
        self.state.lock().granted.iter().filter_map(site).collect()
    }

    /// The tap, as `tap allow` takes it.
    fn target(&self) -> String {
        self.runner.library.target(&self.file)
    }

    fn command(&self, assets: &BTreeSet<Asset>, with_write: bool) -> String {
        let hosts = self.from_args.iter().map(|host| format!(" {}", shell_word(host)));
        let flags = assets.iter().map(Asset::parts).map(|(kind, name)| format!(" --{kind} {}", shell_word(name)));
        let rest: String = hosts.chain(flags).chain(with_write.then(|| " --write".into())).collect();
        format!("`tap allow {}{rest}`", shell_word(&self.target()))
    }

    fn denial(&self, assets: &BTreeSet<Asset>, with_write: bool) -> Error {
        let question = Question::assets(&self.file, assets, &self.state.lock().wants.hosts, None);
        Error::new(Code::Denied, format!("{} That has not been granted", question.statement()))
            .hint(format!("The user can grant it with {}.", self.command(assets, with_write)))
    }

    /// Keeps a tap that has some of the user's logins from the rest.
    pub fn limit(&self, hosts: Hosts, browser: &BrowserHandle) -> Hosts {
        let granted = self.granted_logins();
        if browser.is_guest() || granted.iter().any(|site| site == "*") {
            return hosts;
        }
        hosts.withholding(WithheldLogins { sites: self.known_logins.clone(), granted, target: self.target() })
    }
}

impl RunContext {
    /// Runs an installed tap that no other has called, or that another source's has.
    pub(crate) async fn run_installed(
        &self,
        tap: &Tap,
        given: Map<String, Value>,
        rows: Option<Value>,
        logged: &LogGuard<'_>,
    ) -> Result<RunOutput> {
        let args = args::resolve(&tap.manifest, &tap.file, given.clone(), None)?;
        let access = Arc::new(self.access_of(tap, &given).await?);
        let mut frame = Self { access: Some(access.clone()), ..self.clone() };
        let wanted = access.state.lock().wants.existing(&Secrets::of(&self.runner.home))?;
        let (mut needed, write) = (access.lacking(wanted), self.write_question(tap, &args)?);
        // Whatever else it is asked for, its logins are in the same question.
        if !needed.is_empty() || needs_login(tap) || (write.is_some() && self.options.consent.prompter.is_some()) {
            needed.extend(access.withheld_logins());
        }
        if !needed.is_empty() {
            frame.consented |= write.is_some();
            self.ask_for(&access, needed, write).await?;
        }
        let (outcome, refused_guest) = frame.run_with_access(tap, given.clone(), rows.clone(), logged).await;
        let is_turned_away = |error: &Error| {
            error.code == Code::LoginRequired || error.status == Some(403) && error.code == Code::HttpStatus
        };
        let mut withheld = access.withheld_logins();
        if withheld.is_empty() && refused_guest.is_some() {
            withheld = access.state.lock().wants.logins(None);
        }
        let cause = refused_guest.or(outcome.as_ref().err().filter(|error| is_turned_away(error)).cloned());
        let Some(cause) = cause.filter(|_| !withheld.is_empty()) else {
            return self.tell_of_guest(&access, tap, outcome).await;
        };
        let explain = |error: Error| Error { steps: vec![format!("without it: {cause}")], ..error };
        if tap.manifest.intent == Intent::Write || self.write_log.has_begun() {
            return Err(explain(access.denial(&withheld, false)));
        }
        self.ask_for(&access, withheld, None).await.map_err(explain)?;
        self.options.tape.iter().filter(|_| self.callers.is_empty()).for_each(|tape| tape.rewind());
        frame.run_with_access(&Tap::load(tap.file.clone()).await?, given, rows, logged).await.0
    }

    async fn access_of(&self, tap: &Tap, given: &Map<String, Value>) -> Result<Access> {
        let (Tap { file, manifest, .. }, home) = (tap, &self.runner.home);
        let mut wants = self.runner.wants(file, manifest, given).await;
        let from_args: BTreeSet<_> = self.hosts_from_args(tap, given).difference(&wants.hosts).cloned().collect();
        wants.hosts.extend(from_args.clone());
        wants.may_use_browser =
            self.options.runtime != Runtime::Http && (wants.may_use_browser || self.options.insists_on_browser());
        let grants = Grants::read(home)?;
        let granted = grants.assets_of(&file.full_id(), &wants.hosts);
        wants.hosts.extend(grants.hosts.get(&file.full_id()).into_iter().flatten().cloned());
        let known_logins = match self.options.place(home)? {
            BrowserKind::Own => Some(sites_of(self.options.profile(home)?.logins()?)),
            _ => None,
        };
        let state = State { wants, granted, refusal: None }.into();
        Ok(Access { file: file.clone(), runner: self.runner.clone(), from_args, known_logins, state })
    }

    async fn ask_for(&self, access: &Access, assets: BTreeSet<Asset>, write: Option<Question>) -> Result<()> {
        let (id, hosts) = (access.file.full_id(), access.state.lock().wants.hosts.clone());
        let consent = &self.options.consent;
        // Over MCP a question may start the call again.
        let may_ask = !(consent.agent && (self.write_log.has_begun() || (self.consented && !self.callers.is_empty())));
        let question = Question::assets(&access.file, &assets, &hosts, write.clone());
        match if may_ask { consent.ask(&question).await? } else { None } {
            None => return Err(access.denial(&assets, write.is_some())),
            Some(Answer::No) => {
                let message = format!("the user did not agree to {}", access.file.id());
                return Err(Error::new(Code::Denied, message).hint("It was given nothing of the user's."));
            }
            Some(Answer::Once) => {}
            Some(Answer::Always) => Grants::change(&self.runner.home, |grants| {
                grants.add_assets(&id, &assets, &hosts, false);
                if let Some(Question::Write { sha256, tap, .. }) = write {
                    grants.writes.insert(sha256, tap);
                }
            })?,
        }
        access.state.lock().granted.extend(assets);
        Ok(())
    }

    /// Beside the outcome comes the reason, if the tap could not run as a guest at all.
    async fn run_with_access(
        &self,
        tap: &Tap,
        given: Map<String, Value>,
        rows: Option<Value>,
        logged: &LogGuard<'_>,
    ) -> (Result<RunOutput>, Option<Error>) {
        let access = self.access.as_ref().expect("the caller has set it");
        let (outcome, refused_guest) = if access.granted_logins().is_empty() {
            let guest = Guest { source: tap.file.source.name().into(), caller_has_page: self.browser.has_page() };
            match self.apart(&tap.file, Some(guest)) {
                Ok(apart) => {
                    let outcome = apart.run_logged(tap, given, rows, logged).await;
                    (self.rejoin(&apart, tap, outcome).await, self.why_no_guest(&apart.browser))
                }
                Err(error) => (Err(error), None),
            }
        } else {
            (self.run_logged(tap, given, rows, logged).await, None)
        };
        (access.state.lock().refusal.take().map_or(outcome, Err), refused_guest)
    }

    fn why_no_guest(&self, browser: &BrowserHandle) -> Option<Error> {
        let lacks_browser = || browser.is_wanted().then(|| browser.can_open().err()).flatten();
        browser.refused_guest().or_else(|| lacks_browser().filter(|_| self.browser.place == BrowserKind::Extension))
    }

    /// This frame with tabs of its own, for a tap that must not share its caller's cookies.
    fn apart(&self, file: &TapFile, guest: Option<Guest>) -> Result<Self> {
        // The caller holds the session's tab.
        let is_first = self.callers.is_empty();
        let (session, named) =
            (self.options.session.clone().filter(|_| is_first), self.options.tab.clone().filter(|_| is_first));
        let (options, tab) = (Options { session, tab: named, ..self.options.clone() }, Arc::<Tab>::default());
        if guest.is_some() {
            tab.show_page_of(&self.tab);
        }
        let browser =
            Arc::new(options.browser_for(&self.runner.home, [&file.site, &file.name], tab.jar.clone(), guest)?);
        self.browsers().push(browser.clone());
        Ok(Self { browser, tab, ..self.clone() })
    }

    /// Gives back the tabs that `apart` made. A guest's caller goes on from the address where the guest ended.
    async fn rejoin(&self, apart: &Self, tap: &Tap, outcome: Result<RunOutput>) -> Result<RunOutput> {
        if apart.browser.is_guest() && !self.callers.is_empty() {
            self.tab.show_page_of(&apart.tab);
            self.browser
                .leave_at(apart.browser.location().await.or(apart.tab.url().filter(|_| !self.browser.has_page())));
        }
        let keep = outcome.is_ok() && tap.manifest.entry == Dialect::Run && !self.options.tidies;
        let history = apart.release(keep).await;
        let mut accepted = outcome?;
        accepted.warnings.extend(history);
        Ok(accepted)
    }

    /// A guest's rows may not be those that the user would see.
    async fn tell_of_guest(&self, access: &Access, tap: &Tap, mut outcome: Result<RunOutput>) -> Result<RunOutput> {
        let withheld = access.withheld_logins();
        let has_login = match self.browser.place {
            _ if withheld.is_empty() => false,
            BrowserKind::Own => true,
            BrowserKind::Extension => self.browser.has_login_for(None, &self.hosts_of(tap, &Map::new())?).await,
            BrowserKind::Remote => !outcome.as_ref().is_ok_and(|accepted| accepted.runtime == "http"),
        };
        if has_login {
            let notice = format!("it ran without your login. {} grants that", access.command(&withheld, false));
            match &mut outcome {
                Ok(accepted) => accepted.warnings.push(notice),
                Err(error) if error.code.is_symptom() || error.code == Code::HttpStatus => error.steps.push(notice),
                Err(_) => {}
            }
        }
        outcome
    }

    /// Runs a tap that another has called. One that an installed tap calls may need a grant that was not foreseen.
    pub(crate) async fn run_called(&self, tap: &Tap, args: Map<String, Value>) -> Result<RunOutput> {
        let Some(access) = &self.access else { return self.run(tap, args, None).await };
        let Tap { file, manifest, .. } = tap;
        let (is_own, hosts) = (shares_grants(&access.file, file), own_hosts(file, manifest));
        let mut wants = Requirements::default();
        if is_own {
            wants.assets = secrets_taken(file, manifest, &args);
        }
        // It could hand what it has been granted to a tap that reaches further.
        let widens = {
            let state = access.state.lock();
            file.source.is_installed() && !state.granted.is_empty() && !hosts.is_subset(&state.wants.hosts)
        };
        wants.assets.extend((!is_own || widens).then(|| Asset::Tap(file.full_id())));
        if !file.source.is_editable() {
            access.state.lock().wants.hosts.extend(hosts);
        }
        let needed = access.lacking(wants.existing(&Secrets::of(&self.runner.home))?);
        if !needed.is_empty() {
            self.ask_for(access, needed, None)
                .await
                .inspect_err(|error| access.state.lock().refusal = Some(error.clone()))?;
        }
        if is_own {
            return self.run(tap, args, None).await;
        }
        let apart = Self { access: None, ..self.apart(file, None)? };
        self.rejoin(&apart, tap, apart.run(tap, args, None).await).await
    }
}

/// A write that a guest made would be someone else's.
fn needs_login(Tap { manifest, .. }: &Tap) -> bool {
    let says_write = manifest.intent == Intent::Write && (manifest.declares("intent") || manifest.declares("access"));
    says_write || manifest.health.requires_auth || manifest.needs.iter().flatten().any(|need| need == "login")
}
