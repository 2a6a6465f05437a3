//! Who owns a runtime's process: the run itself, or for a session, the daemon.

use std::sync::OnceLock;

use async_trait::async_trait;
use tap_base::Result;
use tap_kernel::TabInfo;

use crate::program::{Answer, Call, Launch, Program};

#[async_trait]
pub trait ProgramHost: Send + Sync {
    /// Starts the program on the first call, unless it is running.
    async fn call(&self, call: Call) -> Answer;

    /// Ends the run's use of the program.
    async fn release(&self);

    /// Whether earlier commands may have used the program, and left a page open.
    fn outlives_run(&self) -> bool {
        false
    }

    /// The sessions of this runtime.
    async fn tabs(&self) -> Result<Vec<TabInfo>> {
        Ok(vec![])
    }

    /// Ends the program of the run's session, and returns whether there was one.
    async fn close_session(&self) -> Result<bool> {
        Ok(false)
    }
}

/// A process that lasts for one run.
pub struct OwnProcess {
    launch: Launch,
    program: OnceLock<Result<Program>>,
}

impl OwnProcess {
    pub fn new(launch: Launch) -> Self {
        Self { launch, program: OnceLock::new() }
    }
}

#[async_trait]
impl ProgramHost for OwnProcess {
    async fn call(&self, call: Call) -> Answer {
        match self.program.get_or_init(|| Program::start(self.launch.clone(), &call.limits)) {
            Ok(program) => program.call(call).await,
            Err(error) => error.clone().into(),
        }
    }

    async fn release(&self) {
        if let Some(Ok(program)) = self.program.get() {
            program.close().await;
        }
    }
}
