//! The verbs of a stored kind: from a request to the store, and back.

mod events;
pub(crate) mod read;
mod websocket;
pub(crate) mod write;

use http::Response;
use kubecodec::{Body, Object, Resource, Shape, Status};

use crate::kind::Call;
use crate::store::Store;

/// The object, or its Scale if the request is for that.
fn reply_with(call: &Call, store: &Store, object: &Object) -> Result<Response<Body>, Status> {
    if call.request().path().subresource() != Some("scale") {
        return Ok(call.reply().object(object));
    }
    let scales = Resource::builder("autoscaling", "v1", "Scale").build();
    Ok(scales.negotiate(call.head(), Shape::Object)?.object(&store.layout.writer().scale(object)?))
}
