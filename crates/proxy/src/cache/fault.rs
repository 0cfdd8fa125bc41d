//! Why a resource cannot be loaded, or followed any further.

use std::fmt;

use http::StatusCode;
use kubecodec::Status;
use kubecodec_apiserver::replica;
use tower::BoxError;

use crate::faults::with_causes;

pub enum Fault {
    /// The cluster is down, slow or overloaded, or its answer broke off.
    Unanswered(BoxError),
    /// The cluster turns the cache's request down.
    Refused(Status),
    /// What the cache has does not lead to what the cluster has.
    OutOfStep(String),
    /// An object in protobuf has no JSON form, as when it has fields that the schema lacks.
    Newer(kubecodec::Error),
    OverBudget,
}

impl Fault {
    pub fn unanswered(error: impl Into<BoxError>) -> Self {
        Self::Unanswered(error.into())
    }

    /// Without one, the watchers can go on from where they are, at the cluster.
    pub fn error_for_watchers(&self) -> Option<Status> {
        matches!(self, Self::OutOfStep(_))
            .then(|| Status::expired(format!("the proxy's cache has lost its place in the cluster: {self}")))
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        match status.code() {
            StatusCode::GONE => Self::OutOfStep(status.message().into()),
            code if code.is_server_error() || code == StatusCode::TOO_MANY_REQUESTS => {
                Self::unanswered(format!("{code}: {}", status.message()))
            }
            _ => Self::Refused(status),
        }
    }
}

impl From<replica::Error> for Fault {
    fn from(error: replica::Error) -> Self {
        match error {
            replica::Error::OverBudget => Self::OverBudget,
            replica::Error::OutOfStep(why) => Self::OutOfStep(why),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unanswered(error) => write!(f, "the cluster does not answer: {}", with_causes(&**error)),
            Self::Refused(status) => write!(f, "{}: {}", status.code(), status.message()),
            Self::OutOfStep(why) => f.write_str(why),
            Self::Newer(error) => write!(f, "the cluster is newer than the schema, so JSON is used: {error}"),
            Self::OverBudget => write!(f, "{} (--memory-budget)", replica::Error::OverBudget),
        }
    }
}
