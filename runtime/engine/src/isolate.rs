//! The isolate's thread. It receives calls, dispatches each to `stdlib/main.js`, and drives the event loop until the
//! call's promise settles.

use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};

use deno_core::error::{CoreError, CoreErrorKind};
use deno_core::{JsRuntime, PollEventLoopOptions, RuntimeOptions, serde_v8, v8};
use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, TryFutureExt};
use serde::Deserialize;
use tap_base::{Code, Error, Result};
use tap_kernel::StaticPage;
use tokio::sync::{mpsc, oneshot};

use crate::modules::{Modules, ScriptPosition};
use crate::watchdog::Watchdog;
use crate::{Host, TapSource, ops, web};

static SNAPSHOT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin"));
static ON_DEMAND: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/on_demand.rs"));

/// The thread's stack. It is far larger than the engine lets a script use, so that ops have room at the bottom of a
/// deep recursion.
const STACK_SIZE: usize = 32 << 20;

/// The address space for compiled code. By default V8 reserves 512 MB for each isolate, all of which counts against a
/// memory limit.
const CODE_RANGE_SIZE: usize = 64 << 20;

/// A request to the isolate. Each variant is one entry point of `dispatch` in `stdlib/main.js`.
pub enum Call {
    Load(TapSource),
    Address(String),
    Run(Host, String, ops::GivenRows),
    CleanUp,
    Evaluate(Arc<dyn StaticPage>, String),
}

pub struct Job {
    pub call: Call,
    pub reply: oneshot::Sender<Result<String>>,
}

type Handle = v8::Global<v8::Value>;
type Promise = LocalBoxFuture<'static, Result<Handle, CoreError>>;

/// The value that `dispatch` in `stdlib/main.js` resolves to. It never rejects.
#[derive(Deserialize)]
struct DispatchResult {
    value: Option<String>,
    error: Option<Error>,
    stack: Option<String>,
    /// Where the error was thrown, if that was in a function that was serialized and run in the page.
    position: Option<ScriptPosition>,
}

pub fn spawn(queue: mpsc::UnboundedReceiver<Job>, watchdog: Arc<Watchdog>) -> Result<()> {
    crate::init_platform()?;
    let start_error = |error| Error::new(Code::Limit, format!("cannot start the engine: {error}"));
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(start_error)?;
    let serve = move || executor.block_on(async { Isolate::new(&watchdog).serve(queue).await });
    std::thread::Builder::new().name("engine".into()).stack_size(STACK_SIZE).spawn(serve).map(drop).map_err(start_error)
}

struct Isolate<'a> {
    dispatch: v8::Global<v8::Function>,
    pending: Vec<(Promise, oneshot::Sender<Result<String>>)>,
    runtime: JsRuntime,
    modules: Rc<Modules>,
    watchdog: &'a Watchdog,
}

impl<'a> Isolate<'a> {
    fn new(watchdog: &'a Arc<Watchdog>) -> Self {
        let modules = Rc::new(Modules::default());
        let mut extensions = web::extensions();
        extensions
            .extend([deno_core::Extension { name: "stdlib", ..Default::default() }, ops::tap::init(watchdog.clone())]);
        let memory = v8::CreateParams::default().heap_limits(0, watchdog.limits.heap.bytes());
        let mut runtime = JsRuntime::new(RuntimeOptions {
            module_loader: Some(modules.clone()),
            extensions,
            startup_snapshot: Some(SNAPSHOT),
            residual_lazy_js_sources: ON_DEMAND,
            create_params: Some(memory.set_code_range_size_in_bytes(CODE_RANGE_SIZE)),
            ..Default::default()
        });
        watchdog.attach(&mut runtime);
        let dispatch = runtime.execute_script("ext://stdlib/start", "start()").expect("the stdlib starts");
        let dispatch = {
            deno_core::scope!(scope, runtime);
            let function = v8::Local::new(scope, dispatch).cast::<v8::Function>();
            v8::Global::new(scope, function)
        };
        Self { dispatch, pending: vec![], runtime, modules, watchdog }
    }

    async fn serve(mut self, mut queue: mpsc::UnboundedReceiver<Job>) {
        let watchdog = self.watchdog;
        let mut work = std::pin::pin!(async {
            while let Some(Job { call, reply }) = poll_fn(|cx| self.poll_next_job(&mut queue, cx)).await {
                match self.start_call(call).await {
                    Ok(promise) => self.pending.push((promise, reply)),
                    Err(error) => _ = reply.send(Err(self.convert_error(error))),
                }
            }
        });
        let timed = poll_fn(|cx| {
            watchdog.set_busy(true);
            let poll = work.poll_unpin(cx);
            watchdog.set_busy(false);
            poll
        });
        tokio::select! {
            biased;
            _ = watchdog.stopped() => {}
            () = timed => {}
        }
    }

