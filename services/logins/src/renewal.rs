//! Makes a remembered login again once it has ended.

use async_trait::async_trait;
use tap_base::text::shell_quote;
use tap_base::{Code, Error, Result};
use tap_daemon::SignIn;
use tap_runner::{EndedLogin, LoginRenewer, Runner};

use crate::Logins;
use crate::password::{Attempt, Credentials};

pub struct Renewer;

#[async_trait]
impl LoginRenewer for Renewer {
    async fn renew(&self, EndedLogin { options, site, run_began, is_certain }: EndedLogin<'_>) -> Result<bool> {
        let logins = Logins { runner: &Runner::new()?, options };
        let (_lock, profile) = (logins.lock(site).await?, logins.profile()?);
        let Some(known) = profile.sign_ins()?.into_iter().find(|sign_in| sign_in.site == site) else {
            return Ok(false);
        };
        if jiff::Timestamp::try_from(run_began).is_ok_and(|began| known.at > began.as_millisecond()) {
            return Ok(true);
        }
        if let Some(refusal) = &known.refusal {
            return Err(not_renewed(&known, refusal));
        }
        let Some(password) = logins.remembered_password(site)? else { return Ok(false) };
        tracing::info!("the login to {site} has ended, so it is made again");
        let attempt = Attempt {
            url: &known.url,
            credentials: &Credentials { user: known.user.clone(), password },
            form_origin: Some(&known.form_origin),
            ask_for_code: None,
            replaces: is_certain,
        };
        match logins.attempt(&attempt).await {
            Ok(Some(made)) => profile.set_sign_in(site, Some(SignIn { is_remembered: true, ..made })).map(|()| true),
            Ok(None) => Ok(false),
            // A job that runs every minute would soon lock the account with a password that has been changed.
            Err(error) if error.code == Code::LoginRequired => {
                profile.set_sign_in(site, Some(SignIn { refusal: Some(error.message.clone()), ..known.clone() }))?;
                Err(not_renewed(&known, &error.message))
            }
            Err(error) => {
                Err(Error { message: format!("the login has ended, and signing in again failed: {error}"), ..error })
            }
        }
    }
}

fn not_renewed(SignIn { site, url, user, .. }: &SignIn, why: &str) -> Error {
    let command =
        format!("tap login {} --user {} --remember", shell_quote(&tap_net::display_url(url)), shell_quote(user));
    Error::new(Code::LoginRequired, format!("the login to {site} has ended, and was not made again: {why}"))
        .hint(format!("The remembered password is not tried again. Run `{command}`."))
}
