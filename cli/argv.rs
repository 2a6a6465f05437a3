//! Splits a command line into the words for `tap` itself and the words for the tap being run. A tap accepts flags that
//! it never declared, and its own flags override the shared ones. Clap can express neither, so it is given only `tap`'s
//! words.

use clap::{Arg, Command};
use serde_json::{Map, Value};
use tap_base::text::closest;
use tap_base::{Code, Error, Result};
use tap_runner::{ArgType, Manifest};

/// The commands whose next word names a tap.
const TAKES_A_TAP: [&str; 2] = ["run", "page"];

/// The words up to and including a tap's name.
#[derive(Default)]
pub struct LeadingWords {
    pub flags: Vec<String>,
    names: Vec<String>,
}

impl LeadingWords {
    pub fn all(&self) -> Vec<String> {
        [self.flags.clone(), self.names.clone()].concat()
    }
}

/// Returns the leading words, and the words after the tap's name. If the command names no tap, every word is leading.
pub fn split_at_tap(words: Vec<String>, command: &Command) -> (LeadingWords, Vec<String>) {
    let mut leading = LeadingWords::default();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if is_flag(&word)
            && leading.names.first().is_none_or(|name| !TAKES_A_TAP.contains(&name.as_str()) || !is_help(&word))
        {
            let has_value = wants_value(&word, command);
            leading.flags.push(word);
            leading.flags.extend(has_value.then(|| words.next()).flatten());
            continue;
        }
        leading.names.push(word);
        let first = leading.names[0].as_str();
        if first == "help" || (!TAKES_A_TAP.contains(&first) && command.find_subcommand(first).is_some()) {
            leading.names.extend(words.by_ref());
        } else if leading.names.len() == 2 || first.contains('/') || first.ends_with(".js") {
            break;
        }
    }
    (leading, words.collect())
}

/// The words after a tap's name, split into shared flags and the tap's arguments.
#[derive(Default)]
pub struct TapWords {
    pub shared: Vec<String>,
    pub args: Map<String, Value>,
    pub help: bool,
    pub warnings: Vec<String>,
}

/// Splits the words after a tap's name. `shared` is the command that defines the shared flags.
pub fn split_tap_words(words: Vec<String>, manifest: &Manifest, shared: &Command) -> Result<TapWords> {
    let (mut tap_words, mut positional) = (TapWords::default(), vec![]);
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            positional.extend(words.by_ref());
            break;
        }
        if !is_flag(&word) {
            positional.push(word);
            continue;
        }
        let long = word.strip_prefix("--").unwrap_or_default();
        let (name, inline) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value.to_owned())));
        let negated = name
            .strip_prefix("no-")
            .and_then(|positive| manifest.arg(positive))
            .filter(|spec| spec.kind == ArgType::Boolean);
        if let Some(spec) = manifest.arg(name) {
            let value = inline.or_else(|| words.next_if(|next| !is_flag(next) && spec.takes(next)));
            let value = value.or((spec.kind == ArgType::Boolean).then(|| "true".into())).ok_or_else(|| {
                let hint =
                    format!("It takes {}. Write --{name}=VALUE if the value looks like a flag.", spec.expected());
                Error::new(Code::Usage, format!("--{name} needs a value")).hint(hint)
            })?;
            match tap_words.args.get_mut(&spec.name).filter(|_| spec.kind == ArgType::Array) {
                Some(Value::Array(items)) => items.push(value.into()),
                Some(first) => *first = vec![first.take(), value.into()].into(),
                None => _ = tap_words.args.insert(spec.name.clone(), value.into()),
            }
        } else if let Some(spec) = negated {
            tap_words.args.insert(spec.name.clone(), false.into());
        } else if is_help(&word) {
            tap_words.help = true;
        } else if name.is_empty() || find_flag(&word, shared).is_some() {
            let value = words.next_if(|_| wants_value(&word, shared));
            tap_words.shared.extend([word].into_iter().chain(value));
        } else {
            let suggestion = closest(name, shared.get_arguments().filter_map(Arg::get_long)).filter(|_| name.len() > 3);
            tap_words.warnings.extend(
                suggestion.map(|suggestion| format!("--{name} is passed to the tap. Did you mean --{suggestion}?")),
            );
            let value = inline.or_else(|| words.next_if(|next| !is_flag(next)));
            tap_words.args.insert(name.into(), value.unwrap_or_else(|| "true".into()).into());
        }
    }
    if !tap_words.help {
        assign_positionals(positional, manifest, &mut tap_words.args)?;
    }
    Ok(tap_words)
}

/// Assigns each bare word to the next positional argument that no flag has set. An array takes all the remaining words.
fn assign_positionals(words: Vec<String>, manifest: &Manifest, args: &mut Map<String, Value>) -> Result<()> {
    let mut words = words.into_iter().peekable();
    for spec in manifest.args.iter().filter(|spec| spec.positional) {
        if !args.contains_key(&spec.name)
            && let Some(word) = words.next()
        {
            let several = spec.kind == ArgType::Array && words.peek().is_some();
            let value = if several { std::iter::once(word).chain(words.by_ref()).collect() } else { word.into() };
            args.insert(spec.name.clone(), value);
        }
    }
    let Some(extra) = words.next() else { return Ok(()) };
    let hint = match manifest.args.iter().find(|spec| !args.contains_key(&spec.name)) {
        _ if manifest.args.iter().any(|spec| spec.positional) => "Put quotes around a value that has spaces.".into(),
        Some(spec) => format!("Name the argument, as in --{} VALUE. --help lists them.", spec.name),
        None => "Put quotes around a value that has spaces. --help lists the arguments.".into(),
    };
    Err(Error::new(Code::Usage, format!("`{extra}` belongs to no argument")).hint(hint))
}

/// Whether a word is a flag. `-5` and `- an item` are values.
fn is_flag(word: &str) -> bool {
    let name = word.strip_prefix("--").or(word.strip_prefix('-')).and_then(|flag| flag.split('=').next());
    let starts_name = |c: char| c.is_alphabetic() || (word.starts_with("--") && (c.is_ascii_digit() || c == '_'));
    name.is_some_and(|name| name.starts_with(starts_name) && !name.contains(char::is_whitespace))
}

pub fn is_help(word: &str) -> bool {
    matches!(word, "-h" | "--help")
}

/// Finds the flag that a word names. In a group of short flags it is the last one: `-f` for `-vf`.
fn find_flag<'a>(word: &str, command: &'a Command) -> Option<&'a Arg> {
    let short = |letter| command.get_arguments().find(|arg| arg.get_short() == Some(letter));
    match word.strip_prefix("--") {
        Some(long) => command.get_arguments().find(|arg| arg.get_long() == long.split('=').next()),
        None => word.chars().skip(1).map(short).collect::<Option<Vec<_>>>()?.pop(),
    }
}

fn wants_value(word: &str, command: &Command) -> bool {
    !word.contains('=') && find_flag(word, command).is_some_and(|arg| arg.get_action().takes_values())
}
