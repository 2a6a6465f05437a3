//! A saved tap's files: its source, its recording, its plan, backups of those, and a candidate version that failed verification.

use std::fs;
use std::path::{Path, PathBuf};

use tap_base::Result;
use tap_library::{Companion, TapFile, store};
use tap_net::tape::Recording;

use crate::plan::StoredPlan;

/// How many earlier versions are kept.
const MAX_BACKUPS: usize = 9;
const IGNORED: &str = "# Made with a login, so they hold private data.\n*.private.*\n\n# Other versions.\n*.previous\n*.previous.*\n*.candidate\n*.undone\n.lock\n";

/// What to do with the files beside a tap when it is written.
pub enum Companions<'a> {
    /// Keeps them, because the change does not affect them.
    Keep,
    /// Writes these. Where one is `None`, the old one is removed if the source has changed.
    Replace { recording: Option<&'a Recording>, plan: Option<&'a StoredPlan>, is_private: bool },
}

/// Writes a tap's source to its file. If that changes the file, returns the path of the previous version's backup.
pub fn write_tap(file: &TapFile, companions: Companions) -> Result<Option<PathBuf>> {
    let (path, text) = (path_of(file), file.text()?);
    let _lock = store::lock(&path.with_file_name(".lock"))?;
    keep_out_of_git(&path.with_file_name(".gitignore"))?;
    let is_change = fs::read(&path).is_ok_and(|old| old != text.as_bytes());
    // After an interrupted save, the backup already exists.
    if is_change && fs::read(backup_path(&path, 1)).ok() != fs::read(&path).ok() {
        // All the backups rotate together, so that each version stays paired with its own companions, or with none.
        paths_of(file).iter().try_for_each(|path| back_up(path))?;
    }
    if let Companions::Replace { recording, plan, is_private } = companions {
        for (companion, content) in
            Companion::ALL.into_iter().zip([recording.map(Recording::to_har), plan.map(store::render)])
        {
            let [own, other] = [is_private, !is_private]
                .map(|is_private| file.companion(companion, is_private).expect("it is the user's"));
            match content {
                Some(content) => store::replace(&own, content.as_bytes())?,
                None if is_change => _ = fs::remove_file(own),
                None => continue,
            }
            _ = fs::remove_file(other);
        }
    }
    store::replace(&path, text.as_bytes())?;
    _ = fs::remove_file(candidate_path(&path));
    Ok(is_change.then(|| backup_path(&path, 1)))
}

/// Goes back one version, with its companions. Returns where the version that it replaces now is, or `None` if there is
/// no earlier one.
pub fn undo(file: &TapFile) -> Result<Option<PathBuf>> {
    let source = path_of(file);
    let _lock = store::lock(&source.with_file_name(".lock"))?;
    if !backup_path(&source, 1).exists() {
        return Ok(None);
    }
    // The backups go only once all are in place, so an undo that is interrupted can be run again.
    for path in paths_of(file) {
        copy_or_remove(&path, &path.with_added_extension("undone"))?;
        copy_or_remove(&backup_path(&path, 1), &path)?;
    }
    for path in paths_of(file) {
        _ = fs::remove_file(backup_path(&path, 1));
        for age in 1..MAX_BACKUPS {
            _ = fs::rename(backup_path(&path, age + 1), backup_path(&path, age));
        }
    }
    Ok(Some(source.with_added_extension("undone")))
}

/// Whether the last version that was undone had this very source.
pub fn was_undone(file: &TapFile) -> bool {
    let undone = fs::read_to_string(path_of(file).with_added_extension("undone"));
    undone.is_ok_and(|undone| file.text().is_ok_and(|text| text == undone))
}

fn copy_or_remove(from: &Path, to: &Path) -> Result<()> {
    fs::read(from).map_or_else(|_| Ok(_ = fs::remove_file(to)), |bytes| store::replace(to, &bytes))
}

/// The files of one version, with its source last.
fn paths_of(file: &TapFile) -> Vec<PathBuf> {
    let companions = Companion::ALL
        .into_iter()
        .flat_map(|companion| [false, true].map(|is_private| file.companion(companion, is_private)));
    companions.flatten().chain([path_of(file)]).collect()
}

/// A `.gitignore` that names the private files at all is the user's to change.
fn keep_out_of_git(path: &Path) -> Result<()> {
    let known = fs::read(path).unwrap_or_default();
    if String::from_utf8_lossy(&known).contains(".private.") {
        return Ok(());
    }
    store::replace(path, &[&known, if known.is_empty() { "" } else { "\n" }.as_bytes(), IGNORED.as_bytes()].concat())
}

/// Writes source that failed verification beside the tap that it would have replaced, and returns its path.
pub fn write_candidate(file: &TapFile) -> Result<PathBuf> {
    let path = candidate_path(&path_of(file));
    store::replace(&path, file.text()?.as_bytes()).map(|()| path)
}

fn path_of(file: &TapFile) -> PathBuf {
    file.path().expect("it is the user's")
}

fn candidate_path(path: &Path) -> PathBuf {
    path.with_added_extension("candidate")
}

/// The path of a backup: `.previous` for the newest, then `.previous.2` and so on.
fn backup_path(path: &Path, age: usize) -> PathBuf {
    path.with_added_extension(if age == 1 { "previous".into() } else { format!("previous.{age}") })
}

fn back_up(path: &Path) -> Result<()> {
    _ = fs::remove_file(backup_path(path, MAX_BACKUPS));
    for age in (1..MAX_BACKUPS).rev() {
        _ = fs::rename(backup_path(path, age), backup_path(path, age + 1));
    }
    fs::read(path).map_or(Ok(()), |bytes| store::replace(&backup_path(path, 1), &bytes))
}
