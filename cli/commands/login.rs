//! `tap login`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};
use serde_json::json;
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_daemon::{LoginExport, Profile};
use tap_library::store;
use tap_logins::{AskForCode, Credentials};
use tap_runner::{Report, Runner};

use crate::flags::SharedFlags;
use crate::input;
use crate::output::Output;
use crate::terminal::wait_for_enter;

#[derive(Args)]
#[command(arg_required_else_help = true)]
pub struct Login {
    /// A site that has taps, or an address
    place: Option<String>,
    /// Sign in as this user, with no window
    #[arg(long, value_name = "NAME", requires = "place", value_parser = NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// Read the password from standard input. Without this, it is asked for at the terminal
    #[arg(long, requires = "user")]
    password_stdin: bool,
    /// Keep the password as a secret, and sign in again when a read finds that the login has ended
    #[arg(long, requires = "user")]
    remember: bool,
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
    /// Remove a site's cookies and storage, and any remembered password
    Forget { site: String },
}

pub async fn run(
    Login { place, user, password_stdin, remember, action }: Login,
    shared: &SharedFlags,
    output: &Output,
) -> Result<()> {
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
            let export = logins.export(site.as_deref()).await?;
            if let Some(skipped) = export.skipped {
                output.warn(&format!(
                    "IndexedDB has {} that cannot be copied, or in too large a store",
                    count(skipped, "record")
                ));
            }
            let text = store::render(&export);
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
            let site = match user {
                Some(user) => {
                    let credentials = Credentials { user, password: read_password(password_stdin)? };
                    let ask_for_code =
                        std::io::stderr().is_terminal().then_some((|| ask("One-time code: ")) as AskForCode);
                    logins.sign_in_as(&url, &credentials, remember, ask_for_code).await?
                }
                None => logins.sign_in(&url, wait_for_enter("Sign in", output)).await?.site,
            };
            output.report(&status(&current_profile()?, Some(&site), shared)?)
        }
        (None, None) => Err(Error::new(Code::Usage, "name the site to sign in to").hint("As in `tap login github`.")),
    }
}

/// A password is one line, and may begin or end with a space.
fn read_password(from_stdin: bool) -> Result<String> {
    let usage = |message| Err(Error::new(Code::Usage, message).hint("Pipe it in, as one line, with --password-stdin."));
    let text = match (from_stdin, std::io::stdin().is_terminal()) {
        (_, true) => ask("Password: ")?,
        (true, false) => input::text(None)?,
        (false, false) => return usage("there is no terminal to ask for the password at"),
    };
    match text.trim_matches(['\r', '\n']) {
        "" => usage("the password is empty"),
        lines if lines.contains('\n') => usage("the password has more than one line"),
        password => Ok(password.into()),
    }
}

fn ask(prompt: &str) -> Result<String> {
    rpassword::prompt_password(prompt).map_err(|error| Error::unreadable("the terminal", error))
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
