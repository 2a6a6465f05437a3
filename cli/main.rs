//! The `tap` command. It parses the command line and prints results; the runner does the work.

mod argv;
mod commands;
mod flags;
mod help;
mod input;
mod manual;
mod mcp;
mod output;
mod runtime_flag;
mod settings;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use flags::SharedFlags;
use output::Output;
use tap_base::Result;

/// Forge once, run forever: websites as fast, typed commands.
#[derive(Parser)]
#[command(
    name = "tap",
    override_usage = "tap <SITE> <NAME> [--ARG VALUE]...\n       tap <SITE>\n       tap <COMMAND>",
    after_help = "Examples:\n  tap github trending --language rust\n  tap hn top --limit 5 -f json\n  tap hn search --help",
    args_override_self = true
)]
struct Cli {
    #[command(flatten)]
    shared: SharedFlags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run a tap by its name or its file
    Run {
        /// site/name, source:site/name, or the path of a .tap.js file; then the tap's arguments
        #[arg(required = true, value_name = "TAP")]
        words: Vec<String>,
    },
    /// List the taps, or those that mention every word
    List { words: Vec<String> },
    /// Give a page or a file as Markdown
    Read(commands::read::Read),
    /// Give a site's pages as Markdown, within bounds that you set
    Crawl(commands::read::Crawl),
    /// Run a list of jobs, here or on workers, and print each result as it comes
    Batch(commands::batch::Batch),
    /// Run the jobs that batches hand to a NATS server
    Worker(commands::batch::WorkerArgs),
    /// Install other people's taps: the community's, a git repository or a folder
    Install(commands::install::Install),
    /// Fetch installed sources again, and show what has changed
    Update(commands::install::Update),
    /// Remove an installed source
    Remove { source: String },
    /// Let a tap write unasked, or reach another host
    Allow(commands::trust::Allow),
    /// Keep the keys and tokens that taps take
    #[command(subcommand)]
    Secret(commands::trust::Secret),
    /// Show recent runs, without their values
    Logs(commands::trust::Logs),
    /// Print the completion script of a shell
    Completions(commands::completions::Completions),
    /// Forge a tap from a URL, or take the steps one by one
    Forge(commands::forge::ForgeArgs),
    /// Forge and run a tap on a small built-in site, with no network and no browser
    Demo {
        #[command(subcommand)]
        action: Option<commands::demo::Action>,
        /// The port of the site that `tap demo serve` keeps open
        #[arg(long, global = true, default_value_t = 18642)]
        port: u16,
    },
    /// Replay taps offline, against the replies that they were saved with
    Test {
        /// A site or site/name; without one, all your own
        tap: Option<String>,
    },
    /// Find a broken tap's data on its changed page, and save the tap if that is sure
    Repair {
        /// site/name, or the path of a .tap.js file
        tap: String,
    },
    /// Check the installation, and run taps live to see which have broken. --repair repairs those
    Doctor {
        /// A site or site/name; without one, your own and the built-in ones
        tap: Option<String>,
    },
    /// Serve taps and the forge to an agent, over MCP on standard input and output
    Mcp {
        /// Grant the agent a site: its taps that write, and the agent's own scripts beside your login there
        #[arg(long, value_name = "SITE", value_delimiter = ',')]
        allow: Vec<String>,
        /// Print the entry for a host's configuration, with the variables of this shell that the server needs
        #[arg(long)]
        print_config: bool,
    },
    /// Act on a tab from the shell: nav, click, type, eval and the rest
    #[command(disable_help_flag = true)]
    Page {
        operation: Option<String>,
        #[arg(short, long)]
        help: bool,
    },
    /// Sign in to a site once, for every later run
    Login(commands::login::Login),
    /// Run taps in your everyday browser, with the logins that you have there
    #[command(subcommand)]
    Extension(commands::extension::Action),
    /// Register other browsers and devices for taps to run on
    #[command(subcommand)]
    Runtime(commands::runtime::Action),
    /// The process that keeps browsers open
    #[command(subcommand)]
    Daemon(commands::daemon::Action),
    #[command(external_subcommand)]
    Site(Vec<String>),
}

impl Command {
    fn refuse_unsupported_flags(&self, shared: &SharedFlags) -> Result<()> {
        match self {
            Self::Run { .. } | Self::Site(_) | Self::Page { .. } => Ok(()),
            Self::Forge(args) if args.is_verify() => shared.refuse_tap_flags(&["dry-run"]),
            Self::Install(_) | Self::Update(_) | Self::Batch(_) => shared.refuse_tap_flags(&["dry-run"]),
            Self::Doctor { .. } => shared.refuse_tap_flags(&["repair"]),
            _ => shared.refuse_tap_flags(&[]),
        }
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words == [tap_reader::pdf::WORKER_ARGUMENT] {
        return tap_reader::pdf::work().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    flags::limits_in(&words).make_current();
    let mut output = Output::new(&words);
    // SAFETY: no thread has been started yet.
    let outcome = unsafe { settings::apply() }.and_then(|variables| execute(words, variables, &mut output));
    output::erase_progress();
    // Work that a run left unfinished, such as a download, is never dropped, so its cleanup hooks must run here.
    tap_base::interrupt::run_hooks();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output.error(&error);
            error.code.exit_status().into()
        }
    }
}

