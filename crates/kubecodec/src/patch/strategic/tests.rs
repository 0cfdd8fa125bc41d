use kubecodec_schema::Schema;
use serde_json::{Value, json};

use crate::object::status::Status;

fn merged(message: &str, live: Value, patch: Value) -> Result<Value, Status> {
    let schema = Schema::builtin();
    super::apply(live, patch, &schema, schema.message(message).unwrap())
}

fn pod_spec(live: Value, patch: Value) -> Result<Value, Status> {
    merged("core.v1.PodSpec", live, patch)
}

/// One element for each letter. A capital deletes.
fn named(letters: &str) -> Value {
    let element = |letter: char| match letter {
        'A'..='Z' => json!({"name": letter.to_ascii_lowercase(), "$patch": "delete"}),
        '!' => json!({"$patch": "replace"}),
        _ => json!({"name": letter}),
    };
    letters.chars().map(element).collect()
}

#[test]
fn a_deletion_inside_a_new_element_is_ordered_last() {
    let twice =
        json!([{"name": "new", "env": named("aCbc")}, {"name": "new", "$setElementOrder/env": named("bca")}]);
    let merged = pod_spec(json!({"containers": named("z")}), json!({"containers": twice})).unwrap();
    assert_eq!(merged["containers"][0]["env"], named("bcaC"));
}

#[test]
fn keyed_lists_get_upstreams_order() {
    for (live, patch, order, expected) in [
        ("abc", "d", None, "dabc"),
        ("abc", "bd", None, "abdc"),
        ("abc", "ca", None, "bca"),
        ("aba", "", None, "aab"),
        ("abac", "A", None, "bc"),
        ("abc", "Aa", None, "abc"),
        ("abc", "c!d", None, "cd"),
        ("abc", "", Some("cba"), "cba"),
        ("abc", "d", Some("ad"), "adbc"),
        ("abc", "Ad", Some("d"), "bcd"),
        ("abc", "Aed", Some("ed"), "bced"),
        ("ab", "cd", Some(""), "abdc"),
    ] {
        let mut sent = json!({"containers": named(patch)});
        order.inspect(|order| sent["$setElementOrder/containers"] = named(order));
        let result = pod_spec(json!({"containers": named(live)}), sent).unwrap();
        assert_eq!(result, json!({"containers": named(expected)}), "{live} {patch} {order:?}");
    }
}

#[test]
fn lists_of_scalars_merge_delete_and_reorder() {
    for (patch, expected) in [
        (json!({"finalizers": ["c", "a", "c"]}), json!(["c", "a", "b"])),
        (json!({"$deleteFromPrimitiveList/finalizers": ["a", "z"]}), json!(["b"])),
        (json!({"$deleteFromPrimitiveList/finalizers": "a"}), json!(["a", "b"])),
        (
            json!({"$setElementOrder/finalizers": ["b", "c", "a"], "finalizers": ["c"]}),
            json!(["b", "c", "a"]),
        ),
    ] {
        let result = merged("meta.v1.ObjectMeta", json!({"finalizers": ["a", "b"]}), patch.clone());
        assert_eq!(result.unwrap(), json!({"finalizers": expected}), "{patch}");
    }
}

#[test]
fn objects_merge_and_take_directives() {
    let live = json!({"nodeSelector": {"a": "1", "b": "2"}, "tolerations": [{"key": "a"}]});
    for (name, patch, expected) in [
        ("nodeSelector", json!({"a": null, "c": "3"}), json!({"b": "2", "c": "3"})),
        ("nodeSelector", json!({"$patch": "replace", "c": "3"}), json!({"c": "3"})),
        ("nodeSelector", json!({"$patch": "delete", "c": "3"}), json!({})),
        ("nodeSelector", json!({"$retainKeys": ["b", "c"], "c": "3"}), json!({"b": "2", "c": "3"})),
        ("nodeSelector", Value::Null, Value::Null),
        ("tolerations", json!([{"key": "b"}]), json!([{"key": "b"}])),
        ("securityContext", json!({"fsGroup": 1, "runAsUser": null}), json!({"fsGroup": 1})),
        ("securityContext", json!({"$patch": "replace", "fsGroup": 1}), Value::Null),
        ("volumes", named("Ab"), named("b")),
    ] {
        assert_eq!(pod_spec(live.clone(), json!({name: patch})).unwrap()[name], expected, "{patch}");
    }
}

#[test]
fn inlined_fields_merge_and_a_field_that_replaces_does_not() {
    let volume = |source| json!({"volumes": [{"name": "a", "emptyDir": source}]});
    let result = pod_spec(volume(json!({"medium": "Memory"})), volume(json!({"sizeLimit": "1"})));
    assert_eq!(result.unwrap(), volume(json!({"medium": "Memory", "sizeLimit": "1"})));

    let selector = |key: &str| json!({"selector": {"matchLabels": {key: ""}}});
    assert_eq!(
        merged("policy.v1.PodDisruptionBudgetSpec", selector("a"), selector("b")).unwrap(),
        selector("b")
    );
}

#[test]
fn a_bad_patch_has_upstreams_code_and_names_the_place() {
    for (patch, code, place) in [
        (json!({"$retainKeys": "containers"}), 400, "$retainKeys: "),
        (json!({"containers": [{"name": "a", "$retainKeys": []}]}), 400, "containers[0].$retainKeys: "),
        (json!({"$setElementOrder": []}), 400, "$setElementOrder: "),
        (json!({"$deleteFromPrimitiveListx/a": []}), 400, "$deleteFromPrimitiveListx/a: "),
        (json!({"volumes": [[]]}), 422, "volumes: "),
        (json!({"containers": [{"image": "a"}]}), 500, "containers[0]: "),
        (json!({"containers": [{"name": {}}]}), 500, "containers[0].name: "),
        (json!({"containers": [{"name": "a"}, null]}), 500, "containers[1]: "),
        (json!({"containers": [{"name": "a", "$patch": "merge"}]}), 500, "containers[0]: "),
        (
            json!({"containers": named("ab"), "$setElementOrder/containers": named("ba")}),
            500,
            "containers[1]: ",
        ),
        (json!({"$setElementOrder/nonesuch": []}), 500, "nonesuch: "),
    ] {
        let status = pod_spec(json!({"containers": named("ab"), "volumes": []}), patch.clone()).unwrap_err();
        assert_eq!(status.code(), code, "{patch}");
        assert!(status.message().contains(place), "{status}");
    }
}

#[test]
fn a_list_of_ten_thousand_merges_and_reverses() {
    let variables =
        |value: &'static str| (0..10_000).map(move |n| json!({"name": n.to_string(), "value": value}));
    let reversed: Value = variables("new").rev().collect();
    let patch = json!({"env": reversed, "$setElementOrder/env": reversed});
    let result = merged("core.v1.Container", json!({"env": variables("old").collect::<Value>()}), patch);
    assert_eq!(result.unwrap()["env"], reversed);
}

#[test]
fn repeats_of_one_key_merge_in_turn_up_to_a_bound() {
    let patch = json!({"containers": [{"name": "a", "image": "1"}, {"name": "a", "tty": true}]});
    let expected = json!({"containers": [{"name": "a", "image": "1", "tty": true}]});
    assert_eq!(pod_spec(json!({"containers": []}), patch).unwrap(), expected);

    let live = json!({"containers": [{"name": "a", "image": "x".repeat(1 << 20)}]});
    assert_eq!(pod_spec(live, json!({"containers": named(&"a".repeat(20))})).unwrap_err().code(), 413);
}
