//! Keeps the tab that is in use in front.
//!
//! Chrome draws only a window's front tab. It gives any other one frame a second once three have gone undrawn, and each
//! click then waits two seconds to see that its target is still.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::BringToFrontParams;

use super::Tab;

/// A switch of tabs takes some 15 ms, so runs at the same time take turns no faster than this.
const MIN_TURN: Duration = Duration::from_millis(100);

impl Tab {
    /// Does nothing in a browser whose window someone may be looking at.
    pub(super) fn bring_to_front(&self) {
        let Some(last_switch) = self.state.borrow().config.last_switch.clone() else { return };
        let mut last_switch = last_switch.lock();
        if last_switch.elapsed() >= MIN_TURN {
            *last_switch = Instant::now();
            self.session.post(BringToFrontParams {});
        }
    }
}
