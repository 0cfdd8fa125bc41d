//! The body of a request to a subresource.

use kubecodec::{Resource, Status, Warnings};
use kubecodec_apiserver::Call;
use serde_json::Value;

use crate::lookup::tree;

/// Decodes it as this kind. A client need not state the kind, and the fields must have their types all the same.
pub(crate) async fn read_as(
    call: &Call,
    [group, version, kind]: [&str; 3],
) -> Result<(Value, Warnings), Status> {
    let bytes = call.body().await?.bytes().clone();
    let resource = Resource::builder(group, version, kind).codec(call.resource().codec().clone()).build();
    let (sent, warnings) = resource.received(call.head(), bytes).object()?;
    Ok((tree(&sent)?, warnings))
}
