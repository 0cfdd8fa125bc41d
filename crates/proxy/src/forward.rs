//! One request's way through the proxy.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_LENGTH, SEC_WEBSOCKET_EXTENSIONS};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, Version};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use kubecodec::stream::TransformedBody;
use kubecodec::{Codec, ResourcePath, Shape, Status, Transformer};
use kubecodec_apiserver::listen::websocket;
use tokio::time::{Instant, timeout};

use crate::access::LentIdentity;
use crate::cache::{Caches, Pass};
use crate::faults::{bad_gateway, too_slow, unanswered};
use crate::meter::{Received, Sent};
use crate::metrics::{Metrics, Traffic};
use crate::negotiate::Negotiator;
use crate::pages::{OWN_PATHS, own_page};
use crate::upgrade::Upgrade;
use crate::upstream::{IsWatch, Upstream};
use crate::writes::Writes;
use crate::{headers, watch};

/// For logs, sessions and `/proxy` paths, which the cluster does not hurry either.
pub const LONGEST_WAIT: Duration = Duration::from_secs(3600);

type Answer = Result<Response<TransformedBody>, Status>;

/// An extension of the responses that the cache gave.
#[derive(Clone)]
struct FromCache;

pub struct Forwarder {
    pub upstream: Upstream,
    /// Present if callers act as the kubeconfig's user.
    pub identity: Option<LentIdentity>,
    pub negotiator: Negotiator,
    pub caches: Option<Caches>,
    pub writes: Writes,
    pub codec: Codec,
    pub metrics: Arc<Metrics>,
    /// How long the cluster has to answer.
    pub cluster_timeout: Duration,
}

impl Forwarder {
    pub async fn answer(&self, request: Request<Incoming>) -> Response<TransformedBody> {
        let start = Instant::now();
        let (head, body) = request.into_parts();
        let upgrade = headers::upgrade(&head.headers);
        let access = match &self.identity {
            Some(identity) => identity.check(&head, upgrade.is_some()),
            None => Ok(()),
        };
        let refuse = |status: Status| Response::from(status.for_request(&head)).map(TransformedBody::new);
        let mut response = match (access, head.uri.path().strip_prefix(OWN_PATHS)) {
            (Err(refusal), _) => refuse(refusal),
            (Ok(()), Some(name)) => {
                return own_page(&self.upstream, self.caches.as_ref(), name, &head)
                    .await
                    .unwrap_or_else(refuse);
            }
            (Ok(()), None) => self.serve(&head, body, upgrade).await.unwrap_or_else(refuse),
        };
        if Transformer::shape_of(&head) == Some(Shape::Watch) && response.status() == StatusCode::OK {
            // The cache ends its own watches at shutdown, with the trailer of their gzip.
            let is_cached = response.extensions().get::<FromCache>().is_some();
            let shutdown = head.extensions.get().filter(|_| !is_cached).cloned();
            response = response.map(|body| watch::resumable(body, start, shutdown));
        }
        Sent::wrap(response, &head, start, self.metrics.clone()).map(TransformedBody::new)
    }

    /// From the cache if it can answer, and otherwise from the cluster.
    async fn serve(&self, head: &Parts, body: Incoming, upgrade: Option<HeaderValue>) -> Answer {
        let Some(caches) = &self.caches else { return self.forward(head.clone(), body, upgrade).await };
        let reason = match caches.answer(head, &self.negotiator).await {
            Some(Ok(mut response)) => {
                let is_watch = Transformer::shape_of(head) == Some(Shape::Watch);
                let traffic = self.metrics.traffic(head, response.status(), is_watch);
                response.extensions_mut().insert(traffic);
                response.extensions_mut().insert(FromCache);
                return Ok(response.map(TransformedBody::new));
            }
            Some(Err(reason)) => Some(reason),
            None => None,
        };
        let response = self.forward(head.clone(), body, upgrade).await?;
        if reason == Some(Pass::Unreviewed) && response.status() < StatusCode::MULTIPLE_CHOICES {
            caches.reviews.note_served(head);
        }
        Ok(response)
    }

