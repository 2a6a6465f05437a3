//! Finds taps in their sources, and resolves a name to a tap.

pub mod community;
mod home;
pub mod lock;
pub mod secrets;
mod source;
pub mod store;

use std::path::{Path, PathBuf};

pub use home::Home;
pub use lock::{Lock, sha256};
pub use secrets::Secrets;
pub use source::{Companion, Source, TapFile, is_module, names};
use tap_base::text::{closest, shell_quote};
use tap_base::{Code, Error, Result};

/// Short names for built-in sites. A site that really has such a name takes precedence.
const ALIASES: [(&str, &str); 1] = [("hn", "hackernews")];

/// All the taps that can be run by name: the user's own, the built-in ones, and those of installed sources.
pub struct Library {
    /// The user's own folders, then the built-in taps. Both take precedence over installed sources.
    sources: Vec<Source>,
    skills: PathBuf,
}

impl Library {
    pub fn open(home: &Home) -> Self {
        let own = home.tap_folders().into_iter().map(|folder| Source::folder("user", folder));
        Self { sources: own.chain([Source::builtin()]).collect(), skills: home.skills() }
    }

    pub fn installed_names(&self) -> Vec<String> {
        let source_dirs = std::fs::read_dir(&self.skills)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().join(lock::FILE).exists());
        let mut names: Vec<_> = source_dirs.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn installed(&self, name: &str) -> Result<Source> {
        let source_dir = self.skills.join(name);
        Ok(Source::installed(name, &source_dir, store::read(&source_dir.join(lock::FILE))?))
    }

    /// The error of each installed source that cannot be read, and so is missing from the library.
    pub fn load_errors(&self) -> Vec<Error> {
        self.installed_names().iter().filter_map(|name| self.installed(name).err()).collect()
    }

    /// Every source, in order of precedence. A lock file is not read until the iterator reaches its source.
    fn sources(&self) -> impl Iterator<Item = Source> {
        let installed =
            std::iter::once_with(|| self.installed_names()).flatten().filter_map(|name| self.installed(&name).ok());
        self.sources.iter().cloned().chain(installed)
    }

    /// Every tap, sorted by site and name. Of two with the same name, the one that takes precedence is first.
    pub fn all(&self) -> Vec<TapFile> {
        let mut taps: Vec<_> = self.sources().flat_map(|source| source.taps()).collect();
        taps.sort_by(|a, b| (&a.site, &a.name).cmp(&(&b.site, &b.name)));
        taps
    }

    /// The taps of one site.
    pub fn site(&self, site: &str) -> Result<Vec<TapFile>> {
        let all = self.all();
        let taps: Vec<_> =
            site_candidates(site).flat_map(|site| all.iter().filter(move |tap| same_name(&tap.site, site))).collect();
        if !taps.is_empty() {
            return Ok(taps.into_iter().cloned().collect());
        }
        let error = Error::new(Code::Usage, format!("there is no site named `{site}`"));
        Err(error.hint(match closest(site, all.iter().map(|tap| tap.site.as_str())) {
            Some(suggestion) => format!("Did you mean `tap {}`?", shell_quote(suggestion)),
            None => "`tap list` shows every tap.".into(),
        }))
    }

    /// Finds a tap by its site and name. `first` is searched before the other sources: it is the calling tap's source.
    pub fn find(&self, site: &str, name: &str, first: Option<&Source>) -> Result<TapFile> {
        let sources = || first.cloned().into_iter().chain(self.sources());
        if let Some(tap) = sources().find_map(|source| site_candidates(site).find_map(|site| source.find(site, name))) {
            return Ok(tap);
        }
        if let Some(error) = self.load_errors().into_iter().next() {
            return Err(error);
        }
        let error = Error::new(Code::Usage, format!("there is no tap named `{site} {name}`"));
        let (siblings, all) = (self.site(site), self.all());
        let site = siblings
            .as_ref()
            .map_or_else(|_| closest(site, all.iter().map(|tap| &*tap.site)), |taps| Some(&taps[0].site));
        let Some(site) = site else { return Err(error.hint("`tap list` shows every tap.")) };
        let names = || all.iter().filter(|tap| tap.site == site).map(|tap| tap.name.as_str());
        let by_prefix = || names().find(|candidate| candidate.starts_with(name));
        match closest(name, names()).or_else(by_prefix) {
            Some(suggestion) if siblings.is_ok() && same_name(suggestion, name) => self.find(site, suggestion, None),
            Some(suggestion) => {
                Err(error.hint(format!("Did you mean `tap {} {}`?", shell_quote(site), shell_quote(suggestion))))
            }
            None => Err(error.hint(format!("`tap {}` shows that site's taps.", shell_quote(site)))),
        }
    }

