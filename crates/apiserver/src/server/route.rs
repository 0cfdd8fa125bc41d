//! From a request to whatever answers it.

use std::fmt::Display;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{ACCEPT, ALLOW, CONTENT_ENCODING, CONTENT_LENGTH};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use kubecodec::endpoint::ResourceRequest;
use kubecodec::object::Reason;
use kubecodec::{Body, Codec, ResourcePath, Status, Verb};
use tokio::sync::OwnedSemaphorePermit;

use super::{ApiServer, about};
use crate::access::User;
use crate::audit::Record;
use crate::kind::{Call, Received, Source, Version};
use crate::listen::{BodyWasRead, Metrics, Place, PlaceGuard, only_get, plain_text, probe};
use crate::store::{Reservation, Store};
use crate::verbs::{read, write};
use crate::without_panic;

enum Routed {
    Object {
        version: Arc<Version>,
        request: ResourceRequest,
        user: User,
        body: Bytes,
        room: Reservation,
        /// Among the requests in flight.
        place: Option<OwnedSemaphorePermit>,
    },
    Page(Response<Body>),
}

impl ApiServer {
    /// Answers one request, as the [`Service`](tower::Service) does. The response to a create, update or
    /// patch of a stored kind has the written [`Object`](kubecodec::Object) among its extensions.
    pub async fn respond<B>(&self, request: Request<B>) -> Response<Body>
    where
        B: http_body::Body<Error: Display>,
    {
        let (mut head, body) = request.into_parts();
        if let Some(response) = probe(&head, || self.readiness()).await {
            return response;
        }
        let path = ResourcePath::parse(head.uri.path());
        let version =
            path.as_ref().and_then(|path| self.version([path.group(), path.version(), path.resource()]));
        let record = self.0.audit.as_ref().map(|log| Record::begin(log, &mut head));
        let note_refusal = |status: &Status| record.iter().for_each(|record| record.refused(status));
        let routed = self.route(&mut head, body, path.as_ref(), version.as_ref()).await;
        let body_was_read = matches!(routed, Ok(Routed::Object { .. })) && !head.method.is_safe();
        let mut response = match routed {
            Ok(Routed::Object { version, request, user, body, room, place }) => {
                head.headers.remove(CONTENT_ENCODING);
                head.headers.remove(CONTENT_LENGTH);
                let place = (place, head.extensions.remove::<Place>().map(PlaceGuard));
                let received = Received {
                    watch_timeout: self.0.watch_timeout,
                    version,
                    head,
                    request,
                    user,
                    body,
                    _room_for_body: room,
                };
                let call = Call::new(received);
                if let Some(record) = &record {
                    record.follow(&call);
                }
                let answer = self.dispatch(&call);
                let answer = without_panic("handler", call.notes.first_call().holding(place, answer)).await;
                let response =
                    answer.inspect_err(note_refusal).unwrap_or_else(|status| call.reply().status(status));
                call.received.version.warnings.attach(call.notes.take_warnings().attach(response))
            }
            Ok(Routed::Page(page)) => page,
            Err(status) => {
                note_refusal(&status);
                status.for_request(&head).into()
            }
        };
        response.extensions_mut().insert(BodyWasRead(body_was_read));
        if response.status() == StatusCode::METHOD_NOT_ALLOWED {
            let allowed = version.zip(path).and_then(|(version, path)| allowed_methods(&version, &path));
            response.headers_mut().entry(ALLOW).or_insert(allowed.unwrap_or(HeaderValue::from_static("GET")));
        }
        match record {
            Some(record) => record.answered(response).await,
            None => response,
        }
    }

    /// Checks access, negotiates and reads the body.
    async fn route<B>(
        &self,
        head: &mut Parts,
        body: B,
        path: Option<&ResourcePath>,
        version: Option<&Arc<Version>>,
    ) -> Result<Routed, Status>
    where
        B: http_body::Body<Error: Display>,
    {
        let (user, place) = self.check_caller(head, path).await?;
        let Some((version, path)) = version.zip(path) else {
            return Ok(Routed::Page(self.page(head).await?));
        };
        let request = negotiate(version, path, head)?;
        let (body, room) = self.receive(version.resource.codec(), head, body).await?;
        Ok(Routed::Object { version: version.clone(), request, user, body, room, place })
    }

    /// A large body is read only once the memory budget has room for it.
    async fn receive<B>(&self, codec: &Codec, head: &Parts, body: B) -> Result<(Bytes, Reservation), Status>
    where
        B: http_body::Body<Error: Display>,
    {
        if head.method.is_safe() {
            return Ok(Default::default());
        }
        let most = codec.limits().request_body();
        let expected = match body.size_hint().upper() {
            // It is refused unread.
            Some(stated) if stated > most as u64 => 0,
            Some(stated) if !head.headers.contains_key(CONTENT_ENCODING) => stated as usize,
            _ => most,
        };
        let mut room = self.0.backend.workers.reserve_body(expected).await?;
        let bytes = codec.receive(head, body).await?.bytes().clone();
        room.shrink_to(bytes.len());
        Ok((bytes, room))
    }

