//! One run of a tap, from its file and arguments to checked rows. Every front end calls this, also for what needs taps
//! loaded or a browser reached: the index, installing, and logins.

mod allow;
mod check;
mod index;
mod job_context;
pub mod log;
mod manifest;
mod options;
mod policy;
mod rows;
mod run;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use allow::GrantRequest;
pub use check::contract::{is_blank, median};
pub use index::{Summary, mentions};
pub use job_context::{JobContext, WriteGuard};
pub use manifest::args::{ArgSpec, ArgType, plain, take_limit};
pub use manifest::fields::{Dialect, Health, Intent, Manifest};
pub use options::{Observer, Options, Runtime};
use parking_lot::Mutex;
pub use policy::allowlist::own_hosts;
pub use policy::consent::{Answer, Consent, Prompter, Question};
pub use policy::grants::{Asset, Grants};
pub use policy::rate_limit::RateLimiter;
pub use policy::rate_store::{RateStore, Update};
pub use rows::report::{Report, Row, parse_rows};
use serde_json::{Map, Value};
use tap_base::{Limits, Result};
use tap_engine::{Engine, Program};
use tap_library::{Home, Library, TapFile, community};
use tap_net::Client;

/// What the user asks of a run.
#[derive(Clone, Default)]
pub struct RunRequest {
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

/// Each module that a tap asked for, and its text if it could be read.
type Texts = Arc<Mutex<BTreeMap<url::Url, Option<String>>>>;

impl Tap {
    pub async fn load(file: TapFile) -> Result<Self> {
        Self::load_noting(file, Texts::default()).await
    }

    async fn load_noting(file: TapFile, texts: Texts) -> Result<Self> {
        let (own, noted, limits) = (file.clone(), texts.clone(), Limits::current());
        let read = move |url: &url::Url| {
            let text = own.read(url, &limits);
            noted.lock().insert(url.clone(), text.clone().ok());
            text
        };
        let engine = Engine::start(Program { entry: file.url.clone(), read: Box::new(read) }, limits)?;
        let mut fields = engine.load().await?;
        let texts = texts.lock().clone();
        let imports = texts.iter().filter(|(url, _)| **url != file.url).map(|(_, text)| text);
        let all = texts.get(&file.url).into_iter().chain(imports).flatten();
        let sha256 = tap_library::sha256(all.map(String::as_str).collect::<String>());
        let intent = if fields["intent"].is_null() { &fields["access"] } else { &fields["intent"] };
        fields["declaresRead"] = (intent == "read").into();
        if fields["hosts"].is_null()
            && let Some(label) = community::label(&sha256)
        {
            (fields["intent"], fields["hosts"]) = (label.intent.as_str().into(), label.hosts.as_slice().into());
        }
        Ok(Self { manifest: Manifest::parse(fields)?, file, sha256, engine })
    }
}

/// The tap behind `tap page NAME`, for one of [`tap_engine::PageCommand::all`].
pub fn page_command(name: &str) -> TapFile {
    TapFile::command("page", name, &format!("page/{name}.tap.js"), |_| None)
        .with_text(&tap_engine::PageCommand::module(name))
}

/// What the runs of a process share.
pub struct Runner {
    pub library: Library,
    pub home: Home,
    pub client: Arc<Client>,
    queues: Arc<policy::rate_limit::Queues>,
}

impl Runner {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Self::in_home(Home::find()?, Client::default()))
    }

    pub fn in_home(home: Home, client: Client) -> Arc<Self> {
        Arc::new(Self { library: Library::open(&home), home, client: client.into(), queues: Arc::default() })
    }

    /// Loads a tap that is about to run. The HTTP client is made ready while the engine starts.
    pub async fn load(&self, file: TapFile) -> Result<Tap> {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || client.prepare());
        Tap::load(file).await
    }
}
