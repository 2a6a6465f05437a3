//! The loopback proxy that our own Chrome connects through, so that a write reaches its site at most once.
//!
//! When a reused connection closes before the reply, Chrome resends the request on another, whatever its method
//! (`ShouldResendRequest` in `net/http/http_network_transaction.cc`). No flag turns that off, and no DevTools event
//! reports it. But Chrome does not resend after a malformed reply. So when a connection closes during a write, this
//! proxy sends Chrome malformed bytes in place of the close.
//!
//! It does not terminate TLS, so sites see Chrome's own handshake. Clients must authenticate with a random password.

mod plain;
mod request;
mod tunnel;
mod upstream;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use request::Request;
use tap_net::{Proxies, is_private};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

const BUFFER_BYTES: usize = 64 << 10;
const USER: &str = "tap";
const DROPPED: &str = "net::ERR_CONNECTION_CLOSED";
const CHALLENGE: &[u8] =
    b"HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"tap\"\r\nContent-Length: 0\r\n\r\n";
/// The time that Chrome has to read what came before a reset.
const RESET_DELAY: Duration = Duration::from_millis(50);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// One of Chrome's connections.
struct Client<'a> {
    reader: BufReader<ReadHalf<'a>>,
    writer: WriteHalf<'a>,
}

impl Client<'_> {
    /// Sends the last bytes, and waits for Chrome to close. Chrome would also resend a request that it failed to finish
    /// writing, so its remaining output is drained.
    async fn finish(&mut self, last: &[u8]) -> io::Result<()> {
        self.writer.write_all(last).await?;
        self.writer.shutdown().await?;
        tokio::io::copy(&mut self.reader, &mut tokio::io::sink()).await.map(drop)
    }
}

pub struct Proxy {
    pub port: u16,
    password: String,
    proxies: Proxies,
    /// The number of guards that hold each claim.
    claims: watch::Sender<HashMap<Claim, usize>>,
    hosts: Mutex<HashMap<String, HostRecord>>,
    /// Whether the browser has a window, in which a person may open any address in a tab that we do not see.
    is_headed: bool,
}

/// A fact that a tab tells the proxy about a host, which is given as `name:port`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    /// A write to this host has no reply yet.
    Write(String),
    /// A tab shows a page of this host, or is navigating to one.
    Page(String),
    /// An installed tap may reach this host only as long as its address is public.
    Public(String),
}

/// Holds a claim until it is dropped.
pub struct ClaimGuard(Arc<Proxy>, Claim);

#[derive(Default)]
struct HostRecord {
    /// Whether its address was private. This is unknown behind the user's proxy.
    is_private: Option<bool>,
    /// Why the last connection to it failed, as a `net::ERR_*` name.
    failure: Option<String>,
    has_dropped_write: bool,
}

