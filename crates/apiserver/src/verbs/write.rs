//! Create, update, patch and delete.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use kubecodec::endpoint::Page;
use kubecodec::object::Reason;
use kubecodec::{Body, Cause, DeleteOptions, Format, Object, Representation, Status, WriteOptions};

use super::shown;
use crate::kind::Call;
use crate::store::{AllowCreation, Change, Effect, Outcome, Store, Target};

const CONCURRENT_DELETES: usize = 8;

/// A POST, a PUT or a PATCH.
pub(crate) async fn write(
    call: &Call,
    store: &Arc<Store>,
    allow_creation: &AllowCreation<'_>,
) -> Result<Response<Body>, Status> {
    let target = call.target(WriteOptions::from_request(call.head())?.is_dry_run());
    let sent = call.clone();
    let change = Change::Request {
        bytes: call.received.body.len(),
        read: Box::new(move || sent.body_of_resource().write()),
    };
    let Outcome { object, effect, warnings } = store.write(target, change, allow_creation).await?;
    let code = if effect == Effect::Created { StatusCode::CREATED } else { StatusCode::OK };
    let mut response = acknowledge(call, code, shown(call, store, object.clone()).await);
    response.extensions_mut().insert(object);
    Ok(warnings.attach(response))
}

/// `allow_unsafe` is awaited before a value that cannot be read is removed.
pub(crate) async fn delete(
    call: &Call,
    store: &Arc<Store>,
    name: &str,
    allow_unsafe: impl Future<Output = Result<(), Status>>,
) -> Result<Response<Body>, Status> {
    let options = call.body().await?.delete_options()?;
    if options.ignores_read_errors() {
        allow_unsafe.await?;
        store.remove_unreadable(call.request().namespace(), name).await?;
        return Ok(call.reply().status(call.resource().success(name)));
    }
    let Outcome { object, effect, .. } = delete_one(call, store, name, &options).await?;
    if effect == Effect::Removed && !store.layout.strategy().returns_deleted {
        return Ok(call
            .reply()
            .status(call.resource().success(name).with_uid(object.uid().unwrap_or_default())));
    }
    Ok(acknowledge(call, StatusCode::OK, store.layout.served(object).await))
}

pub(crate) async fn delete_collection(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    let options = call.body().await?.delete_options()?;
    if options.ignores_read_errors() {
        let cause = Cause::invalid_value(
            DeleteOptions::IGNORE_READ_ERRORS,
            &true.into(),
            "it is for one object at a time",
        );
        return Err(Status::invalid("meta.k8s.io", "DeleteOptions", "", [cause]));
    }
    let Page { objects, meta, .. } = call.request().page(&**store).await?;
    let names: Vec<String> = objects.iter().map(|object| object.name().unwrap_or_default().into()).collect();
    let delete = async |name: String| match delete_one(call, store, &name, &options).await {
        Err(status) if status.reason() != Reason::NotFound => Err(status),
        _ => Ok(()),
    };
    stream::iter(names).map(Ok).try_for_each_concurrent(CONCURRENT_DELETES, delete).await?;
    let response = call.reply().list_async(meta, objects).await;
    Ok(if response.status().is_success() { response } else { bare_success(call) })
}

/// The answer to a write that has been made, which is never an error: a client would take it as not made. What
/// has no form in any accepted media type goes out in plain JSON, as RFC 9110 allows in section 12.5.1.
fn acknowledge(call: &Call, code: StatusCode, object: Result<Object, Status>) -> Response<Body> {
    let mut response = match object {
        Ok(object) => {
            let response = call.reply().object(&object);
            if response.status().is_success() { response } else { in_json(call, &object) }
        }
        Err(cause) => {
            tracing::warn!(%cause, "a write was made, but its object cannot be shown");
            bare_success(call)
        }
    };
    *response.status_mut() = code;
    response
}

fn in_json(call: &Call, object: &Object) -> Response<Body> {
    let Ok(json) = call.resource().encoder(Representation::new(Format::Json)).object(object) else {
        return bare_success(call);
    };
    let mut response = Response::new(Body::from(json));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(Format::Json.media_type()));
    response
}

fn bare_success(call: &Call) -> Response<Body> {
    call.reply().status(call.resource().success(call.request().path().name().unwrap_or_default()))
}

async fn delete_one(
    call: &Call,
    store: &Arc<Store>,
    name: &str,
    options: &DeleteOptions,
) -> Result<Outcome, Status> {
    let target = Target { name: Some(name.to_owned()), ..call.target(options.is_dry_run()) };
    store.change(target, Change::Delete(options.clone())).await
}
