//! The verbs of a stored kind: from a request to the store, and back.

mod events;
pub(crate) mod read;
mod websocket;
pub(crate) mod write;

use http::Response;
use kubecodec::{Body, Object, Status};

use crate::kind::Call;
use crate::store::Store;

/// The object, or its Scale if the request is for that.
fn reply_with(call: &Call, store: &Store, object: &Object) -> Result<Response<Body>, Status> {
    Ok(call.reply().object(&shown(call, store, object)?))
}

fn shown(call: &Call, store: &Store, object: &Object) -> Result<Object, Status> {
    match call.request().path().subresource() {
        Some("scale") => store.layout.writer().scale(object),
        _ => Ok(object.clone()),
    }
}
