//! `tap daemon`.

use clap::Subcommand;
use serde_json::{Value, json};
use tap_base::Result;
use tap_daemon::{DaemonConnection, Request, Status};
use tap_library::Home;

use crate::flags::SharedFlags;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Action {
    /// Show the daemon and its browsers
    Status,
    /// Close every browser, and end the daemon. Logins are kept
    Stop,
    #[command(hide = true)]
    Serve,
}

pub async fn run(action: Action, shared: &SharedFlags, output: &Output) -> Result<()> {
    let home = Home::find()?;
    match action {
        Action::Serve => tap_daemon::serve(home).await,
        Action::Stop => {
            let connection = DaemonConnection::existing(&home).await;
            if let Some(connection) = &connection {
                // A daemon that is already shutting down may exit before it replies.
                _ = connection.ask::<()>(Request::Stop).await;
                connection.closed().await;
            }
            output.report(&shared.table(["stopped"], [[json!(connection.is_some())]])?)
        }
        Action::Status => {
            let row = match DaemonConnection::existing(&home).await {
                Some(connection) => {
                    let Status { pid, version, browsers } = connection.ask(Request::Status).await?;
                    [json!(true), json!(pid), json!(version), json!(browsers)]
                }
                None => [json!(false), Value::Null, Value::Null, json!([])],
            };
            output.report(&shared.table(["running", "pid", "version", "browsers"], [row])?)
        }
    }
}
