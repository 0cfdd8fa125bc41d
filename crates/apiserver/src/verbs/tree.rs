//! Objects as the trees that hooks work on.

use kubecodec::{Codec, Format, Object, Resource, Status};
use serde::Deserialize;
use serde_json::Value;

/// As deep as a [`Writer`](kubecodec::patch::Writer) goes. serde_json's own limit is lower.
const MAX_DEPTH: usize = 256;

pub(super) fn of(resource: &Resource, object: &Object) -> Result<Value, Status> {
    let codec = resource.codec();
    let json = codec.to_json(object).map_err(Status::internal)?;
    let shallow = Codec::new().with_limits(codec.limits().with_nesting(MAX_DEPTH));
    shallow.read_object(json.clone(), Format::Json).map_err(Status::internal)?;
    let mut reader = serde_json::Deserializer::from_slice(&json);
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader).map_err(Status::internal)
}

pub(super) fn to_object(value: &Value) -> Result<Object, Status> {
    Object::from_serde(value).map_err(Status::internal)
}
