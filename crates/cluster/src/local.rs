//! The requests that the server makes of itself.

use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Method, Request};
use http_body_util::{BodyExt, Full};
use kubecodec::object::Reason;
use kubecodec::{Body, Cache, Codec, Format, Limits, Object, Status};
use kubecodec_apiserver::ApiServer;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::time::{sleep, timeout};

const METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1;drop=metadata.managedFields";
const RETRY: Duration = Duration::from_secs(1);

/// Where the objects of a resource are.
#[derive(Clone)]
pub(super) struct Place {
    root: String,
    plural: String,
    pub is_namespaced: bool,
}

impl Place {
    pub(super) fn new(group: &str, version: &str, plural: &str, is_namespaced: bool) -> Self {
        let root =
            if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
        Self { root, plural: plural.into(), is_namespaced }
    }

    pub(super) fn collection(&self, namespace: Option<&str>) -> String {
        let namespace =
            namespace.filter(|_| self.is_namespaced).map(|name| format!("/namespaces/{}", escaped(name)));
        format!("{}{}/{}", self.root, namespace.unwrap_or_default(), self.plural)
    }

    pub(super) fn of(&self, object: &Object) -> String {
        let name = object.name().unwrap_or_default();
        format!("{}/{}", self.collection(object.namespace().as_deref()), escaped(&name))
    }

    /// Only their metadata.
    pub(super) async fn list(
        &self,
        server: &ApiServer,
        namespace: Option<&str>,
    ) -> Result<Vec<Object>, Status> {
        let bytes =
            read(open(server, Method::GET, &self.collection(namespace), METADATA, Bytes::new()).await?)
                .await?;
        Ok(unlimited().read_list(bytes, Format::Json).map_err(Status::internal)?.items().to_vec())
    }

    /// Deletes the objects, and tells whether none is left. Those with finalizers stay for now.
    pub(super) async fn clear(&self, server: &ApiServer, namespace: Option<&str>) -> Result<bool, Status> {
        let objects = self.list(server, namespace).await?;
        for object in objects.iter().filter(|object| object.deletion_timestamp().is_none()) {
            let path = self.of(object) + "?propagationPolicy=Background";
            allowing(Reason::NotFound, send(server, Method::DELETE, &path, Bytes::new()).await)?;
        }
        Ok(objects.is_empty() || self.list(server, namespace).await?.is_empty())
    }

    /// Runs `act` now and after every change, and every second for as long as it says that work is left.
    pub(super) async fn follow<F: Future<Output = bool>>(
        &self,
        server: &ApiServer,
        act: impl Fn() -> F,
    ) -> ! {
        let path =
            self.collection(None) + "?watch=1&sendInitialEvents=false&resourceVersionMatch=NotOlderThan";
        loop {
            if let Ok(mut events) =
                open(server, Method::GET, &path, Format::Json.media_type(), Bytes::new()).await
            {
                loop {
                    let patience = if act().await { RETRY } else { Duration::MAX };
                    if matches!(timeout(patience, events.frame()).await, Ok(None | Some(Err(_)))) {
                        break;
                    }
                    while matches!(events.frame().now_or_never(), Some(Some(Ok(_)))) {}
                }
            }
            sleep(RETRY).await;
        }
    }
}

/// A PATCH is a merge patch.
pub(super) async fn send(
    server: &ApiServer,
    method: Method,
    path: &str,
    body: Bytes,
) -> Result<Object, Status> {
    let bytes = read(open(server, method, path, Format::Json.media_type(), body).await?).await?;
    unlimited().read_object(bytes, Format::Json).map_err(Status::internal)
}

pub(super) fn allowing<T>(reason: Reason, outcome: Result<T, Status>) -> Result<(), Status> {
    outcome.err().filter(|status| status.reason() != reason).map_or(Ok(()), Err)
}

async fn open(
    server: &ApiServer,
    method: Method,
    path: &str,
    accept: &str,
    body: Bytes,
) -> Result<Body, Status> {
    let content_type =
        if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let request = Request::builder().method(method).uri(path).header(USER_AGENT, "kubecodec");
    let request = request.header(ACCEPT, accept).header(CONTENT_TYPE, content_type).body(Full::new(body));
    let response = server.respond(request.map_err(Status::internal)?).await;
    if response.status().is_success() {
        return Ok(response.into_body());
    }
    Err(Status::from_bytes(read(response.into_body()).await?).unwrap_or_else(Status::internal))
}

async fn read(body: Body) -> Result<Bytes, Status> {
    Ok(body.collect().await.map_err(Status::internal)?.to_bytes())
}

fn unlimited() -> Codec {
    let limits =
        Limits::new().with_object_size(usize::MAX).with_output_size(usize::MAX).with_nesting(usize::MAX);
    Codec::new().with_cache(Cache::new(0)).with_limits(limits)
}

fn escaped(name: &str) -> String {
    utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()
}
