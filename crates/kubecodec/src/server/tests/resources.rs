//! The author's resources and offer.

use kubecodec_negotiation::{Offer, Shape};
use kubecodec_schema::{FieldSpec, Schema};

use super::*;
use crate::encode::{Column, ColumnType, Columns};
use crate::endpoint::resource::{Resource, ResourceBuilder};
use crate::limits::Limits;
use crate::object::ListMeta;

const MICE: &str = "/apis/a.io/v1/mice";
const MOUSE: &str = r#"{"apiVersion":"a.io/v1","kind":"Mouse","metadata":{"name":"m"},"size":3}"#;

fn mice() -> ResourceBuilder {
    let columns = Columns::from_paths([(Column::new("Size", ColumnType::Integer), ".size")]).unwrap();
    Resource::builder("a.io", "v1", "Mouse").plural("mice").columns(columns)
}

fn ask(layer: &CodecLayer, path: &str, accept: &str, answer: impl Into<Bytes>) -> Response<Bytes> {
    exchange(layer, request(Method::GET, path, &[("accept", accept)], Bytes::new()), (200, answer.into())).0
}

#[test]
fn a_list_comes_out_as_the_resource_would_write_it() {
    let mice = mice().build();
    let direct = |accept: &str| {
        let asked = request(Method::GET, MICE, &[("accept", accept)], Bytes::new());
        let reply = mice.negotiate(&asked, Shape::List).unwrap();
        let response = reply.list(ListMeta::new("7"), [Object::from_json(MOUSE).unwrap()]);
        collected(response.map(TransformedBody::new)).unwrap().into_body()
    };
    let layer = CodecLayer::new().with_resources([mice.clone()]);
    let metadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
    for accept in [TABLE, metadata, "application/yaml;as=Table;g=meta.k8s.io;v=v1", "application/cbor"] {
        assert_eq!(ask(&layer, MICE, accept, direct(JSON)).body(), &direct(accept), "{accept}");
    }
}

#[test]
fn the_columns_apply_at_the_resources_own_paths() {
    let layer = CodecLayer::new().with_resources([mice().build()]);
    let has_size = |table: &Value| table["rows"][0]["cells"][1] == 3;
    for (path, expected) in
        [("v1/mice/m", true), ("v1/mice/m/status", true), ("v1/mice/m/tail", false), ("v2/mice/m", false)]
    {
        let table = ask(&layer, &format!("/apis/a.io/{path}"), TABLE, MOUSE);
        assert_eq!(has_size(&parsed(table.body())), expected, "{path}");
    }
    let event = format!(r#"{{"type":"ADDED","object":{MOUSE}}}"#);
    assert!(has_size(&parsed(ask(&layer, &format!("{MICE}?watch=1"), TABLE, event).body())["object"]));
}

#[test]
fn the_resources_codec_gives_protobuf_and_limits() {
    let fields = [FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta"), FieldSpec::new(2, "size", "int32")];
    let schema = Schema::builder().kind("a.io/v1", "Mouse", "a.Mouse").message("a.Mouse", fields);
    let codec = Codec::new().with_schema(schema.build().unwrap());
    let codec = codec.with_limits(Limits::new().with_request_body(200));
    let layer = CodecLayer::new().with_resources([mice().codec(codec).build()]);
    let protobuf = ask(&layer, &format!("{MICE}/m"), PROTOBUF, MOUSE).into_body();
    let write = |method, content_type, body| {
        let write = request(method, &format!("{MICE}/m"), &[("content-type", content_type)], body);
        exchange(&layer, write, (200, MOUSE.into()))
    };
    assert_eq!(parsed(write(Method::PUT, PROTOBUF, protobuf).1.unwrap().body())["size"], 3);
    assert_eq!(write(Method::PUT, JSON, MOUSE.repeat(5).into()).0.status(), 413);
    assert_eq!(write(Method::PUT, "application/yaml", "kind: Rat".into()).0.status(), 400);
    assert_eq!(write(Method::DELETE, "application/yaml", "kind: DeleteOptions".into()).0.status(), 200);
}

#[test]
fn each_resource_has_its_own_offer_and_the_rest_have_the_layers() {
    let offer = Offer::new().with_formats([Format::Json, Format::Protobuf]).with_table(false);
    let layer = CodecLayer::new().with_filters(AllowedFilters::any()).with_offer(offer);
    let layer = layer.with_resources([mice().build()]);
    for (accept, of_mice, of_rats) in [
        ("application/yaml", 200, 406),
        (TABLE, 200, 406),
        ("application/json;omit=size", 406, 200),
        (PROTOBUF, 406, 406),
    ] {
        let code = |path| ask(&layer, path, accept, MOUSE).status().as_u16();
        assert_eq!(
            (code("/apis/a.io/v1/mice/m"), code("/apis/a.io/v1/rats/r")),
            (of_mice, of_rats),
            "{accept}"
        );
    }
}
