//! Proxies TLS connections. Their requests cannot be seen, so the tabs claim the hosts that have a write in flight, and
//! any connection to such a host that closes is ended with malformed bytes. If it was idle, Chrome just discards it.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::{BUFFER_BYTES, Claim, Client, Proxy, host_and_port};

/// Bytes that are invalid as TLS, even when they follow the start of a truncated record.
const MALFORMED: &[u8] = &[0; 20 << 10];
/// The time that a tab has to report a reply that has passed through here, and that a site has to close after its
/// alert.
const GRACE: Duration = Duration::from_secs(1);

pub async fn serve(proxy: &Proxy, client: &mut Client<'_>, url: &Url) -> io::Result<()> {
    let Some(site) = proxy.connect(url).await else {
        return client.finish(b"HTTP/1.1 502 Unreachable\r\nContent-Length: 0\r\n\r\n").await;
    };
    client.writer.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").await?;
    let (write, (from_site, mut to_site)) = (Claim::Write(host_and_port(url)), tokio::io::split(site.stream));
    let mut claims = proxy.claims.subscribe();
    let sending = async {
        // After a failed write, the site's last bytes may still be on their way.
        if tokio::io::copy_buf(&mut client.reader, &mut to_site).await.is_err() {
            _ = tokio::io::copy(&mut client.reader, &mut tokio::io::sink()).await;
        }
    };
    let end = tokio::select! {
        () = sending => return Ok(()),
        end = relay_response(from_site, &mut client.writer, || proxy.claims.borrow().contains_key(&write)) => end?,
    };
    // What came last may have been the write's own reply.
    let is_answered = claims.wait_for(|claims| !claims.contains_key(&write));
    if timeout_at(end.last_data + GRACE, is_answered).await.is_err() {
        return proxy.send_malformed(client, url, MALFORMED).await;
    }
    match end.reset {
        Some(reset) => client.writer.write_all(&end.alert).await.and(Err(reset)),
        None => client.finish(&end.alert).await,
    }
}

/// How the site ended the connection.
struct SiteClose {
    last_data: Instant,
    /// Its closing TLS alert, if that was held back. Chrome treats an alert as a close.
    alert: Vec<u8>,
    reset: Option<io::Error>,
}

/// Relays what the site sends until it closes. During a write, a trailing TLS alert is held back.
async fn relay_response(
    mut site: impl AsyncRead + Unpin,
    client: &mut (impl AsyncWrite + Unpin),
    has_write: impl Fn() -> bool,
) -> io::Result<SiteClose> {
    let (mut buffer, mut alert, mut last_data) = (vec![0; BUFFER_BYTES], vec![], Instant::now());
    loop {
        let read = if alert.is_empty() {
            Ok(site.read(&mut buffer).await)
        } else {
            timeout(GRACE, site.read(&mut buffer)).await
        };
        let bytes = match read {
            Ok(read @ (Ok(0) | Err(_))) => return Ok(SiteClose { last_data, alert, reset: read.err() }),
            Ok(Ok(length)) => &buffer[..length],
            // The connection is still open, so the held bytes were data that only had the size of an alert.
            Err(_) => &[],
        };
        let (data, held) = bytes.split_at(bytes.len() - if has_write() { alert_length(bytes) } else { 0 });
        client.write_all(&std::mem::replace(&mut alert, held.into())).await?;
        client.write_all(data).await?;
        if !data.is_empty() {
            last_data = Instant::now();
        }
    }
}

/// The length of the last record in `bytes` if it looks like an alert, and otherwise 0. TLS 1.3 hides a record's type,
/// so there an alert is recognized by its size: 2 bytes, the type, and a tag of 16 (RFC 8446, section 5.2).
fn alert_length(bytes: &[u8]) -> usize {
    const HEADER: usize = 5;
    const ALERT: u8 = 21;
    const APPLICATION_DATA: u8 = 23;
    let ends_with = |(kind, size): &(u8, u8)| {
        let start = bytes.len().checked_sub(HEADER + usize::from(*size));
        start.is_some_and(|start| bytes[start..].starts_with(&[*kind, 3, 3, 0, *size]))
    };
    let mut shapes = [(APPLICATION_DATA, 19)].into_iter().chain((18..=80).map(|size| (ALERT, size)));
    shapes.find(ends_with).map_or(0, |(_, size)| HEADER + usize::from(size))
}
