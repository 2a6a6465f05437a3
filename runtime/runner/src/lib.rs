//! One run of a tap, from its file and arguments to checked rows. Every front end calls this.

mod args;
mod choice;
mod contract;
mod frame;
mod login;
mod manifest;
mod options;
mod rows;
mod run;
mod schema;
mod verdict;

use std::sync::Arc;

pub use args::{ArgSpec, ArgType, plain};
use futures_util::{StreamExt, stream};
pub use manifest::{Entry, Intent, Manifest};
pub use options::{Options, Runtime};
pub use rows::{Report, Row, parse_rows};
use serde_json::{Map, Value};
use tap_engine::{Engine, Program};
use tap_kernel::{Limits, Result};
use tap_library::{Home, Library, TapFile};
use tap_net::Client;

/// What the user asks of a run.
#[derive(Clone, Debug, Default)]
pub struct Order {
    /// Text is converted by each argument's declared type.
    pub args: Map<String, Value>,
    /// The input of a `transform`.
    pub rows: Option<Value>,
    pub columns: Option<Vec<String>>,
    pub limit: Option<usize>,
    pub options: Options,
}

/// A tap whose module has been evaluated, in an isolate that is good for one run.
pub struct Tap {
    pub file: TapFile,
    pub manifest: Manifest,
    engine: Engine,
}

impl Tap {
    pub async fn load(file: TapFile) -> Result<Self> {
        let (own, limits) = (file.clone(), Limits::default());
        let program = Program { entry: file.url.clone(), read: Box::new(move |url| own.read(url, &limits)) };
        let engine = Engine::start(program, limits)?;
        Ok(Self { manifest: Manifest::parse(engine.load().await?)?, file, engine })
    }
}

/// The manifest of each file, in order. One that does not load hides none of the others.
pub async fn manifests(files: &[TapFile]) -> Vec<Result<Manifest>> {
    let at_once = std::thread::available_parallelism().map_or(2, usize::from);
    let loads = files.iter().map(async |file| Ok(Tap::load(file.clone()).await?.manifest));
    stream::iter(loads).buffered(at_once).collect().await
}

/// What the runs of a process share.
pub struct Runner {
    pub library: Library,
    pub home: Home,
    client: Arc<Client>,
}

impl Runner {
    pub fn new() -> Result<Arc<Self>> {
        let home = Home::find()?;
        Ok(Arc::new(Self { library: Library::open(&home), home, client: Arc::default() }))
    }

    /// Loads a tap that is about to run. The HTTP client is made ready while the engine starts.
    pub async fn load(&self, file: TapFile) -> Result<Tap> {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || client.prepare());
        Tap::load(file).await
    }
}
