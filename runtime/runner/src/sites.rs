//! Resolves a site's name to addresses, using the taps that the library has for it.

use tap_base::{Code, Error, Result};
use tap_library::TapFile;
use url::Url;

use crate::policy::grants::Grants;
use crate::runner::Runner;
use crate::tap::Tap;

impl Runner {
    /// Returns the page to sign in at. `name` is a URL, a host, or a site that has taps, which stands for its front
    /// page.
    pub async fn login_page(&self, name: &str) -> Result<Url> {
        let is_address = name.contains(['.', ':']);
        let files = match self.library.site(name) {
            Err(_) if is_address => return tap_net::parse_user_url(name),
            files => files?,
        };
        let pages: Vec<_> =
            self.index.manifests(&files).await.into_iter().filter_map(|manifest| manifest.ok()?.front_page()).collect();
        let is_own = |url: &&Url| tap_net::site_of(url).contains(&files[0].site);
        pages.iter().find(is_own).or(pages.first()).cloned().ok_or_else(|| {
            Error::new(Code::Usage, format!("no tap of `{name}` names its address"))
                .hint("Give the address, as in `tap login https://example.com`.")
        })
    }

    /// Expands the values of `--allow` into sites: each word itself and, for a site that has taps, the sites that those
    /// taps are on. Taps that an agent wrote are ignored, so that an agent cannot widen its own grant.
    pub async fn expand_sites(&self, words: &[String]) -> Result<Vec<String>> {
        let (mut sites, by_agents) = (vec![], Grants::read(&self.home)?.by_agents);
        for word in words.iter().map(|word| word.trim().to_lowercase()) {
            for file in self.library.site(&word).unwrap_or_default() {
                let tap = Tap::load(file).await.ok().filter(|tap| !by_agents.contains(&tap.sha256));
                sites.extend(tap.and_then(|tap| tap.manifest.front_page()).map(|url| tap_net::site_of(&url)));
            }
            if word.contains(['.', ':']) {
                sites.push(tap_net::site_of(&self.login_page(&word).await?));
            }
            sites.push(word);
        }
        Ok(sites)
    }

    /// Marks `new` as written by an agent if `old` was. Our own edit of a tap must not make it count as the user's.
    pub async fn inherit_authorship(&self, old: &Tap, new: &TapFile) -> Result<()> {
        if Grants::read(&self.home)?.by_agents.contains(&old.sha256) {
            let sha256 = Tap::load(new.clone()).await?.sha256;
            Grants::change(&self.home, |grants| grants.by_agents.insert(sha256))?;
        }
        Ok(())
    }
}
