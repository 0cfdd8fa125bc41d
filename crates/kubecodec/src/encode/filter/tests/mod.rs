mod guard;
mod manager;
mod oracle;
mod paths;
mod properties;
mod serving;
mod size;

use bytes::Bytes;
use kubecodec_negotiation::{
    AllowedFilters, Format, IncludeObject, MetaVersion, Offer, Representation, Shape,
};
use serde_json::Value;

use crate::codec::Codec;
use crate::error::Result;
use crate::format::transcode::tests::SCHEMA;
use crate::object::Object;

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const METADATA: &str = "as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const TABLE: &str = "as=Table;g=meta.k8s.io;v=v1";

const POD: &str = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web","uid":"u","resourceVersion":"7","labels":{"a":"b"},"finalizers":["f"],"managedFields":[{"manager":"me","apiVersion":"v1","fieldsV1":{"f:spec":{"f:nodeName":{}}}}]},"spec":{"containers":[{"name":"c","image":"i","resources":{}}],"nodeName":"n"},"status":{"phase":"Running"}}"#;

fn unguarded() -> Codec {
    Codec::new().with_schema(SCHEMA.clone()).with_write_guard(false)
}

fn asked(accept: &str, shape: Shape) -> Representation {
    let offer =
        Offer::new().with_formats([Format::Json, Format::Protobuf]).with_filters(AllowedFilters::any());
    offer.negotiate_accept(accept, shape).unwrap().best().clone()
}

fn object(json: &str) -> Object {
    Object::from_json(json.to_owned()).unwrap()
}

fn encode(codec: &Codec, object: &Object, accept: &str) -> Result<Bytes> {
    codec.encoder(asked(accept, Shape::Object)).object(object)
}

fn as_protobuf(object: &Object) -> Object {
    Object::from_protobuf(encode(&unguarded(), object, PROTOBUF).unwrap()).unwrap()
}

fn text(codec: &Codec, object: &Object, parameters: &str) -> String {
    let body = encode(codec, object, &format!("{JSON};{parameters}")).unwrap();
    std::str::from_utf8(&body).unwrap().trim_end().to_owned()
}

fn filtered(json: &str, parameters: &str) -> String {
    text(&unguarded(), &object(json), parameters)
}

fn tree(json: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(json.as_ref()).unwrap()
}
