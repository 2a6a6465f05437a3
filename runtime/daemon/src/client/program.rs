//! An external runtime's program that the daemon keeps for a session.

use async_trait::async_trait;
use tap_base::Result;
use tap_external::{Answer, Call, ProgramHost};
use tap_kernel::TabInfo;
use tap_library::Home;
use tokio::sync::OnceCell;

use super::connection::DaemonConnection;
use crate::protocol::{ProgramRequest, Request};

pub struct SessionProgram {
    home: Home,
    request: ProgramRequest,
    /// The run holds the session's lock for as long as this connection lasts.
    connection: OnceCell<DaemonConnection>,
}

impl SessionProgram {
    pub fn new(home: Home, request: ProgramRequest) -> Self {
        Self { home, request, connection: OnceCell::new() }
    }

    async fn connect(&self) -> Result<&DaemonConnection> {
        let open = async || {
            let connection = DaemonConnection::open(&self.home).await?;
            connection.ask::<()>(Request::OpenProgram(self.request.clone().into())).await.map(|()| connection)
        };
        self.connection.get_or_try_init(open).await
    }

    /// Sends a request only if a daemon is running. Without one there are no sessions, so the default is the right
    /// answer.
    async fn ask_if_running<T: serde::de::DeserializeOwned + Default>(&self, request: Request) -> Result<T> {
        match DaemonConnection::existing(&self.home).await {
            Some(_) => DaemonConnection::open(&self.home).await?.ask(request).await,
            None => Ok(T::default()),
        }
    }
}

#[async_trait]
impl ProgramHost for SessionProgram {
    async fn call(&self, call: Call) -> Answer {
        let answer = async { self.connect().await?.ask(Request::CallProgram(call.into())).await };
        answer.await.unwrap_or_else(Answer::from)
    }

    async fn release(&self) {}

    fn outlives_run(&self) -> bool {
        true
    }

    async fn tabs(&self) -> Result<Vec<TabInfo>> {
        self.ask_if_running(Request::ProgramTabs(self.request.launch.name.clone())).await
    }

    async fn close_session(&self) -> Result<bool> {
        self.ask_if_running(Request::CloseProgram(self.request.name())).await
    }
}
