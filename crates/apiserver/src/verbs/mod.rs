//! The verbs of a stored kind: from a request to the store, and back.

mod events;
pub(crate) mod read;
mod websocket;
pub(crate) mod write;

pub(crate) use events::Watch;
use kubecodec::{Object, Status};

use crate::kind::Call;
use crate::store::Store;

/// The object, or its Scale if the request is for that.
async fn shown(call: &Call, store: &Store, object: Object) -> Result<Object, Status> {
    match call.request().path().subresource() {
        Some("scale") => store.layout.with_tree(object, |layout, object| layout.writer().scale(object)).await,
        _ => Ok(object),
    }
}
