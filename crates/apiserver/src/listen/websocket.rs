//! How a watch travels over WebSocket: one event in each message, as text if it is JSON.

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::HeaderMap;
use http::header::{SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use kubecodec::Format;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tower::BoxError;

/// A browser cannot set headers on a WebSocket, and offers its token as a protocol with this prefix.
pub const BEARER_PROTOCOL: &str = "base64url.bearer.authorization.k8s.io.";
/// A client has nothing to say but pings and goodbye.
const MAX_FROM_CLIENT: usize = 4096;
const CBOR_TAG: &[u8] = b"\xd9\xd9\xf7";
/// A length precedes a protobuf event in a body, and not in a message.
const PROTOBUF_LENGTH: usize = 4;

/// A connection that has switched to WebSocket.
pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

/// Whether a request with these headers asks for a WebSocket.
pub fn is_asked(headers: &HeaderMap) -> bool {
    headers.get(UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// The protocols that a client offers.
pub fn protocols(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|protocol| !protocol.is_empty())
}

/// The socket on which to send a client its events.
pub async fn to_client(upgrade: OnUpgrade) -> Result<Socket, BoxError> {
    open(upgrade, Role::Server, MAX_FROM_CLIENT).await
}

/// The socket on which to receive a server's events, each of at most `max_event` bytes.
pub async fn to_server(upgrade: OnUpgrade, max_event: usize) -> Result<Socket, BoxError> {
    open(upgrade, Role::Client, max_event).await
}

async fn open(upgrade: OnUpgrade, role: Role, max_received: usize) -> Result<Socket, BoxError> {
    let config = WebSocketConfig::default()
        .read_buffer_size(MAX_FROM_CLIENT)
        .max_message_size(Some(max_received))
        .max_frame_size(Some(max_received));
    Ok(WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await?), role, Some(config)).await)
}

/// Answers a client's pings, and completes when it has left.
pub async fn closed(client: &mut Socket) -> Result<(), BoxError> {
    while client.try_next().await?.is_some() {}
    Ok(())
}

/// The message for one event, which is given as the body of a watch has it.
pub fn to_message(format: Format, event: Bytes) -> Result<Message, BoxError> {
    Ok(match format {
        Format::Json => Message::Text(event.try_into()?),
        Format::Protobuf => Message::Binary(event.slice(PROTOBUF_LENGTH.min(event.len())..)),
        _ => Message::Binary(event),
    })
}

/// The reverse of [`to_message`], for a text or binary message.
pub fn from_message(message: Message) -> Result<(Format, Bytes), BoxError> {
    let is_text = message.is_text();
    let event = message.into_data();
    if is_text || event.starts_with(b"{") {
        return Ok((Format::Json, event));
    }
    if event.starts_with(CBOR_TAG) {
        return Ok((Format::Cbor, event));
    }
    let length = u32::try_from(event.len())?.to_be_bytes();
    Ok((Format::Protobuf, [&length[..], &event].concat().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_comes_back_from_its_message() {
        let cases: [(Format, &[u8], Message); 3] = [
            (Format::Json, b"{}\n", Message::text("{}\n")),
            (Format::Cbor, b"\xd9\xd9\xf7\xa0", Message::binary(&b"\xd9\xd9\xf7\xa0"[..])),
            (Format::Protobuf, b"\0\0\0\x02\x0a\0", Message::binary(&b"\x0a\0"[..])),
        ];
        for (format, event, message) in cases {
            assert_eq!(to_message(format, event.into()).unwrap(), message);
            assert_eq!(from_message(message).unwrap(), (format, event.into()));
        }
    }
}
