use std::sync::OnceLock;

use reqwest::{Certificate, Proxy, redirect};
use tap_base::{Code, Error, Limits, Result};
use url::Url;

use crate::private::Resolver;

/// Many sites refuse an agent that does not begin as a browser's does. The rest of it says who we are.
pub const USER_AGENT: &str = concat!("Mozilla/5.0 (compatible; tap/", env!("CARGO_PKG_VERSION"), ")");

/// The connections of a process. They hold no cookies and no policy, so any runs may share them.
pub struct Client {
    pub(crate) resolver: Resolver,
    inner: OnceLock<Result<reqwest::Client>>,
    local: bool,
    /// In place of the environment's.
    proxy: Option<Url>,
}

impl Default for Client {
    fn default() -> Self {
        Self { resolver: Resolver::new(), inner: OnceLock::new(), local: false, proxy: None }
    }
}

impl Client {
    /// For a server of this process's own: no proxy, and no certificates.
    pub fn local() -> Self {
        Self { local: true, ..Self::default() }
    }

    pub fn through(proxy: Url) -> Self {
        let client = Self::default();
        _ = client.resolver.admit(&proxy, true);
        Self { proxy: Some(proxy), ..client }
    }

    /// Reads the trusted certificates ahead of the first request, which takes milliseconds.
    pub fn prepare(&self) {
        _ = self.get();
    }

    pub(crate) fn get(&self) -> Result<&reqwest::Client> {
        self.inner.get_or_init(|| build(self)).as_ref().map_err(Error::clone)
    }
}

/// Must come before any use of TLS in the process.
pub fn choose_cryptography() {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with nothing but a C compiler")]
    let provider = rustls::crypto::ring::default_provider();
    _ = provider.install_default();
}

fn build(Client { resolver, local, proxy, .. }: &Client) -> Result<reqwest::Client> {
    choose_cryptography();
    let mut builder = reqwest::Client::builder()
        .dns_resolver(resolver.clone())
        .user_agent(USER_AGENT)
        .redirect(redirect::Policy::none())
        .connect_timeout(Limits::current().connect);
    if let Some(proxy) = proxy.as_ref().and_then(|url| Proxy::all(url.as_str()).ok()) {
        builder = builder.proxy(proxy);
    }
    if *local {
        builder = builder.no_proxy().tls_certs_only([]);
    } else if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::new(Code::Config, format!("cannot use SSL_CERT_FILE {}: {why}", path.display()))
                .hint("Point it at a PEM file of certificates, or unset it to trust the system's.")
        };
        let pem = std::fs::read(&path).map_err(|error| refuse(&error))?;
        let certificates = Certificate::from_pem_bundle(&pem).map_err(|error| refuse(&error))?;
        if certificates.is_empty() {
            return Err(refuse(&"it holds no certificate"));
        }
        builder = builder.tls_certs_only(certificates);
    }
    builder.build().map_err(|error| {
        Error::new(Code::Config, format!("cannot set up HTTPS: {}", crate::failure::root_cause(&error)))
            .hint("Install your system's ca-certificates package, or point SSL_CERT_FILE at a PEM file.")
    })
}