    async fn forward(&self, mut head: Parts, body: Incoming, upgrade: Option<HeaderValue>) -> Answer {
        if head.method == Method::CONNECT || !head.uri.path().starts_with('/') {
            return Err(Status::bad_request("the proxy only takes requests for a path of its cluster"));
        }
        let client = head.extensions.remove::<OnUpgrade>().filter(|_| upgrade.is_some());
        headers::prepare_request(&mut head, self.identity.is_some());
        let is_watch = Transformer::shape_of(&head) == Some(Shape::Watch);
        match upgrade {
            Some(protocol) => headers::set_upgrade(&mut head.headers, protocol),
            None if is_watch => {
                head.extensions.insert(IsWatch);
            }
            None => {}
        }
        let shape = Transformer::shape_of(&head)
            .or((is_watch && websocket::is_asked(&head.headers)).then_some(Shape::Watch));
        let original = head.clone();
        let transformer = match shape {
            Some(shape) => self.negotiator.negotiate(&self.codec, &mut head, shape)?,
            None => None,
        };
        if transformer.is_some() {
            // Compressed messages could not be rewritten.
            head.headers.remove(SEC_WEBSOCKET_EXTENSIONS);
        }
        let body = match head.method {
            Method::POST | Method::PUT | Method::PATCH if shape.is_some() => {
                self.writes.unguarded(&head, body).await?.into()
            }
            _ => TransformedBody::new(body),
        };

        let is_stream =
            shape.is_none() && head.method != Method::HEAD && ResourcePath::parse(head.uri.path()).is_some();
        let limit = if is_stream { LONGEST_WAIT.max(self.cluster_timeout) } else { self.cluster_timeout };
        let exchange = async {
            let response = self.send(&head, body, shape).await?;
            if response.status() == StatusCode::SWITCHING_PROTOCOLS {
                return self.switch(response, client, transformer);
            }
            let Some((transformer, shape)) = transformer.zip(shape) else { return Ok(response) };
            match transformer.apply(response).await {
                Ok(response) => Ok(response),
                Err(error) => {
                    self.read_again(original, shape, &head).await.unwrap_or_else(|| Err(bad_gateway(error)))
                }
            }
        };
        timeout(limit, exchange).await.map_err(|_| too_slow(limit, is_watch))?
    }

    /// The response has its [`Traffic`] as an extension.
    async fn send(&self, head: &Parts, body: TransformedBody, shape: Option<Shape>) -> Answer {
        let is_watch = shape == Some(Shape::Watch);
        let response = self.upstream.send(Request::from_parts(head.clone(), body)).await;
        let (mut answer, body) = response.map_err(|error| unanswered(error, is_watch))?.into_parts();
        let protocol =
            headers::upgrade(&answer.headers).filter(|_| answer.status == StatusCode::SWITCHING_PROTOCOLS);
        headers::remove_hop_by_hop(&mut answer.headers);
        if let Some(protocol) = protocol {
            headers::set_upgrade(&mut answer.headers, protocol);
        }
        answer.version = Version::HTTP_11;
        let traffic = self.metrics.traffic(head, answer.status, is_watch);
        answer.extensions.insert(traffic.clone());
        let max_silence = shape.filter(|_| !is_watch).map(|_| self.cluster_timeout);
        Ok(Response::from_parts(answer, Received::wrap(body, traffic, max_silence)))
    }

    fn switch(
        &self,
        mut response: Response<TransformedBody>,
        client: Option<OnUpgrade>,
        transformer: Option<Transformer>,
    ) -> Answer {
        let client = client.filter(|_| headers::upgrade(response.headers()).is_some());
        let both = client.zip(response.extensions().get::<Traffic>().cloned());
        let (client, traffic) = both.ok_or_else(|| bad_gateway("it switched protocols unasked".into()))?;
        let upgrade = Upgrade { client, cluster: hyper::upgrade::on(&mut response), traffic };
        tokio::spawn(upgrade.run(transformer, self.codec.limits().object_size()));
        Ok(response)
    }

    /// Asks for the client's next format, if a failure has just shown that the one `tried` cannot be filtered.
    async fn read_again(&self, mut head: Parts, shape: Shape, tried: &Parts) -> Option<Answer> {
        let transformer = self.negotiator.negotiate(&self.codec, &mut head, shape).ok()??;
        if head.method != Method::GET || head.headers.get(ACCEPT) == tried.headers.get(ACCEPT) {
            return None;
        }
        head.headers.remove(CONTENT_LENGTH);
        Some(match self.send(&head, Bytes::new().into(), Some(shape)).await {
            Ok(response) => transformer.apply(response).await.map_err(bad_gateway),
            failure => failure,
        })
    }
}