/// `variables` are the settings that came from the environment, and not from the settings file.
fn execute(words: Vec<String>, variables: settings::Variables, output: &mut Output) -> Result<()> {
    // The words after a tap's name can be parsed only with its manifest, so clap does not see them.
    let mut command = Cli::command().version(format!("{} ({})", env!("CARGO_PKG_VERSION"), tap_engine::name()));
    let (leading, rest) = argv::split_at_tap(words, &command);
    let Some(matches) = flags::parse(&mut command, &leading.all(), output)? else { return Ok(()) };
    let cli = Cli::from_arg_matches(&matches).expect("clap made these matches");
    if rest.is_empty() {
        output.configure(&cli.shared);
    }
    if let Some(subcommand) = &cli.command {
        subcommand.refuse_unsupported_flags(&cli.shared)?;
    }
    let exit_on_terminate = !matches!(cli.command, Some(Command::Daemon(_) | Command::Worker(_)));
    signals::watch(output.clone(), exit_on_terminate);
    let mut runtime = match cli.command {
        Some(Command::Batch(_) | Command::Worker(_)) => {
            tap_engine::init_platform()?;
            tokio::runtime::Builder::new_multi_thread()
        }
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = runtime.enable_all().build().expect("the system has timers");
    let outcome = runtime.block_on(dispatch(cli, command, leading, rest, variables, output));
    // A script that cannot be interrupted may still hold a thread.
    runtime.shutdown_background();
    outcome
}

/// Runs the command. `rest` holds the words after a tap's name.
async fn dispatch(
    cli: Cli,
    mut command: clap::Command,
    leading: argv::LeadingWords,
    rest: Vec<String>,
    variables: settings::Variables,
    output: &mut Output,
) -> Result<()> {
    match cli.command {
        None => output.text(&command.render_help().to_string()),
        Some(Command::List { words }) => commands::list::all(&words, &cli.shared, output).await,
        Some(Command::Run { words }) => commands::run::by_target(&words[0], leading.flags, rest, output).await,
        Some(Command::Read(args)) => commands::read::read(args, &cli.shared, output).await,
        Some(Command::Crawl(args)) => commands::read::crawl(args, &cli.shared, output).await,
        Some(Command::Batch(args)) => commands::batch::batch(args, &cli.shared, output).await,
        Some(Command::Worker(args)) => commands::batch::work(args, &cli.shared, output).await,
        Some(Command::Install(install)) => commands::install::install(install, &cli.shared, output).await,
        Some(Command::Update(update)) => commands::install::update(update, &cli.shared, output).await,
        Some(Command::Remove { source }) => commands::install::remove(&source, &cli.shared, output),
        Some(Command::Allow(allow)) => commands::trust::allow(allow, &cli.shared, output).await,
        Some(Command::Secret(action)) => commands::trust::secret(&action, &cli.shared, output),
        Some(Command::Logs(logs)) => commands::trust::logs(logs, &cli.shared, output),
        Some(Command::Completions(args)) => commands::completions::run(args, &command, output).await,
        Some(Command::Forge(args)) => commands::forge::run(args, &cli.shared, output).await,
        Some(Command::Demo { action, port }) => commands::demo::run(action, port, output).await,
        Some(Command::Test { tap }) => commands::forge::test(tap.as_deref(), &cli.shared, output).await,
        Some(Command::Repair { tap }) => commands::forge::repair(&tap, &cli.shared, output).await,
        Some(Command::Doctor { tap }) => commands::forge::doctor(tap.as_deref(), &cli.shared, output).await,
        Some(Command::Mcp { print_config: true, .. }) => mcp::host_config::print(variables, output),
        Some(Command::Mcp { allow, .. }) => mcp::serve(&allow, cli.shared.options()).await,
        Some(Command::Page { operation: Some(name), .. }) => {
            commands::page::run(&name, leading.flags, rest, output).await
        }
        Some(Command::Page { .. }) => commands::page::help(output).await,
        Some(Command::Login(login)) => commands::login::run(login, &cli.shared, output).await,
        Some(Command::Extension(action)) => commands::extension::run(action, output).await,
        Some(Command::Runtime(action)) => commands::runtime::run(action, &cli.shared, output),
        Some(Command::Daemon(action)) => commands::daemon::run(action, &cli.shared, output).await,
        Some(Command::Site(words)) => match words.as_slice() {
            [site, name] => commands::run::by_name(site, name, leading.flags, rest, output).await,
            [id] if id.contains('/') || id.ends_with(".js") => {
                commands::run::by_target(id, leading.flags, rest, output).await
            }
            _ => commands::list::site(&words[0], &command, &cli.shared, output).await,
        },
    }
}