    /// Drives the event loop and replies to finished calls until a new job arrives. No script runs while no call is
    /// pending.
    fn poll_next_job(&mut self, queue: &mut mpsc::UnboundedReceiver<Job>, cx: &mut Context) -> Poll<Option<Job>> {
        if !self.pending.is_empty() {
            let state = self.runtime.poll_event_loop(cx, PollEventLoopOptions::default());
            for (mut promise, reply) in std::mem::take(&mut self.pending) {
                match promise.poll_unpin(cx) {
                    Poll::Ready(settled) => _ = reply.send(self.read_result(settled)),
                    Poll::Pending => self.pending.push((promise, reply)),
                }
            }
            if let Poll::Ready(end) = state {
                let error = end.map_or_else(|error| self.convert_error(error), |()| never_settles());
                for (_, reply) in self.pending.drain(..) {
                    _ = reply.send(Err(error.clone()));
                }
            }
        }
        queue.poll_recv(cx)
    }

    async fn start_call(&mut self, call: Call) -> Result<Promise, CoreError> {
        let state = self.runtime.op_state();
        let (name, input) = match call {
            Call::Load(program) => {
                _ = self.modules.program.set(program);
                ("load", self.import().await?)
            }
            Call::Address(args) => ("address", self.value(args)),
            Call::Run(host, input, rows) => {
                state.borrow_mut().put(rows);
                state.borrow_mut().put(host);
                ("run", self.value(input))
            }
            Call::CleanUp => ("cleanUp", self.value(())),
            Call::Evaluate(page, source) => {
                let input = self.value((page.id(), page.url(), source));
                state.borrow_mut().put(page);
                ("evaluate", input)
            }
        };
        let name = self.value(name);
        Ok(self.runtime.call_with_args(&self.dispatch, &[name, input]).err_into().boxed_local())
    }

    /// Evaluates the tap's module, and returns its namespace object.
    async fn import(&mut self) -> Result<Handle, CoreError> {
        let id = self.runtime.load_side_es_module(&self.modules.program().entry).await?;
        let evaluated = self.runtime.mod_evaluate(id).boxed_local();
        self.runtime.with_event_loop_promise(evaluated, PollEventLoopOptions::default()).await?;
        let namespace = self.runtime.get_module_namespace(id)?;
        deno_core::scope!(scope, self.runtime);
        let namespace = v8::Local::new(scope, namespace).cast::<v8::Value>();
        Ok(v8::Global::new(scope, namespace))
    }

    fn value(&mut self, data: impl serde::Serialize) -> Handle {
        deno_core::scope!(scope, self.runtime);
        let value = serde_v8::to_v8(scope, data).expect("strings and numbers convert");
        v8::Global::new(scope, value)
    }

    fn read_result(&mut self, settled: Result<Handle, CoreError>) -> Result<String> {
        let settled = settled.map_err(|error| self.convert_error(error))?;
        deno_core::scope!(scope, self.runtime);
        let settled = v8::Local::new(scope, settled);
        let outcome: DispatchResult =
            serde_v8::from_v8(scope, settled).map_err(|error| Error::new(Code::Script, error.to_string()))?;
        let Some(error) = outcome.error else { return Ok(outcome.value.unwrap_or_default()) };
        // A failed `import()` reaches the script as a plain error, so the loader's full error is restored here.
        if let Some(load_error) =
            self.modules.take_load_error().filter(|load_error| error.message.contains(&load_error.message))
        {
            return Err(load_error);
        }
        let hint = if error.hint.is_empty() { Error::new(error.code, "").hint } else { error.hint };
        let in_page = outcome.position.and_then(|position| self.modules.locate_page_function(&position));
        let location = || in_page.or_else(|| self.modules.locate(&outcome.stack?)).map(Box::new);
        Err(with_location(Error { hint, ..error }, location))
    }

    /// Converts an error that `stdlib/main.js` had no chance to catch.
    fn convert_error(&self, error: CoreError) -> Error {
        if let Some(load_error) = self.modules.take_load_error() {
            return load_error;
        }
        let CoreErrorKind::Js(thrown) = error.as_kind() else {
            return match error.as_kind() {
                CoreErrorKind::PendingPromiseResolution => never_settles(),
                _ => Error::new(Code::Script, error.to_string()),
            };
        };
        let frames = thrown.frames.iter().filter_map(|frame| {
            Some(format!(
                "at {}:{}:{}\n",
                frame.file_name.as_ref()?,
                frame.line_number?,
                frame.column_number.unwrap_or(1)
            ))
        });
        let stack: String = frames.chain(thrown.stack.clone()).collect();
        let message = thrown.exception_message.trim_start_matches("Uncaught ").trim_start_matches("(in promise) ");
        let error = Error::new(Code::Script, message).hint("Mend the tap at that place.");
        with_location(error, || self.modules.locate(&stack).map(Box::new))
    }
}

/// Adds the source location to a `script` or `limit` error. An error from a sub-tap already has one, which is kept.
fn with_location(mut error: Error, location: impl FnOnce() -> Option<Box<tap_base::Location>>) -> Error {
    if error.location.is_none()
        && matches!(error.code, Code::Script | Code::Limit)
        && let Some(at) = location()
    {
        error.message = format!("{} (at {}:{}:{})", error.message, at.file, at.line, at.column);
        error.location = Some(at);
    }
    error
}

fn never_settles() -> Error {
    Error::new(Code::Script, "the tap waits for a promise that nothing will ever settle")
        .hint("Look for a `new Promise` whose resolve is never called.")
}
