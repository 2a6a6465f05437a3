//! A saved tap's files: the tap, its recording, their earlier versions, and a candidate that did not verify.

use std::fs;
use std::path::{Path, PathBuf};

use tap_base::Result;
use tap_library::{TapFile, store};
use tap_net::tape::Recording;

/// How many earlier versions are kept.
const KEPT: usize = 9;

/// What becomes of the recording when a tap is written.
pub enum Recorded<'a> {
    /// The change does not bear on it.
    AsBefore,
    Anew(Option<&'a Recording>),
}

/// Makes this text the tap. Gives the file that keeps the version before, if the text was another.
pub fn promote(file: &TapFile, recorded: Recorded) -> Result<Option<PathBuf>> {
    let (path, har, text) = (path_of(file), file.recording().expect("it is the user's"), file.text()?);
    let _turn = store::lock(&path.with_file_name(".lock"))?;
    let is_change = fs::read(&path).is_ok_and(|old| old != text.as_bytes());
    // After a save that was cut short, the version is there already.
    if is_change && fs::read(earlier(&path, 1)).ok() != fs::read(&path).ok() {
        // Each version keeps its own recording, or none.
        keep_as_earlier(&har)?;
        keep_as_earlier(&path)?;
    }
    match recorded {
        Recorded::Anew(Some(recording)) => store::replace(&har, recording.to_har().as_bytes())?,
        Recorded::Anew(None) if is_change => _ = fs::remove_file(&har),
        _ => {}
    }
    store::replace(&path, text.as_bytes())?;
    _ = fs::remove_file(candidate(&path));
    Ok(is_change.then(|| earlier(&path, 1)))
}

/// Keeps text that did not verify beside the tap that it would have replaced. Gives where.
pub fn set_aside(file: &TapFile) -> Result<PathBuf> {
    let path = candidate(&path_of(file));
    store::replace(&path, file.text()?.as_bytes()).map(|()| path)
}

fn path_of(file: &TapFile) -> PathBuf {
    file.path().expect("it is the user's")
}

fn candidate(path: &Path) -> PathBuf {
    path.with_added_extension("candidate")
}

/// `.previous`, `.previous.2` and so on.
fn earlier(path: &Path, age: usize) -> PathBuf {
    path.with_added_extension(if age == 1 { "previous".into() } else { format!("previous.{age}") })
}

fn keep_as_earlier(path: &Path) -> Result<()> {
    _ = fs::remove_file(earlier(path, KEPT));
    for age in (1..KEPT).rev() {
        _ = fs::rename(earlier(path, age), earlier(path, age + 1));
    }
    fs::read(path).map_or(Ok(()), |bytes| store::replace(&earlier(path, 1), &bytes))
}
