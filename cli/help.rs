//! Renders a tap's `--help` from its manifest.

use clap::builder::Resettable;
use clap::{Arg, ArgAction, Command};
use tap_base::text::shell_quote;
use tap_runner::{ArgSpec, ArgType, Dialect, Intent, Manifest, plain};

/// `invocation` is the command line that runs the tap, and `shared` defines the shared flags.
pub fn render(invocation: &str, manifest: &Manifest, shared: &Command) -> String {
    let tap_args =
        manifest.args.iter().filter(|spec| manifest.arg(&spec.name).is_some_and(|found| std::ptr::eq(found, *spec)));
    let shared_flags =
        shared.get_arguments().filter_map(|flag| match flag.get_long().and_then(|long| manifest.arg(long)) {
            None => Some(flag.clone()),
            Some(_) => flag.get_short().map(|_| flag.clone().long(None)),
        });
    let usage: String = manifest.args.iter().filter_map(synopsis).collect();
    Command::new("tap")
        .disable_help_flag(true)
        .about(&manifest.description)
        .override_usage(format!("{invocation}{usage} [FLAGS]"))
        .args(tap_args.map(argument))
        .args(shared_flags.map(|flag| flag.overrides_with(Resettable::Reset)))
        .after_help(details(invocation, manifest))
        .render_help()
        .to_string()
}

fn placeholder(spec: &ArgSpec) -> String {
    format!("{:?}", spec.kind).to_uppercase()
}

fn synopsis(spec: &ArgSpec) -> Option<String> {
    match (spec.positional, spec.required && spec.default.is_none()) {
        (true, true) => Some(format!(" <{}>", spec.name.to_uppercase())),
        (true, false) => Some(format!(" [{}]", spec.name.to_uppercase())),
        (false, true) => Some(format!(" --{} <{}>", spec.name, placeholder(spec))),
        (false, false) => None,
    }
}

fn argument(spec: &ArgSpec) -> Arg {
    let notes = [
        Some(spec.description.clone()).filter(|description| !description.is_empty()),
        (!spec.choices.is_empty() || spec.min.or(spec.max).is_some()).then(|| format!("[{}]", spec.expected())),
        spec.default
            .as_ref()
            .filter(|_| spec.kind != ArgType::Secret)
            .map(|value| format!("[default: {}]", plain(value))),
        spec.required.then(|| "[required]".into()),
    ];
    let help = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let flag = Arg::new(format!("tap:{}", spec.name)).long(spec.name.trim_start_matches('-').to_owned());
    let flag = flag.help(help).help_heading("Arguments");
    if spec.kind == ArgType::Boolean { flag.action(ArgAction::SetTrue) } else { flag.value_name(placeholder(spec)) }
}

fn details(invocation: &str, manifest: &Manifest) -> String {
    let mut lines = vec![format!("Intent: {}", if manifest.intent == Intent::Read { "read" } else { "write" })];
    if manifest.dialect == Dialect::Transform {
        lines.push("Input: rows on standard input, as JSON or JSON Lines".into());
    }
    if !manifest.columns.is_empty() {
        lines.push(format!("Columns: {}", manifest.columns.join(", ")));
    }
    if !manifest.examples.is_empty() {
        lines.push("\nExamples:".into());
    }
    for example in &manifest.examples {
        let flag = |(name, value): (&String, _)| format!(" --{} {}", shell_quote(name), shell_quote(&plain(value)));
        let flags: String = example.iter().map(flag).collect();
        lines.push(format!("  {invocation}{flags}"));
    }
    lines.join("\n")
}
