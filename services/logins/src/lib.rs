//! Signing in, at a browser's window or with a password, and moving logins between machines.

mod password;
mod renewal;

use std::sync::Arc;

pub use password::{AskForCode, Credentials};
pub use renewal::Renewer;
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_daemon::{BrowserRuntime, Login, LoginExport, Profile, Request};
use tap_kernel::Runtime;
use tap_net::{site_of, wall};
use tap_runner::{Options, Runner, RuntimeName, TabsConfig, Target};
use url::Url;

/// The logins of the profile that the options name.
pub struct Logins<'a> {
    pub runner: &'a Arc<Runner>,
    pub options: &'a Options,
}

impl Logins<'_> {
    /// Opens a window, and waits until the user closes it or `done` resolves.
    pub async fn sign_in(&self, url: &Url, done: impl Future<Output = ()>) -> Result<Login> {
        let browser = self.own_browser(Target { headed: true, ..self.options.target.clone() })?;
        browser.open_for_person(url, done, self.options.timeout).await?;
        let login: Login = browser.connect().await?.ask(Request::FinishLogin(url.clone())).await?;
        browser.release(false).await?;
        self.check_login(url).await?;
        self.forget_sign_in(&login.site)?;
        self.profile()?.save_login(Login::clone(&login)).map(|()| login)
    }

    /// Fails if the page still leads to a sign-in form, which shows that the user is not signed in.
    async fn check_login(&self, url: &Url) -> Result<()> {
        let browser = self.own_browser(self.options.target.clone())?;
        let page = browser.visit(url).await?;
        browser.release(false).await?;
        match page.and_then(|page| wall::likely(&page.head, &page.html, &self.options.limits())) {
            Some(wall) if wall.code == Code::LoginRequired => {
                Err(wall.hint("The sign-in was not finished. Run `tap login` again."))
            }
            _ => Ok(()),
        }
    }

    /// Exports one site's login, or with no site, every login in the profile.
    pub async fn export(&self, site: Option<&str>) -> Result<LoginExport> {
        let site = match site {
            Some(site) => Some(self.login_site(site).await?),
            None => None,
        };
        self.ask(Request::Export(site)).await
    }

    /// Imports logins, and returns the number of cookies that the browser refused.
    pub async fn import(&self, logins: LoginExport) -> Result<usize> {
        self.ask(Request::Import(logins)).await
    }

    /// Deletes a site's login and any remembered password, and returns the site's name.
    pub async fn forget(&self, site: &str) -> Result<String> {
        let site = self.login_site(site).await?;
        self.forget_sign_in(&site)?;
        self.ask::<Value>(Request::Forget(site.clone())).await.map(|_| site)
    }

    fn profile(&self) -> Result<Profile> {
        self.options.target.profile(&self.runner.home)
    }

    async fn login_site(&self, site_or_page: &str) -> Result<String> {
        let known = self.profile()?.logins()?.into_iter().find(|login| login.site.eq_ignore_ascii_case(site_or_page));
        match known {
            Some(login) => Ok(login.site),
            None => Ok(site_of(&self.runner.login_page(site_or_page).await?)),
        }
    }

    async fn ask<T: serde::de::DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.own_browser(self.options.target.clone())?.connect().await?.ask(request).await
    }

    /// Returns tap's own Chrome, or fails if the target is any other browser.
    fn own_browser(&self, target: Target) -> Result<BrowserRuntime> {
        if target.cdp.is_some() || !matches!(target.runtime, RuntimeName::Auto | RuntimeName::Chrome) {
            return Err(Error::new(Code::Usage, "logins are kept only in tap's own Chrome")
                .hint("In another browser, sign in as you always do."));
        }
        let target = &Target { session: None, runtime: RuntimeName::Chrome, ..target };
        TabsConfig { target, ..self.options.tabs_config(&self.runner.home, "", "") }.chromium()
    }
}