    fn dispatch<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Response<Body>, Status>> {
        Box::pin(async move {
            let (version, request) = (&call.received.version, call.request());
            match (version.handler_of(request.path().subresource()), &version.source) {
                (Some(handler), Source::Stored(store)) => {
                    let name = request.path().name().unwrap_or_default();
                    let parent = store
                        .get(request.namespace(), name)
                        .await?
                        .ok_or_else(|| call.resource().not_found(name))?;
                    self.answer_by(handler, Call { object: Some(parent), ..call.clone() }).await
                }
                (Some(handler), _) => self.answer_by(handler, call.clone()).await,
                (None, Source::Handler(handler)) => self.answer_by(handler, call.clone()).await,
                (None, Source::Stored(store)) => self.answer_from(store, call).await,
            }
        })
    }

    async fn answer_from(&self, store: &Arc<Store>, call: &Call) -> Result<Response<Body>, Status> {
        match (call.request().verb(), call.request().path().name()) {
            (Verb::Get, Some(name)) => read::get(call, store, name).await,
            (Verb::List, _) => read::list(call, store).await,
            (Verb::Watch, _) => read::watch(call, store).await,
            (Verb::Create, None) | (Verb::Update | Verb::Patch, Some(_)) => {
                write::write(call, store, &|name| Box::pin(self.allow_creation(call, name))).await
            }
            (Verb::Delete, Some(name)) => {
                let verb = Some("unsafe-delete-ignore-read-errors");
                write::delete(call, store, name, self.0.access.authorize(call.user(), call.head(), verb))
                    .await
            }
            (Verb::DeleteCollection, _) => write::delete_collection(call, store).await,
            (verb, _) => Err(call.resource().method_not_allowed(verb)),
        }
    }

    /// Whatever is not about an object.
    fn page<'a>(&'a self, head: &'a Parts) -> BoxFuture<'a, Result<Response<Body>, Status>> {
        Box::pin(async move {
            if let Some(document) =
                self.0.openapi.respond(head).await.or_else(|| self.0.discovery.respond(head))
            {
                return Ok(document);
            }
            let page = match (head.uri.path().trim_end_matches('/'), head.extensions.get::<Metrics>()) {
                ("/version", _) => about::page(&self.0.about),
                ("/metrics", Some(metrics)) => plain_text(metrics.to_string()),
                _ => return Err(no_such_path()),
            };
            Ok(only_get(head, page))
        })
    }
}

fn negotiate(version: &Version, path: &ResourcePath, head: &Parts) -> Result<ResourceRequest, Status> {
    let (resource, verbs) = (&version.resource, verbs_at(version, path).ok_or_else(no_such_path)?);
    let request = match resource.negotiate_request(head) {
        // An author's subresource may have media types of its own.
        Err(status)
            if status.reason() == Reason::NotAcceptable
                && version.handler_of(path.subresource()).is_some() =>
        {
            let mut head = head.clone();
            head.headers.remove(ACCEPT);
            resource.negotiate_request(&head)?
        }
        negotiated => negotiated?,
    };
    let lacks_namespace = resource.is_namespaced() && request.namespace().is_none();
    match request.verb() {
        verb if !verbs.contains(&verb) => Err(resource.method_not_allowed(verb)),
        verb @ (Verb::Create | Verb::DeleteCollection) if lacks_namespace => {
            Err(resource.method_not_allowed(verb))
        }
        _ => Ok(request),
    }
}

/// `None` if there is no such subresource.
fn verbs_at<'a>(version: &'a Version, path: &ResourcePath) -> Option<&'a [Verb]> {
    let Some(name) = path.subresource() else { return Some(version.resource.verbs()) };
    version.resource.subresources().iter().find(|listed| listed.name() == name).map(|listed| listed.verbs())
}

fn allowed_methods(version: &Version, path: &ResourcePath) -> Option<HeaderValue> {
    let method = |verb: &Verb| match (verb, path.name()) {
        (Verb::Get, Some(_)) | (Verb::List, None) => Some("GET"),
        (Verb::Create, name) if name.is_none() || path.subresource().is_some() => Some("POST"),
        (Verb::Update, Some(_)) => Some("PUT"),
        (Verb::Patch, Some(_)) => Some("PATCH"),
        (Verb::Delete, Some(_)) | (Verb::DeleteCollection, None) => Some("DELETE"),
        _ => None,
    };
    Vec::from_iter(verbs_at(version, path)?.iter().filter_map(method)).join(", ").try_into().ok()
}

fn no_such_path() -> Status {
    let message = "the server could not find the requested resource";
    Status::new(StatusCode::NOT_FOUND, Reason::NotFound, message)
}
