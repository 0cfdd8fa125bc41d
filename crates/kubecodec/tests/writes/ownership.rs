use kubecodec::Resource;
use kubecodec::patch::Write;
use serde_json::json;

use crate::support::*;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[test]
fn a_write_that_changes_nothing_changes_no_time() {
    // The server undoes the empty list, so the apply itself does see a change.
    let mut configuration = config_map(json!({"a": "1"}));
    configuration["metadata"]["finalizers"] = json!([]);
    let mut store = Store::of_config_maps();
    store.write(apply("first", &configuration));
    store.write(apply("second", &config_map(json!({"b": "1"}))));
    let before = store.value();
    assert!(!store.write(apply("first", &configuration)));
    assert!(!store.write(Write::update(object(&config_map(json!({"a": "1", "b": "1"}))))));
    assert_eq!(store.value(), before);
}

#[test]
fn the_oldest_updates_are_merged() {
    let mut store = Store::of_config_maps();
    store.write(apply("applier", &config_map(json!({"a": "1"}))));
    for number in 10..23 {
        store.write(merge(&format!("m{number}"), json!({"data": {number.to_string(): ""}})));
    }
    assert_eq!(store.managers()[..3], ["applier", "ancient-changes", "m14"]);
    assert_eq!(store.managers().len(), 11);
    let merged = json!({"f:data": {"f:10": {}, "f:11": {}, "f:12": {}, "f:13": {}}});
    assert_eq!(store.value()["metadata"]["managedFields"][1]["fieldsV1"], merged);
}

#[test]
fn erased_entries_come_back_with_an_apply() {
    let mut store = Store::of_config_maps();
    store.write(Write::create(object(&config_map(json!({"a": "1"})))));
    assert_eq!(store.managers(), ["unknown"]);
    store.write(merge("me", json!({"metadata": {"managedFields": []}})));
    store.write(merge("me", json!({"data": {"b": "1"}})));
    assert!(store.managers().is_empty());
    store.assert_refuses(
        apply("me", &config_map(json!({"b": "2"}))),
        409,
        r#""before-first-apply" using v1: .data.b"#,
    );
}

#[test]
fn kubectl_takes_over_what_it_applied_on_the_client_side() {
    let mut created = config_map(json!({"a": "1", "b": "1"}));
    created["metadata"]["annotations"] = json!({LAST_APPLIED: created.to_string()});
    let mut store = Store::of_config_maps();
    store.write(Write::create(object(&created)).with_manager("kubectl-client-side-apply"));
    store.write(merge("editor", json!({"data": {"b": "2"}})));
    store.assert_refuses(apply("kubectl", &config_map(json!({"a": "3", "b": "3"}))), 409, "1 conflict");

    let configuration = config_map(json!({"a": "3"}));
    store.assert_refuses(apply("helm", &configuration), 409, ".data.a");
    store.write(apply("kubectl", &configuration));
    let expected = r#"{"apiVersion":"v1","data":{"a":"3"},"kind":"ConfigMap","metadata":{"name":"paint"}}"#;
    assert_eq!(store.value()["metadata"]["annotations"][LAST_APPLIED], format!("{expected}\n"));

    let room = (256 << 10) - LAST_APPLIED.len() - expected.len();
    for (length, fits) in [(room, true), (room + 1, false)] {
        store.write(apply("kubectl", &config_map(json!({"a": "x".repeat(length)}))));
        assert_eq!(store.value()["metadata"]["annotations"][LAST_APPLIED].is_string(), fits);
    }
}

#[test]
fn whoever_owned_a_part_of_what_became_atomic_owns_it_all() {
    let mut store = Store::new(Resource::builder("example.com", "v1", "Kite").build().writer());
    store.write(apply("first", &kite(json!({"frame": {"a": "1"}}))));
    store.writer = kites()[0].writer();
    store.assert_refuses(
        apply("second", &kite(json!({"frame": {"a": "1", "b": "2"}}))),
        409,
        ": .spec.frame",
    );
}

#[test]
fn an_empty_list_in_an_atomic_value_counts_as_a_change() {
    let ingress = |tls| object(&json!({"metadata": {"name": "a"}, "spec": {"tls": [tls]}}));
    let mut store =
        Store::new(Resource::builtin("networking.k8s.io", "v1", "ingresses").unwrap().build().writer());
    store.write(Write::create(ingress(json!({"secretName": "a"}))).with_manager("first"));
    store.write(Write::update(ingress(json!({"secretName": "a", "hosts": []}))).with_manager("second"));
    assert_eq!(store.managers(), ["second"]);
    assert_eq!(store.value()["spec"]["tls"], json!([{"secretName": "a"}]));
}

#[tokio::test]
async fn a_request_gives_the_manager_the_place_and_the_warnings() {
    let resource = Resource::builtin("", "v1", "configmaps").unwrap().build();
    let request =
        http::Request::post("/api/v1/namespaces/shop/configmaps").header("user-agent", "painter/1.0 (linux)");
    let request = request
        .header("content-type", "application/yaml")
        .body(String::from("{metadata: {name: a}, data: {b: c}, hue: red}"));
    let (head, body) = request.unwrap().into_parts();
    let mut store = Store::new(resource.writer());
    let written = store.try_write(resource.receive(&head, body).await.unwrap().write().unwrap()).unwrap();
    assert_eq!(written.object().namespace().unwrap(), "shop");
    assert_eq!(written.warnings().collect::<Vec<_>>(), [r#"unknown field "hue""#]);
    assert_eq!(store.managers(), ["painter"]);
}
