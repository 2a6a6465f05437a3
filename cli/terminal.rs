//! Prompts the user for consent at the terminal.

use std::io::IsTerminal;
use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use tap_runner::{Answer, Prompter, Question};

use crate::output;

/// The terminal prompter. Its lock ensures that only one question is asked at a time.
#[derive(Default)]
pub struct Terminal(tokio::sync::Mutex<()>);

impl Terminal {
    /// Returns `None` unless standard input and standard error are both terminals, since no one could see or answer a
    /// prompt in a pipe.
    pub fn if_present() -> Option<Arc<dyn Prompter>> {
        (std::io::stdin().is_terminal() && std::io::stderr().is_terminal()).then(|| Arc::new(Self::default()) as _)
    }
}

#[async_trait]
impl Prompter for Terminal {
    async fn ask(&self, question: &Question) -> Result<Answer> {
        let _lock = self.0.lock().await;
        output::prompt(&format!("{question} [y]es, [a]lways, [N]o: "));
        let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
        Ok(match line.ok().flatten().and_then(Result::ok).unwrap_or_default().trim().to_lowercase().as_str() {
            "y" | "yes" => Answer::Once,
            "a" | "always" => Answer::Always,
            _ => Answer::No,
        })
    }
}
