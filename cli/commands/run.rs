//! `tap <site> <name>` and `tap run`.

use std::io::{IsTerminal, Read};
use std::sync::Arc;

use clap::{Args, Command, FromArgMatches};
use serde_json::Value;
use tap_kernel::{Code, Error, Limits, Result};
use tap_library::TapFile;
use tap_runner::{Entry, Order, Runner, parse_rows};

use crate::flags::{self, Shared};
use crate::output::Output;
use crate::{help, words};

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
    let mut command = Shared::augment_args(Command::new("tap")).args_override_self(true);
    let sorted = words::sort(after, &tap.manifest, &command)?;
    if sorted.help {
        return output.text(&help::render(invocation, &tap.manifest, &command));
    }
    let Some(matches) = flags::parse(&mut command, &[before, sorted.shared].concat(), output)? else { return Ok(()) };
    let shared = Shared::from_arg_matches(&matches).expect("clap made these matches");
    output.configure(&shared);
    sorted.warnings.iter().for_each(|warning| output.warn(warning));
    let piped = tap.manifest.entry == Entry::Transform && !sorted.args.contains_key("rows");
    let rows = piped.then(|| read_rows(output)).transpose()?;
    let order =
        Order { args: sorted.args, rows, options: shared.options(), columns: shared.columns, limit: shared.limit };
    output.report(&runner.run(tap, order).await?)
}

fn read_rows(output: &Output) -> Result<Value> {
    let input = std::io::stdin().lock();
    if input.is_terminal() {
        return Err(Error::new(Code::Usage, "this tap reads rows from standard input")
            .hint("Pipe another tap into it, or give --rows with JSON."));
    }
    let (limit, mut bytes) = (Limits::default().input, vec![]);
    let read = input.take(limit.bytes() as u64 + 1).read_to_end(&mut bytes);
    read.map_err(|error| Error::new(Code::Usage, format!("cannot read standard input: {error}")))?;
    if bytes.len() > limit.bytes() {
        return Err(Error::new(Code::Limit, format!("standard input holds more than {limit}")));
    }
    if bytes.is_empty() {
        output.warn("standard input was empty");
    }
    parse_rows(&tap_kernel::text::decode(&bytes, "standard input")?)
}
