//! One request's way through the proxy.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, Version};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use kubecodec::{Codec, Reason, Shape, Status, TransformedBody, Transformer};
use tower::BoxError;

use super::access::LentIdentity;
use super::headers;
use super::meter::{LogEntry, Metered};
use super::metrics::Metrics;
use super::negotiate::Negotiator;
use super::upstream::Upstream;
use kubecodec_apiserver::listen::Shutdown;

/// `/healthz`, `/readyz` and `/metrics` themselves stay the cluster's.
const OWN_PATHS: &str = "/kubecodec/";
const READY_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Proxy {
    pub upstream: Upstream,
    /// Present if callers act as the kubeconfig's user.
    pub identity: Option<LentIdentity>,
    pub negotiator: Negotiator,
    pub codec: Codec,
    pub metrics: Arc<Metrics>,
}

impl Proxy {
    pub async fn answer(&self, request: Request<Incoming>) -> Response<TransformedBody> {
        let (head, body) = request.into_parts();
        let upgrade = headers::upgrade(&head.headers);
        let access =
            self.identity.as_ref().map_or(Ok(()), |identity| identity.check(&head, upgrade.is_some()));
        let (entry, is_watch) = (LogEntry::new(&head), Transformer::shape_of(&head) == Some(Shape::Watch));
        let refuse = |status: Status| Response::from(status.for_request(&head)).map(TransformedBody::new);
        let response = match (access, head.uri.path().strip_prefix(OWN_PATHS)) {
            (Err(refusal), _) => refuse(refusal),
            (Ok(()), Some(name)) => return self.own_page(name).await.unwrap_or_else(refuse),
            (Ok(()), None) => self.forward(head.clone(), body, upgrade).await.unwrap_or_else(refuse),
        };
        let shutdown = head.extensions.get::<Shutdown>().filter(|_| is_watch).cloned();
        Metered::wrap(response, entry, self.metrics.clone(), shutdown).map(TransformedBody::new)
    }

    async fn own_page(&self, name: &str) -> Result<Response<TransformedBody>, Status> {
        let text = match name {
            "healthz" => "ok\n".to_owned(),
            "readyz" => self.reach_cluster().await.map(|()| "ok\n".to_owned())?,
            "metrics" => self.metrics.to_string(),
            _ => {
                let message = format!("the proxy has healthz, readyz and metrics under {OWN_PATHS}");
                return Err(Status::new(StatusCode::NOT_FOUND, Reason::NotFound, message));
            }
        };
        let mut response = Response::new(Bytes::from(text).into());
        let content_type = HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8");
        response.headers_mut().insert(CONTENT_TYPE, content_type);
        Ok(response)
    }

    /// Any answer will do: the cluster need not let an anonymous caller in.
    async fn reach_cluster(&self) -> Result<(), Status> {
        let request = Request::get("/livez").body(Bytes::new().into()).map_err(Status::internal)?;
        let answer = tokio::time::timeout(READY_TIMEOUT, self.upstream.send(request)).await;
        answer.map_err(BoxError::from).flatten().map(drop).map_err(unreachable)
    }

    async fn forward(
        &self,
        mut head: Parts,
        body: Incoming,
        upgrade: Option<HeaderValue>,
    ) -> Result<Response<TransformedBody>, Status> {
        if head.method == Method::CONNECT || !head.uri.path().starts_with('/') {
            return Err(Status::bad_request("the proxy only takes requests for a path of its cluster"));
        }
        let client = head.extensions.remove::<OnUpgrade>().filter(|_| upgrade.is_some());
        headers::clean_request(&mut head.headers, self.identity.is_some());
        if let Some(protocol) = upgrade {
            headers::set_upgrade(&mut head.headers, protocol);
        }
        head.version = Version::HTTP_11;

        let (shape, original) = (Transformer::shape_of(&head), head.clone());
        let transformer =
            shape.map_or(Ok(None), |shape| self.negotiator.negotiate(&self.codec, &mut head, shape))?;
        let tried = head.headers.get(ACCEPT).cloned();
        let body = match head.method {
            Method::POST | Method::PUT | Method::PATCH if shape.is_some() => {
                self.unguarded(&head, body).await?
            }
            _ => TransformedBody::new(body),
        };
        let mut response = self.upstream.send(Request::from_parts(head, body)).await.map_err(unreachable)?;

        let protocol = headers::upgrade(response.headers());
        headers::remove_hop_by_hop(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let (client, protocol) =
                client.zip(protocol).ok_or_else(|| bad_gateway("it switched protocols unasked".into()))?;
            headers::set_upgrade(response.headers_mut(), protocol);
            tokio::spawn(tunnel(client, hyper::upgrade::on(&mut response), self.metrics.clone()));
        }
        let response = response.map(|body| counted(body, self.metrics.clone()));
        let Some((transformer, shape)) = transformer.zip(shape) else { return Ok(response) };
        match transformer.apply(response).await {
            Ok(response) => Ok(response),
            Err(error) => self.read_again(original, shape, tried).await?.ok_or_else(|| bad_gateway(error)),
        }
    }

