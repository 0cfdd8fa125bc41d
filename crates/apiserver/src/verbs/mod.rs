//! The verbs of a stored kind, with the rules that kube-apiserver has for every kind.

mod delete;
mod events;
mod read;
mod tree;
mod turns;
mod websocket;
mod workers;
mod write;

use std::sync::Arc;

pub(crate) use events::send_events;
use http::Response;
use kubecodec::{Body, Object, Resource, Shape, Status, Verb};
pub(crate) use turns::Turns;
pub(crate) use workers::Workers;
pub(crate) use write::edit;

use crate::kind::Call;
use crate::store::Store;

/// Each lost race means that another write was made, so this is only reached under a flood.
const ATTEMPTS: usize = 100;

pub(crate) async fn answer(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    match (call.request().verb(), call.request().path().name()) {
        (Verb::Get, Some(name)) => reply_with(call, store, &read::get(call, store, name).await?),
        (Verb::List, _) => read::list(call, store).await,
        (Verb::Watch, _) => read::watch(call, store).await,
        (Verb::Create, None) | (Verb::Update | Verb::Patch, Some(_)) => write::answer(call, store).await,
        (Verb::Delete, Some(name)) => delete::one(call, store, name).await,
        (Verb::DeleteCollection, _) => delete::collection(call, store).await,
        (verb, _) => Err(call.resource().method_not_allowed(verb)),
    }
}

/// The object, or its Scale if the request is for that.
fn reply_with(call: &Call, store: &Store, object: &Object) -> Result<Response<Body>, Status> {
    if call.request().path().subresource() != Some("scale") {
        return Ok(call.reply().object(object));
    }
    let scales = Resource::builder("autoscaling", "v1", "Scale").build();
    Ok(scales.negotiate(call.head(), Shape::Object)?.object(&store.layout.writer().scale(object)?))
}

fn too_many_races(call: &Call, name: &str) -> Status {
    call.resource()
        .conflict(name, "the object has been modified again and again while this request was tried")
}
