//! `tap login --user`: signs in with no window. `js/sign-in.tap.js` works the form.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::{Code, Error, Result, register_secret};
use tap_daemon::{Login, LoginExport, Request, SignIn};
use tap_library::{Secrets, TapFile, store};
use tap_net::{display_url, site_of};
use tap_runner::{Consent, Options, Purpose, RunRequest, RuntimeName, Target};
use url::Url;

use crate::Logins;

static MODULES: Dir = include_dir!("$CARGO_MANIFEST_DIR/js");
/// The site that passwords are kept under. No tap can have it, so none can ask for one.
const SECRET_SITE: &str = "@login";

pub struct Credentials {
    pub user: String,
    pub password: String,
}

/// Asks the user for a one-time code.
pub type AskForCode = fn() -> Result<String>;

/// One try at a sign-in.
pub(crate) struct Attempt<'a> {
    pub url: &'a Url,
    pub credentials: &'a Credentials,
    /// The only origin that may be given the password, where one is known.
    pub form_origin: Option<&'a str>,
    pub ask_for_code: Option<AskForCode>,
    /// Whether a login that still holds is replaced.
    pub replaces: bool,
}

/// The row of `js/sign-in.tap.js`.
#[derive(Deserialize)]
struct Progress {
    state: State,
    /// The origin of the form, and that of the page which showed the signs.
    origin: Option<String>,
    home: Option<String>,
    #[serde(default)]
    origins: Vec<String>,
    #[serde(default)]
    signs: Value,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum State {
    NoForm,
    NeedsCode,
    SignedIn,
}

impl Logins<'_> {
    /// Signs in, and returns the site. With `remember`, the password is kept as a secret.
    pub async fn sign_in_as(
        &self,
        url: &Url,
        credentials: &Credentials,
        remember: bool,
        ask_for_code: Option<AskForCode>,
    ) -> Result<String> {
        let site = site_of(url);
        let _lock = self.lock(&site).await?;
        let attempt = Attempt { url, credentials, form_origin: None, ask_for_code, replaces: true };
        let sign_in = self.attempt(&attempt).await?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("{} has no sign-in form, and no button for one", display_url(url)))
                .hint("Give the address of the form. `tap login URL` without --user opens a window.")
        })?;
        self.forget_sign_in(&site)?;
        if remember {
            Secrets::of(&self.runner.home).set(SECRET_SITE, &self.secret_name(&site)?, &credentials.password)?;
        }
        self.profile()?.set_sign_in(&site, Some(SignIn { is_remembered: remember, ..sign_in })).map(|()| site)
    }

    /// Signs in and saves the login. Returns `None` if the page offers no way to.
    pub(crate) async fn attempt(&self, attempt: &Attempt<'_>) -> Result<Option<SignIn>> {
        let (url, site) = (attempt.url, site_of(attempt.url));
        let mut progress = self.work_form(attempt).await?;
        // A site hides its form from one who is signed in, perhaps as another user.
        if progress.state == State::NoForm
            && attempt.replaces
            && self.profile()?.logins()?.iter().any(|it| it.site == site)
        {
            let old: LoginExport = self.ask(Request::Export(Some(site.clone()))).await?;
            self.ask::<Value>(Request::Forget(site.clone())).await?;
            let second = self.work_form(attempt).await;
            if !second.as_ref().is_ok_and(|progress| progress.state == State::SignedIn) {
                self.import(old).await?;
            }
            progress = second?;
        }
        let Progress { state: State::SignedIn, origin, home, mut origins, signs } = progress else { return Ok(None) };
        origins.retain(|origin| origin.starts_with("http"));
        self.profile()?.save_login(Login::new(url, origins))?;
        Ok(Some(SignIn {
            site,
            url: url.clone(),
            user: attempt.credentials.user.clone(),
            form_origin: origin.unwrap_or_default(),
            origin: home.unwrap_or_default(),
            signs,
            is_remembered: false,
            refusal: None,
            at: jiff::Timestamp::now().as_millisecond(),
        }))
    }

    /// The tab is a session's, so that it waits while the user looks for a code.
    async fn work_form(&self, attempt: &Attempt<'_>) -> Result<Progress> {
        static SESSIONS: AtomicUsize = AtomicUsize::new(0);
        self.own_browser(self.options.target.clone())?;
        let session = format!("login-{}-{}", std::process::id(), SESSIONS.fetch_add(1, Ordering::Relaxed));
        let lock_path = self.runner.home.daemon().join(format!("{session}.lock"));
        let _lock = store::lock(&lock_path)?;
        let target = Target {
            runtime: RuntimeName::Chrome,
            session: Some(session),
            session_lock: Some(lock_path),
            ..self.options.target.clone()
        };
        let consent = Consent { yes: true, ..Consent::default() };
        let options =
            Options { target, consent, purpose: Purpose::Explore, timeout: self.options.timeout, ..Options::default() };
        let progress = self.run_steps(attempt, &options).await;
        options.tabs(&self.runner.home, "login", "close")?.browser.close_session().await?;
        progress
    }

    async fn run_steps(&self, attempt: &Attempt<'_>, options: &Options) -> Result<Progress> {
        let Credentials { user, password } = attempt.credentials;
        register_secret(password);
        let run = async |code: Option<String>, origin: Option<&str>| {
            let args =
                json!({ "url": attempt.url, "user": user, "password": password, "code": code, "origin": origin });
            let args = serde_json::from_value(args).expect("it is an object");
            let tap = self
                .runner
                .load(TapFile::command("login", "sign-in", "services/logins/js/sign-in.tap.js", read))
                .await?;
            let request = RunRequest { args, options: options.clone(), ..RunRequest::default() };
            let row = self.runner.run(tap, request).await?.rows.pop().unwrap_or_default();
            Ok::<Progress, Error>(serde_json::from_value(row.into()).expect("the tap gives such a row"))
        };
        let first = run(None, attempt.form_origin).await?;
        if first.state != State::NeedsCode {
            return Ok(first);
        }
        let Some(ask_for_code) = attempt.ask_for_code else {
            return Err(Error::new(
                Code::LoginRequired,
                "the site asks for a one-time code, and there is no terminal to ask at",
            )
            .hint("Run `tap login` at a terminal, or sign in elsewhere and use `tap login import`."));
        };
        let code = tokio::task::spawn_blocking(ask_for_code).await.expect("asking does not panic")?;
        let second = run(Some(code), first.origin.as_deref()).await?;
        Ok(Progress { origins: [first.origins, second.origins].concat(), ..second })
    }

    /// Waits until no other process or task is signing in to the site.
    pub(crate) async fn lock(&self, site: &str) -> Result<File> {
        let path = self.profile()?.folder().join(format!("{}.lock", self.secret_name(site)?));
        tokio::task::spawn_blocking(move || store::lock(&path)).await.expect("locking does not panic")
    }

    /// The store folds `-` and `_`, so two sites or profiles are kept apart by a hash.
    fn secret_name(&self, site: &str) -> Result<String> {
        let hash = tap_library::sha256(format!("{}/{site}", self.profile()?.name));
        Ok(format!("{}.{}", site.replace(|c: char| !c.is_alphanumeric(), "."), &hash[..8]))
    }

    pub(crate) fn remembered_password(&self, site: &str) -> Result<Option<String>> {
        Secrets::of(&self.runner.home).get(SECRET_SITE, &self.secret_name(site)?)
    }

    pub(crate) fn forget_sign_in(&self, site: &str) -> Result<()> {
        if self.profile()?.sign_ins()?.iter().any(|sign_in| sign_in.site == site) {
            Secrets::of(&self.runner.home).remove(SECRET_SITE, &self.secret_name(site)?)?;
            self.profile()?.set_sign_in(site, None)?;
        }
        Ok(())
    }
}

fn read(path: &str) -> Option<&'static str> {
    tap_engine::stdlib_source(path)
        .or_else(|| MODULES.get_file(path.strip_prefix("services/logins/js/")?)?.contents_utf8())
}
