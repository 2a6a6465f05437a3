//! Copies a source's files into `skills/`. They are staged in a folder of their own, and become the source when the
//! lock file is replaced, in one rename. Until then, or if the install fails, the old files stay in use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tap_base::{Code, Error, Limits, Result};
use tempfile::TempDir;
use walkdir::WalkDir;

use tap_library::lock::{self, Lock, sha256};
use tap_library::{Companion, Home, Source, is_module, is_plain_name, names, store};
use tap_opencli::discover as adapters;

use crate::git;

/// The names of the sources that exist without being installed.
const RESERVED: [&str; 4] = ["user", "builtin", "command", "file"];

/// One source's folder, held under a file lock. Another install of the same source waits for it.
pub struct SourceDir {
    name: String,
    folder: PathBuf,
    _file_lock: File,
}

/// Files that have been copied but not yet committed. Dropping this removes them.
pub struct Staged {
    pub lock: Lock,
    /// Each path that was left out, and why.
    pub skipped: Vec<(String, String)>,
    files: TempDir,
}

impl SourceDir {
    pub fn open(home: &Home, name: &str) -> Result<Self> {
        let name = name.to_lowercase();
        if !is_plain_name(&name) || RESERVED.contains(&name.as_str()) {
            return Err(Error::new(Code::Usage, format!("`{name}` cannot name a source"))
                .hint("Give --name with letters, digits, - and _, other than user, builtin, command and file."));
        }
        let _file_lock = store::lock(&home.skills().join(format!(".{name}.lock")))?;
        Ok(Self { folder: home.skills().join(&name), name, _file_lock })
    }

    pub fn installed(&self) -> Result<Option<Lock>> {
        let path = self.folder.join(lock::FILE);
        path.exists().then(|| store::read(&path)).transpose()
    }

    pub fn source(&self, lock: &Lock) -> Source {
        Source::installed(&self.name, &self.folder, lock.clone())
    }

    /// Stages the files of a folder or a git repository. A folder is copied as it is, unless a git reference is given
    /// or it is a bare repository.
    pub fn stage(&self, origin: &str, reference: Option<&str>) -> Result<Staged> {
        let folder = Path::new(origin);
        let is_bare_repository = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        let mut lock = Lock { origin: origin.into(), reference: reference.map(Into::into), ..Lock::default() };
        if folder.is_dir() && reference.is_none() && !is_bare_repository {
            return self.copy(folder, lock);
        }
        let (scratch, work) = (self.temp_folder()?, self.temp_folder()?);
        lock.commit = Some(git::check_out(origin, reference, scratch.path(), work.path())?);
        self.copy(work.path(), lock)
    }

    /// Stages the installed files as they are now, including any local edits.
    pub fn stage_as_changed(&self, lock: &Lock) -> Result<Staged> {
        self.copy(&self.folder.join(&lock.folder), lock.clone())
    }

    fn temp_folder(&self) -> Result<TempDir> {
        let made = tap_platform::create_private_folder(&self.folder)
            .and_then(|()| TempDir::with_prefix_in("files-", &self.folder));
        made.map_err(|error| store::failure("write", &self.folder, &error))
    }

