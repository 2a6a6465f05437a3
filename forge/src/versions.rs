//! A saved tap's files: its source, its recording, its plan, backups of those, and a candidate version that failed verification.

use std::fs;
use std::path::{Path, PathBuf};

use tap_base::Result;
use tap_library::{TapFile, store};
use tap_net::tape::Recording;

use crate::plan::StoredPlan;

/// How many earlier versions are kept.
const MAX_BACKUPS: usize = 9;

/// What to do with the files beside a tap when it is written.
pub enum Companions<'a> {
    /// Keeps them, because the change does not affect them.
    Keep,
    /// Writes these. Where one is `None`, the old one is removed if the source has changed.
    Replace { recording: Option<&'a Recording>, plan: Option<&'a StoredPlan> },
}

/// Writes a tap's source to its file. If that changes the file, returns the path of the previous version's backup.
pub fn write_tap(file: &TapFile, companions: Companions) -> Result<Option<PathBuf>> {
    let (path, text) = (path_of(file), file.text()?);
    let beside = [file.recording(), file.plan()].map(|path| path.expect("it is the user's"));
    let _lock = store::lock(&path.with_file_name(".lock"))?;
    let is_change = fs::read(&path).is_ok_and(|old| old != text.as_bytes());
    // After an interrupted save, the backup already exists.
    if is_change && fs::read(backup_path(&path, 1)).ok() != fs::read(&path).ok() {
        // All the backups rotate together, so that each version stays paired with its own companions, or with none.
        beside.iter().chain([&path]).try_for_each(|path| back_up(path))?;
    }
    if let Companions::Replace { recording, plan } = companions {
        for (path, content) in beside.iter().zip([recording.map(Recording::to_har), plan.map(store::render)]) {
            match content {
                Some(content) => store::replace(path, content.as_bytes())?,
                None if is_change => _ = fs::remove_file(path),
                None => {}
            }
        }
    }
    store::replace(&path, text.as_bytes())?;
    _ = fs::remove_file(candidate_path(&path));
    Ok(is_change.then(|| backup_path(&path, 1)))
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
