//! One request for a kind.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::Stream;
use http::Response;
use http::request::Parts;
use http_body_util::Full;
use kubecodec::endpoint::ResourceRequest;
use kubecodec::{Body, Event, Object, Reply, RequestBody, Resource, Status};
use serde_json::Value;

use super::Version;
use crate::access::User;
use crate::server::ApiServer;
use crate::verbs;

/// A request that has been routed, allowed and negotiated, as a handler gets it.
///
/// ```
/// use kubecodec::{Resource, Subresource, Verb};
/// use kubecodec_apiserver::Kind;
///
/// let polish = Subresource::new("polish").with_verbs([Verb::Create]);
/// let gadgets = Kind::new(Resource::builder("example.com", "v1", "Gadget")).subresource(polish, async |call| {
///     let polished = call.update(|gadget| Ok(gadget["shiny"] = true.into())).await?;
///     Ok(call.reply().object(&polished))
/// });
/// ```
#[derive(Clone)]
pub struct Call {
    pub(crate) received: Arc<Received>,
    pub(crate) object: Option<Object>,
}

pub(crate) struct Received {
    pub server: ApiServer,
    pub version: Arc<Version>,
    /// Without the headers that describe the body as it was sent.
    pub head: Parts,
    pub request: ResourceRequest,
    pub user: User,
    pub body: Bytes,
}

impl Call {
    /// The method, URI, headers and extensions.
    pub fn head(&self) -> &Parts {
        &self.received.head
    }

    /// The verb, path and options.
    pub fn request(&self) -> &ResourceRequest {
        &self.received.request
    }

    /// The negotiated answer.
    pub fn reply(&self) -> &Reply {
        self.request().reply()
    }

    /// The version of the kind that the request is for.
    pub fn resource(&self) -> &Resource {
        &self.received.version.resource
    }

    /// Who asks.
    pub fn user(&self) -> &User {
        &self.received.user
    }

    /// For a subresource of a stored kind, the parent as it was when the request came.
    pub fn object(&self) -> Option<&Object> {
        self.object.as_ref()
    }

    /// The body, ready to be decoded. That of a subresource may be of any kind.
    ///
    /// # Errors
    /// Those of [`Resource::receive`].
    pub async fn body(&self) -> Result<RequestBody<'_>, Status> {
        let body = Full::new(self.received.body.clone());
        match self.request().path().subresource() {
            Some(_) => self.resource().codec().receive(self.head(), body).await,
            None => self.resource().receive(self.head(), body).await,
        }
    }

    /// Answers a watch, over WebSocket if the client asks. It also ends at the server's default timeout, at
    /// shutdown, and when the kind goes.
    pub fn watch(&self, events: impl Stream<Item = Event> + Send + 'static) -> Response<Body> {
        verbs::send_events(self, events)
    }

    /// Changes the parent of a subresource with all the rules of an update, the request's `dryRun` and
    /// `fieldManager` included. If it loses a race, `edit` runs again on the newer object. Where the kind has
    /// the subresource `status`, the status stays as it is.
    ///
    /// # Errors
    /// Those of `edit` and of an update, and 405 if the kind has no storage.
    pub async fn update(
        &self,
        edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Result<Object, Status> {
        let own = self.request().path().subresource();
        let mut listed = self.resource().subresources().iter();
        let of_parents_kind = listed.find(|listed| Some(listed.name()) == own && listed.kind().is_none());
        verbs::edit(self, of_parents_kind.map_or("", |listed| listed.name()), edit).await
    }

    /// As [`update`](Self::update), with the rules of a write to `status`.
    ///
    /// # Errors
    /// Those of [`update`](Self::update), and 404 if the kind has no such subresource.
    pub async fn update_status(
        &self,
        edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Result<Object, Status> {
        verbs::edit(self, "status", edit).await
    }
}

/// Shows no headers and no content, which may be secret.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, path) = (self.request().verb(), self.request().path());
        f.debug_struct("Call").field("verb", &verb).field("path", path).finish_non_exhaustive()
    }
}
