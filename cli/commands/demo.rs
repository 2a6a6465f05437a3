//! `tap demo`.

use clap::Subcommand;
use tap_base::Result;
use tap_forge::demo::{Demo, DemoSite, PASSWORD, USER, demo};

use crate::output::Output;

#[derive(Subcommand)]
pub enum Action {
    /// Keep the site open on this machine, for the tutorial, until Ctrl-C
    Serve,
    /// Give the open site's lists another design, or the first one again
    Redesign,
    /// Lower two of the open site's prices
    Sale,
}

pub async fn run(action: Option<Action>, port: u16, output: &Output) -> Result<()> {
    match action {
        None => forge_and_run(output).await,
        Some(Action::Serve) => {
            let site = DemoSite::open(port).await?;
            output.say(&format!("The shop is open at {} until Ctrl-C. Sign in as {USER}, with {PASSWORD}", site.url));
            site.serve().await
        }
        Some(Action::Redesign) => output.text(&DemoSite::change(port, "redesign").await?),
        Some(Action::Sale) => output.text(&DemoSite::change(port, "sale").await?),
    }
}

/// The narration goes to standard error, so that the rows can be piped like any tap's.
async fn forge_and_run(output: &Output) -> Result<()> {
    let Demo { url, code, forged_in, report } = demo().await?;
    output.say(&format!(
        "A small shop, with its goods on three pages, is open at {url}\n\n$ tap forge {url} --as chandlery/products"
    ));
    output.say(&format!("Forged in {} ms, with no model:\n\n{code}\n$ tap chandlery products", forged_in.as_millis()));
    output.report(&report)?;
    output.say(&format!(
        "That run read every page in {} ms. Nothing was kept. Now follow docs/tutorial.md, or forge one of your own:",
        report.elapsed.as_millis()
    ));
    output.say("  tap forge https://news.ycombinator.com --as hn/front");
    Ok(())
}
