//! `tap install` and `tap update`: stage a source, load each of its taps, work out what changed, and only then switch
//! to it.

mod git;
mod source_dir;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use futures_util::{StreamExt, stream};
use tap_base::{Code, Error, Result};
use tap_library::{Home, Lock, Source, community};
use tap_runner::{Grants, Intent, Runner, Tap, own_hosts};

use crate::git::display_origin;
use crate::source_dir::{SourceDir, Staged};

/// What a source now holds, and how that differs from what it held.
#[derive(Default)]
pub struct InstallReport {
    pub source: String,
    pub commit: Option<String>,
    pub reads: usize,
    pub writes: usize,
    /// The path of each file that was skipped or does not load, with the reason.
    pub failures: Vec<(String, String)>,
    /// The taps that are listed but cannot run, grouped by the reason.
    pub unsupported: BTreeMap<String, Vec<String>>,
    /// The taps that changed, with those that newly write or reach new hosts first. Empty for a first install.
    pub changes: Vec<Change>,
}

pub struct Change {
    pub tap: String,
    /// `added`, `changed` or `removed`.
    pub kind: &'static str,
    pub new_write: bool,
    pub new_hosts: Vec<String>,
}

/// What one tap may do, with the hash of its code. Two versions of a source are compared by these.
#[derive(PartialEq)]
struct Permissions {
    sha256: String,
    writes: bool,
    unsupported: Option<String>,
    hosts: BTreeSet<String>,
}

pub struct Installer<'a> {
    pub runner: &'a Runner,
    /// Whether to report what would change, and change nothing.
    pub dry_run: bool,
    /// Called with a description of each step as it begins.
    pub progress: Progress<'a>,
}

pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

