//! A watch over WebSocket, as browsers and the JavaScript client ask for it: one event in each message.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, Stream, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use http::request::Parts;
use http::{Response, StatusCode};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use kubecodec::encode::EventEncoder;
use kubecodec::object::EventType;
use kubecodec::{Body, Event, Format, Status};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tower::BoxError;

use crate::access::{BEARER_PROTOCOL, protocols};
use crate::kind::Call;

const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// A client has nothing to say but pings and goodbye.
const MAX_RECEIVED: usize = 4096;
const PROTOBUF_LENGTH: usize = 4;

pub(super) fn is_asked(head: &Parts) -> bool {
    head.headers.get(UPGRADE).is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

pub(super) fn accept(
    call: &Call,
    events: impl Stream<Item = Event> + Send + 'static,
) -> Result<Response<Body>, Status> {
    let head = call.head();
    let (Some(upgrade), Some(key)) =
        (head.extensions.get::<OnUpgrade>(), head.headers.get(SEC_WEBSOCKET_KEY))
    else {
        return Err(Status::bad_request("a WebSocket needs HTTP/1.1 and a Sec-WebSocket-Key"));
    };
    let representation = call.reply().representation().clone();
    let format = representation.format();
    let encoder = call.resource().encoder(representation).events().map_err(Status::internal)?;
    let bookmarks = call.request().options().allows_watch_bookmarks();
    let events = events
        .filter(move |event| std::future::ready(bookmarks || event.event_type() != EventType::Bookmark));
    let sent = send(upgrade.clone(), events, encoder, format);
    tokio::spawn(async { sent.await.inspect_err(|error| tracing::debug!(%error, "a WebSocket failed")) });

    let mut response = Response::builder()
        .status(StatusCode::SWITCHING_PROTOCOLS)
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()));
    if let Some(protocol) = protocols(head).find(|protocol| !protocol.starts_with(BEARER_PROTOCOL)) {
        response = response.header(SEC_WEBSOCKET_PROTOCOL, protocol);
    }
    response.body(Body::default()).map_err(Status::internal)
}

async fn send(
    upgrade: OnUpgrade,
    events: impl Stream<Item = Event>,
    mut encoder: EventEncoder,
    format: Format,
) -> Result<(), BoxError> {
    let limit = Some(MAX_RECEIVED);
    let config = WebSocketConfig::default()
        .read_buffer_size(MAX_RECEIVED)
        .max_message_size(limit)
        .max_frame_size(limit);
    let mut socket =
        WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await?), Role::Server, Some(config)).await;
    let (mut events, mut has_ended) = (std::pin::pin!(events), false);
    while !has_ended {
        let event = tokio::select! {
            event = events.next() => event,
            received = socket.next() => match received.transpose()? {
                Some(_) => continue,
                None => return Ok(()),
            },
        };
        let Some(event) = event else { break };
        let mut encode =
            |event: &Event| encoder.encode(event).map(|pieces| Bytes::from(Vec::from_iter(pieces).concat()));
        let encoded = encode(&event);
        has_ended = encoded.is_err() || event.event_type() == EventType::Error;
        let bytes = encoded.or_else(|error| encode(&Event::error(&Status::internal(error))))?;
        let message = match format {
            Format::Json => Message::Text(bytes.try_into()?),
            Format::Protobuf => Message::Binary(bytes.slice(PROTOBUF_LENGTH..)),
            _ => Message::Binary(bytes),
        };
        timeout(SEND_TIMEOUT, socket.send(message)).await??;
    }
    Ok(timeout(SEND_TIMEOUT, socket.close(None)).await??)
}
