//! Connects to a broker: its address, credentials and TLS.

use std::path::PathBuf;
use std::time::Duration;

use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use tap_base::{Code, Error, Result};

#[derive(Clone, Default)]
pub struct BrokerAuth {
    /// The server's URL, or those of a cluster's servers separated by commas.
    pub url: String,
    /// The text of a `.creds` file.
    pub creds: Option<String>,
    pub tls_ca: Option<PathBuf>,
    /// The paths of a client certificate and its key.
    pub tls_identity: Option<(PathBuf, PathBuf)>,
}

impl BrokerAuth {
    /// Returns the client and a name for the broker that is safe to show, since it holds no credentials.
    pub(super) async fn connect(&self, role: &str) -> Result<(Client, String)> {
        let servers: Result<Vec<ServerAddr>, _> = self.url.split(',').map(|address| address.trim().parse()).collect();
        let servers = servers
            .ok()
            .filter(|all| all.iter().all(|server| !server.is_websocket() && server.clone().into_inner().has_host()));
        let servers = servers.ok_or_else(|| {
            Error::new(Code::Usage, "--queue is not the address of a NATS server")
                .hint("Write nats://HOST:4222, or tls://HOST:4222.")
        })?;
        let name =
            servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect::<Vec<_>>().join(",");
        tap_net::install_crypto_provider();
        let options = self.with_tls(self.with_credentials(&servers[0])?)?.name(role);
        // Reconnect quickly: a worker that holds a claim must be back before another worker takes it for dead.
        let options = options.reconnect_delay_callback(|tries| Duration::from_millis(if tries > 1 { 250 } else { 0 }));
        let lost = format!("lost the broker at {name}; trying to reach it again");
        let options = options.event_callback(move |event| {
            match event {
                Event::Disconnected => tracing::warn!("{lost}"),
                Event::ServerError(error) => tracing::warn!("the broker says: {error}"),
                _ => {}
            }
            async {}
        });
        let client = options.connect(servers).await.map_err(|error| match error.kind() {
            ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                Error::new(Code::Denied, format!("the broker at {name} refused our credentials: {error}"))
                    .hint("Set NATS_USER and NATS_PASSWORD, or NATS_TOKEN, or give --creds FILE.")
            }
            _ => Error::new(Code::Network, format!("cannot reach the broker at {name}: {error}"))
                .hint("Check that `nats-server -js` runs there. For TLS, see --tls-ca, --tls-cert and --tls-key."),
        })?;
        Ok((client, name))
    }

    /// Returns options with the credentials to use. Those in the URL take precedence over those in the environment.
    fn with_credentials(&self, server: &ServerAddr) -> Result<ConnectOptions> {
        let decoded = |text: Option<&str>| text.map(|text| percent_decode_str(text).decode_utf8_lossy().into_owned());
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (user, password) = match (decoded(server.username()), variable("NATS_PASSWORD")) {
            (Some(user), password) => (Some(user), decoded(server.password()).or(password)),
            (None, password) => (variable("NATS_USER").or(variable("NATS_TOKEN")), password),
        };
        let options = match (user, password) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            (None, _) => ConnectOptions::new(),
        };
        let Some(creds) = &self.creds else { return Ok(options) };
        options.credentials(creds).map_err(|error| {
            Error::new(Code::Config, format!("cannot use --creds: {error}"))
                .hint("Give a .creds file, which holds a user's JWT and seed.")
        })
    }

    fn with_tls(&self, mut options: ConnectOptions) -> Result<ConnectOptions> {
        let checked = |path: &PathBuf| {
            std::fs::File::open(path).map(|_| path.clone()).map_err(|error| Error::unreadable(path.display(), error))
        };
        if let Some(path) = &self.tls_ca {
            options = options.add_root_certificates(checked(path)?).require_tls(true);
        }
        if let Some((certificate, key)) = &self.tls_identity {
            options = options.add_client_certificate(checked(certificate)?, checked(key)?).require_tls(true);
        }
        Ok(options)
    }
}
