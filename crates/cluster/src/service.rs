//! A cluster that runs.

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use kubecodec::Body;
use kubecodec_apiserver::ApiServer;
use tokio::task::JoinSet;
use tower_service::Service;

use crate::definitions::Definitions;
use crate::error::Error;

/// A tower service that answers as a cluster's API server does. Clones share everything, and the background
/// tasks end when the last one is dropped. See the [crate](crate) for an example.
#[derive(Clone)]
pub struct Cluster {
    server: ApiServer,
    definitions: Arc<Definitions>,
    skipped: Arc<[Error]>,
    _tasks: Arc<JoinSet<()>>,
}

impl Cluster {
    pub(crate) fn new(
        server: ApiServer,
        definitions: Arc<Definitions>,
        tasks: JoinSet<()>,
        skipped: Vec<Error>,
    ) -> Self {
        Self { server, definitions, skipped: skipped.into(), _tasks: Arc::new(tasks) }
    }

    /// The refusals of [optional objects](crate::Builder::optional_object) at the start.
    pub fn skipped(&self) -> &[Error] {
        &self.skipped
    }

    /// Answers one request, as the [`Service`] does.
    pub async fn respond<B>(&self, request: Request<B>) -> Response<Body>
    where
        B: http_body::Body<Error: fmt::Display>,
    {
        let path = Definitions::path_written_by(&request);
        let write = self.definitions.note_write(&request);
        let response = self.server.respond(request).await;
        drop(write);
        // A kind is then there as soon as its definition is acknowledged.
        if let Some(path) = path {
            self.definitions.install_written(&path, response.extensions().get()).await;
        }
        response
    }
}

impl<B> Service<Request<B>> for Cluster
where
    B: http_body::Body<Data: Send, Error: fmt::Display> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let cluster = self.clone();
        Box::pin(async move { Ok(cluster.respond(request).await) })
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("server", &self.server).finish_non_exhaustive()
    }
}
