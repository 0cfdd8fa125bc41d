//! Protobuf against prost, and to JSON and back.

use std::collections::BTreeMap;

use kubecodec::object::Document;
use kubecodec::{Format, Object};
use prost::Message;

use crate::encode::{self, codec};
use crate::tree;

#[derive(Message)]
struct Envelope {
    #[prost(bytes, tag = "2")]
    raw: Vec<u8>,
}

#[derive(Message)]
struct AnyObject {
    #[prost(message, tag = "1")]
    metadata: Option<ObjectMeta>,
}

#[derive(Message)]
struct ObjectMeta {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "3")]
    namespace: String,
    #[prost(string, tag = "6")]
    resource_version: String,
    #[prost(btree_map = "string, string", tag = "11")]
    labels: BTreeMap<String, String>,
}

pub fn check(input: &[u8]) {
    let Ok((Format::Protobuf, documents)) = codec().read_file(input.to_vec()) else { return };
    for document in &documents {
        encode::check_a_representation(document, input.len());
        let Ok(json) = encode::plain(document, Format::Json) else { continue };
        tree::assert_well_formed(&json);
        if let Document::Object(object) = document {
            compare_metadata(input, object, &json);
        }
        check_there_and_back(document, json);
    }
}

fn compare_metadata(input: &[u8], object: &Object, json: &[u8]) -> Option<()> {
    // These two hold a ListMeta.
    object.kind().filter(|&kind| kind != "Status" && !kind.ends_with("List"))?;
    let envelope = Envelope::decode(input.strip_prefix(b"k8s\0")?).ok()?;
    let expected = AnyObject::decode(&envelope.raw[..]).ok()?.metadata?;
    let converted = Object::from_json(json.to_vec()).unwrap();
    tree::parse(json)?.get("metadata")?;
    for object in [object, &converted] {
        assert_eq!(object.name().unwrap_or_default(), expected.name);
        assert_eq!(object.namespace().unwrap_or_default(), expected.namespace);
        assert_eq!(object.resource_version().unwrap_or_default(), expected.resource_version);
        for (key, value) in &expected.labels {
            assert_eq!(object.label(key).as_deref(), Some(&**value));
        }
    }
    Some(())
}

/// The first trip may fill in fields that the sender left out. A second must change nothing.
fn check_there_and_back(document: &Document, json: Vec<u8>) {
    let trip = |json: Vec<u8>| {
        let read = encode::read_like(document, json, Format::Json).unwrap();
        let protobuf = encode::plain(&read, Format::Protobuf)?;
        encode::plain(&encode::read_like(document, protobuf, Format::Protobuf).unwrap(), Format::Json)
    };
    // Protobuf holds times that RFC 3339 does not.
    let Ok(once) = trip(json) else { return };
    let twice = trip(once.clone()).unwrap();
    assert_eq!(String::from_utf8_lossy(&twice), String::from_utf8_lossy(&once));
}
