//! The secrets that this process has handed to taps. They may turn up in any message, as in a URL's path.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::RwLock;

/// A shorter value would be found in ordinary words.
const SHORTEST: usize = 4;

static SECRETS: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

pub fn conceal(secret: &str) {
    if secret.len() >= SHORTEST {
        let mut in_path = url::Url::parse("http://host/").expect("it is a URL");
        in_path.set_path(secret);
        let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let spellings = [secret.into(), in_path.path()[1..].into(), in_form.replace('+', "%20"), in_form];
        SECRETS
            .write()
            .expect("nothing panics while it holds the secrets")
            .extend(spellings.into_iter().filter(|it: &String| it.len() >= SHORTEST));
    }
}

pub fn concealed(text: &str) -> Cow<'_, str> {
    let secrets = SECRETS.read().expect("nothing panics while it holds the secrets");
    // Of two that begin alike, the longer goes first.
    secrets
        .iter()
        .rev()
        .fold(text.into(), |text, it| if text.contains(it) { text.replace(it, "[secret]").into() } else { text })
}
