use serde_json::json;

use super::super::{ListType, Structural};
use super::{keyed_list, object, structural, with_spec};

#[test]
fn the_markers_and_the_raw_schema_are_kept() {
    let port =
        json!({"x-kubernetes-int-or-string": true, "anyOf": [{"type": "integer"}, {"type": "string"}]});
    let spec = keyed_list(json!({"name": {"type": "string", "description": "Kept."}, "port": port}));
    let schema = structural(spec.clone());
    let list = schema.root().member("spec").unwrap();
    assert_eq!((list.list_type, &list.list_map_keys[..]), (Some(ListType::Map), &["name".to_owned()][..]));
    assert!(list.items.as_ref().unwrap().properties["port"].int_or_string);
    assert_eq!(*schema.raw(), with_spec(spec));
}

#[test]
fn a_bad_schema_names_the_place() {
    let text = json!({"type": "string"});
    for (spec, place) in [
        (json!({}), "type"),
        (json!({"type": "text"}), "type"),
        (json!({"type": "array"}), "items"),
        (json!({"type": "array", "items": [text]}), "items"),
        (json!({"type": "array", "items": text, "uniqueItems": true}), "uniqueItems"),
        (json!({"type": "array", "items": object(json!({})), "x-kubernetes-list-type": "set"}), "items"),
        (
            json!({"type": "array", "items": text, "x-kubernetes-list-type": "map"}),
            "x-kubernetes-list-map-keys",
        ),
        (keyed_list(json!({"id": text})), "x-kubernetes-list-map-keys[0]"),
        (json!({"type": "string", "$ref": "#/a"}), "$ref"),
        (json!({"type": "string", "pattern": "(?=a)"}), "pattern"),
        (json!({"type": "string", "maxLength": "3"}), "maxLength"),
        (json!({"type": "string", "default": 1}), "default"),
        (json!({"type": "object", "default": {"unknown": 1}}), "default"),
        (json!({"type": "string", "oneOf": [{}, text]}), "oneOf[1].type"),
        (json!({"type": "object", "x-kubernetes-embedded-resource": true}), "properties"),
        (
            json!({"type": "object", "properties": {"a": text}, "additionalProperties": text}),
            "additionalProperties",
        ),
    ] {
        let error = Structural::parse(&with_spec(spec)).unwrap_err();
        assert_eq!(error.path().unwrap(), format!("properties.spec.{place}"), "{error}");
    }
    let labels = object(json!({"metadata": object(json!({"labels": {"type": "object"}}))}));
    assert_eq!(
        Structural::parse(&labels).unwrap_err().path().unwrap(),
        "properties.metadata.properties.labels"
    );
}
