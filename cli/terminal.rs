//! Prompts the user at the terminal.

use std::io::IsTerminal;
use std::sync::Arc;

use async_trait::async_trait;
use tap_base::Result;
use tap_runner::{Answer, Prompter, Question};

use crate::output::{self, Output};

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

/// Asks the user to do something at a window, and waits for Enter. With no terminal it never returns, so only closing the
/// window ends the wait.
pub async fn wait_for_enter(task: &str, output: &Output) {
    if !std::io::stdin().is_terminal() {
        output.say(&format!("{task} at the window that has opened, then close it."));
        return std::future::pending().await;
    }
    output.say(&format!("{task} at the window that has opened, then close it or press Enter here."));
    _ = tokio::task::spawn_blocking(|| std::io::stdin().read_line(&mut String::new())).await;
}
