//! Connects to a tap's site while its engine starts. Only the loaded tap names its address, so the origin is remembered
//! from its last run. It is remembered only where policy would allow it whatever the arguments and the grants.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tap_base::Result;
use tap_library::store::{self, StoredFormat};
use tap_library::{TapFile, sha256};
use tap_net::Hosts;
use url::Url;

use crate::manifest::fields::Intent;
use crate::options::Options;
use crate::policy::allowlist::own_hosts;
use crate::policy::rate_limit::Requester;
use crate::runner::Runner;
use crate::tap::Tap;

const MAX_TAPS: usize = 200;

/// The contents of `origins.json`. It only saves time, so a failure to read or write it is ignored.
#[derive(Default, Serialize, Deserialize)]
struct OriginsFile {
    /// By the SHA-256 of each tap's text.
    taps: BTreeMap<String, Url>,
}

impl StoredFormat for OriginsFile {
    const VERSION: u32 = 1;
}

/// What is needed to remember a run's origin once it has succeeded.
pub struct OriginNote {
    tap: String,
    known: Option<Url>,
    /// `None` for a tap whose origin must not be remembered.
    hosts: Option<Hosts>,
}

impl Runner {
    /// Like [`Self::load`], for the first and only run of a process.
    pub async fn load_and_connect(&self, file: TapFile) -> Result<(Tap, OriginNote)> {
        let (digest, is_installed) = (sha256(file.text().unwrap_or_default()), file.source.is_installed());
        let connect = async {
            let origin = store::read::<OriginsFile>(&self.origins_path()).ok()?.taps.remove(&digest)?;
            let guest = Requester::default();
            // A pause must not be waited out here, where the tap has not even loaded.
            let limiter = self.rate_limiter(&Options { timeout: Some(Duration::ZERO), ..Options::default() });
            if !is_installed && limiter.wait(&origin, guest).await.is_ok() {
                self.client.clone().preconnect(&origin).await;
            }
            Some(origin)
        };
        let (tap, known) = tokio::join!(self.load(file), connect);
        let tap = tap?;
        // The digest of a tap with imports is another, since those may change its hosts.
        let is_fixed = !is_installed && (tap.sha256 == digest || tap.file.source.is_builtin());
        let patterns = || Vec::from_iter(own_hosts(&tap.file, &tap.manifest));
        let hosts =
            (is_fixed && tap.manifest.intent == Intent::Read).then(|| Hosts::new(Some(&patterns())).ok()).flatten();
        Ok((tap, OriginNote { tap: digest, known, hosts }))
    }

    pub fn remember_origin(&self, OriginNote { tap, known, hosts }: OriginNote) {
        let is_own =
            |origin: &Url| hosts.as_ref().is_some_and(|hosts| !hosts.has_wildcard() && hosts.check(origin).is_ok());
        let origin = self.client.first_origin().filter(is_own);
        if origin != known {
            _ = store::update(&self.origins_path(), |OriginsFile { taps }| {
                taps.remove(&tap);
                if taps.len() >= MAX_TAPS {
                    taps.pop_first();
                }
                taps.extend(origin.map(|origin| (tap, origin)));
            });
        }
    }

    fn origins_path(&self) -> PathBuf {
        self.home.root().join("origins.json")
    }
}
