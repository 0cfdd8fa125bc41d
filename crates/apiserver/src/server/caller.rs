//! What a request passes before it is routed: who calls, the audit record, a place, and whether they may.

use futures_util::future::BoxFuture;
use http::request::Parts;
use kubecodec::{ResourcePath, Status};
use tokio::sync::OwnedSemaphorePermit;

use super::ApiServer;
use crate::access::{Attributes, User};
use crate::audit::Record;
use crate::listen::Place;

impl ApiServer {
    /// If not, the listener's own count of requests in flight is as good.
    pub(super) fn counts_requests(&self) -> bool {
        self.0.access.authenticates() || self.0.audit.is_some()
    }

    /// Gives the user and their place among the requests in flight, and takes the credentials out of the request.
    pub(super) fn check_caller<'a>(
        &'a self,
        head: &'a mut Parts,
        path: Option<&'a ResourcePath>,
    ) -> BoxFuture<'a, Result<(User, Option<OwnedSemaphorePermit>), Status>> {
        Box::pin(async move {
            let (access, record) = (&self.0.access, Record::of(head).cloned());
            let in_flight = head.extensions.remove().filter(|_| self.counts_requests()).map(Place::take_over);
            let caller = access.authenticate(head).await?;
            if let Some(record) = &record {
                record.received(&caller).await?;
            }
            // As in Go, strangers take no place, and those who must mend an overloaded server need none.
            let place = match in_flight {
                Some(in_flight) if !caller.is_known_master() => in_flight.enter(head, path)?,
                _ => None,
            };
            let impersonated = access.impersonate(&caller, head).await?;
            access.remove_credentials(head);
            let Some(record) = record else {
                let user = impersonated.unwrap_or(caller);
                access.authorize(&user, head, None).await?;
                return Ok((user, place));
            };
            if let Some(user) = &impersonated {
                record.impersonated(user);
            }
            let asked = Attributes::of_request(impersonated.unwrap_or(caller), head);
            let decision = access.decide_in(head, &asked).await;
            record.decided(&decision);
            decision?.enforce(&asked)?;
            Ok((asked.user().clone(), place))
        })
    }
}
