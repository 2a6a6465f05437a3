//! The state of a tab, as its events have reported it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;
use tap_base::{Error, Result};
use tap_kernel::optional::DialogAnswer;
use url::Url;

use super::claims::Claims;
use super::confinement::Exposure;
use super::dialog::Dialog;
use super::guard::Guard;
use super::steps::StepLog;
use super::tape::Route;
use super::traffic::Traffic;
use super::windows::Windows;
use super::{Policy, TabConfig, TabEvents};
use crate::connection::{Session, text};

/// The execution context of one document's main world.
#[derive(Clone)]
pub struct Context {
    pub session: Session,
    /// The unique id. Unlike a context's number it is never reused, so a script cannot run in a document that replaced
    /// the one that was checked.
    pub id: String,
    pub origin: String,
}

#[derive(Default)]
pub struct State {
    pub policy: Policy,
    pub config: TabConfig,
    /// The requests for which the proxy has already been given its credentials.
    pub proxy_authenticated: BTreeSet<String>,
    /// Why the tab is no longer usable, once it has closed or crashed.
    pub ended: Option<Error>,
    /// The execution context and the URL of each frame, by frame id.
    pub contexts: HashMap<String, Context>,
    pub urls: HashMap<String, String>,
    pub origins: BTreeSet<String>,
    /// When the page announced that it would navigate. It is cleared once the request is made.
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
    /// The error for a request that the policy blocked, kept until an operation reports it.
    pub refused: Option<Error>,
    pub route: Route,
    /// The browser context that was made for this tab alone.
    pub browser_context: Option<String>,
    /// The source whose installed taps use the tab as guests. It is cleared once anyone else uses the tab.
    pub guest: Option<String>,
    pub dialog: Option<Dialog>,
    pub next_answer: Option<DialogAnswer>,
    pub windows: Windows,
    /// The dedicated workers of its documents.
    pub workers: Vec<Session>,
    /// A tab shares this with its windows.
    pub steps: Arc<Mutex<StepLog>>,
    /// Whether the page's writes are held back, for a dry run.
    pub holds_writes: bool,
    /// The id of the script that holds back the messages of a new document's sockets.
    pub socket_script: Option<String>,
    /// The modifier keys and the mouse button that are down.
    pub modifiers: u8,
    pub pressed: bool,
    /// The URL at which text was last typed into a password field.
    pub password_at: Option<Url>,
    /// The tab's URL once the page had stopped asking for that password.
    pub signed_in_at: Option<Url>,
    /// The number of scripts and navigations that have been sent and not answered.
    pub pending_commands: usize,
    pub events: TabEvents,
}

impl State {
    pub fn add_frame_tree(&mut self, tree: &Value) {
        self.urls.entry(text(&tree["frame"]["id"]).into()).or_insert_with(|| frame_url(&tree["frame"]));
        tree["childFrames"].as_array().into_iter().flatten().for_each(|child| self.add_frame_tree(child));
    }

    /// Returns a test for whether an id is one of the tab's frames, or a window that it has opened.
    pub fn frame_filter(&self) -> impl Fn(&str) -> bool + use<> {
        let ids: BTreeSet<_> = self.urls.keys().chain(&self.windows.ids).cloned().collect();
        move |frame| ids.contains(frame)
    }

    /// Fails if the tap may not access what a frame shows. A blank frame has the origin of its creator.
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

/// A frame's URL with its fragment. For an error page, this is the URL that failed.
pub fn frame_url(frame: &Value) -> String {
    frame["unreachableUrl"]
        .as_str()
        .map_or_else(|| [text(&frame["url"]), text(&frame["urlFragment"])].concat(), Into::into)
}
