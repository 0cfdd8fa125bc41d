//! Connections that have left HTTP: a tunnel, or a watch over WebSocket whose events are rewritten.

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use http::Response;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, Full};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use kubecodec::{Format, Transformer};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tower::BoxError;

use crate::metrics::Tally;

/// A client has nothing to say but pings and goodbye.
const MAX_FROM_CLIENT: usize = 4096;
const CBOR_TAG: &[u8] = b"\xd9\xd9\xf7";
const PROTOBUF_LENGTH: usize = 4;

pub struct Upgrade {
    pub client: OnUpgrade,
    pub cluster: OnUpgrade,
    /// With the largest event.
    pub rewriting: Option<(Transformer, usize)>,
    pub tally: Tally,
}

impl Upgrade {
    pub async fn run(self) {
        let Self { client, cluster, rewriting, tally } = self;
        let relay = async {
            let (client, cluster) = tokio::try_join!(client, cluster)?;
            let [mut client, mut cluster] = [client, cluster].map(TokioIo::new);
            if let Some((transformer, largest)) = rewriting {
                return rewrite(client, cluster, &transformer, largest, &tally).await;
            }
            let (_, to_client) = tokio::io::copy_bidirectional(&mut client, &mut cluster).await?;
            tally.received(to_client);
            tally.sent(to_client);
            Ok(())
        };
        if let Err(error) = relay.await {
            tracing::debug!(%error, "an upgraded connection failed");
        }
    }
}

async fn rewrite(
    client: TokioIo<Upgraded>,
    cluster: TokioIo<Upgraded>,
    transformer: &Transformer,
    largest: usize,
    tally: &Tally,
) -> Result<(), BoxError> {
    let open = |stream, role, most| {
        let config = WebSocketConfig::default().max_message_size(Some(most)).max_frame_size(Some(most));
        WebSocketStream::from_raw_socket(stream, role, Some(config.read_buffer_size(MAX_FROM_CLIENT)))
    };
    let mut client = open(client, Role::Server, MAX_FROM_CLIENT).await;
    let mut cluster = open(cluster, Role::Client, largest).await;
    loop {
        let message = tokio::select! {
            message = cluster.try_next() => message?,
            message = client.next() => match message.transpose()? {
                Some(_) => continue,
                None => return Ok(cluster.close(None).await?),
            },
        };
        let (event, is_text) = match message {
            Some(Message::Text(text)) => (text.into(), true),
            Some(Message::Binary(bytes)) => (bytes, false),
            Some(Message::Close(why)) => return Ok(client.close(why).await?),
            Some(_) => continue,
            None => return Ok(client.close(None).await?),
        };
        tally.received(Bytes::len(&event) as u64);
        let event = rewritten(transformer, event, is_text).await?;
        tally.sent(event.len() as u64);
        match is_text {
            // The client is to come back for another format.
            _ if event.is_empty() => return Ok(client.close(None).await?),
            true => client.send(Message::Text(event.try_into()?)).await?,
            false => client.send(Message::Binary(event)).await?,
        }
    }
}

/// A message is one event, without the length that precedes protobuf in a body.
async fn rewritten(transformer: &Transformer, event: Bytes, is_text: bool) -> Result<Bytes, BoxError> {
    let (format, body) = match is_text || event.starts_with(b"{") {
        true => (Format::Json, event),
        false if event.starts_with(CBOR_TAG) => (Format::Cbor, event),
        false => (Format::Protobuf, [&u32::try_from(event.len())?.to_be_bytes()[..], &event].concat().into()),
    };
    let response =
        Response::builder().header(CONTENT_TYPE, format.watch_media_type()).body(Full::new(body))?;
    let body = transformer.clone().apply(response).await?.into_body().collect().await?.to_bytes();
    Ok(if format == Format::Protobuf { body.slice(PROTOBUF_LENGTH.min(body.len())..) } else { body })
}
