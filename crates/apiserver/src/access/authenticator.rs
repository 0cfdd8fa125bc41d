//! Who is calling.

use kubecodec::Status;

use super::{Credentials, User};

/// Tells who sent a request. An async closure that takes [`Credentials`] is one.
pub trait Authenticator: Send + Sync + 'static {
    /// `None` leaves it to the next authenticator, and a caller whom none knows gets 401. An error refuses the
    /// request, and is its answer.
    fn authenticate(
        &self,
        credentials: Credentials,
    ) -> impl Future<Output = Result<Option<User>, Status>> + Send;
}

impl<F, A> Authenticator for F
where
    F: Fn(Credentials) -> A + Send + Sync + 'static,
    A: Future<Output = Result<Option<User>, Status>> + Send,
{
    fn authenticate(
        &self,
        credentials: Credentials,
    ) -> impl Future<Output = Result<Option<User>, Status>> + Send {
        self(credentials)
    }
}
