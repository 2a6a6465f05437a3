//! One collection of taps, laid out as `<site>/<name>.tap.js`, and the files that its taps may import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use tap_base::{Code, Error, Limits, Result};
use tap_opencli::discover as adapters;
use url::Url;
use walkdir::WalkDir;

use crate::lock::{Lock, key, sha256};

static BUILTIN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../taps");
const SUFFIX: &str = ".tap.js";

/// Returns the text of an embedded module, given its path.
pub type ReadModule = fn(&str) -> Option<&'static str>;

#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    root: Root,
}

#[derive(Clone, Debug)]
enum Root {
    /// Inside the binary.
    Builtin,
    /// One of our own commands. The function returns a module's text, given its path in the repository.
    Command(ReadModule),
    Folder(PathBuf),
    Installed(PathBuf, Arc<Lock>),
}

/// A file that is kept beside a tap.
#[derive(Clone, Copy)]
pub enum Companion {
    Recording,
    Plan,
}

impl Companion {
    pub const ALL: [Self; 2] = [Self::Recording, Self::Plan];

    fn ending(self) -> &'static str {
        match self {
            Self::Recording => ".har",
            Self::Plan => ".plan.json",
        }
    }

    /// Whether a file is the companion of a tap in its folder.
    pub fn is_at(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut stems = Self::ALL.iter().filter_map(|companion| name.strip_suffix(companion.ending()));
        stems.any(|stem| path.with_file_name(format!("{}.tap.js", stem.trim_end_matches(".private"))).is_file())
    }
}

/// A tap's identity and location, from which its modules can be read.
#[derive(Clone, Debug)]
pub struct TapFile {
    pub site: String,
    pub name: String,
    pub source: Source,
    pub url: Url,
    /// The folder that its imports must stay in.
    import_root: Option<PathBuf>,
    /// Text that is used in place of the file's, since the file may not exist yet.
    draft: Option<Arc<str>>,
}

impl Source {
    pub fn builtin() -> Self {
        Self { name: "builtin".into(), root: Root::Builtin }
    }

    fn path(&self) -> Option<&Path> {
        match &self.root {
            Root::Builtin | Root::Command(_) => None,
            Root::Folder(path) | Root::Installed(path, _) => Some(path),
        }
    }

    pub fn folder(name: &str, root: PathBuf) -> Self {
        Self { name: name.into(), root: Root::Folder(root) }
    }

    /// An installed source. `source_dir` is the folder that holds its lock file.
    pub fn installed(name: &str, source_dir: &Path, lock: Lock) -> Self {
        let root = source_dir.join(&lock.folder);
        Self { name: name.into(), root: Root::Installed(root.canonicalize().unwrap_or(root), lock.into()) }
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.root, Root::Installed(..))
    }

    pub fn is_builtin(&self) -> bool {
        matches!(self.root, Root::Builtin)
    }

    /// Whether its tap is one of our own commands, such as `tap page click`.
    pub fn is_command(&self) -> bool {
        matches!(self.root, Root::Command(_))
    }

    /// Whether its files are the user's own, to change at any time.
    pub fn is_editable(&self) -> bool {
        matches!(self.root, Root::Folder(_))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn taps(&self) -> Vec<TapFile> {
        let paths: Vec<PathBuf> = match &self.root {
            Root::Builtin => BUILTIN.dirs().flat_map(Dir::files).map(|file| file.path().into()).collect(),
            Root::Command(_) => vec![],
            Root::Installed(root, lock) => {
                let mut seen = std::collections::HashSet::new();
                let unique = lock.taps().filter(|(site, name, _)| seen.insert((*site, *name)));
                return unique.filter_map(|(site, name, path)| self.installed_tap(root, path, site, name)).collect();
            }
            Root::Folder(root) => {
                let walk = WalkDir::new(root).min_depth(2).max_depth(2).follow_links(true).sort_by_file_name();
                walk.into_iter().flatten().map(walkdir::DirEntry::into_path).collect()
            }
        };
        paths.iter().filter_map(|path| names(path).and_then(|(site, name)| self.find(site, name))).collect()
    }

    pub fn find(&self, site: &str, name: &str) -> Option<TapFile> {
        if ![site, name]
            .iter()
            .all(|part| !part.is_empty() && !part.starts_with('.') && !part.contains(['/', '\\', ':']))
        {
            return None;
        }
        let relative = format!("{site}/{name}{SUFFIX}");
        let root = match &self.root {
            Root::Command(_) => return None,
            Root::Folder(root) => root,
            Root::Installed(root, lock) => {
                let named = |name| lock.taps().find(|tap| (tap.0, tap.1) == (site, name));
                let (site, name, path) = named(name).or_else(|| named(lock.aliases.get(&format!("{site}/{name}"))?))?;
                return self.installed_tap(root, path, site, name);
            }
            Root::Builtin => {
                let url =
                    BUILTIN.get_file(&relative).and_then(|_| format!("tap://{}/{relative}", self.name).parse().ok())?;
                return Some(TapFile {
                    site: site.into(),
                    name: name.into(),
                    source: self.clone(),
                    url,
                    import_root: None,
                    draft: None,
                });
            }
        };
        let path = root.join(relative).canonicalize().ok().filter(|path| path.is_file())?;
        self.tap_at(&path, site, name, root.canonicalize().ok())
    }

    fn installed_tap(&self, root: &Path, path: &str, site: &str, name: &str) -> Option<TapFile> {
        let tap = self.tap_at(&root.join(path), site, name, Some(root.into()))?;
        Some(if path.ends_with(SUFFIX) { tap } else { tap.shimmed(Some(&format!("{site}/{name}"))) })
    }

    /// Lists the installed files that may register taps as they load. Each item has the file's path, whether it is
    /// certainly an OpenCLI adapter, and a generated tap whose field `taps` lists what the file registers.
    pub fn catalogues(&self) -> Vec<(String, bool, TapFile)> {
        let Root::Installed(root, lock) = &self.root else { return vec![] };
        let read = |path: &String| {
            let tap = self.tap_at(&root.join(path), "", "", Some(root.clone()))?;
            Some((path.clone(), tap.text().ok()?, tap))
        };
        let mut modules: Vec<_> = lock.files.keys().filter(|path| !path.ends_with(SUFFIX)).filter_map(read).collect();
        let has_adapters = modules.iter().any(|(_, text, _)| adapters::is_adapter(text));
        modules.retain(|(_, text, _)| has_adapters && adapters::may_register(text));
        modules.into_iter().map(|(path, text, tap)| (path, adapters::is_adapter(&text), tap.shimmed(None))).collect()
    }

    /// A tap that is yet to be saved in this folder.
    pub(crate) fn draft(&self, site: &str, name: &str, text: &str) -> Option<TapFile> {
        let root = self.path()?.canonicalize().ok().or_else(|| self.path().map(Into::into))?;
        Some(self.tap_at(&root.join(site).join(format!("{name}{SUFFIX}")), site, name, Some(root))?.with_text(text))
    }

    /// The tap at `path`. If it is symlinked from outside `root`, it imports from the folder that it really is in.
    fn tap_at(&self, path: &Path, site: &str, name: &str, root: Option<PathBuf>) -> Option<TapFile> {
        let import_root = root.filter(|root| path.starts_with(root)).or_else(|| path.parent().map(Into::into));
        let url = Url::from_file_path(path).ok()?;
        Some(TapFile { site: site.into(), name: name.into(), source: self.clone(), url, import_root, draft: None })
    }
}

