//! The native messaging host. It does not interpret what it relays, so a host that a browser started long ago can serve
//! a newer daemon.
//!
//! Each client of the socket has a number. Its lines go to the extension as `{client, text}`, in chunks that fit
//! Chrome's message limit, and replies come back the same way.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tap_base::Result;
use tap_library::{Home, store};
use tap_platform::{Listener, Socket};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::codec::LengthDelimitedCodec;

use crate::{host_folder, lock_path};

/// Chrome accepts 1 MiB in a message, and JSON escaping can make a text six times as long.
const CHUNK_BYTES: usize = 160 * 1024;
/// How often a waiting host checks whether another browser's host has exited. A connected host checks that its folder
/// still exists at a quarter of this rate.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Chunk {
    client: u64,
    text: String,
}

/// Runs the host until the browser disconnects or the host's folder is removed.
pub async fn relay(home: &Home) -> Result<()> {
    let framing = *LengthDelimitedCodec::builder().native_endian().max_frame_length(u32::MAX as usize);
    let (mut from_browser, mut to_browser) =
        (framing.new_read(tokio::io::stdin()), framing.new_write(tokio::io::stdout()));
    let (browser, mut queue) = unbounded_channel::<Value>();
    tokio::spawn(async move {
        while let Some(message) = queue.recv().await {
            _ = to_browser.send(tokio_util::bytes::Bytes::from(message.to_string())).await;
        }
    });

    let (folder, lock) = (host_folder(home), store::lock_file(&lock_path(home))?);
    while lock.try_lock().is_err() {
        _ = browser.send(json!({ "link": "waiting" }));
        if tokio::time::timeout(POLL_INTERVAL, from_browser.next()).await.is_ok() {
            return Ok(());
        }
    }
    let listener = Listener::bind(&folder).map_err(|error| store::failure("listen in", &folder, &error))?;
    _ = browser.send(json!({ "link": "connected" }));

    let (mut clients, mut last_client, mut folder_check) =
        (HashMap::new(), 0, tokio::time::interval(4 * POLL_INTERVAL));
    loop {
        tokio::select! {
            Ok(socket) = listener.accept() => {
                let (client, texts) = unbounded_channel();
                last_client += 1;
                clients.retain(|_, sender: &mut UnboundedSender<String>| !sender.is_closed());
                clients.insert(last_client, client);
                tokio::spawn(serve(last_client, socket, texts, browser.clone()));
            }
            frame = from_browser.next() => {
                let Some(Ok(frame)) = frame else { return Ok(()) };
                let Ok(Chunk { client, text }) = serde_json::from_slice(&frame) else { continue };
                if let Some(sender) = clients.get(&client) {
                    _ = sender.send(text);
                }
            }
            _ = folder_check.tick() => if !folder.exists() { return Ok(()) },
        }
    }
}

async fn serve(client: u64, socket: Socket, mut texts: UnboundedReceiver<String>, browser: UnboundedSender<Value>) {
    let (reader, mut writer) = tokio::io::split(socket);
    let reading = async {
        let (mut reader, mut line) = (BufReader::new(reader), String::new());
        while reader.read_line(&mut line).await.is_ok() && line.ends_with('\n') {
            tap_base::text::pieces(&line, CHUNK_BYTES)
                .for_each(|text| _ = browser.send(json!({ "client": client, "text": text })));
            line.clear();
        }
    };
    let writing = async {
        while let Some(text) = texts.recv().await
            && writer.write_all(text.as_bytes()).await.is_ok()
        {}
    };
    tokio::select! {
        () = reading => {}
        () = writing => {}
    }
    _ = browser.send(json!({ "client": client, "closed": true }));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn pieces_fit_a_message_and_make_the_line(unit in "[\u{1}\"a界🌊]{1,4}", length in CHUNK_BYTES - 8..3 * CHUNK_BYTES) {
            let line = unit.repeat(length / unit.len());
            let size = |text| json!({ "client": u64::MAX, "text": text }).to_string().len();
            prop_assert!(tap_base::text::pieces(&line, CHUNK_BYTES).all(|piece| size(piece) < 1 << 20));
            prop_assert!(tap_base::text::pieces(&line, CHUNK_BYTES).collect::<String>() == line);
        }
    }
}
