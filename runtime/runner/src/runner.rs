//! [`Runner`], which holds what all runs of a process share.

use std::sync::Arc;

use parking_lot::Mutex;
use tap_base::{Limits, Result};
use tap_engine::Engine;
use tap_library::{Home, Library, TapFile};
use tap_net::Client;

use crate::index::Index;
use crate::options::{Options, Purpose};
use crate::policy::rate_limit::{RateLimiter, RateLimiterConfig, WaitQueues};
use crate::policy::rate_store::FileRateStore;
use crate::policy::requirements::Catalog;
use crate::tap::{ModuleTexts, Tap};

/// The entry point for running taps. All runs of a process share one.
pub struct Runner {
    pub home: Home,
    pub library: Library,
    pub index: Index,
    pub client: Arc<Client>,
    wait_queues: Arc<WaitQueues>,
    spare_engine: Mutex<Option<Engine>>,
}

impl Runner {
    pub fn new() -> Result<Arc<Self>> {
        Ok(Self::in_home(Home::find()?, Client::default()))
    }

    pub fn in_home(home: Home, client: Client) -> Arc<Self> {
        let (library, index) = (Library::open(&home), Index::new(&home));
        Arc::new(Self {
            home,
            library,
            index,
            client: client.into(),
            wait_queues: Arc::default(),
            spare_engine: Mutex::default(),
        })
    }

    /// Loads a tap that is about to run. The HTTP client is made ready while the engine starts.
    pub async fn load(&self, file: TapFile) -> Result<Tap> {
        let client = self.client.clone();
        tokio::task::spawn_blocking(move || client.prepare());
        let spare = self.spare_engine.lock().take();
        let Some(engine) = spare else { return Tap::load(file).await };
        self.keep_spare_engine();
        Tap::load_in(engine, file, ModuleTexts::default()).await
    }

    /// From now on, keeps a fresh engine ready for the next tap. This is for a server.
    pub fn keep_spare_engine(&self) {
        *self.spare_engine.lock() = Engine::start(Limits::current()).ok();
    }

    pub(crate) fn catalog(&self) -> Catalog<'_> {
        Catalog { library: &self.library, index: &self.index }
    }

    /// A rate limiter for one run with these options.
    pub fn rate_limiter(&self, options: &Options) -> RateLimiter {
        let job = options.purpose.job();
        let on_this_machine = || Arc::new(FileRateStore(self.home.root().join("pace"))) as _;
        RateLimiter::new(RateLimiterConfig {
            store: job.and_then(|job| job.rate_store.clone()).unwrap_or_else(on_this_machine),
            queues: self.wait_queues.clone(),
            rate: options.rate,
            max_backoff: options.limits().retry_after,
            is_one_of_many: job.is_some() || matches!(options.purpose, Purpose::Follow),
        })
    }
}
