//! A kube-rs client that calls the server without a socket.

use bytes::Bytes;
use http::{Request, Response};
use kube::client::Body;
use tower::{BoxError, Service, ServiceExt};

use super::ApiServer;
use crate::access::{InProcess, User};

impl ApiServer {
    /// A client of this server in the same process, as the user `system:apiserver`, who may do anything. It serves
    /// kube's `Api`, `watcher` and `Controller`. Its default namespace is `default`.
    ///
    /// The client keeps the server alive, so a hook or a handler should not hold one, but get it from its `server()`.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn client(&self) -> kube::Client {
        self.client_as(User::server())
    }

    /// As [`client`](Self::client), for a user who is not authenticated again, but is authorized like any caller.
    pub fn client_as(&self, user: User) -> kube::Client {
        in_process_client(self.clone(), user)
    }
}

/// As [`ApiServer::client_as`], for a service that passes requests on to an [`ApiServer`] with their extensions, as
/// tower's layers do.
///
/// # Panics
/// Outside a tokio runtime.
pub fn in_process_client<S, B>(service: S, user: User) -> kube::Client
where
    S: Service<Request<Body>, Response = Response<B>, Error: Into<BoxError>, Future: Send> + Send + 'static,
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    let identify = move |mut request: Request<Body>| {
        request.extensions_mut().insert(InProcess(user.clone()));
        request
    };
    kube::Client::new(service.map_request(identify), "default")
}