/// The tap in a file that the user has named. A file inside a known source belongs to that source. Any other gets a
/// source named `file`, made of the folders around it.
pub fn tap_from_path(given: &Path, command: Option<&str>, known: &[Source]) -> Result<TapFile> {
    let missing = |why: &dyn std::fmt::Display| {
        Error::new(Code::Usage, format!("cannot open {}: {why}", given.display())).hint("Check the file's path.")
    };
    let path = given.canonicalize().map_err(|error| missing(&error))?;
    let stem = path.file_stem().and_then(|stem| stem.to_str());
    let (site, name) = names(&path).unwrap_or(("", stem.unwrap_or_default()));
    let containing = known
        .iter()
        .find_map(|source| Some((source, source.path()?.canonicalize().ok().filter(|root| path.starts_with(root))?)));
    let tap = match containing {
        Some((source, root)) => source.tap_at(&path, site, name, Some(root)),
        None => Source::folder("file", path.ancestors().nth(2).unwrap_or(&path).into()).tap_at(&path, site, name, None),
    };
    let tap = tap.ok_or_else(|| missing(&"its path cannot be written as a URL"))?;
    if names(&path).is_some() || !(command.is_some() || tap.text().is_ok_and(|text| adapters::is_adapter(&text))) {
        return Ok(tap);
    }
    // An adapter's site is the name of its folder, and the modules that sites share are beside that folder.
    let site = path.parent().and_then(Path::file_name).unwrap_or_default().display().to_string();
    let (name, import_root) = (command.unwrap_or(name), tap.source.path().map(Into::into));
    Ok(TapFile { site, name: name.into(), import_root, ..tap }.shimmed(Some(name)))
}

/// The site and name in a path that ends in `<site>/<name>.tap.js`.
pub fn names(path: &Path) -> Option<(&str, &str)> {
    Some((path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?.strip_suffix(SUFFIX)?))
}

pub fn is_module(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("js") || extension.eq_ignore_ascii_case("mjs"))
}

impl TapFile {
    /// One of our own commands that is written as a tap. It appears in no list. `path` is its entry module, which
    /// `read` loads.
    pub fn command(site: &str, name: &str, path: &str, read: ReadModule) -> Self {
        let source = Source { name: "command".into(), root: Root::Command(read) };
        let url = format!("tap://command/{path}").parse().expect("a module's path makes a URL");
        Self { site: site.into(), name: name.into(), source, url, import_root: None, draft: None }
    }

