//! Saves the downloads of our own Chrome. Left to itself, Chrome would overwrite an earlier file of the same name.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::browser::{SetDownloadBehaviorBehavior, SetDownloadBehaviorParams};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::sync::watch;

use crate::connection::{Listener, Session, text};

pub struct Downloads {
    /// Chrome writes each file here, under its id, until it is complete.
    incoming: PathBuf,
    folder: PathBuf,
    /// The downloads by id. Each is kept until a tab has reported how it ended.
    all: watch::Sender<BTreeMap<String, Download>>,
}

struct Download {
    frame: String,
    name: String,
    /// The note for the user, which is set when the download ends.
    note: Option<String>,
}

impl Downloads {
    pub fn start(browser: &Session, profile: &Path, folder: &Path) -> Arc<Self> {
        let incoming = profile.join("incoming");
        _ = fs::remove_dir_all(&incoming);
        let downloads = Arc::new(Self { incoming, folder: folder.into(), all: Default::default() });
        downloads.enable_for(browser, None);
        downloads
    }

    /// Takes over the downloads of a browser context, or of the default context for `None`.
    pub fn enable_for(&self, browser: &Session, context: Option<&str>) {
        browser.post(SetDownloadBehaviorParams {
            browser_context_id: context.map(|id| id.to_owned().into()),
            download_path: Some(self.incoming.display().to_string()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        });
    }

    /// Waits until one of these frames has a download that the user has not been told of.
    pub async fn wait_for_start(&self, is_tab_frame: impl Fn(&str) -> bool) {
        _ = self.all.subscribe().wait_for(|all| all.values().any(|download| is_tab_frame(&download.frame))).await;
    }

    /// Waits until no download that one of these frames began is under way.
    pub async fn wait_for_finish(&self, is_tab_frame: impl Fn(&str) -> bool) {
        let is_unfinished = |download: &Download| download.note.is_none() && is_tab_frame(&download.frame);
        _ = self.all.subscribe().wait_for(|all| !all.values().any(is_unfinished)).await;
    }

    /// Returns a note for each download of these frames that has ended, and forgets it. With `include_unfinished`,
    /// there is also a note for each one in progress.
    pub fn take_notes(&self, is_tab_frame: impl Fn(&str) -> bool, include_unfinished: bool) -> Vec<String> {
        let mut notes = vec![];
        self.all.send_if_modified(|all| {
            for download in all.values().filter(|download| is_tab_frame(&download.frame)) {
                let unfinished =
                    || format!("the download of {} goes on, into {}", download.name, self.folder.display());
                notes.extend(download.note.clone().or_else(|| include_unfinished.then(unfinished)));
            }
            all.retain(|_, download| download.note.is_none() || !is_tab_frame(&download.frame));
            false
        });
        notes
    }

    /// Moves a finished download into the user's folder, and returns its path.
    fn save(&self, id: &str, name: &str) -> io::Result<PathBuf> {
        tap_platform::create_private_folder(&self.folder)?;
        let (finished, staged) = (self.incoming.join(id), NamedTempFile::new_in(&self.folder)?);
        // The folder may be on another file system.
        if fs::rename(&finished, staged.path()).is_err() {
            io::copy(&mut File::open(&finished)?, &mut staged.as_file())?;
            fs::remove_file(finished)?;
        }
        tap_net::persist_download(staged.into_temp_path(), &self.folder, name)
    }
}

impl Listener for Downloads {
    fn on_event(self: Arc<Self>, _: &Session, method: &str, event: &Value) {
        let id = text(&event["guid"]);
        self.all.send_modify(|all| match (method, all.get_mut(id), text(&event["state"])) {
            ("Browser.downloadWillBegin", ..) => {
                let (frame, name) = (text(&event["frameId"]).into(), text(&event["suggestedFilename"]).into());
                all.insert(id.into(), Download { frame, name, note: None });
            }
            ("Browser.downloadProgress", Some(Download { name, note: note @ None, .. }), "completed") => {
                *note = Some(match self.save(id, name) {
                    Ok(path) => format!("the page's download was saved as {}", path.display()),
                    Err(error) => {
                        format!("the download of {name} could not be saved in {}: {error}", self.folder.display())
                    }
                });
            }
            ("Browser.downloadProgress", Some(download), "canceled") => {
                download.note = Some(format!("the download of {} broke off, and nothing was saved", download.name));
            }
            _ => {}
        });
    }
}
