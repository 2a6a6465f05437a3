//! What a run needs, besides cookies, to use a profile's logins with no browser. It is only a copy of what Chrome keeps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tap_base::Result;
use tap_kernel::PageTokens;
use tap_library::store::{self, StoredFormat};

use crate::Profile;

const FILE: &str = "tokens.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tokens {
    /// That of the profile's Chrome, since a site may tie a session to it. `None` until that has been started.
    pub user_agent: Option<String>,
    /// By the origin of each signed-in page.
    pub pages: BTreeMap<String, PageTokens>,
}

impl StoredFormat for Tokens {
    const VERSION: u32 = 1;
}

impl Profile {
    pub(crate) fn tokens(&self) -> Result<Tokens> {
        store::read(&self.folder().join(FILE))
    }

    /// Writes the file only if the change alters it.
    pub(crate) fn change_tokens(&self, change: impl Fn(&mut Tokens)) -> Result<()> {
        let known = self.tokens()?;
        let mut changed = known.clone();
        change(&mut changed);
        if changed == known { Ok(()) } else { store::update(&self.folder().join(FILE), change) }
    }
}
