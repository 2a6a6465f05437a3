//! The HTTP client's user agent.

use tap_base::{Code, Error, Result};

/// The contact of whoever publishes this build, which `scripts/release --contact` sets.
const RELEASE_CONTACT: Option<&str> = option_env!("TAP_RELEASE_CONTACT");

/// Many sites refuse a user agent that does not begin like a browser's. The rest identifies us, with a contact if the user or
/// the release has given one.
pub fn user_agent() -> Result<String> {
    let own = std::env::var("TAP_CONTACT").ok();
    let mut contacts = [own.as_deref(), RELEASE_CONTACT].into_iter().flatten().map(str::trim);
    let contact =
        contacts.find(|contact| !contact.is_empty()).map(|contact| format!("; {contact}")).unwrap_or_default();
    if contact.contains(|character| !matches!(character, ' '..='~')) {
        return Err(Error::new(Code::Config, "TAP_CONTACT holds a character that a header cannot")
            .hint("Give a URL or an email address, in ASCII and on one line."));
    }
    Ok(format!("Mozilla/5.0 (compatible; tap/{}{contact})", env!("CARGO_PKG_VERSION")))
}
