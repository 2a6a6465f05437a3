//! A runtime's process: starts it, exchanges messages with it, and sees that nothing of it is left at the end.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tap_base::interrupt::on_interrupt;
use tap_base::text::excerpt;
use tap_base::{Code, Error, Limits, Result};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{SetOnce, mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::registry::{Registration, Registry};
use crate::rpc::{self, Incoming};

const PROTOCOL: u32 = 1;
/// The time that a program has to exit once its input has closed, and again once it has been asked to terminate.
const EXIT_GRACE: Duration = Duration::from_secs(1);
/// The same when tap itself has been interrupted.
const INTERRUPT_GRACE: Duration = Duration::from_millis(300);
/// How much of the end of its standard error is kept for an error's steps, in bytes and in lines.
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 12;
const MOST_NOTES: usize = 100;
const PROTOCOL_HINT: &str =
    "Its standard output must carry only the messages in docs/own-runtime.md. Log to standard error.";

/// How to start a program. It is settled in the user's command, though the daemon may be what starts it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub name: String,
    pub registration: Registration,
    pub headed: bool,
    executable: Option<PathBuf>,
    environment: Vec<(String, String)>,
}

impl Launch {
    /// `None` if no runtime of that name is registered.
    pub fn of(registry: &Registry, name: &str, headed: bool) -> Option<Self> {
        let registration = registry.runtimes.get(name)?.clone();
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let environment = variables.filter(|(name, _)| !name.starts_with("TAP_SECRET_")).collect();
        Some(Self { name: name.into(), executable: registration.executable(), registration, headed, environment })
    }

    fn command(&self, temp: &Path) -> std::io::Result<Command> {
        let mut command = Command::new(self.executable.as_ref().ok_or(std::io::ErrorKind::NotFound)?);
        command.args(&self.registration.command[1..]).current_dir(self.registration.working_folder().unwrap_or(temp));
        command.env_clear().envs(self.environment.clone()).envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, temp)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub method: String,
    pub params: Value,
    pub limits: Limits,
}

impl Call {
    /// The first call to a program, which also serves to check that it is alive.
    pub fn capabilities(headed: bool, limits: Limits) -> Self {
        Self { method: "capabilities".into(), params: json!({ "protocol": PROTOCOL, "headed": headed }), limits }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub result: Result<Value>,
    /// What the program has had to tell the user since the last answer.
    pub notes: Vec<String>,
    /// Whether the program has gone, so that no later call can succeed.
    pub has_ended: bool,
}

impl From<Error> for Answer {
    fn from(error: Error) -> Self {
        Self { result: Err(error), notes: vec![], has_ended: true }
    }
}

/// A running program. Dropping it ends the process and all that it started.
pub struct Program {
    pub launch: Launch,
    pub pid: u32,
    requests: mpsc::UnboundedSender<String>,
    shared: Arc<Shared>,
    _stop_on_drop: DropGuard,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    stop: CancellationToken,
    /// Why we are stopping it, if that is its fault.
    fault: OnceLock<Error>,
    /// Set once its processes have gone, to the error that every call then gives.
    ended: SetOnce<Error>,
}

#[derive(Default)]
struct State {
    next_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Value>>>,
    notes: Vec<String>,
    stderr: Vec<u8>,
    /// Whether it has answered more than `capabilities`, and so has started its browser.
    is_warm: bool,
}

impl Program {
    pub fn start(launch: Launch, limits: &Limits) -> Result<Self> {
        let cannot_start = |error| {
            let command = launch.registration.command.join(" ");
            Error::new(Code::NoBrowser, format!("cannot start the {} runtime, `{command}`: {error}", launch.name))
                .hint(format!("Register it again, with `tap runtime add {} -- COMMAND`.", launch.name))
        };
        let temp = TempDir::with_prefix("tap-").map_err(cannot_start)?;
        // A browser's profile goes there, with its cookies.
        let private = temp.path().join("tmp");
        let command = tap_platform::create_private_folder(&private).and_then(|()| launch.command(&private));
        let child = command.and_then(tap_platform::spawn_in_group).map_err(cannot_start)?;
        let (pid, shared) = (child.id().expect("it has not been waited for"), Arc::<Shared>::default());
        let (requests, queue) = mpsc::unbounded_channel();
        let supervisor = Supervisor { name: launch.name.clone(), pid, shared: shared.clone(), limits: *limits };
        tokio::spawn(supervisor.run(child, queue, temp));
        Ok(Self { launch, pid, requests, _stop_on_drop: shared.stop.clone().drop_guard(), shared })
    }

    pub fn has_ended(&self) -> bool {
        self.shared.ended.initialized()
    }

    /// Ends the program, and returns once its processes have gone.
    pub async fn close(&self) {
        self.shared.stop.cancel();
        self.shared.ended.wait().await;
    }

    pub async fn call(&self, call: Call) -> Answer {
        let result = self.call_in_time(&call).await;
        Answer { result, notes: std::mem::take(&mut self.shared.state.lock().notes), has_ended: self.has_ended() }
    }

    /// A call that is overdue may be the site's fault, so the program is ended only if it also fails a liveness check.
    async fn call_in_time(&self, call: &Call) -> Result<Value> {
        let (Call { method, params, limits }, name) = (call, &self.launch.name);
        let is_handshake = method == "capabilities";
        let (allowed, limit) = match self.shared.state.lock().is_warm {
            _ if is_handshake => (limits.browser_answer, "browser-answer"),
            false if limits.browser_start > limits.silence => (limits.browser_start, "browser-start"),
            _ => (limits.silence, "silence"),
        };
        let allowed = allowed + Duration::from_millis(params["timeout"].as_u64().unwrap_or_default());
        let overdue = || {
            Error::new(
                Code::Timeout,
                format!("the {name} runtime did not answer `{method}` in {} s", allowed.as_secs_f64()),
            )
        };
        let mut response = std::pin::pin!(self.send(call));
        loop {
            if let Ok(result) = timeout(allowed, &mut response).await {
                self.shared.state.lock().is_warm |= !is_handshake;
                return result;
            }
            let ping = Call::capabilities(self.launch.headed, *limits);
            if is_handshake || timeout(limits.browser_answer, self.send(&ping)).await.is_err() {
                _ = self.shared.fault.set(overdue().hint("It hangs, and has been ended.").bound(limit));
                self.close().await;
            } else if method != "eval" && !self.has_ended() {
                return Err(overdue().bound(limit));
            }
        }
    }

