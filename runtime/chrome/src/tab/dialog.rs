//! JavaScript dialogs. An open one blocks its page and every command, so each operation either returns early or
//! dismisses it.

use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use serde_json::Value;
use tap_base::Result;
use tap_base::text::excerpt;
use tap_kernel::optional::DialogAnswer;

use super::Tab;
use crate::connection::text;

pub struct Dialog {
    /// The dialog as it is shown in a note, such as `confirm("Sure?")`.
    description: String,
    default: String,
}

impl Dialog {
    fn reply(&self, DialogAnswer { accept, text }: DialogAnswer) -> HandleJavaScriptDialogParams {
        HandleJavaScriptDialogParams { accept, prompt_text: text.or(Some(self.default.clone())) }
    }
}

impl Tab {
    pub(super) fn dialog_opened(&self, event: &Value) {
        let description = format!("{}({:?})", text(&event["type"]), excerpt(text(&event["message"]), 120));
        let dialog = Dialog { description, default: text(&event["defaultPrompt"]).into() };
        self.update(|state| {
            // "Leave this page?" is always accepted, since it only asks whether the tap meant what it did.
            let leave = (event["type"] == "beforeunload").then_some(DialogAnswer { accept: true, text: None });
            match leave.or_else(|| state.next_answer.take()) {
                Some(answer) => self.session.post(dialog.reply(answer)),
                None => state.dialog = Some(dialog),
            }
        });
    }

    /// Answers the open dialog, or stores the answer for the next if none is open.
    pub(super) async fn answer_dialog(&self, answer: DialogAnswer) -> Result<()> {
        let open = self.update(|state| {
            state.check_frame(&self.id)?;
            state.next_answer = state.dialog.is_none().then(|| answer.clone());
            state.traffic.note_input();
            Ok::<_, tap_base::Error>(state.dialog.take())
        })?;
        if let Some(dialog) = open {
            self.session.send(dialog.reply(answer)).await?;
            self.unless_dialog(self.flush_events()).await;
        }
        Ok(())
    }

    /// Runs `work`, and dismisses each dialog that opens meanwhile.
    pub(super) async fn dismissing_dialogs<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            if let Some(dialog) = self.update(|state| state.dialog.take()) {
                self.session.post(HandleJavaScriptDialogParams::new(false));
                self.update(|state| state.events.notes.push(format!("dismissed the page's {}", dialog.description)));
            }
            if let Some(done) = self.unless_dialog(&mut work).await {
                return done;
            }
        }
    }

    /// Runs `work`, but returns `None` as soon as a dialog is open.
    pub(super) async fn unless_dialog<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.wait_for(|state| state.dialog.is_some()) => None,
            done = work => Some(done),
        }
    }
}
