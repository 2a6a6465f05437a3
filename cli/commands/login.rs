//! `tap login`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_daemon::{LoginExport, Profile};
use tap_library::store;
use tap_runner::{Report, Runner};

use crate::flags::SharedFlags;
use crate::input;
use crate::output::Output;

#[derive(Args)]
#[command(arg_required_else_help = true)]
pub struct Login {
    /// A site that has taps, or an address
    place: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the logins
    Status,
    /// Print logins, to import on another machine. Whoever has them is signed in as you
    Export {
        /// Without one, all that the profile holds
        site: Option<String>,
        /// Write to this file, which only you can read
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Take in exported logins, Playwright's storage state, Cookie-Editor's JSON or a cookies.txt
    Import {
        /// Without one, standard input
        file: Option<PathBuf>,
    },
    /// Remove a site's cookies and local storage
    Forget { site: String },
}

pub async fn run(Login { place, action }: Login, shared: &SharedFlags, output: &Output) -> Result<()> {
    let (runner, options) = (Runner::new()?, shared.options());
    let logins = tap_logins::Logins { runner: &runner, options: &options };
    let current_profile = || options.target.profile(&runner.home).map(|profile| vec![profile]);
    match (action, place) {
        (Some(Action::Status), _) => {
            let profiles =
                if options.target.profile.is_some() { current_profile()? } else { Profile::all(&runner.home) };
            output.report(&status(&profiles, None, shared)?)
        }
        (Some(Action::Export { site, output: file }), _) => {
            let text = store::render(&logins.export(site.as_deref()).await?);
            file.map_or_else(|| output.raw(&text), |file| store::replace(&file, text.as_bytes()))
        }
        (Some(Action::Import { file }), _) => {
            if file.is_none() && std::io::stdin().is_terminal() {
                return Err(Error::new(Code::Usage, "there is nothing to import").hint("Name the file, or pipe it in."));
            }
            let export = LoginExport::parse(&input::text(file.as_deref())?)?;
            match logins.import(export).await? {
                0 => {}
                refused => output.warn(&format!("the browser refused {}", count(refused, "cookie"))),
            }
            output.report(&status(&current_profile()?, None, shared)?)
        }
        (Some(Action::Forget { site }), _) => {
            output.report(&shared.table(["forgotten"], [[json!(logins.forget(&site).await?)]])?)
        }
        (None, Some(place)) => {
            let url = runner.login_page(&place).await?;
            let login = logins.sign_in(&url, wait_for_enter(output)).await?;
            output.report(&status(&current_profile()?, Some(&login.site), shared)?)
        }
        (None, None) => Err(Error::new(Code::Usage, "name the site to sign in to").hint("As in `tap login github`.")),
    }
}

/// Prompts the user to sign in, and waits for Enter. With no terminal it never returns, so only closing the window ends
/// the sign-in.
async fn wait_for_enter(output: &Output) {
    if !std::io::stdin().is_terminal() {
        output.say("Sign in at the window that has opened, then close it.");
        return std::future::pending().await;
    }
    output.say("Sign in at the window that has opened, then close it or press Enter here.");
    _ = tokio::task::spawn_blocking(|| std::io::stdin().read_line(&mut String::new())).await;
}

/// Lists the stored logins. It does not check that a site still accepts them, which shows only when a tap runs.
fn status(profiles: &[Profile], site: Option<&str>, shared: &SharedFlags) -> Result<Report> {
    let mut rows = vec![];
    for profile in profiles {
        let cookies = profile.cookies()?;
        for login in profile.logins()?.iter().filter(|login| site.is_none_or(|site| site == login.site)) {
            let cookie_count = cookies.iter().filter(|cookie| login.owns_cookie(cookie)).count();
            rows.push([json!(login.site), json!(profile.name), json!(login.since), json!(cookie_count)]);
        }
    }
    shared.table(["site", "profile", "since", "cookies"], rows)
}
