//! kube-rs clients that call a cluster without a socket.

use bytes::Bytes;
use http::{Request, Response};
use kube::client::Body;
use kubecodec_apiserver::{User, in_process_client};
use tower::layer::util::Identity;
use tower::{BoxError, Layer, Service};

use crate::service::Cluster;

impl Cluster {
    /// A client that may do anything, as the user `admin` of the group `system:masters`. It uses no socket, and its
    /// default namespace is `default`. Like a clone, it keeps the cluster running.
    ///
    /// # Panics
    /// Outside a tokio runtime, as do the other ways to get a client.
    pub fn client(&self) -> kube::Client {
        self.client_through(Identity::new())
    }

    /// A client that may do what RBAC allows this user, who is also in `system:authenticated`.
    pub fn client_as<'a>(&self, name: &str, groups: impl IntoIterator<Item = &'a str>) -> kube::Client {
        self.client_as_through(name, groups, Identity::new())
    }

    /// As [`client`](Self::client), with a tower layer that can count, delay or fail its requests. A layer that
    /// builds a new request must copy the extensions, which say who is calling.
    ///
    /// ```
    /// use k8s_openapi::api::core::v1::Namespace;
    /// use kubecodec_cluster::Cluster;
    /// use tower::util::MapResultLayer;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let cluster = Cluster::builder().start().await?;
    /// let reset = || tower::BoxError::from("connection reset");
    /// let lose_answers = MapResultLayer::new(move |_| Err::<http::Response<kubecodec::Body>, _>(reset()));
    /// let namespaces = kube::Api::<Namespace>::all(cluster.client_through(lose_answers));
    /// assert!(namespaces.get("default").await.is_err());
    /// # Ok(())
    /// # }
    /// ```
    pub fn client_through<S, B>(&self, layer: impl Layer<Self, Service = S>) -> kube::Client
    where
        S: Service<Request<Body>, Response = Response<B>, Error: Into<BoxError>, Future: Send>,
        S: Send + 'static,
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        self.client_as_through("admin", ["system:masters"], layer)
    }

    /// As [`client_as`](Self::client_as), with a layer as in [`client_through`](Self::client_through).
    pub fn client_as_through<'a, S, B>(
        &self,
        name: &str,
        groups: impl IntoIterator<Item = &'a str>,
        layer: impl Layer<Self, Service = S>,
    ) -> kube::Client
    where
        S: Service<Request<Body>, Response = Response<B>, Error: Into<BoxError>, Future: Send>,
        S: Send + 'static,
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        in_process_client(layer.layer(self.clone()), User::new(name).with_groups(groups))
    }
}
