//! The crew of one machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tap_base::Result;
use tap_runner::{Claim, Duty, Options, Runner};

use crate::batch::Crew;
use crate::job::Job;
use crate::journal::{Slip, State};
use crate::perform::{Outcome, Terms, perform};

pub struct Local {
    pub runner: Arc<Runner>,
    pub terms: Terms,
    pub options: Options,
}

#[async_trait]
impl Crew for Local {
    async fn work(&self, job: Job, slip: &Slip) -> Result<Outcome> {
        let claim = Arc::new(Noted { slip: slip.clone(), is_made: false.into() });
        let duty = Duty { claim: claim.clone(), ledgers: None, is_remote: false };
        let outcome = perform(&self.runner, job, &self.terms, &self.options, duty).await;
        Ok(Outcome { wrote: claim.is_made.load(Ordering::Relaxed), ..outcome })
    }
}

/// A claim that is a note in the journal.
struct Noted {
    slip: Slip,
    is_made: AtomicBool,
}

#[async_trait]
impl Claim for Noted {
    async fn before_write(&self) -> Result<()> {
        self.slip.secure(State::Begun).await.map(|()| self.is_made.store(true, Ordering::Relaxed))
    }
}
