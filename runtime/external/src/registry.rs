//! The registered runtimes, in `runtimes.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tap_base::text::excerpt;
use tap_base::{Code, Error, Result};
use tap_library::store::{self, StoredFormat};
use tap_library::{Home, is_plain_name};

/// The names that `--runtime` and stored jobs give a meaning of their own.
const RESERVED: [&str; 5] = ["auto", "http", "browser", "chrome", "extension"];

#[derive(Default, Serialize, Deserialize)]
pub struct Registry {
    /// By their names, in lower case.
    pub runtimes: BTreeMap<String, Registration>,
}

impl StoredFormat for Registry {
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// The folder where it was registered. It runs there, so that a relative path in the command keeps its meaning.
    pub folder: PathBuf,
}

impl Registry {
    pub fn read(home: &Home) -> Result<Self> {
        store::read(&path(home))
    }

    /// Registers a command as typed in the working folder, in place of any other of that name.
    pub fn add(home: &Home, name: &str, command: Vec<String>) -> Result<()> {
        let name = name.to_lowercase();
        if !is_plain_name(&name) || RESERVED.contains(&name.as_str()) {
            return Err(Error::new(Code::Usage, format!("`{}` cannot name a runtime", excerpt(&name, 80)))
                .hint(format!("Use up to 64 letters, digits, - and _, other than {}.", RESERVED.join(", "))));
        }
        let folder = std::env::current_dir().map_err(|error| Error::unreadable("the working folder", error))?;
        let registration = Registration { command, folder };
        if registration.executable().is_none() {
            let program = registration.command.first().map_or("", String::as_str);
            return Err(Error::new(Code::Usage, format!("there is no program `{}`", excerpt(program, 200))).hint(
                "Give an executable file or a program on PATH, and then each argument as its own word: -- node firefox.mjs",
            ));
        }
        store::update(&path(home), |Self { runtimes }| drop(runtimes.insert(name, registration)))
    }

    pub fn remove(home: &Home, name: &str) -> Result<()> {
        let removed = store::update(&path(home), |Self { runtimes }| runtimes.remove(&name.to_lowercase()))?;
        removed.map(drop).ok_or_else(|| Self::unknown(name))
    }

    pub fn unknown(name: &str) -> Error {
        Error::new(Code::Usage, format!("no runtime named `{}` is registered", excerpt(name, 80)))
            .hint("`tap runtime list` shows them, and `tap runtime add NAME -- COMMAND` registers one.")
    }
}

impl Registration {
    pub(crate) fn executable(&self) -> Option<PathBuf> {
        which::which_in(self.command.first()?, std::env::var_os("PATH"), &self.folder).ok()
    }

    /// A command whose paths are all absolute still runs once its folder has gone.
    pub(crate) fn working_folder(&self) -> Option<&Path> {
        Some(self.folder.as_path()).filter(|folder| folder.is_dir())
    }
}

fn path(home: &Home) -> PathBuf {
    home.root().join("runtimes.json")
}