impl Proxy {
    /// Starts the proxy on a free port. It runs until the returned handle is dropped.
    pub async fn start(proxies: &Proxies, is_headed: bool) -> io::Result<(Arc<Self>, AbortOnDropHandle<()>)> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let proxy = Arc::new(Self {
            port: listener.local_addr()?.port(),
            password: uuid::Uuid::new_v4().to_string(),
            proxies: proxies.clone(),
            claims: Default::default(),
            hosts: Mutex::default(),
            is_headed,
        });
        Ok((proxy.clone(), AbortOnDropHandle::new(tokio::spawn(proxy.accept(listener)))))
    }

    /// The user name and password that Chrome must present.
    pub fn credentials(&self) -> (String, String) {
        (USER.into(), self.password.clone())
    }

    pub fn hold(self: &Arc<Self>, claim: Claim) -> ClaimGuard {
        self.claims.send_modify(|claims| *claims.entry(claim.clone()).or_default() += 1);
        ClaimGuard(self.clone(), claim)
    }

    /// The real cause of a request's `error` if this proxy provoked that error, and otherwise `error` itself.
    pub fn explain(&self, url: &Url, error: &str) -> String {
        let hosts = self.hosts.lock();
        let cause = hosts.get(&host_and_port(url)).and_then(|record| match error.trim_start_matches("net::ERR_") {
            "TUNNEL_CONNECTION_FAILED" | plain::UNREACHABLE_ERROR => record.failure.as_deref(),
            "SSL_PROTOCOL_ERROR" | "SSL_BAD_RECORD_MAC_ALERT" | plain::DROPPED_ERROR => {
                record.has_dropped_write.then_some(DROPPED)
            }
            _ => None,
        });
        cause.unwrap_or(error).into()
    }

    /// Whether `page` may request `url`. Chrome keeps a public page from reaching private addresses, but behind a proxy
    /// it cannot tell them apart. So we enforce that rule: here for requests that a tab pauses, and in `connect` for
    /// the rest.
    pub fn may_request(&self, page: &Url, url: &Url) -> bool {
        let hosts = self.hosts.lock();
        let is_known_private = |url| hosts.get(&host_and_port(url)).and_then(|record| record.is_private);
        is_known_private(page) != Some(false) || !(is_private(url) || is_known_private(url) == Some(true))
    }

    pub fn is_known_private(&self, url: &Url) -> bool {
        self.hosts.lock().get(&host_and_port(url)).is_some_and(|record| record.is_private == Some(true))
    }

    /// Whether to allow a connection to a host that has a private address. It is refused if the host is claimed as
    /// public. Otherwise, since a connection does not say which tab it is for, it is refused only when the browser is
    /// headless and every open page is public.
    fn may_connect_privately(&self, host: &str) -> bool {
        let (hosts, claims) = (self.hosts.lock(), self.claims.borrow());
        let is_public =
            |page: &String| page != host && hosts.get(page).is_some_and(|record| record.is_private == Some(false));
        let pages: Vec<_> =
            claims.keys().filter_map(|claim| if let Claim::Page(page) = claim { Some(page) } else { None }).collect();
        !claims.contains_key(&Claim::Public(host.into()))
            && (self.is_headed || pages.is_empty() || !pages.into_iter().all(is_public))
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok((socket, _)) => drop(connections.spawn(self.clone().serve(socket))),
                    // File descriptors may have run out, and none is freed until a connection ends.
                    Err(_) => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
                },
                Some(_) = connections.join_next() => {}
            }
        }
    }

    async fn serve(self: Arc<Self>, mut socket: TcpStream) {
        _ = socket.set_nodelay(true);
        let (reader, writer) = socket.split();
        // A site's reset is passed on as a reset: a clean close would make a reply with no declared length look
        // complete.
        if self.handle_requests(&mut Client { reader: BufReader::new(reader), writer }).await.is_err() {
            tokio::time::sleep(RESET_DELAY).await;
            _ = socket.set_zero_linger();
        }
    }

    /// Challenges the client until it authenticates, and then serves it as a tunnel or as plain HTTP.
    async fn handle_requests(&self, client: &mut Client<'_>) -> io::Result<()> {
        let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{}", self.password)));
        loop {
            let request = Request::read(&mut client.reader).await?;
            if request.header("proxy-authorization") == Some(expected.as_bytes()) {
                return match request.method.as_str() {
                    "CONNECT" => tunnel::serve(self, client, &request.url).await,
                    _ => plain::serve(self, client, request).await,
                };
            }
            request.copy_body(&mut client.reader, &mut tokio::io::sink()).await?;
            client.writer.write_all(CHALLENGE).await?;
        }
    }

    /// Connects to the site. Returns `None` on failure, and records the cause for `explain`.
    async fn connect(&self, url: &Url) -> Option<upstream::Connection> {
        let (host, outcome) = (host_and_port(url), upstream::connect(&self.proxies, url).await);
        let is_private = outcome.as_ref().ok().and_then(|connection| connection.is_private);
        let outcome = match outcome {
            Ok(_) if is_private == Some(true) && !self.may_connect_privately(&host) => {
                Err("net::ERR_BLOCKED_BY_LOCAL_NETWORK_ACCESS_CHECKS".into())
            }
            outcome => outcome,
        };
        let mut hosts = self.hosts.lock();
        let record = hosts.entry(host).or_default();
        record.is_private = is_private.or(record.is_private);
        outcome.map_err(|cause| record.failure = Some(cause)).ok()
    }

    /// Ends a connection that the site closed during a write with malformed bytes, so that Chrome does not resend.
    async fn send_malformed(&self, client: &mut Client<'_>, url: &Url, malformed: &[u8]) -> io::Result<()> {
        self.hosts.lock().entry(host_and_port(url)).or_default().has_dropped_write = true;
        client.finish(malformed).await
    }
}

impl Drop for ClaimGuard {
    fn drop(&mut self) {
        self.0.claims.send_modify(|claims| {
            claims.entry(self.1.clone()).and_modify(|count| *count -= 1);
            claims.retain(|_, count| *count > 0);
        });
    }
}

pub fn host_and_port(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_public_page_reaches_no_private_address_and_a_private_one_does() {
        let (proxy, _task) = Proxy::start(&Proxies::default(), false).await.unwrap();
        let site = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let local: Url = format!("http://localhost:{}/", site.local_addr().unwrap().port()).parse().unwrap();
        let [public, intranet] =
            [("https://shop.example/", false), ("https://wiki.example/", true)].map(|(url, is_private)| {
                let url: Url = url.parse().unwrap();
                proxy.hosts.lock().entry(host_and_port(&url)).or_default().is_private = Some(is_private);
                url
            });
        assert!(!proxy.may_request(&public, &local) && !proxy.may_request(&public, &intranet));
        assert!(proxy.may_request(&intranet, &local) && proxy.may_request(&local, &public));

        let only_public = proxy.hold(Claim::Public(host_and_port(&local)));
        assert!(proxy.connect(&local).await.is_none() && proxy.is_known_private(&local));
        drop(only_public);

        let _shop = proxy.hold(Claim::Page(host_and_port(&public)));
        assert!(proxy.connect(&local).await.is_none());
        assert!(proxy.explain(&local, "net::ERR_TUNNEL_CONNECTION_FAILED").contains("LOCAL_NETWORK_ACCESS"));
        for page in [&intranet, &local] {
            let _page = proxy.hold(Claim::Page(host_and_port(page)));
            assert!(proxy.connect(&local).await.is_some());
        }
        assert!(proxy.connect(&local).await.is_none());
    }
}
