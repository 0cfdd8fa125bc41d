use serde_json::{Value, json};

use super::{embedded, object, structural};
use crate::limits::Limits;

/// The spec after pruning and defaulting, and the unknown fields.
fn received(schema: Value, spec: Value) -> (Value, Vec<String>) {
    let (schema, mut sent) = (structural(schema), json!({"kind": "A", "metadata": {"x": 1}, "spec": spec}));
    let unknown = schema.prune(&mut sent).unwrap();
    schema.apply_defaults(&mut sent, &Limits::new()).unwrap();
    assert_eq!((&sent["kind"], &sent["metadata"]), (&json!("A"), &json!({"x": 1})));
    (sent["spec"].take(), unknown)
}

#[test]
fn unknown_fields_go_unless_they_are_preserved() {
    let closed = json!({"type": "object"});
    let schema = object(json!({
        "list": {"type": "array", "items": closed},
        "open": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"closed": closed}},
        "map": {"type": "object", "additionalProperties": true},
    }));
    let sent = json!({"z": 1, "list": [{}, {"a": 1}], "open": {"a": {"b": null}, "closed": {"a": 1}}, "map": {"k": {"a": 1}}});
    let (kept, unknown) = received(schema, sent);
    assert_eq!(kept, json!({"list": [{}, {}], "open": {"a": {"b": null}, "closed": {}}, "map": {"k": {}}}));
    assert_eq!(unknown, ["spec.list[1].a", "spec.map.k.a", "spec.open.closed.a", "spec.z"]);
}

#[test]
fn a_null_is_kept_defaulted_or_dropped() {
    let defaulted = json!({"type": "integer", "default": 1});
    let schema = object(json!({
        "nullable": {"type": "integer", "default": 1, "nullable": true},
        "defaulted": defaulted,
        "plain": {"type": "integer"},
        "list": {"type": "array", "items": defaulted},
        "nested": {"type": "object", "default": {}, "properties": {"a": defaulted}},
        "absent": object(json!({"a": defaulted})),
    }));
    let sent = json!({"nullable": null, "defaulted": null, "plain": null, "list": [null, 2]});
    let expected = json!({"nullable": null, "defaulted": 1, "list": [1, 2], "nested": {"a": 1}});
    assert_eq!(received(schema, sent), (expected, vec![]));
}

#[test]
fn embedded_metadata_is_read_as_object_meta() {
    let sent = json!({"kind": "A", "data": 1, "metadata": {"name": "a", "labels": {}, "hue": 1, "creationTimestamp": null}});
    let expected = json!({"kind": "A", "data": 1, "metadata": {"name": "a"}});
    assert_eq!(received(embedded(), sent), (expected, vec!["spec.metadata.hue".to_owned()]));
    for (spec, path) in
        [(json!({"kind": 1}), "spec.kind"), (json!({"metadata": {"name": 1}}), "spec.metadata.name")]
    {
        let error = structural(embedded()).prune(&mut json!({"spec": spec})).unwrap_err();
        assert_eq!(error.path().unwrap(), path);
    }
}

#[test]
fn growth_by_defaults_is_bounded() {
    let items = object(json!({"a": {"type": "string", "default": "x".repeat(97)}}));
    let schema = structural(json!({"type": "array", "items": items}));
    let fits = |count| {
        schema.apply_defaults(
            &mut json!({"spec": vec![json!({}); count]}),
            &Limits::new().with_object_size(1000),
        )
    };
    assert!(fits(10).is_ok() && fits(11).is_err());
}
