//! What the server checks before and after an author's handler.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING, UPGRADE};
use http::request::Parts;
use http::{Method, Response, StatusCode};
use http_body_util::BodyExt;
use kubecodec::negotiation::PatchType;
use kubecodec::object::Reason;
use kubecodec::patch::{Budget, Write};
use kubecodec::{Body, Format, Object, Status, Verb};
use serde_json::Value;

use super::ApiServer;
use crate::kind::{Call, Handler, Received};

/// Stands for the parts of a name that only the handler knows.
const ANY_NAME: &str = "xxxxx";

/// What a handler has under the name that is written.
pub(super) enum Live {
    Found(Object),
    Missing,
    /// It has no `get`.
    Unknown,
}

impl ApiServer {
    /// Answers by a handler. A write has admission first, and that of a kind with no storage its other checks too.
    pub(super) async fn answer_by(
        &self,
        handler: &Handler,
        mut call: Call,
    ) -> Result<Response<Body>, Status> {
        let (request, resource) = (call.request(), call.resource().clone());
        let is_write = matches!(request.verb(), Verb::Create | Verb::Update | Verb::Patch);
        // As in Go, anyone may ask what they could do in a namespace that does not exist.
        let is_review = resource.group() == "authorization.k8s.io";
        if !is_write || is_review || request.path().subresource().is_some() {
            let call = self.mutate(handler, call).await?.validate().await?;
            return run(handler, call).await;
        }
        let name = request.path().name().unwrap_or_default().to_owned();
        let may_create = may_create(&call);
        let creation = if may_create { self.allow_creation(&call, name).await } else { Ok(()) };

        // The handler is asked for the object only if the answer matters.
        let is_needed = creation.is_err() || resource.has_definition();
        let live = if is_needed { live(handler, &call).await? } else { Live::Unknown };
        let creates = match live {
            Live::Found(_) => false,
            Live::Missing => true,
            Live::Unknown => resource.verbs().contains(&Verb::Create),
        };
        if creates {
            creation.clone()?;
        }
        call.creation_refusal = creation.err();
        let mutated = self.mutate(handler, call).await?;
        if resource.has_definition() {
            let (bytes, call) = (mutated.call.received.body.len(), mutated.call.clone());
            self.0.backend.workers.check(bytes, move |budget| validate(&call, &live, budget)).await?;
        }
        run(handler, mutated.validate().await?).await
    }
}

pub(super) fn may_create(call: &Call) -> bool {
    match call.request().verb() {
        _ if call.request().path().subresource().is_some() => false,
        Verb::Update => call.received.version.creates_on_update,
        Verb::Patch => matches!(
            PatchType::from_content_type(call.head().headers.get(CONTENT_TYPE)),
            Ok(PatchType::ApplyYaml | PatchType::ApplyCbor)
        ),
        _ => true,
    }
}

/// Those of the resource or the subresource that the request is for.
pub(super) fn verbs(call: &Call) -> &[Verb] {
    let mut listed = call.resource().subresources().iter();
    let subresource = listed.find(|listed| Some(listed.name()) == call.request().path().subresource());
    subresource.map_or(call.resource().verbs(), |listed| listed.verbs())
}

/// Another request of the same user to the same kind.
pub(super) fn received_as(call: &Call, head: Parts, body: Bytes) -> Result<Received, Status> {
    Ok(Received {
        watch_timeout: call.received.watch_timeout,
        version: Arc::clone(&call.received.version),
        request: call.resource().negotiate_request(&head)?,
        head,
        user: call.user().clone(),
        body,
        _room_for_body: Default::default(),
    })
}

/// Sends the handler a GET, as the same user.
async fn get(handler: &Handler, call: &Call, uri: &str) -> Result<(Format, Bytes), Status> {
    let mut head = call.head().clone();
    head.method = Method::GET;
    head.uri = uri.parse().map_err(Status::internal)?;
    head.headers.clear();
    let get = Call { object: call.object.clone(), ..Call::new(received_as(call, head, Bytes::new())?) };
    let (head, body) = handler(get).await?.into_parts();
    let body = body.collect().await.map_err(Status::internal)?.to_bytes();
    if head.status != StatusCode::OK {
        return Err(
            Status::from_bytes(body).unwrap_or_else(|_| Status::new(head.status, Reason::Unknown, ""))
        );
    }
    Ok((Format::from_content_type(head.headers.get(CONTENT_TYPE)).map_err(Status::internal)?, body))
}

