//! The location and layout of tap's data folder.

use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use tap_base::{Code, Error, Result};

/// The folder that holds everything `tap` stores.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    /// `~/.tap/taps`, where other tools have put taps. It is only ever read.
    shared_taps: Option<PathBuf>,
}

impl Home {
    /// Uses `TAP_HOME` if it is set, or else the platform's data folder.
    pub fn find() -> Result<Self> {
        let no_home = || Error::new(Code::Config, "cannot find your home folder").hint("Set TAP_HOME to a folder.");
        if let Some(root) = std::env::var_os("TAP_HOME").filter(|value| !value.is_empty()) {
            return Ok(Self { root: std::path::absolute(root).map_err(|_| no_home())?, shared_taps: None });
        }
        let root = ProjectDirs::from("", "", "tap").ok_or_else(no_home)?.data_local_dir().into();
        Ok(Self { root, shared_taps: BaseDirs::new().map(|dirs| dirs.home_dir().join(".tap").join("taps")) })
    }

    /// A home in the given folder, which ignores the user's own taps. The demo uses one.
    pub fn at(root: PathBuf) -> Self {
        Self { root, shared_taps: None }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder for the daemon's socket, locks and log.
    pub fn daemon(&self) -> PathBuf {
        self.root.join("daemon")
    }

    /// The folder for installed sources.
    pub fn skills(&self) -> PathBuf {
        self.root.join("skills")
    }

    pub fn profiles(&self) -> PathBuf {
        self.root.join("profiles")
    }

    pub fn downloads(&self) -> PathBuf {
        self.root.join("downloads")
    }

    pub(crate) fn tap_folders(&self) -> Vec<PathBuf> {
        std::iter::once(self.root.join("taps")).chain(self.shared_taps.clone()).collect()
    }
}
