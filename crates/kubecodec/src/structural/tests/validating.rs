use serde_json::{Value, json};

use super::super::{ScalePaths, Structural};
use super::{embedded, keyed_list, object, structural};
use crate::object::status::Cause;

fn fields(causes: &[Cause]) -> Vec<&str> {
    causes.iter().map(Cause::field).collect()
}

fn created(schema: Value, spec: Value) -> Vec<Cause> {
    structural(schema).validate(&json!({"spec": spec}), None)
}

#[test]
fn each_rule_passes_one_value_and_refuses_another() {
    let numbers = json!({"type": "integer"});
    let set = json!({"type": "array", "items": numbers, "x-kubernetes-list-type": "set"});
    for (schema, good, bad, reason, ending) in [
        (numbers.clone(), json!(2.0), json!(1.5), "TypeInvalid", r#"of type integer: "number""#),
        (
            json!({"x-kubernetes-int-or-string": true}),
            json!("1"),
            json!(true),
            "TypeInvalid",
            r#"integer,string: "boolean""#,
        ),
        (
            json!({"type": "string", "format": "date"}),
            json!("2024-02-29"),
            json!("2023-02-29"),
            "TypeInvalid",
            r#"date: "2023-02-29""#,
        ),
        (
            json!({"type": "string", "enum": ["a", "b"]}),
            json!("b"),
            json!("\n"),
            "NotSupported",
            r#""\n": supported values: "a", "b""#,
        ),
        (json!({"type": "string", "maxLength": 1}), json!("é"), json!("ab"), "TooLong", "more than 1 byte"),
        (
            json!({"type": "string", "minLength": 2}),
            json!("ab"),
            json!("é"),
            "Invalid",
            "at least 2 chars long",
        ),
        (json!({"type": "string", "pattern": "b"}), json!("abc"), json!("a"), "Invalid", "should match 'b'"),
        (
            json!({"type": "number", "maximum": 1e6}),
            json!(1e6),
            json!(1e7),
            "Invalid",
            "less than or equal to 1e+06",
        ),
        (
            json!({"type": "integer", "minimum": 1, "exclusiveMinimum": true}),
            json!(2),
            json!(1),
            "Invalid",
            "greater than 1",
        ),
        (
            json!({"type": "number", "multipleOf": 0.1}),
            json!(0.3),
            json!(0.35),
            "Invalid",
            "a multiple of 0.1",
        ),
        (
            json!({"type": "array", "items": numbers, "maxItems": 1}),
            json!([1]),
            json!([1, 2]),
            "TooMany",
            "2: must have at most 1 item",
        ),
        (
            json!({"type": "object", "minProperties": 1}),
            json!({"a": 1}),
            json!({}),
            "Invalid",
            "at least 1 properties",
        ),
        (
            json!({"type": "object", "required": ["a"]}),
            json!({"a": 1}),
            json!({}),
            "Required",
            "spec.a: Required value",
        ),
        (json!({"type": "integer", "not": {"enum": [1]}}), json!(2), json!(1), "Invalid", "the schema (not)"),
        (set, json!([1, 2]), json!([1, 1, 1]), "Duplicate", "spec[1]: Duplicate value: 1"),
        (
            keyed_list(json!({"name": numbers})),
            json!([{"name": 1}]),
            json!([{"name": 1}, {"name": 1}]),
            "Duplicate",
            r#"{"name":1}"#,
        ),
    ] {
        assert_eq!(created(schema.clone(), good), [], "{schema}");
        let [cause] = &created(schema.clone(), bad)[..] else { panic!("not one cause for {schema}") };
        assert_eq!(cause.reason(), format!("FieldValue{reason}"));
        assert!(cause.to_string().ends_with(ending), "{cause}");
    }
}

#[test]
fn of_alternatives_that_all_fail_the_closest_is_reported() {
    let mut schema = object(json!({"a": {"type": "integer"}, "b": {"type": "integer"}}));
    schema["oneOf"] = json!([{"required": ["b"]}, {"properties": {"a": {"minimum": 5}}}]);
    assert_eq!(fields(&created(schema.clone(), json!({"a": 1}))), ["<nil>", "spec.a"]);
    assert_eq!(created(schema.clone(), json!({"a": 5})), []);
    assert!(created(schema, json!({"a": 5, "b": 1}))[0].message().ends_with("Found 2 valid alternatives"));
}

#[test]
fn an_update_may_keep_what_is_invalid_but_not_change_it() {
    let small = json!({"type": "integer", "maximum": 1});
    let keyed = keyed_list(json!({"name": {"type": "string"}, "n": small}));
    let schema =
        structural(object(json!({"n": small, "keyed": keyed, "plain": {"type": "array", "items": small}})));
    let old = json!({"spec": {"n": 5, "keyed": [{"name": "a", "n": 5}], "plain": [5]}});
    for (name, value, expected) in [
        ("n", json!(1), &[][..]),
        ("n", json!(6), &["spec.n"]),
        ("keyed", json!([{"name": "b"}, {"name": "a", "n": 5}]), &[]),
        ("keyed", json!([{"name": "b", "n": 5}]), &["spec.keyed[0].n"]),
        ("plain", json!([5, 1]), &["spec.plain[0]"]),
    ] {
        let mut new = old.clone();
        new["spec"][name] = value;
        assert_eq!(fields(&schema.validate(&new, Some(&old))), expected, "{new}");
    }
}

#[test]
fn a_write_to_status_checks_the_status_alone() {
    let part = object(json!({"replicas": {"type": "integer", "maximum": 1}}));
    let paths = ScalePaths {
        spec_replicas: ".spec.replicas".into(),
        status_replicas: ".status.replicas".into(),
        label_selector: None,
    };
    let schema =
        Structural::parse(&object(json!({"spec": part, "status": part}))).unwrap().with_scale(Some(paths));
    let with = |replicas: i64| json!({"spec": {"replicas": replicas}, "status": {"replicas": replicas}});
    assert_eq!(fields(&schema.validate_status(&with(2), None)), ["status.replicas"]);
    assert_eq!(fields(&schema.validate_status(&with(-1), None)), [".status.replicas"]);
    assert_eq!(fields(&schema.validate(&with(-1), None)), [".spec.replicas", ".status.replicas"]);
}

#[test]
fn an_embedded_resource_needs_a_type_and_valid_metadata() {
    assert_eq!(created(embedded(), json!({"apiVersion": "v1", "kind": "Pod"})), []);
    let causes =
        created(embedded(), json!({"kind": "a b", "metadata": {"name": "a/b", "labels": {"-": ""}}}));
    assert_eq!(
        fields(&causes),
        ["spec.apiVersion", "spec.kind", "spec.metadata.name", "spec.metadata.labels"]
    );
}

#[test]
fn defaults_repeats_and_embedded_resources_are_found_at_any_depth() {
    let set = json!({"type": "array", "items": {"type": "integer"}, "x-kubernetes-list-type": "set"});
    let inner = object(json!({"n": {"type": "integer", "default": 1}, "set": set, "pod": embedded()}));
    let schema =
        structural(json!({"type": "array", "items": {"type": "object", "additionalProperties": inner}}));
    let mut sent = json!({"spec": [{"k": {"set": [1, 1], "pod": {"apiVersion": "v1"}}}]});
    schema.apply_defaults(&mut sent, &crate::limits::Limits::new()).unwrap();
    assert_eq!(sent["spec"][0]["k"]["n"], 1);
    assert_eq!(fields(&schema.validate(&sent, None)), ["spec[0][k].pod.kind", "spec[0][k].set[1]"]);
    sent["spec"][0]["k"]["pod"]["kind"] = json!(1);
    assert_eq!(schema.drop_malformed(&mut sent), ["spec[0].k.pod.kind"]);
}

#[test]
fn causes_are_bounded() {
    let schema = json!({"type": "array", "items": {"type": "string"}});
    assert_eq!(created(schema, vec![1; 5000].into()).len(), 1000);
}
