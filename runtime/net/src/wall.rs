//! Tells a wall (a sign-in form, or a challenge for bots) from data.
//!
//! A page that only mentions such things is data. So words alone prove nothing: a wall is a nearly empty page that
//! shows two independent signs, or one that only a vendor's challenge has.

use std::sync::{Arc, LazyLock};

use aho_corasick::AhoCorasick;
use tap_base::{Code, Error, Limits};
use tap_dom::{Document, NodeRef, Selector, Syntax};
use url::Url;

use crate::{Head, Reply, display_url};

/// Challenges and sign-in pages have fewer characters of visible text than this.
const SPARSE_TEXT: usize = 2000;
/// A page with fewer characters of visible text than this is nearly empty.
const BARE_TEXT: usize = SPARSE_TEXT / 5;
/// A page with more links than this is assumed to be a full page.
const MAX_CHALLENGE_LINKS: usize = 60;
/// A text of this size or more is prose, and is not searched for challenge phrases.
const LONG_TEXT_BYTES: usize = 200;

const CHALLENGE_PHRASES: &[&str] = &[
    "just a moment",
    "attention required",
    "checking your browser",
    "you are human",
    "you are a human",
    "you're human",
    "are you human",
    "are you a robot",
    "not a robot",
    "not a bot",
    "robot check",
    "human verification",
    "security check",
    "unusual traffic",
    "have been blocked",
    "been blocked by",
    "pardon our interruption",
    "enable javascript and cookies",
    "press & hold",
    "captcha",
    "安全验证",
    "人机验证",
    "滑动验证",
    "访问异常",
];
/// Fragments of the selectors in [`VENDOR_CHALLENGE`] and [`CAPTCHA_WIDGET`]. A page that has none of them, and no
/// challenge phrase, need not be parsed.
const CHALLENGE_MARKERS: &[&str] = &["challenge", "cf-", "_Incapsula_", "geetest"];
const VENDOR_CHALLENGE: &str = "#challenge-form, #challenge-running, #challenge-error-text, #cf-challenge-running, \
    #px-captcha, #anubis_challenge, [src*='captcha-delivery.com'], iframe[src*='_Incapsula_Resource']";
const CAPTCHA_WIDGET: &str = "[class*=captcha i], [id*=captcha i], iframe[src*=captcha i], form[action*=captcha i], \
    .cf-turnstile, [class*=geetest]";
/// Words in the address that a site sends a suspected bot to.
const CHALLENGE_URL_WORDS: &[&str] =
    &["captcha", "challenge", "sorry", "blocked", "robot", "human", "verif", "checkpoint"];
const SIGN_IN_PHRASES: &[&str] = &["sign in", "sign-in", "log in", "login", "log on", "登录", "登入", "ログイン"];
const SIGN_IN_URL_WORDS: &[&str] = &["login", "signin", "logon", "sso", "auth", "authorize", "passport"];

/// The last page of a run, which the runner checks for a wall.
#[derive(Clone)]
pub struct PageSnapshot {
    pub head: Head,
    /// The page's markup, or empty if it is not HTML.
    pub html: Arc<str>,
    /// Whether a script was run on it.
    pub read: bool,
}

enum Wall {
    Certain(Error),
    /// A sign-in form at the address that was asked for: a wall only if the tap found no data beside it.
    Possible(Error),
}

/// The error for a reply that should hold data, if it is a wall or has an error status.
pub fn reply_error(reply: &Reply, limits: &Limits) -> Option<Error> {
    let html = if reply.head.is_html() { reply.lossy_text() } else { String::new() };
    certain(&reply.head, &html, limits).or_else(|| reply.head.status_error())
}

/// The error for a page that is certainly a wall, whatever the tap found on it.
pub fn certain(head: &Head, html: &str, limits: &Limits) -> Option<Error> {
    match detect(head, html, false, limits)? {
        Wall::Certain(error) => Some(error),
        Wall::Possible(_) => None,
    }
}

/// The error for a page that is certainly or possibly a wall. Use it to explain a run that found no data.
pub fn likely(head: &Head, html: &str, limits: &Limits) -> Option<Error> {
    detect(head, html, true, limits).map(|(Wall::Certain(error) | Wall::Possible(error))| error)
}

/// `html` is the page's markup, or empty if it is not HTML. `always_parse` skips the quick filter, for a run that found
/// no data.
fn detect(head: &Head, html: &str, always_parse: bool, limits: &Limits) -> Option<Wall> {
    let wall = |code, what: &str| Error::new(code, format!("{} {what}", display_url(&head.asked))).status(head.status);
    let blocked = || Some(Wall::Certain(wall(Code::Blocked, "answered with a challenge for bots")));
    if announces_challenge(head) {
        return blocked();
    }
    let moved = head.redirected && (head.url.host(), head.url.path()) != (head.asked.host(), head.asked.path());
    let page = (moved || always_parse || may_be_challenge(html)).then(|| Page::parse(html, limits)).flatten();
    if page.as_ref().is_some_and(|page| page.is_challenge(head.status)) {
        return blocked();
    }
    if moved && page.as_ref().is_some_and(|page| page.is_challenge_after_redirect(head)) {
        return blocked();
    }
    if head.status == 401 {
        return Some(Wall::Certain(wall(Code::LoginRequired, "answered 401 Unauthorized")));
    }
    let page = page.filter(|_| !is_sign_in_url(&head.asked))?;
    let has_password_field = page.has("input[type=password i]");
    let has_sign_in_title =
        page.texts("title, h1, h2").any(|text| SIGN_IN_PHRASES.iter().any(|phrase| text.contains(phrase)));
    let at_sign_in_url = is_sign_in_url(&head.url);
    // A sign-in page may ask for the name first, or be a shell that a script fills.
    if moved
        && ((at_sign_in_url && (has_password_field || has_sign_in_title || page.text_length == 0))
            || (has_password_field && has_sign_in_title && page.text_length < SPARSE_TEXT))
    {
        let what = format!("leads to a sign-in form at {}", display_url(&head.url));
        return Some(Wall::Certain(wall(Code::LoginRequired, &what)));
    }
    (has_password_field && (has_sign_in_title || moved) && page.text_length < SPARSE_TEXT)
        .then(|| Wall::Possible(wall(Code::LoginRequired, "shows a sign-in form")))
}

