//! A browser that is a snap, as Ubuntu's Chromium is. It can open files only in its own folder, and in the home folder apart
//! from the hidden entries there, which is where our profiles are by default.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// How much of a launcher script is searched for the snap that it starts.
const SCRIPT_BYTES: u64 = 16 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snap {
    name: String,
    home: PathBuf,
}

impl Snap {
    /// Recognises a program in `snap/bin`, a link to one, and a script that starts one, such as Ubuntu's `chromium-browser`.
    pub fn of(executable: &Path) -> Option<Self> {
        let mut head = vec![];
        File::open(executable).and_then(|file| file.take(SCRIPT_BYTES).read_to_end(&mut head)).ok()?;
        let script = head.starts_with(b"#!").then(|| String::from_utf8_lossy(&head).into_owned());
        let paths = [Some(executable.into()), fs::read_link(executable).ok()];
        let mut texts = paths.into_iter().flatten().map(|path: PathBuf| path.display().to_string()).chain(script);
        let name = texts.find_map(|text| {
            let (_, rest) = text.split_once("/snap/bin/")?;
            let name = rest.split(|next: char| !next.is_ascii_alphanumeric() && !"-_".contains(next)).next()?;
            (!name.is_empty()).then(|| name.to_owned())
        })?;
        Some(Self { name, home: std::env::home_dir()? })
    }

    /// Follows the rules of snapd's `home` interface, which apply to a path once its links are resolved.
    fn can_open(&self, path: &Path) -> bool {
        let (Ok(path), Ok(home)) = (path.canonicalize(), self.home.canonicalize()) else { return false };
        let first = path.strip_prefix(&home).ok().and_then(|inside| inside.iter().next());
        path.starts_with(home.join("snap").join(&self.name))
            || first.is_some_and(|name| name != "snap" && !name.as_encoded_bytes().starts_with(b"."))
    }

    /// The folder for the browser's own files of a profile. Where it cannot open the profile's, the link `snap` there leads to
    /// one that it can. That has a random name, so a profile that is made again inherits no logins.
    pub(crate) fn data_folder(&self, profile: &Path) -> io::Result<PathBuf> {
        tap_platform::create_private_folder(profile)?;
        let link = profile.join("snap");
        if self.can_open(&link) {
            return link.canonicalize();
        }
        if self.can_open(profile) {
            return profile.canonicalize();
        }
        let folder = self.home.join("snap").join(&self.name).join("common/tap").join(random_name());
        tap_platform::create_private_folder(&folder)?;
        _ = fs::remove_file(&link);
        tap_platform::link_folder(&folder, &link).map(|()| folder)
    }
}

/// Copies of the files to upload that a snap cannot open. They last as long as the browser, since a page reads them at any time.
pub(crate) struct UploadCopies {
    snap: Snap,
    folder: PathBuf,
}

impl UploadCopies {
    pub fn new(snap: Snap, data_folder: &Path) -> Self {
        let folder = data_folder.join("uploads");
        _ = fs::remove_dir_all(&folder);
        Self { snap, folder: folder.join(random_name()) }
    }

    /// Returns the file itself if the snap can open it, and else a copy of the same name.
    pub async fn readable(&self, file: PathBuf) -> io::Result<PathBuf> {
        if self.snap.can_open(&file) {
            return Ok(file);
        }
        let folder = self.folder.join(random_name());
        let copy = folder.join(file.file_name().unwrap_or_default());
        tap_platform::create_private_folder(&folder)?;
        tokio::fs::copy(file, &copy).await.map(|_| copy)
    }
}

impl Drop for UploadCopies {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

fn random_name() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
