use kubecodec::Object;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::Write;
use serde_json::{Value, json};

use crate::support::*;

fn with_kite() -> Store {
    let mut store = Store::of_kites();
    store.write(apply("first", &kite(json!({"size": 1, "extra": {"a": "x".repeat(1000)}}))));
    store
}

fn json_patch(operations: Value) -> Write {
    Write::patch(PatchType::Json, operations.to_string())
}

#[test]
fn an_apply_that_does_not_fit_names_the_place() {
    for (spec, mention) in [
        (json!({"size": "big"}), ".spec.size: expected a number, found a string"),
        (json!({"hue": "red"}), ".spec.hue: field not declared in schema"),
        (json!({"tags": ["a", "a"]}), r#".spec.tags: duplicate entries for key [="a"]"#),
        (json!({"lines": [{"id": 1}, {"id": 1, "side": "left"}]}), r#"key [id=1,side="left"]"#),
        (json!({"lines": [{"id": 1, "knots": [null]}]}), r#".spec.lines[id=1,side="left"].knots[0]: "#),
        (json!({"lines": [7]}), ".spec.lines[0]: "),
    ] {
        with_kite().assert_refuses(apply("me", &kite(spec)), 500, mention);
    }
}

#[test]
fn a_bad_request_has_kube_apiservers_code() {
    let mut store = with_kite();
    store.assert_refuses(Write::patch(PatchType::Merge, r#"{"spec":"#), 400, "error decoding patch");
    store.assert_refuses(merge("me", json!([])), 400, "expected an object");
    store.assert_refuses(apply("me", &config_map(json!({}))), 400, "apiVersion");
    store.assert_refuses(apply("me", &store.value()), 400, "managedFields");
    store.assert_refuses(merge("me", json!({"metadata": {"name": "blue"}})), 400, "metadata.name");
    store.assert_refuses(merge("me", json!({})).with_subresource("status"), 404, "kites/status");
    store.assert_refuses(Write::create(object(&kite(json!({})))), 409, "already exists");
    store.assert_refuses(Write::patch(PatchType::Strategic, "{}"), 415, "unknown format");
    store.assert_refuses(apply("", &kite(json!({}))), 422, "fieldManager");
    store.assert_refuses(merge("me", json!({})).with_force(true), 422, "force");
    store.assert_refuses(merge("me", json!({"metadata": {"labels": {"a": 1}}})), 422, "metadata.labels");
    store.assert_refuses(merge("me", json!({"spec": {"hue": 1}})).with_strict(true), 422, "spec.hue");
    store.assert_refuses(
        merge("me", json!({"metadata": {"annotations": {Object::WRITE_GUARD: "true"}}})),
        422,
        "filter",
    );
    store.assert_refuses(
        json_patch(json!([{"op": "test", "path": "/spec/size", "value": 2}])),
        422,
        "/spec/size",
    );
    store.assert_refuses(json_patch(json!([{"op": "replace", "path": "", "value": []}])), 422, "");
    Store::of_kites().assert_refuses(merge("me", json!({})).with_name("red"), 404, "red");
}

#[test]
fn operations_and_copies_are_bounded() {
    let test = json!({"op": "test", "path": "/spec/size", "value": 1});
    assert!(!with_kite().write(json_patch(vec![test.clone(); 10_000].into())));
    with_kite().assert_refuses(json_patch(vec![test; 10_001].into()), 413, "10000");
    let double = |index| json!({"op": "copy", "from": "/spec/extra", "path": format!("/spec/extra/{index}")});
    with_kite().assert_refuses(json_patch((0..40).map(double).collect()), 422, "limit");
}

#[test]
fn depth_is_bounded_so_that_a_small_stack_is_enough() {
    let test = || {
        let deep = |depth, core| {
            let extra = [r#"{"a":"#.repeat(depth), core, "}".repeat(depth)].concat();
            kite(json!({"extra": 0})).to_string().replace(":0", &format!(":{extra}"))
        };
        let applied = |depth, core: &str| {
            Write::patch(PatchType::ApplyYaml, deep(depth, core.to_owned())).with_manager("me")
        };
        let mut store = Store::of_kites();
        assert!(store.write(applied(248, "1")));
        assert!(store.write(Write::patch(PatchType::Merge, deep(248, "2".into()))));
        store.assert_refuses(applied(248, "3"), 409, "conflict");
        assert!(store.write(applied(200, "{}")));
        // managedFields are four levels deeper than what they describe.
        store.assert_refuses(applied(253, "1").with_force(true), 413, "nesting limit");
        store.assert_refuses(applied(9_000, "1"), 400, "nesting limit");
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn broken_entries_fail_an_apply_and_are_erased_by_an_update() {
    for (name, broken) in
        [("operation", json!("Patch")), ("fieldsV1", json!({"size": {}})), ("fieldsType", json!(null))]
    {
        let mut store = with_kite();
        let mut live = store.value();
        live["metadata"]["managedFields"][0][name] = broken;
        store.live = Some(object(&live));
        store.assert_refuses(
            apply("me", &kite(json!({}))),
            500,
            &format!("metadata.managedFields[0].{name}"),
        );
        assert!(store.write(merge("me", json!({}))));
        assert!(store.managers().is_empty());
    }
}

#[test]
fn a_live_field_that_the_schema_lacks_is_not_lost() {
    let (mut store, mut live) = (Store::of_config_maps(), config_map(json!({})));
    live["later"] = true.into();
    store.live = Some(object(&live));
    store.assert_refuses(merge("me", json!({"data": {"a": "b"}})), 500, "later");
}