    /// An unsaved tap with this text, as it would be in the user's own folder. The site and name must be safe as file
    /// names on any system.
    pub fn draft(&self, site: &str, name: &str, text: &str) -> Result<TapFile> {
        let refuse = |word: &str| {
            Error::new(Code::Usage, format!("`{}` cannot name a site or a tap", tap_base::text::excerpt(word, 80)))
                .hint("Use up to 64 letters, digits, - and _, beginning with a letter or a digit.")
        };
        if let Some(word) = [site, name].into_iter().find(|word| !is_plain_name(word)) {
            return Err(refuse(word));
        }
        self.sources[0].draft(site, name, text).ok_or_else(|| refuse(name))
    }

    /// Resolves the argument of `tap run`: a file, `file#command`, `site/name`, or `source:site/name`.
    pub fn resolve(&self, target: &str) -> Result<TapFile> {
        let (path, command) = match target.rsplit_once('#') {
            Some((path, command)) if !Path::new(target).is_file() && Path::new(path).is_file() => {
                (Path::new(path), Some(command))
            }
            _ => (Path::new(target), None),
        };
        if path.is_file() || source::is_module(path) {
            return source::tap_from_path(path, command, &self.sources().collect::<Vec<_>>());
        }
        self.named(target).ok_or_else(|| {
            Error::new(Code::Usage, format!("`{target}` is neither a file nor a tap's name"))
                .hint("Write `tap run site/name` or `tap run path/to/name.tap.js`.")
        })?
    }

    /// The shortest text that `resolve` maps to this very tap. Its bare name may resolve to another tap, or to none.
    pub fn target(&self, tap: &TapFile) -> String {
        let resolves_to_tap =
            |name: &String| self.named(name).and_then(Result::ok).is_some_and(|found| found.url == tap.url);
        let by_path = || {
            let command = tap.url.query().map(|_| format!("#{}", tap.name)).unwrap_or_default();
            tap.path().map_or_else(|| tap.id(), |path| format!("{}{command}", path.display()))
        };
        [tap.id(), tap.full_id()].into_iter().find(resolves_to_tap).unwrap_or_else(by_path)
    }

    /// Finds a tap by `site/name` or `source:site/name`. Returns `None` if the text has neither form.
    pub fn named(&self, target: &str) -> Option<Result<TapFile>> {
        let (source, id) = target.split_once(':').map_or((None, target), |(source, id)| (Some(source), id));
        let (site, name) = id.split_once('/')?;
        Some(source.map_or_else(|| self.find(site, name, None), |source| self.find_in(source, site, name)))
    }

    pub fn find_in(&self, source: &str, site: &str, name: &str) -> Result<TapFile> {
        let named = || self.sources().filter(|candidate| candidate.name() == source);
        site_candidates(site).find_map(|site| named().find_map(|candidate| candidate.find(site, name))).ok_or_else(
            || {
                Error::new(Code::Usage, format!("the source `{source}` has no tap `{site}/{name}`"))
                    .hint("`tap list` shows every tap, with its source.")
            },
        )
    }
}

/// Whether `name` is safe as a file name on any system.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.len() <= 64
        && name.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
}

/// The site's name as given, and then the site that it is an alias of, if any.
fn site_candidates(site: &str) -> impl Iterator<Item = &str> {
    let targets = ALIASES.iter().filter(move |(alias, _)| same_name(alias, site)).map(|(_, target)| *target);
    std::iter::once(site).chain(targets)
}

fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}
