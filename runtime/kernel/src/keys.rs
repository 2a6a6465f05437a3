//! The names of keys, which are the same on every runtime.

use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};
use tap_base::{Code, Error, Result};

const ALIASES: [(&str, &str); 12] = [
    ("Ctrl", "Control"),
    ("Cmd", "Meta"),
    ("Command", "Meta"),
    ("Option", "Alt"),
    ("Return", "Enter"),
    ("\n", "Enter"),
    ("Esc", "Escape"),
    ("Del", "Delete"),
    ("Up", "ArrowUp"),
    ("Down", "ArrowDown"),
    ("Left", "ArrowLeft"),
    ("Right", "ArrowRight"),
];

/// Finds a key of a US keyboard by its character, name or code, in any letter case. `None` for a character with no key.
pub fn find(name: &str) -> Result<Option<&'static KeyDefinition>> {
    let name = ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(name)).map_or(name, |(_, key)| key);
    if name.chars().count() == 1 {
        return Ok(definition(name));
    }
    let spelled = |key: &&KeyDefinition| key.key.eq_ignore_ascii_case(name) || key.code.eq_ignore_ascii_case(name);
    definition(name).or_else(|| USKEYBOARD_LAYOUT.iter().find(spelled)).map(Some).ok_or_else(|| {
        Error::new(Code::Script, "that is not the name of a key")
            .hint("Give one character, or a name such as Enter, Tab, ArrowDown or Control+A. For text, use `type`.")
    })
}

/// The number pad has a second key for some characters, which pages treat differently.
fn definition(name: &str) -> Option<&'static KeyDefinition> {
    USKEYBOARD_LAYOUT.iter().find(|key| key.key == name && !key.code.starts_with("Numpad"))
}
