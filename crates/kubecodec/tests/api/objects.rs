//! Looking into objects and copying them, in both stored forms.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use kubecodec::object::EventType;
use kubecodec::schema::{FieldSpec, Schema};
use kubecodec::{Codec, ErrorKind, Format, ListMeta, Object, Representation};
use serde_json::{Value, json};

use crate::support::{PROTOBUF, config_map, config_maps, encode, joined};

fn pod(version: &str) -> Value {
    json!({
        "kind": "Pod", "apiVersion": "v1",
        "metadata": {
            "name": "web", "resourceVersion": version, "generation": 3,
            "creationTimestamp": "1970-01-01T02:00:00+01:00", "deletionTimestamp": "1969-12-31T23:59:00Z",
            "labels": {"b": "é\"", "a": null}, "annotations": {"note": "<"}, "finalizers": ["z", "y"],
        },
        "spec": {"nodeName": "n1", "volumes": [{"name": "v", "configMap": {"name": "paint"}}]},
    })
}

fn both_forms(value: &Value) -> [Object; 2] {
    let object = Object::from_serde(value).unwrap();
    [Object::from_protobuf(encode(&object, PROTOBUF)).unwrap(), object]
}

#[test]
fn metadata_reads_the_same_in_both_forms() {
    for pod in both_forms(&pod("7")) {
        assert_eq!(json!(pod.labels()), json!({"a": "", "b": "é\""}));
        assert_eq!(pod.label("a").as_deref(), Some(""));
        assert_eq!(json!(pod.annotations()), json!({"note": "<"}));
        assert_eq!((pod.finalizers(), pod.generation()), (vec!["z".into(), "y".into()], Some(3)));
        assert_eq!(pod.creation_timestamp(), Some(SystemTime::UNIX_EPOCH + Duration::from_secs(3600)));
        assert_eq!(pod.deletion_timestamp(), Some(SystemTime::UNIX_EPOCH - Duration::from_secs(60)));
    }
    for bare in
        both_forms(&json!({"kind": "Pod", "apiVersion": "v1", "metadata": {"creationTimestamp": null}}))
    {
        assert!(bare.labels().is_empty() && bare.finalizers().is_empty());
        assert_eq!(
            (bare.generation(), bare.creation_timestamp(), bare.deletion_timestamp()),
            (None, None, None)
        );
    }
}

#[test]
fn a_field_is_found_by_its_path() {
    for pod in both_forms(&pod("7")) {
        let text = |path: &[&str]| pod.field::<String>(path).unwrap();
        assert_eq!(text(&["spec", "nodeName"]).unwrap(), "n1");
        assert_eq!(text(&["spec", "volumes", "0", "configMap", "name"]).unwrap(), "paint");
        assert_eq!(text(&["kind"]).unwrap(), "Pod");
        assert_eq!(text(&["spec", "affinity", "nodeAffinity"]), None);
        assert_eq!(text(&["spec", "volumes", "1"]), None);
        let error = pod.field::<bool>(&["spec", "nodeName"]).unwrap_err();
        assert_eq!(error.path().unwrap(), "spec.nodeName");
    }
}

