//! The upstream connections of our proxy: directly to the site, or through the user's own proxy.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use rustls_platform_verifier::ConfigVerifierExt;
use tap_net::{Proxies, is_loopback, is_private_address};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

use super::host_and_port;
use super::request::read_head;

/// Shorter than the 30 s that Chrome gives a proxy to open a tunnel, after which Chrome would not say why it failed.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(25);
const DEFAULT_SOCKS_PORT: u16 = 1080;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub struct Connection {
    pub stream: Box<dyn Stream>,
    /// `Some` if the user's proxy reads the requests on this connection. It holds the `Proxy-Authorization` to send, if
    /// any.
    pub proxy: Option<Option<Vec<u8>>>,
    /// Whether the site's address is private. This is unknown behind the user's proxy.
    pub is_private: Option<bool>,
}

type BoxError = Box<dyn Error + Send + Sync>;

/// Opens a connection for `url`. An `https` URL always gets one to the site itself, through a tunnel if need be. The error is a
/// `net::ERR_*` name, like Chrome's own.
pub async fn connect(proxies: &Proxies, url: &Url) -> Result<Connection, String> {
    let site: Uri = format!("{}://{}", url.scheme(), host_and_port(url)).parse().map_err(|_| "net::ERR_INVALID_URL")?;
    if let Some(proxy) = proxies.for_url(url) {
        let failed = |failure: BoxError| format!("net::ERR_PROXY_CONNECTION_FAILED ({})", root_cause(&*failure));
        let proxy = Matcher::builder().all(proxy.to_string()).build().intercept(&site);
        return connect_through_proxy(&proxy.ok_or("net::ERR_NO_SUPPORTED_PROXIES")?, site).await.map_err(failed);
    }
    // Every name under `localhost` is this machine, whatever the system's resolver says (RFC 6761).
    let port = url.port_or_known_default().unwrap_or_default();
    let local = || format!("http://localhost:{port}").parse().expect("it is an address");
    let stream = connect_tcp(if is_loopback(url) && url.domain().is_some() { local() } else { site })
        .await
        .map_err(|failure| chrome_error_name(&*failure))?;
    let is_private = stream.peer_addr().ok().map(|peer| is_private_address(peer.ip()));
    Ok(Connection { stream: Box::new(stream), proxy: None, is_private })
}

fn connector() -> HttpConnector {
    let mut connector = HttpConnector::new();
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    connector
}

async fn connect_tcp(address: Uri) -> Result<TcpStream, BoxError> {
    Ok(connector().call(address).await?.into_inner())
}

async fn connect_through_proxy(proxy: &Intercept, site: Uri) -> Result<Connection, BoxError> {
    let (scheme, host) = (proxy.uri().scheme_str().unwrap_or_default(), proxy.uri().host().unwrap_or_default());
    let socks = || format!("http://{host}:{}", proxy.uri().port_u16().unwrap_or(DEFAULT_SOCKS_PORT)).parse::<Uri>();
    let mut stream: Box<dyn Stream> = match scheme {
        "socks4" | "socks4a" => Box::new(
            SocksV4::new(socks()?, connector()).local_dns(scheme == "socks4").call(site.clone()).await?.into_inner(),
        ),
        "socks5" | "socks5h" => {
            let mut socks = SocksV5::new(socks()?, connector());
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.into(), password.into());
            }
            Box::new(socks.call(site.clone()).await?.into_inner())
        }
        "https" => {
            tap_net::install_crypto_provider();
            let tls = tokio_rustls::TlsConnector::from(Arc::new(rustls::ClientConfig::with_platform_verifier()?));
            Box::new(tls.connect(host.to_owned().try_into()?, connect_tcp(proxy.uri().clone()).await?).await?)
        }
        _ => Box::new(connect_tcp(proxy.uri().clone()).await?),
    };
    let authorization = proxy.basic_auth().map(|authorization| authorization.as_bytes().to_vec());
    let mut reads_requests = scheme.starts_with("http");
    if reads_requests && site.scheme_str() == Some("https") {
        (stream, reads_requests) = (open_tunnel(stream, &site, authorization.as_deref()).await?, false);
    }
    Ok(Connection { stream, proxy: reads_requests.then_some(authorization), is_private: None })
}

async fn open_tunnel(
    proxy: Box<dyn Stream>,
    site: &Uri,
    authorization: Option<&[u8]>,
) -> Result<Box<dyn Stream>, BoxError> {
    let (mut proxy, host) = (BufReader::new(proxy), site.authority().ok_or("there is no host")?);
    let authorization = authorization
        .map(|authorization| format!("Proxy-Authorization: {}\r\n", String::from_utf8_lossy(authorization)));
    let request = format!("CONNECT {host} HTTP/1.1\r\nHost: {host}\r\n{}\r\n", authorization.unwrap_or_default());
    proxy.write_all(request.as_bytes()).await?;
    let head = read_head(&mut proxy).await?;
    match String::from_utf8_lossy(&head).split_whitespace().nth(1).unwrap_or_default() {
        status if status.starts_with('2') => Ok(Box::new(proxy)),
        status => Err(format!("it answered {status}").into()),
    }
}

fn root_cause<'a>(failure: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    failure.source().map_or(failure, root_cause)
}

fn chrome_error_name(failure: &(dyn Error + 'static)) -> String {
    let name = match root_cause(failure).downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::ConnectionRefused) => "CONNECTION_REFUSED",
        _ if failure.to_string().starts_with("dns") => "NAME_NOT_RESOLVED",
        _ => "ADDRESS_UNREACHABLE",
    };
    format!("net::ERR_{name}")
}
