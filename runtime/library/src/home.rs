use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use tap_base::{Code, Error, Result};

/// The folder that holds everything `tap` stores.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    /// `~/.tap/taps`, where other tools have put taps. It is only ever read.
    customary: Option<PathBuf>,
}

impl Home {
    /// `TAP_HOME`, else the platform's data folder.
    pub fn find() -> Result<Self> {
        let homeless = || Error::new(Code::Config, "cannot find your home folder").hint("Set TAP_HOME to a folder.");
        if let Some(root) = std::env::var_os("TAP_HOME").filter(|it| !it.is_empty()) {
            return Ok(Self { root: std::path::absolute(root).map_err(|_| homeless())?, customary: None });
        }
        let root = ProjectDirs::from("", "", "tap").ok_or_else(homeless)?.data_local_dir().into();
        Ok(Self { root, customary: BaseDirs::new().map(|it| it.home_dir().join(".tap").join("taps")) })
    }

    /// A home that is no one's, as the demo has.
    pub fn at(root: PathBuf) -> Self {
        Self { root, customary: None }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The daemon's socket, locks and log.
    pub fn daemon(&self) -> PathBuf {
        self.root.join("daemon")
    }

    /// The installed sources.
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
        std::iter::once(self.root.join("taps")).chain(self.customary.clone()).collect()
    }
}
