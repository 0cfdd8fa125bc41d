//! A watch over WebSocket, as browsers and the JavaScript client ask for it.

use std::time::Duration;

use futures_util::{SinkExt, Stream, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, UPGRADE};
use http::{Response, StatusCode};
use hyper::upgrade::OnUpgrade;
use kubecodec::encode::EventEncoder;
use kubecodec::object::EventType;
use kubecodec::{Body, Event, Format, Status};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tower::BoxError;

use super::Watch;
use crate::listen::Shutdown;
use crate::listen::websocket::{self, BEARER_PROTOCOL, protocols};

const SEND_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) fn accept(
    watch: &Watch<'_>,
    events: impl Stream<Item = Event> + Send + 'static,
) -> Result<Response<Body>, Status> {
    let Watch { head, resource, request, .. } = watch;
    let (Some(upgrade), Some(key)) =
        (head.extensions.get::<OnUpgrade>(), head.headers.get(SEC_WEBSOCKET_KEY))
    else {
        return Err(Status::bad_request("a WebSocket needs HTTP/1.1 and a Sec-WebSocket-Key"));
    };
    let representation = request.reply().representation().clone();
    let format = representation.format();
    let encoder = resource.encoder(representation).events().map_err(Status::internal)?;
    let bookmarks = request.options().allows_watch_bookmarks();
    let events = events
        .filter(move |event| std::future::ready(bookmarks || event.event_type() != EventType::Bookmark));
    let sent = send(upgrade.clone(), events, encoder, format);
    let shutdown = head.extensions.get::<Shutdown>().cloned();
    let record = crate::audit::Record::of(head).cloned();
    tokio::spawn(async {
        // The watch is complete when this is dropped.
        let _record = record;
        tokio::select! {
            sent = sent => if let Err(error) = sent {
                tracing::debug!(%error, "a WebSocket failed");
            },
            () = drained(shutdown) => {}
        }
    });

    let mut response = Response::builder()
        .status(StatusCode::SWITCHING_PROTOCOLS)
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_ACCEPT, derive_accept_key(key.as_bytes()));
    if let Some(protocol) = protocols(&head.headers).find(|name| !name.starts_with(BEARER_PROTOCOL)) {
        response = response.header(SEC_WEBSOCKET_PROTOCOL, protocol);
    }
    response.body(Body::default()).map_err(Status::internal)
}

async fn drained(shutdown: Option<Shutdown>) {
    match shutdown {
        Some(shutdown) => shutdown.drained().await,
        None => std::future::pending().await,
    }
}

async fn send(
    upgrade: OnUpgrade,
    events: impl Stream<Item = Event>,
    mut encoder: EventEncoder,
    format: Format,
) -> Result<(), BoxError> {
    let mut client = websocket::to_client(upgrade).await?;
    let mut events = std::pin::pin!(events);
    let mut encode = |event: &Event| encoder.encode(event).map(|pieces| Vec::from_iter(pieces).concat());
    loop {
        let event = tokio::select! {
            event = events.next() => event,
            left = websocket::closed(&mut client) => return left,
        };
        let Some(event) = event else { break };
        let (bytes, is_last) = match encode(&event) {
            Ok(bytes) => (bytes, event.event_type() == EventType::Error),
            Err(error) => (encode(&Event::error(&Status::internal(error)))?, true),
        };
        timeout(SEND_TIMEOUT, client.send(websocket::to_message(format, bytes.into())?)).await??;
        if is_last {
            break;
        }
    }
    Ok(timeout(SEND_TIMEOUT, client.close(None)).await??)
}
