//! The WebSocket transport to an external browser, such as an Electron app or one on another machine.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt, future};
use serde_json::Value;
use tap_base::{Code, Error, Result};
use tap_net::{Client, Network, Proxies, Request, display_url};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use url::Url;

use crate::Connection;

/// Connects to `endpoint`, which is the browser's WebSocket URL or the HTTP address of its debugging port.
pub async fn connect(endpoint: &Url, timeout: Duration) -> Result<Arc<Connection>> {
    let unreachable = |why: &dyn std::fmt::Display| {
        Error::new(Code::NoBrowser, format!("no browser answers at {}: {why}", display_url(endpoint)))
            .hint(
            "Start it with --remote-debugging-port=PORT --user-data-dir=FOLDER, and give --cdp PORT. Chrome 136 and later \
             open no port on their default profile: for that one, use `tap extension install`.")
    };
    let open = async {
        tap_net::install_crypto_provider();
        let address = match endpoint.scheme() {
            "ws" | "wss" => endpoint.to_string(),
            _ => discover(endpoint).await.map_err(|error| unreachable(&error))?,
        };
        let whole_messages = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let opened = tokio_tungstenite::connect_async_with_config(address, Some(whole_messages), true).await;
        opened.map_err(|error| unreachable(&error))
    };
    let (socket, _) = tokio::time::timeout(timeout, open).await.map_err(|_| unreachable(&"it says nothing"))??;
    let (sink, stream) = socket.split();
    let incoming = stream.scan((), |(), message| future::ready(message.ok().map(|message| message.into_data().into())));
    Ok(Connection::over(incoming, sink.with(|text: String| future::ok::<_, tungstenite::Error>(Message::text(text)))))
}

/// Asks a debugging port for its WebSocket URL. Like the socket itself, this goes through no proxy.
async fn discover(endpoint: &Url) -> Result<String> {
    let mut url = endpoint.clone();
    url.set_path(&format!("{}/json/version", endpoint.path().trim_end_matches('/')));
    let network = Network::unrestricted(Client::with_proxies(Proxies::default()));
    let version: Value = serde_json::from_slice(&network.open(&Request::get(url)).await?.body).unwrap_or_default();
    let address = version["webSocketDebuggerUrl"].as_str().map(Into::into);
    address.ok_or_else(|| Error::new(Code::NoBrowser, "it is not a DevTools endpoint"))
}
