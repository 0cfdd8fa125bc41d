//! Connections that have left HTTP: a tunnel, or a watch over WebSocket whose events are rewritten.

use futures_util::{SinkExt, TryStreamExt};
use http::Response;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, Full};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use kubecodec::Transformer;
use kubecodec_apiserver::listen::websocket;
use tokio_tungstenite::tungstenite::Message;
use tower::BoxError;

use crate::metrics::Traffic;

pub struct Upgrade {
    pub client: OnUpgrade,
    pub cluster: OnUpgrade,
    pub traffic: Traffic,
}

impl Upgrade {
    pub async fn run(self, transformer: Option<Transformer>, max_event: usize) {
        let outcome = match transformer {
            Some(transformer) => self.rewrite(&transformer, max_event).await,
            None => self.tunnel().await,
        };
        if let Err(error) = outcome {
            tracing::debug!(%error, "an upgraded connection failed");
        }
    }

    async fn tunnel(self) -> Result<(), BoxError> {
        let mut client = TokioIo::new(self.client.await?);
        let mut cluster = TokioIo::new(self.cluster.await?);
        let (_, to_client) = tokio::io::copy_bidirectional(&mut client, &mut cluster).await?;
        self.traffic.received(to_client);
        self.traffic.sent(to_client);
        Ok(())
    }

    async fn rewrite(self, transformer: &Transformer, max_event: usize) -> Result<(), BoxError> {
        let mut client = websocket::to_client(self.client).await?;
        let mut cluster = websocket::to_server(self.cluster, max_event).await?;
        loop {
            let received = tokio::select! {
                received = cluster.try_next() => received?,
                left = websocket::closed(&mut client) => {
                    left?;
                    return Ok(cluster.close(None).await?);
                }
            };
            let message = match received {
                Some(message @ (Message::Text(_) | Message::Binary(_))) => message,
                Some(Message::Close(why)) => return Ok(client.close(why).await?),
                Some(_) => continue,
                None => return Ok(client.close(None).await?),
            };
            self.traffic.received(message.len() as u64);
            let message = rewritten(transformer, message).await?;
            if message.is_empty() {
                // The client is to come back for another format.
                return Ok(client.close(None).await?);
            }
            self.traffic.sent(message.len() as u64);
            client.send(message).await?;
        }
    }
}

async fn rewritten(transformer: &Transformer, message: Message) -> Result<Message, BoxError> {
    let was_binary = message.is_binary();
    let (format, event) = websocket::from_message(message)?;
    let response =
        Response::builder().header(CONTENT_TYPE, format.watch_media_type()).body(Full::new(event))?;
    let event = transformer.clone().apply(response).await?.into_body().collect().await?.to_bytes();
    let message = websocket::to_message(format, event)?;
    Ok(if was_binary { Message::Binary(message.into_data()) } else { message })
}
