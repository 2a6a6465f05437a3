//! Decodes `Content-Encoding`. `reqwest`'s own decoders silently stop after a gzip's first member, and ignore `x-gzip`.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use futures_util::stream;
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, BufReader};
use tokio_util::io::StreamReader;

pub const ACCEPTED: &str = "zstd,gzip,deflate,br";
const BUFFER: usize = 64 << 10;

pub type Body = Pin<Box<dyn AsyncBufRead + Send>>;

/// Returns the decoders for a reply, in the order in which to apply them. If there are any, it removes the headers that
/// describe the encoded body. As in a browser, an unknown name such as `identity` or `utf-8` is ignored.
pub fn take_codings(headers: &mut HeaderMap) -> Vec<fn(Body) -> Body> {
    macro_rules! decoder {
        ($kind:ident) => {
            Some(|body| {
                let mut decoder = $kind::new(body);
                decoder.multiple_members(true);
                Box::pin(BufReader::with_capacity(BUFFER, decoder))
            })
        };
    }
    let names =
        headers.get_all(CONTENT_ENCODING).iter().flat_map(|value| value.to_str().unwrap_or_default().split(','));
    let decoder = |name: &str| -> Option<fn(Body) -> Body> {
        match name.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => decoder!(GzipDecoder),
            "deflate" => decoder!(ZlibDecoder),
            "br" => decoder!(BrotliDecoder),
            "zstd" => decoder!(ZstdDecoder),
            _ => None,
        }
    };
    let codings: Vec<_> = names.filter_map(decoder).rev().collect();
    if !codings.is_empty() {
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
    }
    codings
}

/// The decoded body. An empty one, as of a HEAD or a 204, stays empty whatever its codings.
pub async fn decoded(response: reqwest::Response, codings: Vec<fn(Body) -> Body>) -> io::Result<Body> {
    let chunks = stream::try_unfold(response, async |mut response| {
        Ok::<_, io::Error>(response.chunk().await.map_err(io::Error::other)?.map(|chunk| (chunk, response)))
    });
    let mut body: Body = Box::pin(StreamReader::new(futures_util::StreamExt::fuse(chunks)));
    if body.fill_buf().await?.is_empty() {
        return Ok(body);
    }
    Ok(codings.into_iter().fold(body, |body, decode| decode(body)))
}
