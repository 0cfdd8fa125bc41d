use kubecodec::{Codec, Format, Limits, ListMeta, Object, Resource, Shape, Status};
use serde_json::{Value, json};

use crate::support::*;

fn item(size: usize) -> Value {
    json!({"metadata": {"name": "a", "managedFields": [{"manager": "me"}]}, "data": {"text": "x".repeat(size)}})
}

#[test]
fn the_items_of_a_typed_list_lose_managed_fields() {
    let metadata = json!({"resourceVersion": "7", "continue": "next", "remainingItemCount": 2});
    let typed =
        json!({"kind": "ConfigMapList", "apiVersion": "v1", "metadata": metadata, "items": [item(1)]});
    let untyped = json!({"metadata": metadata, "items": [item(1)]});
    for (list, shape) in [(&typed, Shape::List), (&typed, Shape::Object), (&untyped, Shape::List)] {
        let send = |format: Format| {
            reply(&config_maps(), "/", &format!("{};{OMIT}", format.media_type()), shape).value(list)
        };
        assert_eq!(value(send(Format::Json))["metadata"], metadata);
        for format in Format::all() {
            let read = Codec::new().read_list(bytes(send(format)), format).unwrap();
            assert_eq!(read.kind(), Some("ConfigMapList"));
            assert_eq!(
                read.items()[0].to_serde::<Value>().unwrap()["metadata"],
                json!({"name": "a"}),
                "{format}"
            );
        }
    }
}

#[test]
fn an_objects_own_items_are_left_alone() {
    let response = reply(&widgets(), "/", &format!("application/json;{OMIT}"), Shape::Object)
        .value(&json!({"items": [item(1)]}));
    assert_eq!(value(response)["items"], json!([item(1)]));
}

#[test]
fn the_resources_limit_holds_for_each_object_and_not_for_the_list() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(1000));
    let resource = Resource::builder("", "v1", "ConfigMap").codec(codec).build();
    let code = |shape, value: Value| reply(&resource, "/", "application/json", shape).value(&value).status();
    assert_eq!(code(Shape::List, json!({"items": vec![item(500); 10]})), 200);
    assert_eq!(code(Shape::List, json!({"items": [item(1000)]})), 500);
    assert_eq!(code(Shape::Object, item(1000)), 500);
}

#[test]
fn an_item_of_another_type_is_a_status_before_anything_is_sent() {
    let table = "application/json;as=Table;g=meta.k8s.io;v=v1";
    for foreign in [r#"{"kind":"Secret","apiVersion":"v1"}"#, r#"{"kind":"ConfigMap","apiVersion":"v2"}"#] {
        let mut items = vec![Object::from_serde(&item(1000)).unwrap(); 200];
        items.push(Object::from_json(foreign).unwrap());
        for accept in Format::all().map(Format::media_type).chain([table]) {
            let response =
                reply(&config_maps(), "/", accept, Shape::List).list(ListMeta::new("7"), items.clone());
            assert_eq!(response.status(), 500, "{accept}");
            assert!(Status::from_bytes(bytes(response)).unwrap().message().contains("items[200]"));
        }
    }
}
