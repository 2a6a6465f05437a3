//! The `http` runtime's equivalent of a browser tab.

use std::sync::Arc;

use parking_lot::Mutex;
use tap_net::MemoryJar;
use url::Url;

use crate::page::Page;

/// The state that a tap shares with its sub-taps: the cookies and the open page.
#[derive(Default)]
pub struct Tab {
    pub jar: Arc<MemoryJar>,
    pub page: Mutex<Option<Arc<Page>>>,
}

impl Tab {
    pub fn url(&self) -> Option<Url> {
        self.page.lock().as_ref().map(|page| page.url())
    }
}
