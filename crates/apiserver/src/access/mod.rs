//! Who is calling, and whether they may.

mod credentials;
#[cfg(feature = "kube5")]
mod delegation;
mod user;

use std::sync::Arc;

use http::request::Parts;
use kubecodec::Status;
use rustls::server::danger::ClientCertVerifier;
pub use user::User;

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

    /// What the handshake checks of a client. `None` if nobody is authenticated.
    pub(crate) fn client_certificates(&self) -> Option<Arc<dyn ClientCertVerifier>> {
        match self {
            Self::Open => None,
            #[cfg(feature = "kube5")]
            Self::Delegated(_) => Some(Arc::new(delegation::HasTheKey::new())),
        }
    }

    pub(crate) async fn readiness(&self) -> Result<(), Status> {
        match self {
            Self::Open => Ok(()),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.front_proxy().await.map(drop),
        }
    }

    /// It takes the credentials out of the request.
    pub(crate) async fn authenticate(&self, head: &mut Parts) -> Result<User, Status> {
        let user = match self {
            Self::Open => User::anonymous(),
            #[cfg(feature = "kube5")]
            Self::Delegated(cluster) => cluster.authenticate(head).await?,
        };
        credentials::remove(&mut head.headers);
        Ok(user)
    }

    /// `verb` takes the place of the request's own.
    pub(crate) async fn authorize(
        &self,
        user: &User,
        head: &Parts,
        verb: Option<&str>,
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
