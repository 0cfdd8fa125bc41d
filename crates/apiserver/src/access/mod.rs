//! Who is calling, and whether they may.

#[cfg(feature = "kube5")]
mod delegation;
mod user;

use http::header::SEC_WEBSOCKET_PROTOCOL;
use http::request::Parts;
use kubecodec::{Status, Verb};
pub use user::User;

/// A browser cannot set headers on a WebSocket, and offers its token as a protocol with this prefix.
pub(crate) const BEARER_PROTOCOL: &str = "base64url.bearer.authorization.k8s.io.";

#[derive(Debug)]
pub(crate) enum Access {
    Open,
    #[cfg(feature = "kube5")]
    Delegated(Box<delegation::Delegation>),
}

#[cfg_attr(not(feature = "kube5"), allow(unused_variables))]
impl Access {
    #[cfg(feature = "kube5")]
    pub(crate) fn delegated(cluster: kube::Client) -> Self {
        Self::Delegated(Box::new(delegation::Delegation::new(cluster)))
    }

    pub(crate) fn reads_certificates(&self) -> bool {
        !matches!(self, Self::Open)
    }

    pub(crate) async fn readiness(&self) -> Result<(), Status> {
        match self {
            Self::Open => Ok(()),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.front_proxy().await.map(drop),
        }
    }

    pub(crate) async fn authenticate(&self, head: &Parts) -> Result<User, Status> {
        match self {
            Self::Open => Ok(User::anonymous()),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.authenticate(head).await,
        }
    }

    /// `verb` takes the place of the request's own.
    pub(crate) async fn authorize(
        &self,
        user: &User,
        head: &Parts,
        verb: Option<Verb>,
    ) -> Result<(), Status> {
        match self {
            Self::Open => Ok(()),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.authorize(user, head, verb).await,
        }
    }

    /// `None` if there is no such namespace. With no cluster to ask, any will do.
    pub(crate) async fn is_terminating(&self, namespace: &str) -> Result<Option<bool>, Status> {
        match self {
            Self::Open => Ok(Some(false)),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.is_terminating(namespace).await,
        }
    }
}

/// Those that a WebSocket client offers.
pub(crate) fn protocols(head: &Parts) -> impl Iterator<Item = &str> {
    let lines = head.headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|protocol| !protocol.is_empty())
}
