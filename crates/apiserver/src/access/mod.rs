//! Who is calling, and whether they may.

#[cfg(feature = "kube5")]
mod delegation;
mod user;

use http::request::Parts;
use kubecodec::Status;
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
