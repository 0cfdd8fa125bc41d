//! The stages of a write, one by one.

use std::sync::Arc;
use std::time::SystemTime;

use kubecodec::patch::{Context, Rules, Write, Writer};
use kubecodec::{Cause, Codec, Format, Object, Representation, Resource, Warnings};
use serde_json::{Value, json};

use crate::support::*;

fn config_maps() -> Writer {
    Resource::builtin("", "v1", "configmaps").unwrap().build().writer()
}

fn protobuf(object: &Object) -> bytes::Bytes {
    Codec::new().encoder(Representation::new(Format::Protobuf)).object(object).unwrap()
}

#[test]
fn admission_comes_between_the_stages_and_owns_nothing() {
    let writer = kites()[0].writer();
    let decoded = writer.decode(&apply("me", &kite(json!({"size": 1})))).unwrap();
    let mut proposed = writer.propose(None, &decoded, SystemTime::now()).unwrap();
    assert_eq!((proposed.old(), &proposed.object()["spec"]), (None, &json!({"size": 1})));
    proposed.object_mut()["spec"] = json!({"size": 1, "sail": {}, "unknown": 2});

    let validated = proposed.with_identity("u".into(), "x".into()).validate().unwrap();
    assert_eq!(validated.object()["spec"], json!({"size": 1, "sail": {"cloth": "silk"}}));
    let written = validated.encode().unwrap();
    let owned = written.object().field(&["metadata", "managedFields", "0", "fieldsV1"]).unwrap();
    assert_eq!(
        (owned, written.object().uid().as_deref()),
        (Some(json!({"f:spec": {"f:size": {}}})), Some("u"))
    );

    let mut renamed = writer.propose(Some(written.object()), &decoded, SystemTime::now()).unwrap();
    renamed.object_mut()["metadata"]["name"] = "blue".into();
    assert_eq!(renamed.validate().unwrap_err().code(), 400);
}

#[test]
fn a_builtin_object_comes_as_protobuf_too() {
    let written =
        config_maps().write(None, &apply("me", &config_map(json!({"a": "<"}))), SystemTime::now()).unwrap();
    assert_eq!(protobuf(written.protobuf().unwrap()), protobuf(written.object()));
}

#[test]
fn a_write_to_the_metadata_keeps_protobuf_that_the_schema_lacks() {
    const FIELD_99: &[u8] = b"\x9a\x06\x03new";
    let message = [b"\x0a\x07\x0a\x05paint", FIELD_99].concat();
    let envelope = [&b"k8s\0\x0a\x0f\x0a\x02v1\x12\x09ConfigMap\x12\x0f"[..], &message].concat();
    let live = Object::from_protobuf(envelope).unwrap();
    let write = |write: Write| config_maps().write(Some(&live), &write, SystemTime::now());

    assert_eq!(write(merge("me", json!({"data": {"a": "1"}}))).unwrap_err().code(), 500);
    let written = write(merge("me", json!({"metadata": {"finalizers": ["a.b/c"]}}))).unwrap();
    assert_eq!(written.object().finalizers(), ["a.b/c"]);
    assert!(protobuf(written.object()).windows(FIELD_99.len()).any(|bytes| bytes == FIELD_99));
    assert_eq!(written.known_part().unwrap().finalizers(), ["a.b/c"]);
}

#[test]
fn a_stale_version_gets_the_words_that_programs_match() {
    let live = object(&config_map(json!({}))).with_resource_version("8").unwrap();
    let stale = Write::update(live.with_resource_version("7").unwrap());
    assert_eq!(
        config_maps().write(Some(&live), &stale, SystemTime::now()).unwrap_err().message(),
        "Operation cannot be fulfilled on configmaps \"paint\": the object has been modified; please apply your \
         changes to the latest version and try again"
    );
}

#[test]
fn a_member_is_added_to_an_embedded_object_that_repeats_a_key() {
    let writer = Resource::builtin("apps", "v1", "controllerrevisions").unwrap().build().writer();
    let body = r#"{"apiVersion":"apps/v1","kind":"ControllerRevision","metadata":{"name":"web"},"data":{"a":1,"a":1}}"#;
    let body = Codec::new().read_object(bytes::Bytes::from_static(body.as_bytes()), Format::Json).unwrap();
    let created = writer.write(None, &Write::create(body), SystemTime::now()).unwrap();
    let patch = merge("me", json!({"data": {"b": 2}}));
    let patched = writer.write(created.protobuf(), &patch, SystemTime::now()).unwrap();
    assert_eq!(patched.object().field(&["data"]).unwrap(), Some(json!({"a": 1, "b": 2})));
}

#[test]
fn the_next_write_does_not_see_managed_fields_that_a_hook_has_set() {
    let writer = config_maps().with_admission(|new, _| {
        new["metadata"]["managedFields"] = json!([{"manager": "hook"}]);
        Ok(())
    });
    let create = Write::create(object(&config_map(json!({"a": "1"}))));
    let created = writer.write(None, &create, SystemTime::now()).unwrap();
    let patch = writer.decode(&merge("me", json!({"data": {"b": "2"}}))).unwrap();
    let proposed = writer.propose(created.protobuf(), &patch, SystemTime::now()).unwrap();
    assert_eq!(proposed.old().unwrap()["metadata"].get("managedFields"), None);
}

/// Defaults `data.home` to the namespace.
struct HomeIsNamespace;

impl Rules for HomeIsNamespace {
    fn has_defaults(&self) -> bool {
        true
    }

    fn fill_defaults(&self, object: &mut Value) -> bool {
        let namespace = object["metadata"]["namespace"].clone();
        let fills = namespace.is_string() && object["data"]["home"].is_null();
        if fills {
            object["data"]["home"] = namespace;
        }
        fills
    }

    fn prepare(&self, _: &mut Value, _: &Context<'_>) -> bool {
        false
    }

    fn validate(&self, _: &Value, _: &Context<'_>, _: &mut Warnings) -> Vec<Cause> {
        Vec::new()
    }
}

#[test]
fn a_default_follows_from_a_namespace_that_only_the_url_states() {
    let mut store = Store::new(config_maps().with_rules(Arc::new(HomeIsNamespace)));
    store.write(Write::create(object(&config_map(json!({"a": "1"})))).with_namespace("shop"));
    assert_eq!(store.value()["data"], json!({"a": "1", "home": "shop"}));
    store.write(Write::update(object(&config_map(json!({"a": "2"})))).with_namespace("shop"));
    assert_eq!(store.value()["data"], json!({"a": "2", "home": "shop"}));
}
