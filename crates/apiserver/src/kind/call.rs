//! One request for a kind.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use kubecodec::endpoint::ResourceRequest;
use kubecodec::patch::Write;
use kubecodec::{Object, Reply, RequestBody, Resource, Status, Verb, WriteOptions};
use serde_json::Value;

use super::{Source, Version};
use crate::ApiServer;
use crate::access::User;
use crate::admission::Notes;
use crate::store::{Admit, Change, Reservation, Target};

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
    pub(crate) creation_refusal: Option<Status>,
    pub(crate) notes: Notes,
    /// The parent that admission has been shown, if the request is an update of a subresource that sends one.
    pub(crate) admitted: Option<Arc<Value>>,
}

pub(crate) struct Received {
    /// For a watch that states none.
    pub watch_timeout: Duration,
    pub version: Arc<Version>,
    /// Without the headers that describe the body as it was sent.
    pub head: Parts,
    pub request: ResourceRequest,
    pub user: User,
    pub body: Bytes,
    pub _room_for_body: Reservation,
}

impl Call {
    pub(crate) fn new(received: Received) -> Self {
        Self {
            received: Arc::new(received),
            object: None,
            creation_refusal: None,
            notes: Notes::default(),
            admitted: None,
        }
    }

    /// The method, URI, headers and extensions. Credentials have been removed: `Authorization`, a token among the
    /// WebSocket protocols, and the headers of the aggregator and of impersonation. Ask [`user`](Self::user).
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

    /// The first value of a parameter in the query, such as `follow`.
    pub fn query(&self, name: &str) -> Option<String> {
        let mut query = form_urlencoded::parse(self.head().uri.query().unwrap_or_default().as_bytes());
        query.find(|(stated, _)| stated == name).map(|(_, value)| value.into_owned())
    }

    /// The server, for its other objects.
    ///
    /// # Errors
    /// 503 if it has been dropped since the request came.
    pub fn server(&self) -> Result<ApiServer, Status> {
        self.received.version.server.get()
    }

    /// For a subresource of a stored kind, the parent as it was when the request came.
    pub fn object(&self) -> Option<&Object> {
        self.object.as_ref()
    }

    /// Whether the PUT or the apply that a [custom](crate::Kind::custom) kind is handling may create its object.
    /// The server has refused it already if it may not and the object was missing. Call this where you create, in
    /// case the object has gone since.
    ///
    /// # Errors
    /// 403 if the user lacks `create` or the namespace is being deleted, and 404 if that is missing.
    pub fn check_creation(&self) -> Result<(), Status> {
        self.creation_refusal.clone().map_or(Ok(()), Err)
    }

    /// The body, ready to be decoded. That of a subresource may be of any kind.
    ///
    /// # Errors
    /// Those of [`Resource::receive`].
    pub async fn body(&self) -> Result<RequestBody<'_>, Status> {
        Ok(match self.request().path().subresource() {
            Some(_) => self.resource().codec().received(self.head(), self.received.body.clone()),
            None => self.body_of_resource(),
        })
    }

    pub(crate) fn body_of_resource(&self) -> RequestBody<'_> {
        self.resource().received(self.head(), self.received.body.clone())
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
        self.edit(of_parents_kind.map(|listed| listed.name()), Write::edit(edit)).await
    }

    /// As [`update`](Self::update), with the rules of a write to `status`.
    ///
    /// # Errors
    /// Those of [`update`](Self::update), and 404 if the kind has no such subresource.
    pub async fn update_status(
        &self,
        edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Result<Object, Status> {
        self.edit(Some("status"), Write::edit(edit)).await
    }

    async fn edit(&self, through: Option<&str>, write: Write) -> Result<Object, Status> {
        let (Source::Stored(store), Some(name)) =
            (&self.received.version.source, self.request().path().name())
        else {
            return Err(self.resource().method_not_allowed(self.request().verb()));
        };
        let options = WriteOptions::from_request(self.head())?;
        let write = write
            .with_name(name)
            .with_manager(options.manager())
            .with_subresource(through.unwrap_or_default());
        let is_dry_run = match self.request().verb() {
            // client-go and kube send the options of a delete in its body.
            Verb::Delete => self.body().await?.delete_options()?.is_dry_run(),
            _ => options.is_dry_run(),
        };
        let mut target = self.target(is_dry_run);
        if let Some(subresource) = through {
            target.subresource = Some(subresource.to_owned());
        }
        Ok(store.change(target, Change::Write(write)).await?.object)
    }

    /// What a write of this request is for.
    pub(crate) fn target(&self, is_dry_run: bool) -> Target {
        let path = self.request().path();
        Target {
            namespace: self.request().namespace().map(str::to_owned),
            name: path.name().map(str::to_owned),
            subresource: path.subresource().map(str::to_owned),
            user: self.user().clone(),
            admit: Admit::Request(self.clone()),
            is_dry_run,
            may_expire: true,
            answer_format: self.reply().representation().format(),
        }
    }
}

/// Shows no headers and no content, which may be secret.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, path) = (self.request().verb(), self.request().path());
        f.debug_struct("Call").field("verb", &verb).field("path", path).finish_non_exhaustive()
    }
}
