//! `tap completions`: prints a shell's completion script, and the candidates that the script asks for. Taps' arguments
//! come from the manifest index.

use std::collections::BTreeSet;

use clap::{Args, Command, ValueEnum};
use tap_base::Result;
use tap_runner::{ArgType, Runner, plain};

use crate::flags::SharedFlags;
use crate::output::Output;

#[derive(Args)]
pub struct Completions {
    #[arg(required_unless_present_any = ["after", "man"], ignore_case = true)]
    shell: Option<Shell>,
    /// Print the man page instead
    #[arg(long, conflicts_with = "shell")]
    man: bool,
    #[arg(long, hide = true)]
    after: bool,
    /// The words so far. The last is the one to complete.
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub async fn run(
    Completions { shell, man, words, .. }: Completions,
    commands: &Command,
    output: &Output,
) -> Result<()> {
    output.raw(&match shell {
        Some(Shell::Bash) => include_str!("../completions/tap.bash").into(),
        Some(Shell::Zsh) => include_str!("../completions/tap.zsh").into(),
        Some(Shell::Fish) => include_str!("../completions/tap.fish").into(),
        None if man => crate::manual::render(commands).expect("a Vec takes any write"),
        None => {
            let (partial, before) = words.split_last().map_or(("", &[][..]), |(last, before)| (last, before));
            let all = candidates(before, partial, commands).await?;
            // A name may come from an untrusted tap, so those with control characters are left out.
            let is_match = |word: &&String| word.starts_with(partial) && !word.contains(char::is_control);
            all.iter().filter(is_match).map(|word| format!("{word}\n")).collect::<String>()
        }
    })
}

/// The words that may follow `before`. The caller filters them by `partial`, the word being completed.
async fn candidates(before: &[String], partial: &str, commands: &Command) -> Result<BTreeSet<String>> {
    let (runner, shared) = (Runner::new()?, SharedFlags::command());
    let (library, words) = (&runner.library, before.iter().map(String::as_str).collect::<Vec<_>>());
    let subcommand = words.iter().fold(commands, |command, word| command.find_subcommand(word).unwrap_or(command));
    let file = match words[..] {
        ["run", target, ..] => library.resolve(target).ok(),
        ["page", name, ..] => super::page::find(name).ok(),
        [site, name, ..] if commands.find_subcommand(site).is_none() => library.find(site, name, None).ok(),
        _ => None,
    };
    let manifest = runner.index.manifests(file.as_slice()).await.pop().and_then(Result::ok);
    let flags = || subcommand.get_arguments().chain(shared.get_arguments()).filter(|arg| !arg.is_hide_set());
    if partial.starts_with('-') {
        let declared = manifest
            .iter()
            .flat_map(|manifest| &manifest.args)
            .filter(|spec| spec.kind != ArgType::Secret)
            .map(|spec| spec.name.as_str());
        return Ok(declared.chain(flags().filter_map(clap::Arg::get_long)).map(|name| format!("--{name}")).collect());
    }
    if let Some(flag) = words.last().and_then(|word| word.strip_prefix('-')).map(|flag| flag.trim_start_matches('-')) {
        let is_this_flag = |arg: &&clap::Arg| {
            arg.get_long() == Some(flag) || arg.get_short().is_some_and(|short| flag == short.to_string())
        };
        return Ok(match manifest.as_ref().and_then(|manifest| manifest.arg(flag)) {
            Some(spec) => spec.choices.iter().map(plain).collect(),
            None => flags()
                .filter(is_this_flag)
                .flat_map(clap::Arg::get_possible_values)
                .map(|value| value.get_name().into())
                .collect(),
        });
    }
    let subcommand_names = subcommand
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
        .map(|command| command.get_name().to_owned());
    Ok(match words[..] {
        [] => subcommand_names.chain(library.all().into_iter().map(|file| file.site)).collect(),
        ["run" | "allow" | "test" | "doctor" | "logs"] => library.all().iter().map(|file| file.id()).collect(),
        ["update" | "remove"] => library.installed_names().into_iter().collect(),
        ["page"] => super::page::operations().into_iter().map(|file| file.name).collect(),
        [word] if commands.find_subcommand(word).is_some() => subcommand_names.collect(),
        [site] => library.site(site).unwrap_or_default().into_iter().map(|file| file.name).collect(),
        _ => BTreeSet::new(),
    })
}
