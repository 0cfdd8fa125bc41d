use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use kube::CustomResourceExt;
use kubecodec_apiserver::TypedKind;
use serde_json::{Value, json};

use super::{V1, V2, fields, gear, serve, typed, v1, v2};
use crate::support::{APPLY, Client};

async fn apply(client: &Client, code: u16, path: &str, query: &str, spec: Value) -> Value {
    let (got, answer) =
        client.send_as("PATCH", &format!("{path}/a?fieldManager={query}"), APPLY, &gear(path, spec)).await;
    assert_eq!(got, code, "{answer}");
    answer
}

fn owned(gear: &Value, manager: &str) -> Value {
    let entries = gear["metadata"]["managedFields"].as_array().unwrap();
    let entry = entries.iter().find(|entry| entry["manager"] == manager);
    entry.map_or(Value::Null, |entry| entry["fieldsV1"]["f:spec"].clone())
}

#[tokio::test]
async fn managers_of_two_versions_conflict_over_a_renamed_field() {
    let client = serve(typed());
    apply(&client, 201, V1, "old", json!({"cogs": 8, "colour": "red"})).await;
    let conflict = apply(&client, 409, V2, "new", json!({"paint": {"color": "blue"}})).await;
    assert_eq!(fields(&conflict), [".spec.colour"]);
    let forced = apply(&client, 200, V2, "new&force=true", json!({"paint": {"color": "blue"}})).await;
    assert_eq!(owned(&forced, "old"), json!({"f:cogs": {}}));
    assert_eq!(owned(&forced, "new"), json!({"f:paint": {"f:color": {}}}));

    let patched = client.patch(&format!("{V2}/a"), json!({"spec": {"teeth": 9}})).await;
    assert_eq!(owned(&patched, "old"), Value::Null);
}

#[tokio::test]
async fn a_field_goes_when_its_last_manager_of_any_version_gives_it_up() {
    let client = serve(typed());
    let all = json!({"cogs": 8, "colour": "red", "spare": true, "notes": {"a": "1", "b": "2", "c": "3"}});
    apply(&client, 201, V1, "old", all).await;
    let shared = json!({"teeth": 8, "paint": {"color": "red"}, "remarks": {"b": "2"}});
    apply(&client, 200, V2, "new", shared).await;

    // It gives up the required field too, which the other still has.
    let left = apply(&client, 200, V1, "old", json!({"maker": "acme"})).await;
    assert_eq!(
        left["spec"],
        json!({"cogs": 8, "colour": "red", "spare": false, "maker": "acme", "notes": {"b": "2"}})
    );
    let left = apply(&client, 200, V2, "new", json!({"teeth": 8})).await;
    assert_eq!(left["spec"], json!({"teeth": 8, "reserve": false, "maker": "acme"}));
    assert_eq!(fields(&apply(&client, 422, V2, "new", json!({"reserve": false})).await), ["spec.teeth"]);
}

#[tokio::test]
async fn a_manager_that_changes_its_version_gives_up_what_it_leaves_out() {
    let client = serve(typed());
    let mut labelled = gear(V1, json!({"cogs": 8, "colour": "red", "spare": true, "notes": {"a": "1"}}));
    labelled["metadata"]["labels"] = json!({"shelf": "top"});
    assert_eq!(client.send_as("PATCH", "/a?fieldManager=me", APPLY, &labelled).await.0, 201);
    client.patch("/a", json!({"spec": {"maker": "acme", "notes": {"b": "2"}}})).await;

    let moved = apply(&client, 200, V2, "me", json!({"teeth": 9})).await;
    assert_eq!(moved["spec"], json!({"teeth": 9, "reserve": false, "maker": "acme", "remarks": {"b": "2"}}));
    assert_eq!((owned(&moved, "me"), moved["metadata"].get("labels")), (json!({"f:teeth": {}}), None));
    assert_eq!(fields(&apply(&client, 422, V1, "me", json!({"spare": true})).await), ["spec.cogs"]);
}

#[tokio::test]
async fn an_invalid_apply_reaches_no_conversion() {
    let client = serve(typed());
    apply(&client, 201, V2, "new", json!({"teeth": 8})).await;
    apply(&client, 200, V1, "old", json!({"maker": "acme"})).await;
    for (path, manager, spec, field) in [
        (V1, "old", json!({"colour": ""}), "spec.colour"),
        (V1, "old&force=true", json!({"cogs": 70000}), "spec.cogs"),
        (V2, "new", json!({"teeth": 13}), "spec.teeth"),
        (V2, "new", json!({"teeth": 8, "paint": {}}), "spec.paint.color"),
    ] {
        assert_eq!(fields(&apply(&client, 422, path, manager, spec).await), [field]);
    }
}

#[tokio::test]
async fn a_status_or_a_scale_leaves_the_other_versions_owners_what_it_does_not_change() {
    let client = serve(typed());
    apply(&client, 201, V1, "old", json!({"cogs": 8, "colour": "red"})).await;
    let mut status = gear(V2, json!({"teeth": 13}));
    status["status"] = json!({"turns": 1});
    let (code, turned) =
        client.send_as("PATCH", &format!("{V2}/a/status?fieldManager=motor"), APPLY, &status).await;
    assert_eq!((code, owned(&turned, "old")), (200, json!({"f:cogs": {}, "f:colour": {}})), "{turned}");

    client.patch(&format!("{V2}/a/scale"), json!({"spec": {"replicas": 9}})).await;
    assert_eq!(owned(&client.get("/a").await, "old"), json!({"f:colour": {}}));
}

#[tokio::test]
async fn a_large_map_is_given_up_in_few_conversions() {
    let conversions = Arc::new(AtomicUsize::new(0));
    let counted = conversions.clone();
    let to_v1 = move |gear: v2::Gear| {
        counted.fetch_add(1, Relaxed);
        v1::Gear::try_from(gear)
    };
    let client =
        serve(TypedKind::new().version_from_crd(&v1::Gear::crd(), |gear: v1::Gear| gear.try_into(), to_v1));
    let notes = Value::from_iter((0..2000).map(|key| (key.to_string(), "text")));
    apply(&client, 201, V1, "me", json!({"cogs": 8, "notes": notes})).await;
    apply(&client, 200, V1, "other", json!({"notes": {"1000": "text"}})).await;
    let moved = apply(&client, 200, V2, "me", json!({"teeth": 8})).await;
    assert_eq!(moved["spec"]["remarks"], json!({"1000": "text"}));
    assert!(conversions.load(Relaxed) < 400, "{conversions:?}");
}