    /// Wraps an OpenCLI adapter in a generated module that exports one command as a tap, or with `None`, lists them
    /// all.
    fn shimmed(self, command: Option<&str>) -> Self {
        let (url, text) = adapters::shim(&self.url, command);
        Self { url, draft: Some(text.into()), ..self }
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.site, self.name)
    }

    /// The key for the tap's grants: `source:site/name`, or the path of a file outside any known source.
    pub fn full_id(&self) -> String {
        match self.path().filter(|_| self.source.name == "file") {
            Some(path) => path.display().to_string(),
            None => format!("{}:{}", self.source.name, self.id()),
        }
    }

    /// The text of this tap, and of each module in its folder.
    pub fn site_texts(&self) -> Vec<String> {
        const MAX_MODULES: usize = 500;
        let entries =
            self.path().and_then(|path| std::fs::read_dir(path.parent()?).ok()).into_iter().flatten().flatten();
        let others = entries
            .map(|entry| entry.path())
            .filter(|path| is_module(path) && !adapters::is_test(path))
            .take(MAX_MODULES)
            .filter_map(|path| Url::from_file_path(path).ok());
        let urls = others.filter(|url| *url != self.url).chain([self.url.clone()]);
        urls.filter_map(|url| self.read(&url, &Limits::current()).ok()).collect()
    }

    /// The tap's file, or `None` for a tap inside the binary.
    pub fn path(&self) -> Option<PathBuf> {
        self.url.to_file_path().ok().filter(|_| self.import_root.is_some())
    }

    /// Where `forge save` keeps the replies that `tap test` replays.
    pub fn recording(&self) -> Option<PathBuf> {
        self.existing(Companion::Recording)
    }

    /// Where `forge save` keeps the plan that the tap ran with.
    pub fn plan(&self) -> Option<PathBuf> {
        self.existing(Companion::Plan)
    }

    fn existing(&self, companion: Companion) -> Option<PathBuf> {
        self.companion(companion, true).filter(|path| path.exists()).or_else(|| self.companion(companion, false))
    }

    /// The path of a file beside the tap. A private one was made with a login, and its name keeps it out of git.
    pub fn companion(&self, companion: Companion, is_private: bool) -> Option<PathBuf> {
        let private = if is_private { ".private" } else { "" };
        Some(self.path()?.with_file_name(format!("{}{private}{}", self.name, companion.ending())))
    }

    pub fn text(&self) -> Result<String> {
        self.read(&self.url, &Limits::current())
    }

    /// A copy of the tap that uses this text in place of its file's.
    #[must_use]
    pub fn with_text(&self, text: &str) -> Self {
        Self { draft: Some(text.into()), ..self.clone() }
    }

    /// The text of this tap, or of a module that it imports.
    pub fn read(&self, url: &Url, limits: &Limits) -> Result<String> {
        if let Some(draft) = self.draft.as_deref().filter(|_| *url == self.url) {
            return Ok(draft.into());
        }
        let Some(import_root) = &self.import_root else {
            let path = url.path().trim_start_matches('/');
            let file = match self.source.root {
                Root::Command(read) => read(path),
                Root::Builtin => BUILTIN.get_file(path).and_then(|file| file.contents_utf8()),
                Root::Folder(_) | Root::Installed(..) => None,
            };
            return file.map(Into::into).ok_or_else(|| Error::new(Code::Script, format!("there is no module {url}")));
        };
        let requested = url.to_file_path().unwrap_or_default();
        let unreadable = |error: std::io::Error| {
            Error::new(Code::Script, format!("cannot read {}: {error}", requested.display()))
                .hint("An import names a file in full, such as ./utils.js.")
        };
        // A missing file is checked by its requested path, so that a tap cannot learn which files exist elsewhere.
        let is_allowed = |path: &Path| *url == self.url || (is_module(path) && path.starts_with(import_root));
        let path = requested.canonicalize();
        if !is_allowed(path.as_ref().unwrap_or(&requested)) {
            return Err(Error::new(Code::Denied, format!("a tap cannot import {}", requested.display())).hint(
                format!("It may import .js and .mjs files inside {}, each named in full.", import_root.display()),
            ));
        }
        let path = path.map_err(unreadable)?;
        if path.metadata().map_err(unreadable)?.len() > limits.reply.bytes() as u64 {
            return Err(
                Error::new(Code::Limit, format!("{} is larger than {}", path.display(), limits.reply)).bound("reply")
            );
        }
        let bytes = std::fs::read(&path).map_err(unreadable)?;
        if let Root::Installed(root, lock) = &self.source.root {
            let relative = key(root, &path);
            if lock.files.get(&relative) != Some(&sha256(&bytes)) {
                let source = &self.source.name;
                return Err(Error::new(Code::Denied, format!("{relative} has changed since {source} was installed"))
                    .hint(format!(
                        "`tap update {source}` restores it. `tap update {source} --accept` takes it as it is."
                    )));
            }
        }
        tap_base::text::decode(&bytes, &path.display().to_string())
    }
}
