//! An HTTP/1.1 request as Chrome sends it to a proxy.

use std::io;

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite};
use url::{Position, Url};

/// Twice the length of the longest URL that Chrome requests.
const MAX_HEAD_BYTES: u64 = 4 << 20;

pub struct Request {
    pub method: String,
    /// For a CONNECT, the `https` address of its host.
    pub url: Url,
    /// The request target, exactly as Chrome wrote it.
    target: String,
    headers: Vec<(String, Vec<u8>)>,
}

/// Reads up to and including the blank line that ends a request's or a reply's head.
pub async fn read_head(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let (mut head, mut stream) = (vec![], stream.take(MAX_HEAD_BYTES));
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if stream.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

impl Request {
    pub async fn read(client: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        Self::parse(&read_head(client).await?).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    fn parse(head: &[u8]) -> Option<Self> {
        let mut headers = vec![httparse::EMPTY_HEADER; head.split(|byte| *byte == b'\n').count()];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(head).ok()?;
        let (method, target) = (parsed.method?, parsed.path?);
        let url = if method == "CONNECT" { format!("https://{target}").parse() } else { target.parse() }.ok()?;
        let headers = parsed.headers.iter().map(|header| (header.name.into(), header.value.into())).collect();
        Some(Self { method: method.into(), url, target: target.into(), headers })
    }

    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &value[..])
    }

    /// The request head to send upstream. If `proxy` is `None`, it is what Chrome would have sent to the site itself.
    /// Otherwise it is for the user's proxy, and the inner value is the `Proxy-Authorization` to send, if any.
    pub fn head(&self, proxy: Option<Option<&[u8]>>) -> Vec<u8> {
        let path = self
            .target
            .match_indices('/')
            .nth(2)
            .map_or(&self.url[Position::BeforePath..], |(at, _)| &self.target[at..]);
        let mut head =
            format!("{} {} HTTP/1.1\r\n", self.method, if proxy.is_some() { &self.target } else { path }).into_bytes();
        for (name, value) in &self.headers {
            let header = match name.to_ascii_lowercase().as_str() {
                "proxy-authorization" => proxy.flatten().map(|login| (name.as_str(), login)),
                "proxy-connection" if proxy.is_none() => Some(("Connection", &value[..])),
                _ => Some((name.as_str(), &value[..])),
            };
            head.extend(header.into_iter().flat_map(|(name, value)| [name.as_bytes(), b": ", value, b"\r\n"].concat()));
        }
        head.extend(b"\r\n");
        head
    }

    /// Copies the body. Chrome streams a body of unknown length only over HTTP/2, so each one here has a
    /// `Content-Length`.
    pub async fn copy_body(
        &self,
        from: &mut (impl AsyncBufRead + Unpin),
        to: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        let length = self.header("content-length").and_then(|value| str::from_utf8(value).ok()?.parse().ok());
        tokio::io::copy_buf(&mut from.take(length.unwrap_or(0)), to).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_site_gets_the_request_as_chrome_wrote_it_and_never_our_password(
            path in "/[a-z/.%|^\\[\\]?={}']{0,20}",
            own in "(X-[A-Za-z]{1,8}: [!-~é]{1,12}\r\n){0,4}",
        ) {
            let head = |target: &str, between: &str| format!("PUT {target} HTTP/1.1\r\nHost: a:81\r\n{between}{own}\r\n");
            let whole = format!("http://a:81{path}");
            let request = Request::parse(head(&whole, "Proxy-Connection: keep-alive\r\nProxy-Authorization: ours\r\n").as_bytes()).unwrap();
            let text = |proxy| String::from_utf8(request.head(proxy)).unwrap();
            prop_assert_eq!(text(None), head(&path, "Connection: keep-alive\r\n"));
            prop_assert_eq!(text(Some(None)), head(&whole, "Proxy-Connection: keep-alive\r\n"));
            prop_assert_eq!(text(Some(Some(b"theirs"))), head(&whole, "Proxy-Connection: keep-alive\r\nProxy-Authorization: theirs\r\n"));
        }
    }
}
