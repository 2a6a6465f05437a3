//! Proxies requests to `http://` addresses. Their methods are visible, so writes are detected without a tab's claim.

use std::io;

use tap_net::WriteMethods;
use tokio::io::{AsyncBufRead, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use super::request::{Request, read_head};
use super::{Client, Proxy};

/// Two malformed replies. Chrome rejects each with a different error, by which `Proxy::explain` tells them apart.
const DROPPED: &[u8] = b"HTTP/1.1 502 Dropped\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n";
pub const DROPPED_ERROR: &str = "RESPONSE_HEADERS_MULTIPLE_CONTENT_LENGTH";
const UNREACHABLE: &[u8] = b"HTTP/1.1 502 Unreachable\r\nLocation: /a\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n";
pub const UNREACHABLE_ERROR: &str = "RESPONSE_HEADERS_MULTIPLE_LOCATION";

/// Relays the requests of one connection in turn. Chrome sends the next only once it has the whole reply to the last.
pub async fn serve(proxy: &Proxy, client: &mut Client<'_>, mut request: Request) -> io::Result<()> {
    let mut reusable = None;
    loop {
        let (is_write, origin) = (WriteMethods::AnyUnsafe.include(&request.method), request.url.origin());
        // A write gets a new connection. If the site were just closing the old one, the outcome would be needlessly
        // unknown.
        let mut site = match reusable.take() {
            Some((last_origin, site)) if last_origin == origin && !is_write => site,
            _ => match proxy.connect(&request.url).await {
                Some(site) => site,
                None => return client.finish(UNREACHABLE).await,
            },
        };
        let head = request.head(site.proxy.as_ref().map(Option::as_deref));
        let ((from_site, mut to_site), mut is_answered) = (tokio::io::split(&mut site.stream), false);
        let next = tokio::select! {
            next = relay_request(&request, &head, &mut client.reader, &mut to_site) => Ok(next),
            end = relay_response(from_site, &mut client.writer, is_write, &mut is_answered) => Err(end),
        };
        request = match next {
            Ok(Some(next)) => next,
            Ok(None) => return Ok(()),
            Err(_) if is_write && !is_answered => return proxy.send_malformed(client, &request.url, DROPPED).await,
            Err(Ok(())) => return client.finish(b"").await,
            Err(reset) => return reset,
        };
        reusable = Some((origin, site));
    }
}

/// Relays one request, and returns the next. Returns `None` once Chrome has closed the connection.
async fn relay_request(
    request: &Request,
    head: &[u8],
    client: &mut (impl AsyncBufRead + Unpin),
    site: &mut (impl AsyncWrite + Unpin),
) -> Option<Request> {
    let sent = async {
        site.write_all(head).await?;
        request.copy_body(client, site).await?;
        site.flush().await
    };
    match sent.await {
        Ok(()) => Request::read(client).await.ok(),
        // The site may have answered before it stopped reading.
        Err(_) => tokio::io::copy(client, &mut tokio::io::sink()).await.ok().and(None),
    }
}

/// Relays what the site sends until it closes. A write counts as answered only once a complete head that is not 1xx has
/// arrived.
async fn relay_response(
    site: impl AsyncRead + Unpin,
    client: &mut (impl AsyncWrite + Unpin),
    is_write: bool,
    is_answered: &mut bool,
) -> io::Result<()> {
    let mut site = BufReader::with_capacity(super::BUFFER_BYTES, site);
    while is_write && !*is_answered {
        let head = read_head(&mut site).await?;
        *is_answered = !head.starts_with(b"HTTP/1.1 1");
        client.write_all(&head).await?;
    }
    tokio::io::copy_buf(&mut site, client).await.map(drop)
}
