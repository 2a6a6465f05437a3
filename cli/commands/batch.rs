//! `tap batch` and `tap worker`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_batch::{BrokerAuth, Counts, JobSettings, Reporter, ResultLine, Worker};
use tap_runner::Runner;

use crate::flags::SharedFlags;
use crate::input;
use crate::output::{BatchProgress, Format, Output};

#[derive(Args)]
pub struct Batch {
    /// One job a line, as {"id": 1, "tap": "site/name", "args": {}}; - is standard input
    #[arg(value_name = "JOBS.jsonl")]
    list: PathBuf,
    /// Forget an interrupted batch of this file, and run every job again
    #[arg(long)]
    restart: bool,
    /// Hand the jobs to the workers of this NATS server
    #[arg(long, value_name = "URL")]
    queue: Option<String>,
    #[command(flatten)]
    flags: WorkerFlags,
}

#[derive(Args)]
pub struct WorkerArgs {
    /// The NATS server to take jobs from, as nats://HOST:4222
    #[arg(long, value_name = "URL")]
    queue: String,
    #[command(flatten)]
    flags: WorkerFlags,
}

#[derive(Args)]
struct WorkerFlags {
    /// Jobs under way at once [default: 8 for each core, or 1 on a registered runtime; 1024 for a batch on a queue]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=4096))]
    jobs: Option<usize>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE", requires = "queue")]
    creds: Option<PathBuf>,
    /// The authority that signed the NATS server's certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "queue")]
    tls_ca: Option<PathBuf>,
    /// A certificate to show the NATS server, in PEM
    #[arg(long, value_name = "FILE", requires_all = ["queue", "tls_key"])]
    tls_cert: Option<PathBuf>,
    /// The key of that certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl WorkerFlags {
    fn broker_auth(&self, url: String) -> Result<BrokerAuth> {
        let creds = self.creds.as_deref().map(|path| input::text(Some(path))).transpose()?;
        Ok(BrokerAuth {
            url,
            creds,
            tls_ca: self.tls_ca.clone(),
            tls_identity: self.tls_cert.clone().zip(self.tls_key.clone()),
        })
    }
}

pub async fn batch(args: Batch, shared: &SharedFlags, output: &Output) -> Result<()> {
    let (options, Batch { list, restart, queue, flags }) = (shared.options(), args);
    if output.explicit_format().is_some_and(|format| !matches!(format, Format::Json | Format::Jsonl)) {
        return Err(Error::new(Code::Usage, "a batch prints only JSON Lines").hint("Leave out --format."));
    }
    if queue.is_some() {
        let browser_flags = [
            ("profile", options.target.profile.is_some()),
            ("cdp", options.target.cdp.is_some()),
            ("session", options.target.session.is_some()),
            ("headed", options.target.headed),
        ];
        refuse_flags(&browser_flags, "`tap worker`")?;
        if options.consent.yes {
            output.warn("--yes does not travel with a job: a worker writes only by its own --yes or grants");
        }
    }
    let (settings, queue) =
        (JobSettings::new(&options, shared.limit, shared.columns.clone()), queue.map(|url| flags.broker_auth(url)));
    let batch = tap_batch::Batch { list, settings, options, queue: queue.transpose()?, at_once: flags.jobs, restart };
    let mut reporter = ProgressReporter { output, progress: BatchProgress::new(), started: Instant::now() };
    let counts = batch.run(Runner::new()?, &mut reporter).await?;
    match counts {
        Counts { stopped_early: true, .. } => {}
        Counts { failed: 0, .. } => output.say(&reporter.describe(&counts)),
        Counts { failed, done, .. } => {
            return Err(Error::new(Code::JobsFailed, format!("{failed} of {} failed", count(done as usize, "job"))));
        }
    }
    Ok(())
}

pub async fn work(WorkerArgs { queue, flags }: WorkerArgs, shared: &SharedFlags, output: &Output) -> Result<()> {
    refuse_flags(&[("limit", shared.limit.is_some()), ("columns", shared.columns.is_some())], "`tap batch`")?;
    let worker = Worker::connect(&flags.broker_auth(queue)?, Runner::new()?, shared.options()).await?;
    let at_once = flags.jobs.unwrap_or_else(|| tap_batch::default_jobs(&shared.options().target.runtime));
    output.say(&format!("taking jobs from {}, {at_once} at once", worker.broker()));
    worker.serve(at_once).await
}

/// Fails if any of these flags was given. `owner` is the command that they belong to.
fn refuse_flags(flags: &[(&str, bool)], owner: &str) -> Result<()> {
    let Some((flag, _)) = flags.iter().find(|(_, given)| *given) else { return Ok(()) };
    Err(Error::new(Code::Usage, format!("--{flag} would have no effect here")).hint(format!("Give it to {owner}.")))
}

struct ProgressReporter<'a> {
    output: &'a Output,
    progress: BatchProgress,
    started: Instant,
}

impl ProgressReporter<'_> {
    fn describe(&self, Counts { done, failed, earlier, total, .. }: &Counts) -> String {
        let jobs = match total {
            Some(total) => format!("{done} of {}", count(*total as usize, "job")),
            None => count(*done as usize, "job"),
        };
        let suffix = |number: &u64, what| if *number > 0 { format!(", {number} {what}") } else { String::new() };
        let seconds = self.started.elapsed().as_secs_f64();
        format!("{jobs} done in {seconds:.1} s{}{}", suffix(failed, "failed"), suffix(earlier, "from before"))
    }
}

impl Reporter for ProgressReporter<'_> {
    fn result(&mut self, result: &ResultLine) -> Result<bool> {
        self.output.line(result)
    }

    fn progress(&mut self, counts: &Counts) {
        self.progress.show(&self.describe(counts));
    }

    fn notice(&mut self, text: &str) {
        self.output.say(text);
    }
}