#[test]
fn json_has_the_type_that_a_list_gave() {
    let list = r#"{"kind":"PodList","apiVersion":"v1","items":[{"spec":{}}]}"#;
    let list = Codec::new().read_list(list, Format::Json).unwrap();
    assert_eq!(list.items()[0].to_json().unwrap(), r#"{"kind":"Pod","apiVersion":"v1","spec":{}}"#);
    let [protobuf, _] = both_forms(&pod("7"));
    assert_eq!(protobuf.to_json().unwrap(), encode(&protobuf, "application/json").trim_ascii_end());
}

#[test]
fn a_new_version_or_metadata_changes_no_other_byte() {
    for (old, new) in both_forms(&pod("9")).into_iter().zip(both_forms(&pod("10"))) {
        let stored = |object: &Object| encode(object, old.stored_format().media_type());
        assert_eq!(stored(&old.with_resource_version("10").unwrap()), stored(&new));
        assert_eq!(stored(&old.with_metadata(&pod("10")["metadata"]).unwrap()), stored(&new));
        assert_eq!(old.resource_version().unwrap(), "9");
        let error = old.with_metadata(&json!({"labels": {"a": 1}})).unwrap_err();
        assert_eq!(error.path().unwrap(), "metadata.labels.a");
    }
    for json in
        ["{}", r#"{"metadata":null}"#, r#"{"metadata":{"resourceVersion":"1","resourceVersion":"2"}}"#]
    {
        let stamped = Object::from_json(json).unwrap().with_resource_version("3").unwrap();
        assert_eq!(stamped.to_json().unwrap(), r#"{"metadata":{"resourceVersion":"3"}}"#);
    }
    let status = Object::from_json(r#"{"kind":"Status","apiVersion":"v1"}"#).unwrap();
    assert_eq!(status.with_resource_version("3").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_detached_copy_lets_go_of_the_input() {
    for format in [Format::Json, Format::Protobuf] {
        let list = config_maps().list(ListMeta::new("7"), [config_map("paint", json!({"a": "b"}))]);
        let input =
            Bytes::from(joined(config_maps().encoder(Representation::new(format)).list(&list).unwrap()));
        let item = Codec::new().read_list(input.clone(), format).unwrap().items()[0].clone();
        let (copy, json) = (item.detached(), item.to_json().unwrap().to_vec());
        assert!(!input.is_unique());
        drop(item);
        assert!(input.is_unique());
        assert_eq!(copy.to_json().unwrap(), json);
    }
}

#[test]
fn an_item_of_another_type_is_an_error_in_every_format() {
    for other in [r#"{"kind":"Secret","apiVersion":"v1"}"#, r#"{"kind":"ConfigMap","apiVersion":"v2"}"#] {
        let items = [Object::from_json("{}").unwrap(), Object::from_json(other).unwrap()];
        let list = config_maps().list(ListMeta::new("7"), items);
        for format in Format::all() {
            let error = config_maps().encoder(Representation::new(format)).list(&list).unwrap_err();
            assert_eq!((error.kind(), error.path().unwrap().as_str()), (ErrorKind::InvalidValue, "items[1]"));
        }
    }
}

#[test]
fn a_status_or_a_pod_is_not_a_list() {
    for value in [json!({"kind": "Status", "apiVersion": "v1", "code": 410}), pod("7")] {
        for format in Format::all() {
            let body = encode(&Object::from_serde(&value).unwrap(), format.media_type());
            let error = Codec::new().read_list(body, format).unwrap_err();
            assert!(error.to_string().starts_with("expected a list, found kind"), "{format}: {error}");
        }
    }
    assert!(Codec::new().read_list(r#"{"kind":"PodList"}"#, Format::Json).unwrap().items().is_empty());
}

#[test]
fn the_codecs_schema_says_whether_field_1_is_metadata() {
    let fields = [FieldSpec::new(1, "question", "string"), FieldSpec::new(2, "answer", "int32")];
    let schema =
        Schema::builder().message("Quiz", fields).kind("example.com/v1", "Quiz", "Quiz").build().unwrap();
    let codec = Codec::new().with_schema(schema);
    let json = r#"{"kind":"Quiz","apiVersion":"example.com/v1","question":"why?","answer":42}"#;
    let encoder = codec.encoder(Representation::new(Format::Protobuf));
    let quiz = Object::from_json(json).unwrap();

    let read = codec.read_object(encoder.object(&quiz).unwrap(), Format::Protobuf).unwrap();
    assert_eq!((codec.to_json(&read).unwrap(), read.name()), (json.into(), None));

    let mut events = codec.event_reader(Format::Protobuf).unwrap();
    encoder
        .events()
        .unwrap()
        .encode(&kubecodec::Event::added(quiz))
        .unwrap()
        .for_each(|piece| events.push(piece));
    assert_eq!(codec.field(events.next_event().unwrap().unwrap().object(), &["answer"]).unwrap(), Some(42));
}

#[test]
fn an_events_other_keys_are_ignored() {
    let mut events = Codec::new().event_reader(Format::Json).unwrap();
    events.push(r#"{"type":"ADDED","object":{},"x":1}{"x":[],"object":{},"type":"DELETED"}"#);
    for expected in [EventType::Added, EventType::Deleted] {
        assert_eq!(events.next_event().unwrap().unwrap().event_type(), expected);
    }
}