    /// Asks for the client's next format, if a failure has just shown that `tried` cannot be filtered.
    async fn read_again(
        &self,
        mut head: Parts,
        shape: Shape,
        tried: Option<HeaderValue>,
    ) -> Result<Option<Response<TransformedBody>>, Status> {
        let transformer = self.negotiator.negotiate(&self.codec, &mut head, shape)?;
        let is_worth_it = head.method == Method::GET && head.headers.get(ACCEPT) != tried.as_ref();
        let Some(transformer) = transformer.filter(|_| is_worth_it) else { return Ok(None) };
        head.headers.remove(CONTENT_LENGTH);
        let request = Request::from_parts(head, Bytes::new().into());
        let mut response = self.upstream.send(request).await.map_err(unreachable)?;
        headers::remove_hop_by_hop(response.headers_mut());
        *response.version_mut() = Version::HTTP_11;
        let response = response.map(|body| counted(body, self.metrics.clone()));
        transformer.apply(response).await.map(Some).map_err(bad_gateway)
    }

    /// The body of a write, once it is known not to carry the write guard.
    async fn unguarded(&self, head: &Parts, body: Incoming) -> Result<TransformedBody, Status> {
        let limit = self.codec.limits().request_body();
        let bytes = match Limited::new(body, limit).collect().await {
            Ok(collected) => collected.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(Status::request_entity_too_large(format!(
                    "over the request body limit of {limit} bytes (--max-request-body)"
                )));
            }
            Err(error) => return Err(Status::bad_request(format!("cannot read the body: {error}"))),
        };
        self.codec.check_write_guard(head, bytes.clone())?;
        Ok(bytes.into())
    }
}

fn counted(body: Incoming, metrics: Arc<Metrics>) -> TransformedBody {
    TransformedBody::new(body.map_frame(move |frame| {
        metrics.bytes_in.add(frame.data_ref().map_or(0, |data| data.len() as u64));
        frame
    }))
}

async fn tunnel(client: OnUpgrade, cluster: OnUpgrade, metrics: Arc<Metrics>) {
    let copy = async {
        let (client, cluster) = tokio::try_join!(client, cluster)?;
        let (mut client, mut cluster) = (TokioIo::new(client), TokioIo::new(cluster));
        Ok::<_, BoxError>(tokio::io::copy_bidirectional(&mut client, &mut cluster).await?)
    };
    match copy.await {
        Ok((_, to_client)) => {
            [&metrics.bytes_in, &metrics.bytes_out].iter().for_each(|bytes| bytes.add(to_client))
        }
        Err(error) => tracing::debug!(%error, "an upgraded connection failed"),
    }
}

fn unreachable(error: BoxError) -> Status {
    let error = with_causes(&*error);
    tracing::warn!(error, "cannot reach the cluster");
    Status::service_unavailable(format!("the proxy cannot reach the cluster: {error}"))
}

fn bad_gateway(error: BoxError) -> Status {
    let error = with_causes(&*error);
    tracing::warn!(error, "cannot use the cluster's response");
    let message = format!("the proxy cannot use the cluster's response: {error}");
    Status::new(StatusCode::BAD_GATEWAY, Reason::InternalError, message)
}

/// hyper's errors say little without their sources.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
