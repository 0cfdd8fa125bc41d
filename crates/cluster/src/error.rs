//! Why a cluster did not start.

use std::fmt;

use kubecodec::Status;
use kubecodec_apiserver::storage;

/// Why a [`Cluster`](crate::Cluster) did not start.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The storage cannot be reached, or has failed.
    Storage(storage::Error),
    /// Another server has keys under this prefix, and the storage is not [shared](crate::Builder::shared).
    ForeignKeys(String),
    /// The marker at this key is that of a later kubecodec.
    LaterLayout(String),
    /// This version cannot be [switched on](crate::Builder::enable_api) in the release.
    UnsupportedApi(String),
    /// kube-apiserver has no admission plugin of this name.
    UnknownPlugin(String),
    /// No admission plugin of this name can be [switched on](crate::Builder::enable_admission_plugins).
    UnsupportedPlugin(String),
    /// An object was refused, or a file or a folder does not give the objects that it should.
    Object {
        /// The file and the place in it, or what [`Builder::object`](crate::Builder::object) was told.
        origin: String,
        /// The refusal.
        status: Status,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Storage(error) => error.fmt(f),
            Self::ForeignKeys(prefix) => write!(f, "another server has keys under {prefix}"),
            Self::LaterLayout(marker) => write!(f, "{marker}: a later kubecodec wrote under this prefix"),
            Self::UnsupportedApi(api) => write!(
                f,
                "{api:?} cannot be switched on: only the release's versions of mutating admission policies can, \
                 such as admissionregistration.k8s.io/v1beta1 from 1.34 on"
            ),
            Self::UnknownPlugin(name) => write!(f, "there is no admission plugin {name:?} to disable"),
            Self::UnsupportedPlugin(name) => write!(
                f,
                "the admission plugin {name:?} cannot be enabled: only ServiceAccount, \
                 OwnerReferencesPermissionEnforcement and those that run by default can"
            ),
            Self::Object { origin, status } => write!(f, "{origin}: {status}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<storage::Error> for Error {
    fn from(error: storage::Error) -> Self {
        Self::Storage(error)
    }
}
