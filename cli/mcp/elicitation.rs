//! Asks the user through the MCP host.
//!
//! Before 2026-07-28 a server sends a request and waits. Since then it answers the call with the question, and the
//! host repeats the call with the answer. Consent comes before a tap starts, so the repeat does nothing twice.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use rmcp::model::{CallToolRequestParams, InputRequiredResult, ProtocolVersion, ServerRequest};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use tap_base::Result;
use tap_runner::{Answer, Prompter, Question};
use tokio::sync::SetOnce;

use super::{Context, typed};

const KEY: &str = "consent";
const FIELD: &str = "allow";

type Answers = HashMap<Question, Answer>;

#[derive(Default)]
pub struct Elicitations(Mutex<ConsentState>);

#[derive(Default)]
struct ConsentState {
    /// What the user has granted, other than a write, for as long as the server runs.
    granted: HashSet<Question>,
    /// The open question and the earlier answers of each call that will be repeated, by a token that is good for one repeat.
    open: HashMap<String, (Question, Answers)>,
}

/// Puts one call's questions to the user.
pub struct HostPrompter {
    elicitation: Arc<Elicitations>,
    /// `None` where the host takes no requests, and repeats the call with the answer.
    peer: Option<Peer<RoleServer>>,
    answers: Mutex<Answers>,
    unanswered: SetOnce<Question>,
}

impl Elicitations {
    /// `None` for a host that cannot show the user a form.
    pub fn for_call(self: &Arc<Self>, request: &CallToolRequestParams, context: &Context) -> Option<Arc<HostPrompter>> {
        let modes = context.client_capabilities()?.elicitation?;
        if modes.form.is_none() && modes.url.is_some() {
            return None;
        }
        let open = request.request_state.as_ref().and_then(|token| self.0.lock().open.remove(token));
        let (question, mut answers) =
            open.map_or((None, Answers::new()), |(question, answers)| (Some(question), answers));
        let reply = request.input_responses.as_ref().and_then(|responses| responses.get(KEY));
        answers.extend(question.zip(reply.map(read)));
        let repeats = context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        let peer = (!repeats).then(|| context.peer.clone());
        Some(Arc::new(HostPrompter {
            elicitation: self.clone(),
            peer,
            answers: answers.into(),
            unanswered: SetOnce::new(),
        }))
    }
}

#[async_trait]
impl Prompter for HostPrompter {
    async fn ask(&self, question: &Question) -> Result<Answer> {
        let granted = self.elicitation.0.lock().granted.contains(question).then_some(Answer::Once);
        let known = granted.or_else(|| self.answers.lock().get(question).copied());
        let answer = match (known, &self.peer) {
            (Some(answer), _) => answer,
            (None, Some(peer)) => {
                let reply = peer.send_request(ServerRequest::ElicitRequest(typed(elicitation(question)))).await;
                reply.map_or(Answer::No, |reply| read(&json!(reply)))
            }
            (None, None) => {
                _ = self.unanswered.set(question.clone());
                std::future::pending().await
            }
        };
        self.answers.lock().insert(question.clone(), answer);
        if answer != Answer::No && matches!(question, Question::Script { .. } | Question::Assets { write: None, .. }) {
            self.elicitation.0.lock().granted.insert(question.clone());
        }
        Ok(answer)
    }
}

/// Resolves when the call has a question that its host must bring the answer to.
pub async fn input_required(host: Option<&HostPrompter>) -> InputRequiredResult {
    let Some(host) = host else { return std::future::pending().await };
    let (question, token) = (host.unanswered.wait().await, uuid::Uuid::new_v4().to_string());
    host.elicitation.0.lock().open.insert(token.clone(), (question.clone(), host.answers.lock().clone()));
    InputRequiredResult::new(Some([(KEY.into(), typed(elicitation(question)))].into()), Some(token))
}

/// Some hosts accept a form that has no field without showing it to the user. So agreeing takes a field.
fn elicitation(question: &Question) -> Value {
    let field = json!({ "type": "boolean", "title": "Allow", "description": "Choose yes to allow this." });
    let form = json!({ "type": "object", "properties": { FIELD: field }, "required": [FIELD] });
    let params = json!({ "mode": "form", "message": question.to_string(), "requestedSchema": form });
    json!({ "method": "elicitation/create", "params": params })
}

fn read(reply: &Value) -> Answer {
    if reply["action"] == "accept" && reply["content"][FIELD] == true { Answer::Once } else { Answer::No }
}
