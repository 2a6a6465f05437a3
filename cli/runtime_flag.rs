//! The values of `--runtime`: the built-in runtimes, and those that the user has registered.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, Command};
use tap_base::Result;
use tap_external::Registry;
use tap_library::Home;
use tap_runner::RuntimeName;

const BUILT_IN: [(&str, RuntimeName); 4] = [
    ("auto", RuntimeName::Auto),
    ("http", RuntimeName::Http),
    ("chrome", RuntimeName::Chrome),
    ("extension", RuntimeName::Extension),
];

#[derive(Clone)]
pub struct RuntimeParser;

impl TypedValueParser for RuntimeParser {
    type Value = RuntimeName;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, value: &OsStr) -> Result<RuntimeName, clap::Error> {
        let name = value.to_string_lossy().to_lowercase();
        if let Some((_, runtime)) = BUILT_IN.into_iter().find(|(known, _)| *known == name) {
            return Ok(runtime);
        }
        match registered() {
            Ok(names) if !names.contains(&name) && name == "playwright" => Ok(RuntimeName::Chrome),
            Ok(names) if !names.contains(&name) => {
                PossibleValuesParser::new(all_values()).parse_ref(command, arg, value).map(RuntimeName::External)
            }
            // If the registry cannot be read, the run reports that error.
            _ => Ok(RuntimeName::External(name)),
        }
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(all_values()))
    }
}

/// Every runtime's name. The registry is read only if the caller iterates past the built-in ones.
fn all_values() -> impl Iterator<Item = PossibleValue> {
    let registered = std::iter::once_with(|| registered().unwrap_or_default()).flatten();
    BUILT_IN.into_iter().map(|(name, _)| PossibleValue::new(name)).chain(registered.map(PossibleValue::new))
}

fn registered() -> Result<Vec<String>> {
    Ok(Registry::read(&Home::find()?)?.runtimes.into_keys().collect())
}
