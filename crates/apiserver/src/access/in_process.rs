//! A caller in the server's own process.

use http::request::Parts;

use super::User;

/// An extension that says who sends a request. Extensions do not travel, so no remote caller can set it.
#[derive(Clone)]
#[cfg_attr(not(feature = "kube5"), allow(dead_code))]
pub(crate) struct InProcess(pub User);

impl InProcess {
    /// As with Go's loopback client, the server does not ask anyone whether it may use itself.
    pub(super) fn is_all_powerful(user: &User, head: &Parts) -> bool {
        user.is_master() && head.extensions.get::<Self>().is_some()
    }
}