/// Whether a header says that this is a challenge, as those of Cloudflare and AWS WAF do.
pub(crate) fn announces_challenge(head: &Head) -> bool {
    ["cf-mitigated", "x-amzn-waf-action"].iter().any(|name| matches!(head.header(name), Some("challenge" | "captcha")))
}

fn is_sign_in_url(url: &Url) -> bool {
    let subdomain = url.domain().and_then(|domain| domain.split('.').next());
    let segments = url.path_segments().into_iter().flatten().chain(subdomain);
    segments
        .map(|segment| {
            segment.split(['.', ';']).next().unwrap_or_default().replace(['-', '_'], "").to_ascii_lowercase()
        })
        .any(|segment| SIGN_IN_URL_WORDS.contains(&segment.as_str()))
}

/// A quick filter that spares most pages a second parse. A challenge has scripts, but never a full page's markup.
fn may_be_challenge(html: &str) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = CHALLENGE_PHRASES.iter().chain(CHALLENGE_MARKERS);
        AhoCorasick::builder().ascii_case_insensitive(true).build(words).expect("the words are few")
    });
    !html.is_empty() && html.match_indices("</a>").nth(MAX_CHALLENGE_LINKS).is_none() && WORDS.is_match(html)
}

struct Page {
    document: Document,
    /// The number of characters of visible text.
    text_length: usize,
}

impl Page {
    fn parse(html: &str, limits: &Limits) -> Option<Self> {
        let document = Document::parse(Some(html).filter(|html| !html.is_empty())?, Syntax::Page, limits).ok()?;
        let mut page = Self { document, text_length: 0 };
        page.text_length =
            page.texts("body, body :not(script, style, noscript)").map(|text| text.chars().count()).sum();
        Some(page)
    }

    fn select_all(&self, selector: &str) -> Vec<NodeRef<'_>> {
        let selector = Selector::parse(selector).expect("our own selectors are valid");
        self.document.select(self.document.root(), &selector).collect()
    }

    fn has(&self, selector: &str) -> bool {
        !self.select_all(selector).is_empty()
    }

    /// The text directly inside each matching element, in lower case.
    fn texts(&self, selector: &str) -> impl Iterator<Item = String> {
        self.select_all(selector).into_iter().map(|node| node.immediate_text().trim().to_lowercase().replace('’', "'"))
    }

    /// Whether a page that a redirect has led to is a challenge. The redirect is itself one sign, so here a challenge
    /// may have the site's own navigation around it, or be in any language.
    fn is_challenge_after_redirect(&self, head: &Head) -> bool {
        // A form for people may have a captcha too.
        if self.text_length >= SPARSE_TEXT
            || self.has("article, input[type=password i], input[type=email i], textarea:not([name*=captcha])")
        {
            return false;
        }
        let names_challenge = |url: &Url| {
            let host_and_path = url[url::Position::BeforeHost..url::Position::AfterPath].to_lowercase();
            CHALLENGE_URL_WORDS.iter().any(|word| host_and_path.contains(word))
        };
        let at_challenge_url = names_challenge(&head.url) && !names_challenge(&head.asked);
        let has_phrase = self.count_challenge_phrases() > 0;
        let has_widget = self.has(CAPTCHA_WIDGET) || self.has("img[src*=captcha i], input[name*=captcha i]");
        let is_bare = self.text_length < BARE_TEXT && !self.has("li, td");
        (at_challenge_url && (has_phrase || has_widget || head.url.path().to_lowercase().contains("captcha")))
            || (has_widget && (has_phrase || is_bare))
    }

    /// Counts the challenge phrases on the page. Lists, tables and links are skipped, since they hold a site's data.
    fn count_challenge_phrases(&self) -> usize {
        let own_words = "title, body, body :not(script, style, li, td, a, :is(li, td, a) *)";
        let texts: Vec<_> = self.texts(own_words).filter(|text| text.len() < LONG_TEXT_BYTES).collect();
        CHALLENGE_PHRASES.iter().filter(|phrase| texts.iter().any(|text| text.contains(**phrase))).count()
    }

    fn is_challenge(&self, status: u16) -> bool {
        let refused = matches!(status, 403 | 429 | 503);
        if self.text_length >= SPARSE_TEXT
            || (!refused && self.has("article, input[type=password i], textarea:not([name*=captcha])"))
        {
            return false;
        }
        let phrases = self.count_challenge_phrases();
        let (has_phrase, has_several_phrases) = (phrases > 0, phrases > 1);
        let is_bare = self.text_length < BARE_TEXT && !self.has("li, td");
        self.has(VENDOR_CHALLENGE)
            || (has_phrase && (refused || (is_bare && (has_several_phrases || self.has(CAPTCHA_WIDGET)))))
            || (refused && self.has(CAPTCHA_WIDGET))
    }
}
