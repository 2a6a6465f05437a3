//! What is known of a tab.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use serde_json::Value;
use tap_base::{Error, Result};
use tap_kernel::optional::DialogAnswer;
use url::Url;

use super::claims::Claims;
use super::confinement::Exposure;
use super::dialog::Dialog;
use super::guard::Guard;
use super::tape::Route;
use super::traffic::Traffic;
use super::{Policy, TabConfig, TabEvents};
use crate::connection::{Session, text};

/// The main world of one document.
#[derive(Clone)]
pub struct Context {
    pub session: Session,
    /// Never used again, unlike a context's number, so a script cannot land in a document that came after the check.
    pub id: String,
    pub origin: String,
}

#[derive(Default)]
pub struct State {
    pub policy: Policy,
    pub config: TabConfig,
    /// The requests that the proxy has been given its login for.
    pub proxy_authenticated: BTreeSet<String>,
    /// Why the tab can do no more.
    pub ended: Option<Error>,
    /// Both by frame.
    pub contexts: HashMap<String, Context>,
    pub urls: HashMap<String, String>,
    pub origins: BTreeSet<String>,
    /// When the page last said that it would navigate, until the request is made.
    pub navigation_announced: Option<Instant>,
    /// Whether the document has yet to reach `DOMContentLoaded`.
    pub parsing: bool,
    /// The number of documents that the tab has shown.
    pub commits: u64,
    /// The number of replies that have set a cookie.
    pub cookie_replies: u64,
    pub traffic: Traffic,
    pub claims: Claims,
    pub exposure: Exposure,
    pub guard: Guard,
    /// A request that the policy stopped, until an operation has reported it.
    pub refused: Option<Error>,
    pub route: Route,
    /// The browser context that was made for this tab alone.
    pub browser_context: Option<String>,
    /// The source whose taps are its guests, until anyone else has used it.
    pub guest: Option<String>,
    pub dialog: Option<Dialog>,
    pub next_answer: Option<DialogAnswer>,
    /// The windows that it has opened, and whose dialogs are seen to.
    pub windows: BTreeSet<String>,
    pub has_opened_windows: bool,
    /// The modifier keys and the mouse button that are down.
    pub modifiers: u8,
    pub pressed: bool,
    /// Where text was last typed into a password field.
    pub password_at: Option<Url>,
    /// Where the tab was, once it had stopped asking for that password.
    pub signed_in_at: Option<Url>,
    /// Scripts that have been sent and not answered.
    pub pending_commands: usize,
    pub events: TabEvents,
}

impl State {
    pub fn add_frame_tree(&mut self, tree: &Value) {
        self.urls.entry(text(&tree["frame"]["id"]).into()).or_insert_with(|| frame_url(&tree["frame"]));
        tree["childFrames"].as_array().into_iter().flatten().for_each(|child| self.add_frame_tree(child));
    }

    /// The frames of the tab, and the windows that it has opened.
    pub fn frame_filter(&self) -> impl Fn(&str) -> bool + use<> {
        let ids: BTreeSet<_> = self.urls.keys().chain(&self.windows).cloned().collect();
        move |frame| ids.contains(frame)
    }

    /// Whether the tap may touch what a frame shows. A blank frame belongs to whoever made it.
    pub fn check_frame(&self, frame: &str) -> Result<()> {
        let origin = self.contexts.get(frame).and_then(|context| Url::parse(&context.origin).ok());
        let origin = origin.filter(|url| url.scheme().starts_with("http"));
        match origin.or_else(|| self.urls.get(frame)?.parse().ok()) {
            Some(url) if !matches!(url.scheme(), "about" | "data") && !self.policy.hosts.is_any() => {
                self.policy.hosts.check_page(&url)
            }
            _ => Ok(()),
        }
    }
}

/// Of an error page, the address that failed.
pub fn frame_url(frame: &Value) -> String {
    frame["unreachableUrl"]
        .as_str()
        .map_or_else(|| [text(&frame["url"]), text(&frame["urlFragment"])].concat(), Into::into)
}
