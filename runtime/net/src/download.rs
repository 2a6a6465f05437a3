//! Streams a reply into the download folder. A file appears there whole or not at all, and never replaces another.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};
use tap_base::interrupt::{Guard, on_interrupt};
use tap_base::{Code, Error, Limits, Progress, Result};
use tempfile::{NamedTempFile, TempPath};

use crate::network::Sink;
use crate::{Head, Network, Reply, Request, display_url};

/// How much of a download is kept in memory, to detect a sign-in form or a challenge sent in place of the file.
const PREFIX_BYTES: usize = 1 << 20;
const MAX_NAME_BYTES: usize = 200;

/// A download that has been saved to disk.
#[derive(Debug, Serialize)]
pub struct SavedDownload {
    pub path: PathBuf,
    pub bytes: usize,
    pub sha256: String,
}

struct Download {
    file: NamedTempFile,
    prefix: Vec<u8>,
    bytes: usize,
    digest: Sha256,
    progress: Progress,
    _remove_on_interrupt: Guard,
}

impl Sink for Download {
    fn write_chunk(&mut self, chunk: &[u8], head: &Head, limits: &Limits) -> Result<()> {
        self.bytes += chunk.len();
        if self.bytes > limits.download.bytes() {
            let message = format!("{} is larger than {}", display_url(&head.url), limits.download);
            return Err(Error::new(Code::Limit, message).bound("download"));
        }
        if self.prefix.len() < PREFIX_BYTES {
            self.prefix.extend_from_slice(chunk);
        }
        self.digest.update(chunk);
        self.progress.report(|| {
            let megabytes = |bytes: usize| bytes as f64 / f64::from(1 << 20);
            let total = head.header("content-length").and_then(|length| length.parse().ok());
            let of_total =
                total.filter(|total| *total >= self.bytes).map(|total| format!(" of {:.1}", megabytes(total)));
            format!("downloaded {:.1}{} MB", megabytes(self.bytes), of_total.unwrap_or_default())
        });
        self.file.write_all(chunk).map_err(|error| unwritable(self.file.path(), &error))
    }
}

impl Network {
    /// Downloads a reply into a new file in `folder`.
    pub async fn save(&self, request: &Request, folder: &Path) -> Result<SavedDownload> {
        let new_download = || {
            let file = tap_platform::create_private_folder(folder).and_then(|()| NamedTempFile::new_in(folder));
            let file = file.map_err(|error| unwritable(folder, &error))?;
            let temp_path = file.path().to_owned();
            let _remove_on_interrupt = on_interrupt(move || {
                _ = std::fs::remove_file(&temp_path);
                None
            });
            Ok(Download {
                file,
                prefix: vec![],
                bytes: 0,
                digest: Sha256::new(),
                progress: self.progress.clone(),
                _remove_on_interrupt,
            })
        };
        let received =
            self.receive(request, new_download).await.inspect_err(|error| self.record_failure(request, error));
        let (head, Download { file, prefix, bytes, digest, .. }) = received?;
        let reply = Reply { head, body: prefix.into() };
        if let Some(error) = self.record_reply(request, &reply) {
            return Err(error);
        }
        let path = persist_download(file.into_temp_path(), folder, &file_name(&reply.head))
            .map_err(|error| unwritable(folder, &error))?;
        Ok(SavedDownload { path, bytes, sha256: hex::encode(digest.finalize()) })
    }
}

fn file_name(head: &Head) -> String {
    let declared = head.header("content-disposition").map(content_disposition::parse_content_disposition);
    let last = head.url.path_segments().and_then(Iterator::last).unwrap_or_default();
    let name = declared.and_then(|disposition| disposition.filename_full());
    name.unwrap_or_else(|| percent_encoding::percent_decode_str(last).decode_utf8_lossy().into())
}

/// Sanitizes a file name that the site chose, so that the file is not hidden and stays inside the folder.
fn safe_file_name(name: &str) -> String {
    let name = sanitize_filename::sanitize(name.rsplit(['/', '\\']).next().unwrap_or_default());
    match name.trim_start_matches('.') {
        "" => "download".into(),
        name => name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..].into(),
    }
}

/// Moves a finished download to `name` in `folder`, adding a number if that name is taken.
pub fn persist_download(mut file: TempPath, folder: &Path, name: &str) -> io::Result<PathBuf> {
    let wanted = folder.join(safe_file_name(name));
    let stem = wanted.file_stem().unwrap_or_default().display();
    let extension = wanted.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let (mut path, mut copy) = (wanted.to_owned(), 1);
    loop {
        match file.persist_noclobber(&path) {
            Ok(()) => return Ok(path),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.path,
            Err(failed) => return Err(failed.error),
        }
        copy += 1;
        path.set_file_name(format!("{stem}-{copy}{extension}"));
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(Code::Config, format!("cannot save to {}: {error}", path.display()))
        .hint("Make room there, or point TAP_HOME at a folder that you can write to.")
}