    /// Copies the JavaScript modules, and the taps' recordings and plans, into a staging folder. Symbolic links are not followed.
    fn copy(&self, from: &Path, lock: Lock) -> Result<Staged> {
        let inner = from.join(adapters::FOLDER);
        let from = if inner.is_dir() && !inner.is_symlink() && from.join("cli-manifest.json").is_file() {
            &inner
        } else {
            from
        };
        let (files, limits) = (self.temp_folder()?, Limits::current());
        let folder = files.path().file_name().unwrap_or_default().display().to_string();
        let mut staged = Staged { lock: Lock { folder, files: Default::default(), ..lock }, skipped: vec![], files };
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !(name.starts_with('.') || name == "node_modules" || Some(entry.path()) == self.folder.parent())
        };
        let (mut total, mut recorded, is_one_site) = (0, 0, is_one_site(from));
        for entry in WalkDir::new(from).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let path =
                entry.as_ref().map_or_else(|error| error.path().unwrap_or(from), |entry| entry.path()).to_owned();
            let mut relative = lock::key(from, &path);
            let bytes = match entry {
                Err(error) => Err(error.to_string()),
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() && (is_module(&path) || path.is_dir()) => {
                    Err("it is a link".into())
                }
                Ok(entry) if !entry.file_type().is_file() || adapters::is_test(&path) => continue,
                Ok(_)
                    if relative.ends_with(".ts")
                        && !path.with_extension("js").exists()
                        && fs::read_to_string(&path).is_ok_and(|text| adapters::is_adapter(&text)) =>
                {
                    Err("it is TypeScript; compile it first".into())
                }
                Ok(_) if !is_module(&path) && !Companion::is_at(&path) => continue,
                Ok(entry) if entry.metadata().is_ok_and(|metadata| metadata.len() > limits.reply.bytes() as u64) => {
                    Err(format!("it is larger than {}", limits.reply))
                }
                Ok(_) => fs::read(&path).map_err(|error| error.to_string()),
            };
            let Ok(bytes) = bytes.map_err(|why| staged.skipped.push((relative.clone(), why))) else { continue };
            // Recordings are large, and are no reason to refuse the taps.
            if !is_module(&path) {
                recorded += bytes.len();
                if recorded > limits.source.bytes() {
                    staged.skipped.push((relative, format!("the source's recordings pass {}", limits.source)));
                    continue;
                }
            }
            total += if is_module(&path) { bytes.len() } else { 0 };
            if total > limits.source.bytes() || staged.lock.files.len() >= limits.source_files {
                let message = format!(
                    "the source holds more than {} or {} files of JavaScript",
                    limits.source, limits.source_files
                );
                let exceeded = if total > limits.source.bytes() { "source" } else { "source-files" };
                return Err(Error::new(Code::Limit, message)
                    .hint("Install the folder that holds the taps.")
                    .bound(exceeded));
            }
            // A folder of one site's taps has no folder for the site.
            if is_one_site {
                relative = format!("{}/{relative}", self.name);
            }
            let to = staged.files.path().join(&relative);
            let written =
                tap_platform::create_private_folder(to.parent().unwrap_or(&to)).and_then(|()| fs::write(&to, &bytes));
            written.map_err(|error| store::failure("write", &to, &error))?;
            staged.lock.files.insert(relative, sha256(bytes));
        }
        Ok(staged)
    }

    /// Makes the staged files the installed source.
    pub fn commit(&self, Staged { lock, files, .. }: Staged) -> Result<()> {
        store::write(&self.folder.join(lock::FILE), &lock)?;
        let kept = files.keep();
        // Remove earlier versions, and anything that a killed install left behind.
        for entry in fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_dir() && entry.path() != kept)
        {
            _ = fs::remove_dir_all(entry.path());
        }
        Ok(())
    }

    /// Removes the source. Returns `false` if it was not installed.
    pub fn remove(&self) -> Result<bool> {
        let path = self.folder.join(lock::FILE);
        if !path.exists() {
            return Ok(false);
        }
        fs::remove_file(&path)
            .and_then(|()| fs::remove_dir_all(&self.folder))
            .map_err(|error| store::failure("remove", &self.folder, &error))?;
        Ok(true)
    }
}

impl Drop for SourceDir {
    /// Removes the folder if it is empty, as it is after a first install fails.
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.folder);
    }
}

/// Whether a folder has taps directly in it, and none in the folders under it.
fn is_one_site(folder: &Path) -> bool {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut taps = WalkDir::new(folder)
        .into_iter()
        .filter_entry(is_visible)
        .flatten()
        .filter(|entry| names(entry.path()).is_some())
        .peekable();
    taps.peek().is_some() && taps.all(|entry| entry.depth() == 1)
}
