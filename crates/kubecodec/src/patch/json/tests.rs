use serde_json::{Value, json};

use super::{json_patch, merge_patch};
use crate::object::status::Status;

fn patched(operations: Value) -> Result<Value, Status> {
    json_patch(json!({"a": [1, 2], "m": {"x/~": 1}}), &operations, 1000, 5)
}

#[test]
fn operations_follow_the_rfc_and_upstreams_departures() {
    for (operation, name, expected) in [
        (json!({"op": "add", "path": "/a/-", "value": 3}), "a", json!([1, 2, 3])),
        (json!({"op": "add", "path": "/a/-1", "value": 3}), "a", json!([1, 2, 3])),
        (json!({"op": "add", "path": "/a/-3", "value": 3}), "a", json!([3, 1, 2])),
        (json!({"op": "add", "path": "ignored/a/+01"}), "a", json!([1, null, 2])),
        (json!({"op": "add", "path": "/m/~2~01", "value": 2}), "m", json!({"x/~": 1, "~2~1": 2})),
        (json!({"op": "remove", "path": "/a/-1"}), "a", json!([1])),
        (json!({"op": "remove", "path": "/m/x~1~0"}), "m", json!({})),
        (json!({"op": "replace", "path": "/a/0", "value": 0}), "a", json!([0, 2])),
        (json!({"op": "replace", "path": "/new", "value": 0}), "new", json!(0)),
        (json!({"op": "replace", "path": "", "value": {"a": 1}}), "a", json!(1)),
        (json!({"op": "replace", "path": "", "value": 1}), "a", json!([1, 2])),
        (json!({"op": "move", "from": "/a/0", "path": "/a/-1"}), "a", json!([2, 1])),
        (json!({"op": "copy", "from": "/a", "path": "/a/0"}), "a", json!([[1, 2], 1, 2])),
        (json!({"op": "copy", "from": "/missing", "path": "/a/0"}), "a", json!([null, 1, 2])),
        (json!({"op": "test", "path": "/missing", "value": null}), "a", json!([1, 2])),
    ] {
        assert_eq!(patched(json!([operation])).unwrap()[name], expected, "{operation}");
    }
}

#[test]
fn a_failed_operation_is_422_and_names_its_path() {
    for (name, path) in [
        ("add", ""),
        ("add", "/a/3"),
        ("add", "/a/-4"),
        ("add", "/a/0/x"),
        ("add", "/missing/x"),
        ("remove", "/missing"),
        ("remove", "/a/-"),
        ("replace", "/a/2"),
        ("replace", "/a/99999999999999999999"),
        ("test", "/a/0"),
        ("test", "/missing"),
        ("move", "/m/inside"),
        ("rename", "/a"),
    ] {
        let status = patched(json!([{"op": name, "path": path, "from": "/m", "value": 7}])).unwrap_err();
        assert_eq!(status.code(), 422, "{name} {path}");
        assert!(status.message().contains(&format!("{path:?}")), "{status}");
    }
}

#[test]
fn a_wrong_type_is_400_and_a_missing_member_422() {
    for (patch, code) in [
        (json!({}), 400),
        (json!([1]), 400),
        (json!([{"op": "remove", "path": "/missing"}, {"op": "add", "path": 1}]), 400),
        (json!([null]), 422),
        (json!([{"op": "add"}]), 422),
        (json!([{"op": "copy", "path": "/b"}]), 422),
    ] {
        assert_eq!(patched(patch.clone()).unwrap_err().code(), code, "{patch}");
    }
}

#[test]
fn operations_copies_moves_and_depth_are_bounded() {
    let repeated = |operation: Value, count| patched(vec![operation; count].into());
    let test = json!({"op": "test", "path": "/a/0", "value": 1});
    assert!(repeated(test.clone(), 10_000).is_ok());
    assert_eq!(repeated(test, 10_001).unwrap_err().code(), 413);

    let copy = json!({"op": "copy", "from": "/a", "path": "/b"});
    assert!(repeated(copy.clone(), 200).is_ok());
    assert!(repeated(copy, 201).unwrap_err().message().contains("copies are over the limit of 1000 bytes"));
    let in_place = json!({"op": "move", "from": "/a", "path": "/a"});
    assert!(repeated(in_place, 3201).unwrap_err().message().contains("moves are over the limit"));

    let nest = json!({"op": "copy", "from": "/a", "path": "/a/0"});
    assert!(repeated(nest.clone(), 3).is_ok());
    assert!(repeated(nest, 4).unwrap_err().message().contains("nesting limit of 5"));
}

#[test]
fn a_merge_patch_drops_nulls_inside_arrays_unless_they_replace_an_object() {
    let live = json!({"gone": 1, "kept": 1, "object": {"a": 1}, "nested": {"a": 1, "b": 1}});
    let list = json!([null, {"a": null}]);
    let patch = json!({"gone": null, "object": list, "nested": {"a": null, "c": list}});
    let expected = json!({"kept": 1, "object": list, "nested": {"b": 1, "c": [null, {}]}});
    assert_eq!(merge_patch(live, &patch).unwrap(), expected);
    assert_eq!(merge_patch(json!({}), &json!([])).unwrap_err().code(), 400);
}