impl Installer<'_> {
    /// Installs a source from a folder or a git URL. With no origin, installs the community's taps.
    pub async fn install(
        &self,
        origin: Option<&str>,
        reference: Option<&str>,
        name: Option<&str>,
    ) -> Result<InstallReport> {
        let (origin, reference, default_name) = match origin {
            None => (community::URL.into(), reference.or(Some(community::COMMIT)), community::NAME.into()),
            Some(origin) => {
                let origin = resolve_origin(origin)?;
                let last = origin
                    .trim_end_matches(['/', '\\'])
                    .trim_end_matches(".git")
                    .rsplit(['/', '\\', ':'])
                    .find(|segment| !segment.is_empty());
                let default_name: String = last
                    .unwrap_or_default()
                    .chars()
                    .map(|character| if character.is_alphanumeric() || character == '_' { character } else { '-' })
                    .collect();
                (origin, reference, default_name.trim_matches('-').to_owned())
            }
        };
        let source_dir = SourceDir::open(&self.runner.home, name.unwrap_or(&default_name))?;
        // An unreadable lock file is ignored, so that installing again repairs it.
        let old = source_dir.installed().ok().flatten();
        if let Some(old) = old.as_ref().filter(|old| old.origin != origin && name.is_none()) {
            return Err(Error::new(
                Code::Usage,
                format!("the source `{default_name}` came from {}", display_origin(&old.origin)),
            )
            .hint(format!("Give this one another --name, or replace that one with --name {default_name}.")));
        }
        (self.progress)(&format!("Fetching {}", display_origin(&origin)));
        self.apply(&source_dir, source_dir.stage(&origin, reference)?, old).await
    }

    /// Updates a source from its origin. With `accept`, it fetches nothing, and accepts the local edits to the
    /// installed files.
    pub async fn update(&self, name: &str, reference: Option<&str>, accept: bool) -> Result<InstallReport> {
        let source_dir = SourceDir::open(&self.runner.home, name)?;
        let old = source_dir.installed()?.ok_or_else(|| not_installed(name))?;
        let staged = if accept {
            source_dir.stage_as_changed(&old)?
        } else {
            (self.progress)(&format!("Fetching {}", display_origin(&old.origin)));
            source_dir.stage(&old.origin, reference.or(old.reference.as_deref()))?
        };
        self.apply(&source_dir, staged, Some(old)).await
    }

    /// Loads the staged taps and compares them with the old ones. Unless this is a dry run, it then revokes the grants
    /// that no longer apply and commits the staged files.
    async fn apply(&self, source_dir: &SourceDir, mut staged: Staged, old: Option<Lock>) -> Result<InstallReport> {
        let unregistered = register(source_dir, &mut staged.lock, self.progress).await;
        let source = source_dir.source(&staged.lock);
        (self.progress)(&format!("Loading {}", tap_base::text::count(staged.lock.taps().count(), "tap")));
        let (new, mut failures) = self.permissions(&source, &staged.lock).await;
        failures.extend(unregistered.into_iter().chain(staged.skipped.clone()));
        if new.is_empty() {
            let why = if staged.lock.taps().next().is_some() || !source.catalogues().is_empty() {
                "none of its taps loads"
            } else {
                "it holds no file named <site>/<name>.tap.js"
            };
            let error = Error::new(
                Code::Usage,
                format!("nothing was installed from {}: {why}", display_origin(&staged.lock.origin)),
            )
            .hint(
                "Check the address or the folder. If a repository had taps at an earlier commit, name that with --ref.",
            );
            return Err(Error {
                steps: failures.iter().take(20).map(|(path, why)| format!("{path}: {why}")).collect(),
                ..error
            });
        }
        let writes = new.values().filter(|permissions| permissions.writes).count();
        let has_moved = old.as_ref().is_some_and(|old| old.origin != staged.lock.origin);
        let old = match &old {
            Some(old) => Some(self.permissions(&source_dir.source(old), old).await.0),
            None => None,
        };
        let changes = old.as_ref().map(|old| changes(old, &new)).unwrap_or_default();
        // A grant also covers the taps that its tap runs, so a change to any tap that writes revokes all of the
        // source's write grants.
        if !self.dry_run
            && changes.iter().any(|change| new.get(&change.tap).is_some_and(|permissions| permissions.writes))
        {
            let was_installed = |sha256: &String| {
                old.iter().flat_map(BTreeMap::values).any(|permissions| permissions.sha256 == *sha256)
            };
            Grants::change(&self.runner.home, |grants| grants.writes.retain(|sha256, _| !was_installed(sha256)))?;
        }
        let widened: Vec<_> =
            changes.iter().filter(|change| !change.new_hosts.is_empty() || change.kind == "removed").collect();
        if !self.dry_run && (has_moved || !widened.is_empty()) {
            Grants::change(&self.runner.home, |grants| {
                if has_moved {
                    grants.forget_source(source.name());
                } else {
                    for change in &widened {
                        grants.assets.remove(&format!("{}:{}", source.name(), change.tap));
                    }
                }
            })?;
        }
        let mut unsupported = BTreeMap::<_, Vec<_>>::new();
        for (tap, why) in new.iter().filter_map(|(tap, permissions)| Some((tap, permissions.unsupported.clone()?))) {
            unsupported.entry(why).or_default().push(tap.clone());
        }
        let report = InstallReport {
            unsupported,
            source: source.name().into(),
            commit: staged.lock.commit.clone(),
            reads: new.len() - writes,
            writes,
            failures,
            changes,
        };
        if !self.dry_run {
            source_dir.commit(staged)?;
        }
        Ok(report)
    }

    /// Returns the permissions of each tap that loads, and the path and error of each that does not.
    async fn permissions(
        &self,
        source: &Source,
        lock: &Lock,
    ) -> (BTreeMap<String, Permissions>, Vec<(String, String)>) {
        let (files, mut permissions, mut failures) = (source.taps(), BTreeMap::new(), vec![]);
        let mut manifests: BTreeMap<_, _> = files
            .iter()
            .map(|file| file.id())
            .zip(files.iter().zip(self.runner.index.manifests_with_digests(&files).await))
            .collect();
        for (site, name, path) in lock.taps() {
            let id = format!("{site}/{name}");
            match manifests.remove(&id) {
                Some((file, Ok((manifest, sha256)))) => {
                    permissions.insert(
                        id,
                        Permissions {
                            unsupported: manifest.unsupported.clone(),
                            sha256,
                            writes: manifest.intent == Intent::Write,
                            hosts: own_hosts(file, &manifest),
                        },
                    );
                }
                Some((_, Err(error))) => failures.push((path.into(), error.message)),
                None => failures.push((path.into(), format!("another file is {id} already"))),
            }
        }
        (permissions, failures)
    }
}

