//! The shared `reqwest` client, with its proxy and TLS settings.

use std::sync::{Arc, OnceLock};

use reqwest::{Proxy, redirect};
use tap_base::{Code, Error, Limits, Result};
use url::Url;

use crate::Proxies;
use crate::preconnect::{Connector, IS_PRECONNECTING};
use crate::private::Resolver;

/// A connection pool. It holds no cookies and no policy, so any runs may share it.
#[derive(Default)]
pub struct Client {
    pub(crate) resolver: Resolver,
    inner: OnceLock<Result<reqwest::Client>>,
    pub(crate) first_url: OnceLock<Url>,
    local: bool,
    /// Replaces the user's own settings.
    proxies: Option<Proxies>,
}

impl Client {
    /// A client for a server inside this process. It uses no proxy, and loads no certificates.
    pub fn local() -> Self {
        Self { local: true, ..Self::with_proxies(Proxies::default()) }
    }

    pub fn with_proxies(proxies: Proxies) -> Self {
        Self { proxies: Some(proxies), ..Self::default() }
    }

    /// Loads the trusted certificates ahead of the first request, since that takes milliseconds.
    pub fn prepare(&self) {
        _ = self.get();
    }

    /// Begins to open a connection for the first request, and sends nothing on it. A name that resolves to a private
    /// address is refused. It does nothing once there has been a request, whose connection this one could be sent on.
    pub async fn preconnect(self: Arc<Self>, origin: &Url) {
        let is_unused = self.first_url.get().is_none();
        if is_unused && let Ok(Ok(client)) = tokio::task::spawn_blocking(move || self.get().cloned()).await {
            _ = IS_PRECONNECTING.scope((), async { client.head(origin.clone()).send().await }).await;
        }
    }

    /// The origin of the first request that was sent.
    pub fn first_origin(&self) -> Option<Url> {
        self.first_url.get()?.origin().ascii_serialization().parse().ok()
    }

    pub(crate) fn get(&self) -> Result<&reqwest::Client> {
        self.inner.get_or_init(|| build(self)).as_ref().map_err(Error::clone)
    }
}

/// Installs the cryptography provider for rustls. Call it before any use of TLS in the process.
pub fn install_crypto_provider() {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with nothing but a C compiler")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
}

fn build(Client { resolver, local, proxies, .. }: &Client) -> Result<reqwest::Client> {
    install_crypto_provider();
    let (proxies, names) = (proxies.clone().map_or_else(Proxies::from_environment, Ok)?, resolver.clone());
    // A proxy counts as named by the user, so it may be at a private address.
    let proxy_for = move |url: &Url| proxies.for_url(url).inspect(|proxy| _ = names.admit(proxy, true));
    let mut builder = reqwest::Client::builder()
        .proxy(Proxy::custom(proxy_for))
        .dns_resolver(resolver.clone())
        .connector_layer(tower_layer::layer_fn(Connector::new))
        .user_agent(crate::user_agent()?)
        .redirect(redirect::Policy::none())
        .connect_timeout(Limits::current().connect);
    if *local {
        builder = builder.tls_certs_only([]);
    } else if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(Code::Config, format!("cannot use SSL_CERT_FILE {}: {why}", path.display()))
                .hint("Point it at a PEM file of certificates, or unset it to trust the system's.")
        };
        let pem = std::fs::read(&path).map_err(|error| refuse(&error))?;
        builder = builder.tls_backend_preconfigured(crate::trust::trusting(&pem).map_err(|error| refuse(&error))?);
    }
    builder.build().map_err(|error| {
        Error::new(Code::Config, format!("cannot set up HTTPS: {}", crate::failure::root_cause(&error)))
            .hint("Install your system's ca-certificates package, or point SSL_CERT_FILE at a PEM file.")
    })
}
