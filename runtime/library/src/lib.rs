//! Where taps are kept, and which one a name means.

mod home;
mod source;
pub mod store;

use std::path::Path;

pub use home::Home;
pub use source::{Source, TapFile};
use tap_kernel::text::closest;
use tap_kernel::{Code, Error, Result};

/// Short names of our own sites. A site that really has such a name wins.
const ALIASES: [(&str, &str); 1] = [("hn", "hackernews")];

pub struct Library {
    /// In order of precedence.
    sources: Vec<Source>,
}

impl Library {
    pub fn open(home: &Home) -> Self {
        let own = home.tap_folders().into_iter().map(|folder| Source::folder("user", folder));
        Self { sources: own.chain([Source::builtin()]).collect() }
    }

    /// Every tap, by site and name. Of two with one name, the one that wins is first.
    pub fn all(&self) -> Vec<TapFile> {
        let mut taps: Vec<_> = self.sources.iter().flat_map(Source::taps).collect();
        taps.sort_by(|a, b| (&a.site, &a.name).cmp(&(&b.site, &b.name)));
        taps
    }

    /// The taps of one site.
    pub fn site(&self, site: &str) -> Result<Vec<TapFile>> {
        let all = self.all();
        let taps: Vec<_> = spellings(site).flat_map(|site| all.iter().filter(move |it| same(&it.site, site))).collect();
        if !taps.is_empty() {
            return Ok(taps.into_iter().cloned().collect());
        }
        let error = Error::new(Code::Usage, format!("there is no site named `{site}`"));
        Err(error.hint(match closest(site, all.iter().map(|it| it.site.as_str())) {
            Some(meant) => format!("Did you mean `tap {meant}`?"),
            None => "`tap list` shows every tap.".into(),
        }))
    }

    /// `first` is a source to look in before the others: that of the tap that asks.
    pub fn find(&self, site: &str, name: &str, first: Option<&Source>) -> Result<TapFile> {
        let sources = || first.into_iter().chain(&self.sources);
        if let Some(tap) = spellings(site).find_map(|site| sources().find_map(|it| it.find(site, name))) {
            return Ok(tap);
        }
        let error = Error::new(Code::Usage, format!("there is no tap named `{site} {name}`"));
        let (siblings, all) = (self.site(site), self.all());
        let site =
            siblings.as_ref().map_or_else(|_| closest(site, all.iter().map(|it| &*it.site)), |it| Some(&it[0].site));
        let Some(site) = site else { return Err(error.hint("`tap list` shows every tap.")) };
        let names = || all.iter().filter(|it| it.site == site).map(|it| it.name.as_str());
        let completed = || names().find(|it| it.starts_with(name));
        match closest(name, names()).or_else(completed) {
            Some(meant) if siblings.is_ok() && same(meant, name) => self.find(site, meant, None),
            Some(meant) => Err(error.hint(format!("Did you mean `tap {site} {meant}`?"))),
            None => Err(error.hint(format!("`tap {site}` shows that site's taps."))),
        }
    }

    /// A tap as it would be among the user's own. Its names must be safe as files on any system.
    pub fn draft(&self, site: &str, name: &str, text: &str) -> Result<TapFile> {
        let refuse = |word: &str| {
            Error::new(Code::Usage, format!("`{}` cannot name a site or a tap", tap_kernel::text::excerpt(word, 80)))
                .hint("Use up to 64 letters, digits, - and _, beginning with a letter or a digit.")
        };
        let is_plain = |it: &str| {
            it.starts_with(char::is_alphanumeric)
                && it.len() <= 64
                && it.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        if let Some(word) = [site, name].into_iter().find(|it| !is_plain(it)) {
            return Err(refuse(word));
        }
        self.sources[0].draft(site, name, text).ok_or_else(|| refuse(name))
    }

    /// What `tap run` is given: a file, `site/name`, or `source:site/name`.
    pub fn resolve(&self, target: &str) -> Result<TapFile> {
        let path = Path::new(target);
        if path.is_file() || source::is_module(path) {
            return source::loose(path, &self.sources);
        }
        let (source, id) = target.split_once(':').map_or((None, target), |(source, id)| (Some(source), id));
        let Some((site, name)) = id.split_once('/') else {
            return Err(Error::new(Code::Usage, format!("`{target}` is neither a file nor a tap's name"))
                .hint("Write `tap run site/name` or `tap run path/to/name.tap.js`."));
        };
        source.map_or_else(|| self.find(site, name, None), |source| self.find_in(source, site, name))
    }

    pub fn find_in(&self, source: &str, site: &str, name: &str) -> Result<TapFile> {
        let named = || self.sources.iter().filter(|it| it.name() == source);
        spellings(site).find_map(|site| named().find_map(|it| it.find(site, name))).ok_or_else(|| {
            Error::new(Code::Usage, format!("the source `{source}` has no tap `{site}/{name}`"))
                .hint("`tap list` shows every tap, with its source.")
        })
    }
}

fn spellings(site: &str) -> impl Iterator<Item = &str> {
    let meant = ALIASES.iter().filter(move |(alias, _)| same(alias, site)).map(|(_, meant)| *meant);
    std::iter::once(site).chain(meant)
}

fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}
