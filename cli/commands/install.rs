//! `tap install`, `tap update` and `tap remove`.

use clap::Args;
use serde_json::json;
use tap_base::Result;
use tap_base::text::count;
use tap_install::{InstallReport, Installer};
use tap_runner::Runner;

use crate::flags::SharedFlags;
use crate::output::Output;

#[derive(Args)]
pub struct Install {
    /// A git URL or a folder; without one, the community's taps
    origin: Option<String>,
    /// A branch, a tag or a commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// What to call the source [default: the last part of its address]
    #[arg(long, value_name = "SOURCE")]
    name: Option<String>,
}

#[derive(Args)]
pub struct Update {
    /// Without one, each that is installed
    source: Option<String>,
    /// Move the source to this branch, tag or commit
    #[arg(long = "ref", value_name = "REF", requires = "source")]
    reference: Option<String>,
    /// Take the installed files as they now are, with what was changed in them
    #[arg(long, conflicts_with = "reference")]
    accept: bool,
}

pub async fn install(
    Install { origin, reference, name }: Install,
    shared: &SharedFlags,
    output: &Output,
) -> Result<()> {
    let runner = Runner::new()?;
    let installer = Installer { runner: &runner, dry_run: shared.dry_run, progress: &|step| output.say(step) };
    let installed = installer.install(origin.as_deref(), reference.as_deref(), name.as_deref()).await?;
    warn_of_skipped_taps(&installed, output);
    for change in installed.changes.iter().filter(|change| change.new_write || !change.new_hosts.is_empty()) {
        let gains = [
            change.new_write.then(|| "write".into()),
            (!change.new_hosts.is_empty()).then(|| format!("reach {}", change.new_hosts.join(", "))),
        ];
        output.warn(&format!(
            "{} may now {}",
            change.tap,
            gains.into_iter().flatten().collect::<Vec<String>>().join(" and ")
        ));
    }
    let InstallReport { source, commit, reads, writes, failures, unsupported, .. } = installed;
    let counts = [reads + writes, reads, writes, failures.len(), unsupported.values().map(Vec::len).sum()];
    let [taps, read, write, failed, unsupported] = counts.map(Into::into);
    let columns = ["source", "commit", "taps", "read", "write", "failed", "unsupported"];
    output.report(&shared.table(columns, [[json!(source), json!(commit), taps, read, write, failed, unsupported]])?)
}

/// Updates one source or all of them. A source that fails does not stop the others.
pub async fn update(Update { source, reference, accept }: Update, shared: &SharedFlags, output: &Output) -> Result<()> {
    let runner = Runner::new()?;
    let installer = Installer { runner: &runner, dry_run: shared.dry_run, progress: &|step| output.say(step) };
    let names = source.map_or_else(|| runner.library.installed_names(), |name| vec![name]);
    if names.is_empty() {
        output.warn("no source is installed");
    }
    let (mut rows, mut outcome) = (vec![], Ok(()));
    for name in names {
        match installer.update(&name, reference.as_deref(), accept).await {
            Ok(installed) => {
                warn_of_skipped_taps(&installed, output);
                output.say(&format!("{name}: {}", count(installed.changes.len(), "change")));
                rows.extend(installed.changes.iter().map(|change| {
                    [
                        json!(name),
                        json!(change.tap),
                        json!(change.kind),
                        json!(change.new_write),
                        json!(change.new_hosts),
                    ]
                }));
            }
            Err(error) if outcome.is_ok() => outcome = Err(error),
            Err(error) => output.warn(&error.message),
        }
    }
    if outcome.is_ok() || !rows.is_empty() {
        output.report(&shared.table(["source", "tap", "change", "new_write", "new_hosts"], rows)?)?;
    }
    outcome
}

pub fn remove(source: &str, shared: &SharedFlags, output: &Output) -> Result<()> {
    tap_install::remove(&Runner::new()?.home, source)?;
    output.report(&shared.table(["removed"], [[json!(source)]])?)
}

fn warn_of_skipped_taps(installed: &InstallReport, output: &Output) {
    for (why, taps) in &installed.unsupported {
        output.warn(&format!("unsupported, as {why}: {}", taps.join(", ")));
    }
    for (path, why) in &installed.failures {
        output.warn(&format!("{path} does not load: {why}"));
    }
}
