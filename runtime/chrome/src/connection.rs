//! The CDP session layer: matches replies to commands and routes events to sessions, over any transport.

use std::collections::HashMap;
use std::sync::Arc;

use chromiumoxide::Command;
use futures_util::{Sink, Stream, StreamExt, TryFutureExt, stream};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_base::json::without_lone_surrogates;
use tap_base::{Code, Error};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// Receives a session's events in order, before any later reply is delivered. It must not block.
pub(crate) trait Listener: Send + Sync {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, params: &Value);
}

/// Passes each event to several listeners, since a session can register only one.
pub(crate) struct Listeners(pub Vec<Arc<dyn Listener>>);

impl Listener for Listeners {
    fn on_event(self: Arc<Self>, session: &Session, method: &str, params: &Value) {
        for listener in &self.0 {
            listener.clone().on_event(session, method, params);
        }
    }
}

/// The last event that a session's listener receives. When it comes from the extension, `why` holds the reason.
pub(crate) const DETACHED: &str = "detached";

/// Why a command failed.
#[derive(Debug)]
pub(crate) enum CommandError {
    /// The session or the whole browser has ended.
    Closed,
    /// The browser replied with this error message.
    Rejected(String),
    /// The extension replied with an error in tap's own format.
    Extension(Error),
}

impl From<CommandError> for Error {
    fn from(failure: CommandError) -> Self {
        match failure {
            CommandError::Closed => Error::new(Code::NoBrowser, "the browser or its tab closed during the run")
                .hint("Run it again: a new one is opened."),
            CommandError::Rejected(why) => Error::new(Code::Script, format!("the browser refused: {why}")),
            CommandError::Extension(error) => error,
        }
    }
}

type CommandResult = Result<Value, CommandError>;

/// A CDP connection to a browser, shared by all of its sessions.
pub struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
    closed: CancellationToken,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    /// The commands that await a reply, by id: each one's session, and where to send the reply.
    pending: HashMap<u64, (Option<String>, oneshot::Sender<CommandResult>)>,
    /// The listeners, by session id. The browser's own session has the empty id.
    listeners: HashMap<String, Arc<dyn Listener>>,
}

impl Connection {
    /// Starts a connection over a transport whose items are whole messages. It lasts until either direction ends.
    pub fn over<S>(incoming: impl Stream<Item = Vec<u8>> + Send + 'static, sink: S) -> Arc<Self>
    where
        S: Sink<String, Error: Send> + Send + 'static,
    {
        let (outgoing, mut queue) = mpsc::unbounded_channel();
        let connection = Arc::new(Self { outgoing, routes: Mutex::default(), closed: CancellationToken::new() });
        let shared = connection.clone();
        tokio::spawn(async move {
            let reading = incoming.map(|message| shared.receive(&message)).count();
            let writing = stream::poll_fn(move |cx| queue.poll_recv(cx)).map(Ok).forward(sink);
            tokio::select! {
                _ = reading => {}
                _ = writing => {}
                () = shared.closed.cancelled() => {}
            }
            shared.close();
            shared.routes.lock().pending.clear();
            let sessions: Vec<_> = shared.routes.lock().listeners.keys().cloned().collect();
            for id in &sessions {
                shared.end_session(id, &Value::Null);
            }
        });
        connection
    }

    pub fn close(&self) {
        self.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Sends one of the extension's own `Tap.*` commands. It is sent at once, whether or not the reply is awaited.
    pub fn ask(self: &Arc<Self>, method: &str, params: Value) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.session(None).send_raw(method, params).err_into()
    }

    /// The session with this id, or the browser's own session for `None`.
    pub(crate) fn session(self: &Arc<Self>, id: Option<&str>) -> Session {
        Session { connection: self.clone(), id: id.map(Into::into) }
    }

    fn receive(self: &Arc<Self>, bytes: &[u8]) {
        let Some(mut message) = parse(bytes) else { return };
        if let Some(id) = message["id"].as_u64() {
            let Some((_, waiter)) = self.routes.lock().pending.remove(&id) else { return };
            _ = waiter.send(match message["error"]["message"].as_str() {
                Some(why) => Err(Error::deserialize(&message["error"])
                    .map_or(CommandError::Rejected(why.into()), CommandError::Extension)),
                None => Ok(message["result"].take()),
            });
            return;
        }
        let (method, params) = (message["method"].as_str().unwrap_or_default(), &message["params"]);
        if let ("Target.detachedFromTarget", Some(ended)) = (method, params["sessionId"].as_str()) {
            return self.end_session(ended, params);
        }
        let id = message["sessionId"].as_str();
        let listener = self.routes.lock().listeners.get(id.unwrap_or_default()).cloned();
        if let Some(listener) = listener {
            listener.on_event(&self.session(id), method, params);
        }
    }

    /// Fails the session's pending commands, which Chrome will never answer, and notifies its listener.
    fn end_session(self: &Arc<Self>, id: &str, event: &Value) {
        self.routes.lock().pending.retain(|_, (session, _)| session.as_deref() != Some(id));
        let listener = self.routes.lock().listeners.remove(id);
        if let Some(listener) = listener {
            listener.on_event(&self.session(Some(id)), DETACHED, event);
        }
    }
}

/// A CDP session: the browser's own, or one that is attached to a tab, frame or worker.
#[derive(Clone)]
pub(crate) struct Session {
    connection: Arc<Connection>,
    pub id: Option<String>,
}

impl Session {
    /// The command is sent at once, whether or not its reply is awaited, so commands keep their order.
    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = CommandResult> + use<C> {
        self.send_raw(&command.identifier(), command)
    }

    /// Like `send`, but takes the method's name and untyped parameters.
    pub fn send_raw<P: Serialize>(&self, method: &str, params: P) -> impl Future<Output = CommandResult> + use<P> {
        let (waiter, reply) = oneshot::channel();
        let mut routes = self.connection.routes.lock();
        routes.last_id += 1;
        let id = routes.last_id;
        let mut message = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = &self.id {
            message["sessionId"] = json!(session);
        }
        if !self.connection.is_closed() && self.connection.outgoing.send(message.to_string()).is_ok() {
            routes.pending.insert(id, (self.id.clone(), waiter));
        }
        async { reply.await.unwrap_or(Err(CommandError::Closed)) }
    }

    /// Sends a command and ignores its reply.
    pub fn post(&self, command: impl Command) {
        drop(self.send(command));
    }

    /// Another session of the same browser. `None` is the browser's own.
    pub fn sibling(&self, id: Option<&str>) -> Self {
        self.connection.session(id)
    }

    pub fn listen(&self, listener: Arc<dyn Listener>) {
        self.connection.routes.lock().listeners.insert(self.id.clone().unwrap_or_default(), listener);
    }
}

/// A JSON field as a string, or the empty string if it is missing or of another type.
pub(crate) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

/// Parses a message. A page's text may hold a lone surrogate, which Chrome passes on and a Rust string cannot hold.
fn parse(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(&String::from_utf8_lossy(bytes))))
        .ok()
}
