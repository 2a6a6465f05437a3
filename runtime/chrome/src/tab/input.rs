//! Trusted pointer and key events. Each returns as soon as it opens a dialog.

use std::sync::atomic::{AtomicUsize, Ordering};

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use tap_base::text::count;
use tap_base::{Code, Error, Result};
use tap_kernel::{Confinement, KeyAction, KeyEvent, Pointer, PointerAction, keys};

use super::Tab;

const MODIFIERS: [(u8, &str); 4] = [(1, "Alt"), (2, "Control"), (META, "Meta"), (SHIFT, "Shift")];
const SHIFT: u8 = 8;
const META: u8 = 4;

/// On macOS the system handles these shortcuts, so the key event must name the editing command.
const EDITING_COMMANDS: [(&str, &str); 5] =
    [("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo")];

/// The key code that browsers report for a key that an input method (IME) handles.
const IME_KEY_CODE: i64 = 229;

impl Tab {
    pub(super) async fn pointer(&self, Pointer { x, y, action }: Pointer) -> Result<()> {
        use DispatchMouseEventType::*;
        let kinds = match action {
            PointerAction::Move => vec![MouseMoved],
            PointerAction::Down => vec![MouseMoved, MousePressed],
            PointerAction::Up => vec![MouseMoved, MouseReleased],
            PointerAction::Click => vec![MouseMoved, MousePressed, MouseReleased],
        };
        if action != PointerAction::Move {
            self.check_chord("click", 0)?;
        }
        self.send_input(async {
            for kind in kinds {
                let moves = kind == MouseMoved;
                let (pressed, modifiers) = self.update(|state| {
                    state.pressed = if moves { state.pressed } else { kind == MousePressed };
                    (state.pressed, state.modifiers)
                });
                let event = DispatchMouseEventParams {
                    button: Some(if pressed || !moves { MouseButton::Left } else { MouseButton::None }),
                    buttons: Some(pressed.into()),
                    click_count: Some((!moves).into()),
                    modifiers: Some(modifiers.into()),
                    ..DispatchMouseEventParams::new(kind, x, y)
                };
                self.session.send(event).await?;
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn keyboard(&self, KeyEvent { key, action, modifiers }: KeyEvent) -> Result<()> {
        let unsent = AtomicUsize::new(0);
        let sent = self.send_input(async {
            if matches!(action, KeyAction::Type | KeyAction::InsertText) {
                self.detect_password(&key).await;
            }
            match action {
                KeyAction::InsertText => _ = self.session.send(InsertTextParams::new(key)).await?,
                KeyAction::Type => self.type_text(&key, &unsent).await?,
                KeyAction::Down | KeyAction::Up => self.send_key(&key, action == KeyAction::Down, modifiers).await?,
                KeyAction::Press => {
                    keys::find(&key)?;
                    let wanted = modifiers & !self.state.borrow().modifiers;
                    let held = MODIFIERS.iter().filter(|(bit, _)| wanted & bit != 0).map(|(_, name)| *name);
                    let keys: Vec<_> = held.chain([key.as_str()]).collect();
                    let strokes = keys.iter().map(|key| (key, true)).chain(keys.iter().rev().map(|key| (key, false)));
                    for (key, down) in strokes.collect::<Vec<_>>() {
                        self.send_key(key, down, 0).await?;
                    }
                }
            }
            Ok(())
        });
        sent.await?;
        match unsent.into_inner() {
            0 => Ok(()),
            unsent => Err(Error::new(
                Code::NotActionable,
                format!("a dialog opened with {} still to type", count(unsent, "character")),
            )
            .hint("Call `dialog` beforehand, so that it is answered at once.")),
        }
    }

    /// Refuses the key combinations that would escape confinement. With a modifier, a click or Enter opens a link in a
    /// new tab, which only our own Chrome can stop. Pasting reads the user's clipboard.
    fn check_chord(&self, key: &str, extra_modifiers: u8) -> Result<()> {
        let state = self.state.borrow();
        let modifiers = state.modifiers | extra_modifiers;
        let pastes = (key.eq_ignore_ascii_case("v") && modifiers & !SHIFT != 0)
            || (key == "Insert" && modifiers != 0)
            || key == "Paste";
        let opens_tab = modifiers != 0
            && matches!(key, "click" | "Enter" | " ")
            && !state.config.is_own_browser
            && !state.policy.hosts.has_wildcard();
        match state.policy.confinement {
            Confinement::Page if pastes => {
                Err(Error::new(Code::Denied, "an installed tap cannot paste the user's clipboard")
                    .hint("It can enter text with `fill` or `type`."))
            }
            Confinement::Page if opens_tab => Err(Error::new(
                Code::Denied,
                format!("in the user's browser, an installed tap cannot hold a modifier key for {key:?}"),
            )
            .hint("That could open a tab on any host. To let it: `tap allow SITE/NAME '*'`.")),
            _ => Ok(()),
        }
    }

    /// Waits for the page, runs `work`, and waits for the events that it caused. Returns early if a dialog opens.
    async fn send_input(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        self.dismissing_dialogs(self.wait_until_ready()).await?;
        self.update(|state| state.traffic.note_input());
        let done = self.unless_dialog(async {
            work.await?;
            self.update(|state| state.traffic.note_input());
            self.flush_events().await;
            Ok(())
        });
        done.await.unwrap_or_else(|| {
            // The dialog has swallowed the events that would have released the keys and the button.
            self.update(|state| (state.modifiers, state.pressed) = (0, false));
            Ok(())
        })
    }

    /// Types text key by key, and keeps the number of characters left in `unsent`. A character that is not on a US
    /// keyboard arrives as it would from an input method.
    async fn type_text(&self, text: &str, unsent: &AtomicUsize) -> Result<()> {
        let text = text.replace("\r\n", "\n");
        unsent.store(text.chars().count(), Ordering::Relaxed);
        for character in text.chars().map(String::from) {
            unsent.fetch_sub(1, Ordering::Relaxed);
            self.send_key(&character, true, 0).await?;
            self.send_key(&character, false, 0).await?;
        }
        Ok(())
    }

    async fn send_key(&self, name: &str, down: bool, extra_modifiers: u8) -> Result<()> {
        let known = keys::find(name)?;
        let key = known.map_or(name, |known| known.key);
        // Key-up is checked too, since Space presses a button when it is released.
        self.check_chord(key, extra_modifiers).inspect_err(|_| self.update(|state| state.modifiers = 0))?;
        let modifiers = self.update(|state| {
            let key_bit = MODIFIERS.iter().find(|(_, modifier)| *modifier == key).map_or(0, |(bit, _)| *bit);
            state.modifiers = if down { state.modifiers | key_bit } else { state.modifiers & !key_bit };
            state.modifiers | extra_modifiers
        });
        let (shortcut, is_letter) = (modifiers & !SHIFT != 0, key.len() == 1);
        let key = match (is_letter, modifiers & SHIFT != 0, shortcut) {
            (true, true, _) => shifted(key),
            (true, false, true) => key.to_ascii_lowercase(),
            _ => key.into(),
        };
        let text = known.and_then(|known| known.text.map(String::from).or(is_letter.then(|| key.clone())));
        let text = text.filter(|_| down && !shortcut);
        let kind = match (down, &text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
            (true, None) => DispatchKeyEventType::RawKeyDown,
        };
        let editing = EDITING_COMMANDS
            .iter()
            .filter(|(letter, _)| tap_platform::NEEDS_EDITING_COMMANDS && down && modifiers == META && *letter == key);
        let event = DispatchKeyEventParams {
            modifiers: Some(modifiers.into()),
            code: known.map(|known| known.code.into()),
            windows_virtual_key_code: Some(known.map_or(IME_KEY_CODE, |known| known.key_code)),
            commands: Some(editing.map(|(_, command)| (*command).into()).collect()),
            key: Some(key),
            text,
            ..DispatchKeyEventParams::new(kind)
        };
        self.session.send(event).await?;
        if known.is_none() && down && !shortcut {
            self.session.send(InsertTextParams::new(name)).await?;
        }
        Ok(())
    }
}

/// The character that the key produces with Shift on a US keyboard.
fn shifted(key: &str) -> String {
    let (plain, upper) = ("`1234567890-=[]\\;',./", "~!@#$%^&*()_+{}|:\"<>?");
    plain.find(key).map_or_else(|| key.to_ascii_uppercase(), |at| upper[at..=at].into())
}
