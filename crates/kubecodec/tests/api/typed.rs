use kubecodec::{Object, Shape, WithoutManagedFields};
use serde::Serialize;
use serde_json::json;

use crate::support::*;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    managed_fields: Vec<u8>,
    name: &'static str,
}

#[derive(Clone, Serialize)]
struct Widget {
    metadata: Option<Metadata>,
    template: Option<Box<Widget>>,
}

#[derive(Serialize)]
struct Flattened {
    #[serde(flatten)]
    widget: Widget,
}

fn widget() -> Widget {
    let metadata = Some(Metadata { managed_fields: vec![1], name: "gear" });
    Widget { metadata: metadata.clone(), template: Some(Box::new(Widget { metadata, template: None })) }
}

#[test]
fn structs_maps_and_lists_lose_the_field_at_the_root_only() {
    let expected = json!({"metadata": {"name": "gear"}, "template": widget().template});
    assert_eq!(json!(WithoutManagedFields::object(&widget())), expected);
    assert_eq!(json!(WithoutManagedFields::object(&Flattened { widget: widget() })), expected);
    assert_eq!(json!(WithoutManagedFields::object(&json!(widget()))), expected);

    let list = json!({"items": [widget()], "metadata": {"managedFields": 1}});
    assert_eq!(
        json!(WithoutManagedFields::list(&list)),
        json!({"items": [expected], "metadata": {"managedFields": 1}})
    );
    assert_eq!(json!(WithoutManagedFields::object(&list))["items"], list["items"]);
}

#[test]
fn a_reply_trims_a_typed_value_even_if_it_is_raw_json() {
    let reply = reply(&widgets(), "/", &format!("application/json;{OMIT}"), Shape::Object);
    let raw = serde_json::value::to_raw_value(&widget()).unwrap();
    assert!(serde_json::to_string(&WithoutManagedFields::object(&raw)).is_err());
    for body in [value(reply.value(&widget())), value(reply.value(&raw))] {
        assert_eq!([&body["kind"], &body["metadata"]], [&json!("Widget"), &json!({"name": "gear"})]);
    }
}

#[test]
fn typed_values_get_gos_escapes_and_floats() {
    let object = Object::from_serde(&json!({"a": "<é\n>", "b": 2.0, "c": 1e21})).unwrap();
    assert_eq!(encode(&object, "application/json"), "{\"a\":\"\\u003cé\\n\\u003e\",\"b\":2,\"c\":1e+21}\n");
}
