//! How a profile's logins were made, for those that `tap login --user` made. It is kept apart from the logins, so that it
//! is never exported.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tap_base::Result;
use tap_library::store::{self, StoredFormat};
use url::Url;

use crate::Profile;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignIn {
    pub site: String,
    /// The page that leads to the form.
    pub url: Url,
    pub user: String,
    /// The origin of the form. A remembered password goes to no other.
    pub form_origin: String,
    /// The origin whose pages show the signs.
    pub origin: String,
    /// What being signed in looks like: a `LoginSigns` of `stdlib/steps.d.ts`.
    pub signs: Value,
    /// Whether the password is kept as a secret.
    pub is_remembered: bool,
    /// What the site said when it refused the remembered password, which is then not tried again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// When it was last made, in milliseconds since 1970.
    pub at: i64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIns {
    sign_ins: Vec<SignIn>,
}

impl StoredFormat for SignIns {
    const VERSION: u32 = 1;
}

const FILE: &str = "sign-ins.json";

impl Profile {
    pub fn sign_ins(&self) -> Result<Vec<SignIn>> {
        store::read(&self.folder().join(FILE)).map(|SignIns { sign_ins }| sign_ins)
    }

    /// Replaces a site's sign-in, or with `None`, removes it.
    pub fn set_sign_in(&self, site: &str, sign_in: Option<SignIn>) -> Result<()> {
        store::update(&self.folder().join(FILE), |SignIns { sign_ins }| {
            sign_ins.retain(|known| known.site != site);
            sign_ins.extend(sign_in);
        })
    }
}