    async fn send(&self, call: &Call) -> Result<Value> {
        let (waiter, response) = oneshot::channel();
        {
            let mut state = self.shared.state.lock();
            state.next_id += 1;
            let id = state.next_id;
            state.waiting.insert(id, waiter);
            _ = self.requests.send(rpc::request(id, &call.method, &call.params) + "\n");
        }
        tokio::select! {
            biased;
            Ok(result) = response => result,
            error = self.shared.ended.wait() => Err(error.clone()),
        }
    }
}

/// The task that owns the process, from its start until nothing of it is left.
struct Supervisor {
    name: String,
    pid: u32,
    shared: Arc<Shared>,
    limits: Limits,
}

impl Supervisor {
    async fn run(self, mut child: Child, queue: mpsc::UnboundedReceiver<String>, temp: TempDir) {
        let (pid, temp_path) = (self.pid, temp.path().to_owned());
        let interrupt_guard = on_interrupt(move || {
            tap_platform::terminate_group(pid);
            std::thread::sleep(INTERRUPT_GRACE);
            tap_platform::kill_group(pid);
            _ = std::fs::remove_dir_all(&temp_path);
            None
        });
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let stderr = tokio::spawn(keep_tail(stderr.expect("it is piped"), self.shared.clone()));
        let mut lines =
            FramedRead::new(stdout.expect("it is piped"), LinesCodec::new_with_max_length(self.longest_line()));
        tokio::select! {
            biased;
            () = self.shared.stop.cancelled() => {}
            fault = self.read_messages(&mut lines) => drop(fault.map(|fault| self.shared.fault.set(fault))),
            _ = child.wait() => {}
            () = write_requests(stdin.expect("it is piped"), queue) => {}
        }
        let status = self.end_group(&mut child).await;
        _ = timeout(EXIT_GRACE / 10, stderr).await;
        drop((temp, interrupt_guard));
        let exited = || {
            Error::new(Code::NoBrowser, format!("the {} runtime ended during the run, with {status}", self.name))
                .hint("Run its command by hand to see why. `tap runtime list` shows it.")
        };
        let error = self.shared.fault.get().cloned().unwrap_or_else(exited);
        _ = self.shared.ended.set(Error { steps: self.stderr_lines(), ..error });
    }

    /// JSON's escapes and Base64 make a reply's message longer than the reply.
    fn longest_line(&self) -> usize {
        self.limits.reply.bytes() * 3
    }

    /// Returns when the output ends, or with an error at the first line that breaks the protocol.
    async fn read_messages(&self, lines: &mut FramedRead<ChildStdout, LinesCodec>) -> Option<Error> {
        let refuse = |what: String| {
            Error::new(Code::NoBrowser, format!("the {} runtime printed {what}", self.name)).hint(PROTOCOL_HINT)
        };
        loop {
            let line = match lines.next().await? {
                Ok(line) => line,
                Err(LinesCodecError::Io(_)) => return Some(refuse("bytes that are not UTF-8".into())),
                Err(LinesCodecError::MaxLineLengthExceeded) => {
                    return Some(refuse(format!("a line of over {} MB", self.longest_line() >> 20)).bound("reply"));
                }
            };
            let (message, mut state) = (rpc::parse(&line), self.shared.state.lock());
            match message {
                Some(Incoming::Response { id, result }) => match state.waiting.remove(&id) {
                    Some(waiter) => _ = waiter.send(result),
                    None => return Some(refuse(format!("a response to no request, with the id {id}"))),
                },
                Some(Incoming::Note(text)) if state.notes.len() < MOST_NOTES => state.notes.push(text),
                Some(Incoming::Note(_) | Incoming::Ignored) => {}
                None => return Some(refuse(format!("{:?}, which is not a JSON-RPC response", excerpt(&line, 120)))),
            }
        }
    }

    /// Its input has been closed. Returns how the program itself ended.
    async fn end_group(&self, child: &mut Child) -> String {
        if timeout(EXIT_GRACE, child.wait()).await.is_err() {
            tap_platform::terminate_group(self.pid);
            _ = timeout(EXIT_GRACE, child.wait()).await;
        }
        tap_platform::kill_group(self.pid);
        child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string().replace(": ", " "))
    }

    fn stderr_lines(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.shared.state.lock().stderr).into_owned();
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(STDERR_LINES)..];
        last.iter().map(|line| format!("it logged: {}", excerpt(line.trim(), 300))).collect()
    }
}

/// Returns once the program has closed its input, or we have nothing more to send.
async fn write_requests(mut stdin: ChildStdin, mut queue: mpsc::UnboundedReceiver<String>) {
    while let Some(line) = queue.recv().await
        && stdin.write_all(line.as_bytes()).await.is_ok()
    {}
}

async fn keep_tail(mut stderr: ChildStderr, shared: Arc<Shared>) {
    let mut chunk = vec![0; STDERR_BYTES];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tracing::info!("{}", String::from_utf8_lossy(&chunk[..length]).trim_end());
        let tail = &mut shared.state.lock().stderr;
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(STDERR_BYTES));
    }
}
