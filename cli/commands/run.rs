//! `tap <site> <name>` and `tap run`.

use std::io::IsTerminal;
use std::sync::Arc;

use serde_json::Value;
use tap_kernel::{Code, Error, Result};
use tap_library::TapFile;
use tap_runner::{Entry, Manifest, Order, Runner, parse_rows};

use crate::flags::Shared;
use crate::output::Output;
use crate::{help, input, words};

/// `before` are the flags in front of the tap's name, and `after` the words behind it.
pub async fn by_name(
    site: &str,
    name: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<()> {
    let runner = Runner::new()?;
    let file = runner.library.find(site, name, None)?;
    run(&runner, file, &format!("tap {site} {name}"), before, after, output).await
}

pub async fn by_target(target: &str, before: Vec<String>, after: Vec<String>, output: &mut Output) -> Result<()> {
    let runner = Runner::new()?;
    let file = runner.library.resolve(target)?;
    run(&runner, file, &format!("tap run {target}"), before, after, output).await
}

async fn run(
    runner: &Arc<Runner>,
    file: TapFile,
    invocation: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<()> {
    let tap = runner.load(file).await?;
    let Some(order) = order(&tap.manifest, invocation, before, after, output)? else { return Ok(()) };
    output.report(&runner.run(tap, order).await?)
}

/// Gives nothing if the words asked for help, which has then been printed.
pub fn order(
    manifest: &Manifest,
    invocation: &str,
    before: Vec<String>,
    after: Vec<String>,
    output: &mut Output,
) -> Result<Option<Order>> {
    let sorted = words::sort(after, manifest, &Shared::command())?;
    if sorted.help {
        return output.text(&help::render(invocation, manifest, &Shared::command())).map(|()| None);
    }
    let Some(shared) = Shared::parse(&[before, sorted.shared].concat(), output)? else { return Ok(None) };
    sorted.warnings.iter().for_each(|warning| output.warn(warning));
    let piped = manifest.entry == Entry::Transform && !sorted.args.contains_key("rows");
    let rows = piped.then(|| read_rows(output)).transpose()?;
    Ok(Some(Order { args: sorted.args, rows, options: shared.options(), columns: shared.columns, limit: shared.limit }))
}

fn read_rows(output: &Output) -> Result<Value> {
    if std::io::stdin().is_terminal() {
        return Err(Error::new(Code::Usage, "this tap reads rows from standard input")
            .hint("Pipe another tap into it, or give --rows with JSON."));
    }
    let text = input::text(None)?;
    if text.is_empty() {
        output.warn("standard input was empty");
    }
    parse_rows(&text)
}
