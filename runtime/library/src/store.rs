//! Reads and writes the files that `tap` keeps. Each is versioned JSON, private to the user, and replaced atomically.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tap_base::{Code, Error, Result};

/// A format that later releases must go on reading.
pub trait StoredFormat: Serialize + DeserializeOwned + Default {
    const VERSION: u32;
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Version {
    #[serde(default)]
    version: u32,
}

/// Reads a stored file. A missing file yields the default value.
pub fn read<T: StoredFormat>(path: &Path) -> Result<T> {
    let name = path.display().to_string();
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(failure("read", path, &error)),
        Ok(bytes) => parse(&tap_base::text::decode(&bytes, &name)?, &name),
    }
}

/// Parses a stored file, and refuses one in a newer format. `name` is what to call it in an error.
pub fn parse<T: StoredFormat>(text: &str, name: &str) -> Result<T> {
    let invalid = |error| Error::new(Code::Config, format!("cannot read {name}: {error}")).hint("Mend or remove it.");
    let Version { version } = serde_json::from_str(text).map_err(invalid)?;
    if version > T::VERSION {
        return Err(Error::new(Code::Config, format!("{name} is in version {version} of its format"))
            .hint(format!("A newer tap wrote it: this one reads up to version {}. Upgrade tap.", T::VERSION)));
    }
    serde_json::from_str(text).map_err(invalid)
}

pub fn render<T: StoredFormat>(content: &T) -> String {
    serde_json::to_string_pretty(&Versioned { version: T::VERSION, content }).expect("what is stored is JSON") + "\n"
}

pub fn write<T: StoredFormat>(path: &Path, content: &T) -> Result<()> {
    replace(path, render(content).as_bytes())
}

/// Changes a file under a lock, so that concurrent processes do not lose each other's changes.
pub fn update<T: StoredFormat, R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> Result<R> {
    let _lock = lock(&path.with_extension("lock"))?;
    let mut content = read(path)?;
    let result = change(&mut content);
    write(path, &content).map(|()| result)
}

/// Waits for an exclusive lock, which is held until the returned file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock().map(|()| file).map_err(|error| failure("lock", path, &error))
}

/// Opens or creates a lock file, without locking it.
pub fn lock_file(path: &Path) -> Result<File> {
    let open = || tap_platform::private_file().read(true).open(path);
    create_parent(path).and_then(|_| open()).map_err(|error| failure("write", path, &error))
}

/// Replaces a file atomically. A symbolic link is kept, and its target is replaced. A device or a pipe is simply
/// written to.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes);
        }
        let path = &path.canonicalize().unwrap_or_else(|_| path.into());
        let mut temp_file = tempfile::NamedTempFile::new_in(create_parent(path)?)?;
        temp_file.write_all(bytes)?;
        temp_file.as_file().sync_data()?;
        temp_file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| failure("write", path, &error))
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tap_platform::create_private_folder(folder).map(|()| folder)
}

pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::new(Code::Config, format!("cannot {verb} {}: {error}", path.display()))
        .hint("Check the rights and the room there. TAP_HOME moves all that tap stores.")
}