pub(super) async fn live(handler: &Handler, call: &Call) -> Result<Live, Status> {
    if call.request().verb() == Verb::Create {
        return Ok(Live::Missing);
    }
    if !verbs(call).contains(&Verb::Get) {
        return Ok(Live::Unknown);
    }
    match get(handler, call, call.head().uri.path()).await {
        Ok((format, body)) => {
            call.resource().codec().read_object(body, format).map(Live::Found).map_err(Status::internal)
        }
        Err(status) if status.code() == StatusCode::NOT_FOUND => Ok(Live::Missing),
        Err(status) if status.code() == StatusCode::METHOD_NOT_ALLOWED => Ok(Live::Unknown),
        Err(status) => Err(status),
    }
}

/// The objects that the delete of a collection selects, or `None` if the handler has no `list`.
pub(super) async fn listed(handler: &Handler, call: &Call) -> Result<Option<Vec<Value>>, Status> {
    if !verbs(call).contains(&Verb::List) {
        return Ok(None);
    }
    let uri = &call.head().uri;
    let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let selectors = query.filter(|(name, _)| name.ends_with("Selector"));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(selectors).finish();
    let (_, body) = get(handler, call, &format!("{}?{query}", uri.path())).await?;
    let list: Value = serde_json::from_slice(&body).map_err(Status::internal)?;
    Ok(Some(crate::items(&list["items"]).to_vec()))
}

/// Carries the write out, and keeps nothing of it.
fn validate(call: &Call, live: &Live, budget: Budget) -> Result<(), Status> {
    let verb = call.request().verb();
    let live = match live {
        // Whether an update must state a version, and whether that is stale, is for the handler to say.
        Live::Found(object) => Some(object.with_resource_version("").map_err(Status::internal)?),
        Live::Unknown if verb == Verb::Patch => return Ok(()),
        _ => None,
    };
    let body = call.body_of_resource();
    let write = if live.is_none() && verb != Verb::Patch { as_new(call)? } else { body.write()? };
    let writer = call.resource().writer();
    let proposed =
        writer.propose(live.as_ref(), &writer.decode(&write.with_budget(budget))?, SystemTime::now())?;
    proposed.with_identity(ANY_NAME.into(), ANY_NAME.into()).validate().map(drop)
}

/// The create of the object that was sent, whose identity is left to the handler. A review has no name.
fn as_new(call: &Call) -> Result<Write, Status> {
    // Not as the resource, whose defaults would be filled in outside the budget.
    let (object, _) = call.resource().codec().received(call.head(), call.received.body.clone()).object()?;
    let metadata = object.field::<Value>(&["metadata"]).map_err(Status::internal)?;
    let mut metadata = metadata.unwrap_or_default();
    metadata["uid"] = Value::Null;
    metadata["resourceVersion"] = Value::Null;
    if object.name().is_none_or(|name| name.is_empty()) && metadata["generateName"].is_null() {
        metadata["name"] = call.request().path().name().unwrap_or(ANY_NAME).into();
    }
    let mut write = Write::create(object.with_metadata(&metadata).map_err(Status::internal)?);
    if let Some(name) = call.request().path().name() {
        write = write.with_name(name);
    }
    Ok(write.with_namespace(call.request().namespace().unwrap_or_default()))
}

/// Runs a handler, and takes out of its response what would break the connection.
async fn run(handler: &Handler, call: Call) -> Result<Response<Body>, Status> {
    let asks_to_upgrade = call.head().headers.contains_key(UPGRADE);
    let mut response = handler(call).await?;
    match response.status() {
        StatusCode::SWITCHING_PROTOCOLS if asks_to_upgrade => {}
        code if code.is_informational() => {
            return Err(Status::internal(format_args!("the handler answered {code}, which ends no request")));
        }
        // Headers that were copied from another response describe another body.
        _ => {
            for name in [CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING] {
                response.headers_mut().remove(name);
            }
        }
    }
    Ok(response)
}
