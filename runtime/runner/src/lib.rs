//! One run of a tap, from its file and arguments to checked rows. Every front end calls this.

mod args;
mod choice;
mod consent;
mod contract;
mod frame;
mod grants;
mod login;
mod manifest;
mod options;
mod rows;
mod run;
mod schema;
mod verdict;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

pub use args::{ArgSpec, ArgType, plain};
pub use consent::{Answer, Asker, Consent, Question};
pub use contract::{is_blank, median};
use futures_util::{StreamExt, TryFutureExt, stream};
pub use grants::Grants;
pub use manifest::{Entry, Health, Intent, Manifest};
pub use options::{Observer, Options, Runtime};
pub use rows::{Report, Row, parse_rows};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tap_engine::{Engine, Program};
use tap_kernel::{Limits, Result};
use tap_library::{Home, Library, TapFile};
use tap_net::Client;

/// What the user asks of a run.
#[derive(Clone, Default)]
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
    /// Of its text, followed by that of each file that it imports.
    pub sha256: String,
    engine: Engine,
}

impl Tap {
    pub async fn load(file: TapFile) -> Result<Self> {
        let (own, limits) = (file.clone(), Limits::default());
        let texts = Arc::new(Mutex::new(BTreeMap::new()));
        let read = {
            let texts = texts.clone();
            move |url: &url::Url| {
                let text = own.read(url, &limits)?;
                let place = (*url != own.url, url.clone());
                texts.lock().expect("nothing panics while it holds the texts").insert(place, text.clone());
                Ok(text)
            }
        };
        let engine = Engine::start(Program { entry: file.url.clone(), read: Box::new(read) }, limits)?;
        let manifest = Manifest::parse(engine.load().await?)?;
        let texts = std::mem::take(&mut *texts.lock().expect("nothing panics while it holds the texts"));
        let sha256 = hex::encode(texts.values().fold(Sha256::new(), Digest::chain_update).finalize());
        Ok(Self { manifest, file, sha256, engine })
    }
}

/// The manifest of each file, in order. One that does not load hides none of the others.
pub async fn manifests(files: &[TapFile]) -> Vec<Result<Manifest>> {
    let at_once = std::thread::available_parallelism().map_or(2, usize::from);
    let loads: Vec<_> = files.iter().cloned().map(|file| Tap::load(file).map_ok(|tap| tap.manifest)).collect();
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
        Ok(Self::in_home(Home::find()?, Client::default()))
    }

    pub fn in_home(home: Home, client: Client) -> Arc<Self> {
        Arc::new(Self { library: Library::open(&home), home, client: client.into() })
    }

    /// One of our own commands that is written as a tap.
    pub async fn command(&self, group: &str, name: &str) -> Result<Tap> {
        self.load(tap_library::Source::commands().find(group, name).expect("the command is in the binary")).await
    }

    /// Loads a tap that is about to run. The HTTP client is made ready while the engine starts.
    pub async fn load(&self, file: TapFile) -> Result<Tap> {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || client.prepare());
        Tap::load(file).await
    }
}
