use serde_json::json;

use super::*;

/// The spec that `me` owns, given each entry's manager and its FieldsV1 for the spec.
fn owned(spec: &str, entries: &[(&str, Value)]) -> Result<String> {
    let entry = |(manager, fields): &(_, _)| json!({"manager": manager, "fieldsV1": {"f:spec": fields}});
    let entries: Value = entries.iter().map(entry).collect();
    let widget = object(&format!(r#"{{"metadata":{{"managedFields":{entries}}},"spec":{spec}}}"#));
    let body = encode(&unguarded(), &widget, &format!("{JSON};manager=me"))?;
    Ok(crate::format::json::compact::Value::new(body.trim_ascii())
        .get("spec")
        .map_or_else(String::new, |spec| String::from_utf8_lossy(spec.bytes()).into_owned()))
}

fn mine(spec: &str, fields: Value) -> String {
    owned(spec, &[("me", fields)]).unwrap()
}

#[test]
fn only_an_apply_configuration_lacks_uid_and_resource_version() {
    for pod in [object(POD), as_protobuf(&object(POD))] {
        let applied = text(&unguarded().with_apply_configuration(true), &pod, "manager=me");
        assert_eq!(
            applied,
            r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web"},"spec":{"nodeName":"n"}}"#
        );
        let served = tree(text(&unguarded(), &pod, "manager=nobody"));
        let metadata = json!({"name": "web", "uid": "u", "resourceVersion": "7"});
        assert_eq!(served, json!({"kind": "Pod", "apiVersion": "v1", "metadata": metadata}));
    }
}

#[test]
fn list_keys_stay_even_if_they_are_not_owned() {
    let ports = r#"[{"port":53,"protocol":"TCP","a":1},{"a":2,"b":3,"port":53,"protocol":"UDP"}]"#;
    let fields = json!({r#"k:{"protocol":"UDP","port":53}"#: {"f:a": {}}});
    assert_eq!(mine(ports, fields), r#"[{"a":2,"port":53,"protocol":"UDP"}]"#);
}

#[test]
fn a_key_without_a_field_names_the_element_without_it() {
    let ports = r#"[{"port":1,"zone":"a"},{"port":1},{}]"#;
    let entries = [
        ("me", json!({r#"k:{"port":1}"#: {}, r#"k:{"zone":""}"#: {}})),
        ("other", json!({r#"k:{"port":1,"zone":"a"}"#: {}})),
    ];
    assert_eq!(owned(ports, &entries).unwrap(), r#"[{"port":1},{}]"#);
}

#[test]
fn values_compare_by_meaning() {
    let list = r#"["\u003c",1e2,"100",{"a":1,"b":[2.0]},9007199254740993,9007199254740992,0.5,null,false]"#;
    let keys = [r#""<""#, "100", r#"{"b": [2], "a": 1}"#, "9007199254740993", "5e-1", "false"];
    let fields = keys.map(|key| (format!("v:{key}"), json!({}))).into_iter().collect();
    assert_eq!(mine(list, fields), r#"["\u003c",1e2,{"a":1,"b":[2.0]},9007199254740993,0.5,false]"#);
    assert_eq!(mine(r#"[{"\u006e":1.0},{"n":2}]"#, json!({r#"k:{"n":1}"#: {}})), r#"[{"\u006e":1.0}]"#);
}

#[test]
fn an_index_names_an_element_and_a_dot_the_container_alone() {
    assert_eq!(
        mine(r#"[1,{"a":1,"b":2},3]"#, json!({"i:1": {"f:b": {}}, "i:2": {}, "i:9": {}})),
        r#"[{"b":2},3]"#
    );
    assert_eq!(mine(r#"{"a":{"b":1},"c":2}"#, json!({"f:a": {".": {}}, "x:c": {}})), r#"{"a":{}}"#);
}

#[test]
fn a_leaf_is_whole_unless_someone_owns_a_part_of_it() {
    let spec = r#"{"selector":{"a":1},"resources":{"limits":1}}"#;
    let entries = [
        ("me", json!({"f:selector": {}})),
        ("other", json!({"f:selector": {}, "f:resources": {"f:limits": {}}})),
        ("me", json!({"f:resources": {}})),
    ];
    assert_eq!(owned(spec, &entries).unwrap(), r#"{"selector":{"a":1},"resources":{}}"#);
}

#[test]
fn the_schema_tells_what_is_atomic_and_which_keys_have_defaults() {
    let port = json!({r#"k:{"port":80,"protocol":"TCP"}"#: {"f:name": {}}});
    let fields = json!({"f:spec": {"f:selector": {}, "f:sessionAffinityConfig": {}, "f:ports": port}});
    let entry = json!({"manager": "me", "apiVersion": "v1", "fieldsV1": fields});
    let spec = |config| json!({"selector": {"a": "b"}, "sessionAffinityConfig": config, "ports": [{"name": "web", "port": 80}]});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"managedFields": [entry]},
        "spec": spec(json!({"clientIP": {"timeoutSeconds": 1}}))});
    assert_eq!(tree(filtered(&service.to_string(), "manager=me"))["spec"], spec(json!({})));
}

#[test]
fn stored_metadata_views_take_entries_of_any_version() {
    let entries = r#"[{"manager":"me","apiVersion":"v1","fieldsV1":{"f:metadata":{"f:labels":{"f:a":{}}}}}]"#;
    let metadata = format!(r#"{{"labels":{{"a":"1","b":"2"}},"managedFields":{entries}}}"#);
    let json =
        format!(r#"{{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1","metadata":{metadata}}}"#);
    assert_eq!(tree(filtered(&json, "manager=me"))["metadata"], json!({"labels": {"a": "1"}}));
}

#[test]
fn a_malformed_entry_is_an_error_for_its_own_manager_only() {
    for bad in [
        json!({"k:{": {}}),
        json!({"k:1": {}}),
        json!({"v:": {}}),
        json!({"i:x": {}}),
        json!({"a": {}}),
        json!(1),
    ] {
        let error = owned("1", &[("other", json!({})), ("me", bad.clone())]).unwrap_err();
        assert!(error.path().unwrap().starts_with("metadata.managedFields[1].fieldsV1"), "{error}");
        assert_eq!(owned("1", &[("other", bad), ("me", json!({}))]).unwrap(), "1");
    }
}
