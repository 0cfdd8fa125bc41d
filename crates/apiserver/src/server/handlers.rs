//! What the server checks before and after an author's handler.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING, UPGRADE};
use http::{Method, Response, StatusCode};
use http_body_util::BodyExt;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Budget, Write};
use kubecodec::{Body, Format, Object, Status, Verb};
use serde_json::Value;

use super::ApiServer;
use crate::kind::{Call, Handler, Received};

/// Stands for the parts of a name that only the handler knows.
const ANY_NAME: &str = "xxxxx";

/// What a handler has under the name that is written.
enum Live {
    Found(Object),
    Missing,
    /// It has no `get`.
    Unknown,
}

impl ApiServer {
    /// Answers for a kind with no storage. A write has the checks of a stored kind first.
    pub(super) async fn answer_by(
        &self,
        handler: &Handler,
        mut call: Call,
    ) -> Result<Response<Body>, Status> {
        let (request, resource) = (call.request(), call.resource());
        let is_write = matches!(request.verb(), Verb::Create | Verb::Update | Verb::Patch);
        // As in Go, anyone may ask what they could do in a namespace that does not exist.
        let is_review = resource.group() == "authorization.k8s.io";
        if !is_write || is_review || request.path().subresource().is_some() {
            return run(handler, call).await;
        }
        let name = request.path().name().unwrap_or_default().to_owned();
        let may_create = may_create(&call);
        let creation = if may_create { self.allow_creation(&call, name).await } else { Ok(()) };

        // The handler is asked for the object only if the answer matters.
        if creation.is_err() || resource.has_definition() {
            let live = live(handler, &call).await?;
            let creates = match live {
                Live::Found(_) => false,
                Live::Missing => true,
                Live::Unknown => resource.verbs().contains(&Verb::Create),
            };
            if creates {
                creation.clone()?;
            }
            if resource.has_definition() {
                let (bytes, call) = (call.received.body.len(), call.clone());
                self.0.backend.workers.check(bytes, move |budget| validate(&call, &live, budget)).await?;
            }
        }
        call.creation_refusal = creation.err();
        run(handler, call).await
    }
}

fn may_create(call: &Call) -> bool {
    match call.request().verb() {
        Verb::Update => call.received.version.creates_on_update,
        Verb::Patch => matches!(
            PatchType::from_content_type(call.head().headers.get(CONTENT_TYPE)),
            Ok(PatchType::ApplyYaml | PatchType::ApplyCbor)
        ),
        _ => true,
    }
}

/// Sends the handler a GET of the same path, as the same user.
async fn live(handler: &Handler, call: &Call) -> Result<Live, Status> {
    if call.request().verb() == Verb::Create {
        return Ok(Live::Missing);
    }
    if !call.resource().verbs().contains(&Verb::Get) {
        return Ok(Live::Unknown);
    }
    let mut head = call.head().clone();
    head.method = Method::GET;
    head.uri = head.uri.path().parse().map_err(Status::internal)?;
    head.headers.clear();
    let get = Call::new(Received {
        watch_timeout: call.received.watch_timeout,
        version: Arc::clone(&call.received.version),
        request: call.resource().negotiate_request(&head)?,
        head,
        user: call.user().clone(),
        body: Bytes::new(),
        _room_for_body: Default::default(),
    });
    let (head, body) = handler(get).await.unwrap_or_else(Response::from).into_parts();
    let body = body.collect().await.map_err(Status::internal)?.to_bytes();
    match head.status {
        StatusCode::NOT_FOUND => Ok(Live::Missing),
        StatusCode::METHOD_NOT_ALLOWED => Ok(Live::Unknown),
        StatusCode::OK => {
            let format =
                Format::from_content_type(head.headers.get(CONTENT_TYPE)).map_err(Status::internal)?;
            call.resource().codec().read_object(body, format).map(Live::Found).map_err(Status::internal)
        }
        _ => Err(Status::from_bytes(body).map_err(Status::internal)?),
    }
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
pub(super) async fn run(handler: &Handler, call: Call) -> Result<Response<Body>, Status> {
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
