//! Evaluates scripts in the main world of any frame.

use chromiumoxide::cdp::browser_protocol::dom::{DescribeNodeParams, SetFileInputFilesParams};
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, ReleaseObjectParams, RemoteObjectId};
use futures_util::future::try_join_all;
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_kernel::optional::Upload;
use tap_kernel::{EvalResult, Script};

use super::state::Context;
use super::{SHORT_TIMEOUT, Tab};
use crate::connection::text;

impl Tab {
    pub(super) async fn eval(&self, script: &Script) -> Result<EvalResult> {
        let work = async {
            let Some(context) = self.context(&script.frame).await? else { return Ok(EvalResult::Lost) };
            if script.yields {
                self.update(|state| state.traffic.note_input());
            }
            let Some(result) = self.evaluate(&context, &script.source, true).await? else {
                return Ok(EvalResult::Lost);
            };
            let (answer, limit) = (text(&result["value"]), self.state.borrow().policy.limits.reply);
            if answer.len() > limit.bytes() {
                return Err(Error::new(Code::Limit, format!("the page's answer is larger than {limit}")).bound("reply"));
            }
            Ok(EvalResult::Text(answer.into()))
        };
        if script.yields {
            self.unless_dialog(work).await.unwrap_or(Ok(EvalResult::Dialog))
        } else {
            self.dismissing_dialogs(work).await
        }
    }

    pub(super) async fn upload(&self, Upload { input, mut files }: Upload) -> Result<()> {
        let copies = self.state.borrow().config.upload_copies.clone();
        if let Some(copies) = copies {
            files = try_join_all(files.into_iter().map(|file| copies.readable(file))).await.map_err(|error| {
                Error::new(Code::Config, format!("cannot copy a file to where the browser's snap can read it: {error}"))
                    .hint("Make room in ~/snap, or move the file to a folder in your home that is not hidden.")
            })?;
        }
        let files = files.iter().map(|path| path.display().to_string()).collect();
        let gone = || Error::new(Code::NotFound, "the file input left the page");
        let work = async {
            let context = self.context(&input.frame).await?.ok_or_else(gone)?;
            let object_id = Some(self.remote_object(&context, &input.source).await?.ok_or_else(gone)?);
            self.update(|state| state.traffic.note_input());
            context.session.send(SetFileInputFilesParams { object_id, ..SetFileInputFilesParams::new(files) }).await?;
            Ok(())
        };
        self.unless_dialog(work).await.unwrap_or(Ok(()))
    }

    /// The execution context at the end of a path of frames, or `None` if it is gone. Fails if the tap may not access a
    /// frame on the way.
    async fn context(&self, path: &[String]) -> Result<Option<Context>> {
        self.wait_until_ready().await?;
        self.wait_at_most(SHORT_TIMEOUT, |state| state.contexts.contains_key(&self.id)).await;
        let (mut frame, mut path) = (self.id.clone(), path.iter());
        loop {
            let context =
                self.update(|state| state.check_frame(&frame).map(|()| state.contexts.get(&frame).cloned()))?;
            let (Some(context), Some(owner)) = (&context, path.next()) else { return Ok(context) };
            let Some(element) = self.remote_object(context, owner).await? else { return Ok(None) };
            let node =
                context.session.send(DescribeNodeParams { object_id: Some(element.clone()), ..Default::default() });
            context.session.post(ReleaseObjectParams::new(element));
            frame = text(&node.await.unwrap_or_default()["node"]["frameId"]).into();
        }
    }

    /// Evaluates `source`, and returns a reference to the resulting object.
    async fn remote_object(&self, context: &Context, source: &str) -> Result<Option<RemoteObjectId>> {
        let result = self.evaluate(context, source, false).await?.unwrap_or_default();
        Ok(result["objectId"].as_str().map(RemoteObjectId::new))
    }

    /// Evaluates `source`. Returns `None` if the document is destroyed before the script answers.
    pub(super) async fn evaluate(&self, context: &Context, source: &str, by_value: bool) -> Result<Option<Value>> {
        let reply = context.session.send(EvaluateParams {
            unique_context_id: Some(context.id.clone()),
            return_by_value: Some(by_value),
            await_promise: Some(by_value),
            allow_unsafe_eval_blocked_by_csp: Some(true),
            ..EvaluateParams::new(source)
        });
        let is_gone = |state: &super::State| !state.contexts.values().any(|live| live.id == context.id);
        self.update(|state| state.pending_commands += 1);
        let reply = tokio::select! {
            biased;
            reply = reply => Some(reply),
            () = self.wait_for(is_gone) => None,
        };
        self.update(|state| state.pending_commands = state.pending_commands.saturating_sub(1));
        match reply {
            None => Ok(None),
            // The error can arrive before the event that says the context was destroyed.
            Some(Err(_)) if self.wait_at_most(SHORT_TIMEOUT, is_gone).await => Ok(None),
            Some(Err(failure)) => Err(failure.into()),
            Some(Ok(mut reply)) => match reply.get("exceptionDetails") {
                Some(thrown) => {
                    let description = thrown["exception"]["description"].as_str().unwrap_or(text(&thrown["text"]));
                    Err(Error::new(Code::Script, description.lines().next().unwrap_or_default()))
                }
                None => Ok(Some(reply["result"].take())),
            },
        }
    }

    /// Runs one of our own scripts without waiting for the page to load. Returns null if it fails or does not answer
    /// soon.
    pub(super) async fn try_eval(&self, source: &str) -> Value {
        let Some(context) = self.state.borrow().contexts.get(&self.id).cloned() else { return Value::Null };
        let answer =
            tokio::time::timeout(SHORT_TIMEOUT, self.unless_dialog(self.evaluate(&context, source, true))).await;
        let Ok(Some(Ok(Some(mut result)))) = answer else { return Value::Null };
        result["value"].take()
    }
}