/// Removes a source. Its grants go with it, so that another source of that name does not inherit them.
pub fn remove(home: &Home, name: &str) -> Result<()> {
    if !SourceDir::open(home, name)?.remove()? {
        return Err(not_installed(name));
    }
    Grants::change(home, |grants| grants.forget_source(name))
}

/// Records in the lock the taps that files register as they load. Returns the path and error of each file that is known
/// to register taps but failed to load.
async fn register(source_dir: &SourceDir, lock: &mut Lock, progress: Progress<'_>) -> Vec<(String, String)> {
    let catalogues = source_dir.source(lock).catalogues();
    if !catalogues.is_empty() {
        progress(&format!("Looking for commands in {}", tap_base::text::count(catalogues.len(), "file")));
    }
    let load = async |(path, surely_registers, file)| {
        (path, surely_registers, Tap::load(file).await.map(|tap| tap.manifest.declared["taps"].clone()))
    };
    let at_once = std::thread::available_parallelism().map_or(2, usize::from);
    let (mut loads, mut found, mut failures) = (stream::iter(catalogues).map(load).buffered(at_once), vec![], vec![]);
    while let Some((path, surely_registers, taps)) = loads.next().await {
        match taps {
            Ok(taps) => found.push((path, serde_json::from_value(taps).unwrap_or_default())),
            Err(error) if surely_registers => failures.push((path, error.message)),
            Err(_) => {}
        }
    }
    lock.register(found);
    failures
}

fn changes(old: &BTreeMap<String, Permissions>, new: &BTreeMap<String, Permissions>) -> Vec<Change> {
    let change = |tap: &String| {
        let (before, after) = (old.get(tap), new.get(tap));
        let is_new = |host: &&String| before.is_none_or(|before| !before.hosts.contains(*host));
        (before != after).then(|| Change {
            tap: tap.clone(),
            kind: if before.is_none() {
                "added"
            } else if after.is_none() {
                "removed"
            } else {
                "changed"
            },
            new_write: after.is_some_and(|after| after.writes) && !before.is_some_and(|before| before.writes),
            new_hosts: after.into_iter().flat_map(|after| &after.hosts).filter(is_new).cloned().collect(),
        })
    };
    let mut changes: Vec<_> =
        old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect();
    changes.sort_by_key(|change| (!change.new_write, change.new_hosts.is_empty()));
    changes
}

/// Makes a folder's path absolute, so that `update` finds it from anywhere. Anything else must look like a git URL.
fn resolve_origin(origin: &str) -> Result<String> {
    match Path::new(origin).canonicalize() {
        Ok(path) if path.is_dir() => Ok(path.display().to_string()),
        Err(_) if origin.contains(':') && !origin.starts_with('-') => Ok(origin.into()),
        _ => Err(Error::new(Code::Usage, format!("`{origin}` is neither a folder nor a git URL"))
            .hint("To run one file, use `tap run FILE`. To keep it, use `tap forge save`.")),
    }
}

fn not_installed(name: &str) -> Error {
    Error::new(Code::Usage, format!("no source named `{name}` is installed"))
        .hint("`tap list` shows each tap's source.")
}
