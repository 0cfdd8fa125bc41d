use serde_json::{Value, json};

use crate::support::*;
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::Memory;

#[tokio::test]
async fn preconditions_are_checked() {
    let client = Client::new();
    let stored = client.create("a").await;
    for wrong in [json!({"uid": "other"}), json!({"resourceVersion": "1"})] {
        client.expect(409, "DELETE", "/a", &json!({"preconditions": wrong})).await;
    }
    let uid = &stored["metadata"]["uid"];
    let right = json!({"preconditions": {"uid": uid, "resourceVersion": version(&stored)}});
    let status = client.expect(200, "DELETE", "/a", &right).await;
    assert_eq!((&status["status"], &status["details"]["uid"]), (&json!("Success"), uid));
    client.expect(404, "DELETE", "/a", &Value::Null).await;
}

#[tokio::test]
async fn a_finalizer_holds_an_object_until_it_is_taken_away() {
    let client = Client::new();
    client.create("a").await;
    let finalizers = |names: Value| json!({"metadata": {"finalizers": names}});
    let held = client.patch("/a", finalizers(json!(["example.com/hold"]))).await;
    let mut watch = client.watch(&format!("resourceVersion={}", version(&held))).await;

    let marked = client.delete("/a").await;
    assert!(marked["metadata"]["deletionTimestamp"].is_string());
    assert_eq!(marked["metadata"]["generation"], 2);
    assert_eq!(client.delete("/a").await, marked);
    client.expect(422, "PATCH", "/a", &finalizers(json!(["example.com/hold", "example.com/late"]))).await;
    client.patch("/a", finalizers(Value::Null)).await;
    client.fail(404, "/a").await;
    watch.expect(&["MODIFIED a", "DELETED a"]).await;
}

#[tokio::test]
async fn each_propagation_policy_has_its_finalizer() {
    let client = Client::new();
    client.create("a").await;
    for (policy, finalizer) in [("Foreground", "foregroundDeletion"), ("Orphan", "orphan")] {
        let marked = client.delete(&format!("/a?propagationPolicy={policy}")).await;
        assert_eq!(marked["metadata"]["finalizers"], json!([finalizer]));
    }
    client.delete("/a?propagationPolicy=Background").await;
    client.fail(404, "/a").await;
}

#[tokio::test]
async fn a_collection_is_deleted_by_selector_in_one_namespace() {
    let client = Client::new();
    for name in ["a", "b", "c"] {
        client.create(name).await;
    }
    assert_eq!(names(&client.delete("?fieldSelector=metadata.name%21%3Db").await), ["a", "c"]);
    client.expect(405, "DELETE", "/apis/example.com/v1/gears", &Value::Null).await;
    assert_eq!(names(&client.get("").await), ["b"]);
}

#[tokio::test]
async fn what_a_delete_hook_changes_is_validated() {
    let kind = gears().admit_delete(|gear, _| {
        let name = gear["metadata"]["name"].as_str().unwrap();
        gear["metadata"]["finalizers"] = json!([format!("example.com/{name}")]);
        gear["unknown"] = true.into();
        Ok(())
    });
    let client = Client::over(Memory::new(), kind);
    let too_long = "a".repeat(64);
    client.create(&too_long).await;
    client.expect(422, "DELETE", &format!("/{too_long}"), &Value::Null).await;

    client.create("a").await;
    let held = client.delete("/a").await;
    assert_eq!(
        (&held["metadata"]["finalizers"][0], &held["unknown"]),
        (&json!("example.com/a"), &Value::Null)
    );
}

#[tokio::test]
async fn an_object_with_a_field_that_the_schema_lacks_keeps_it_until_it_goes() {
    let storage = Memory::new();
    let mut newer = definition(&["v1"]);
    newer["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["hue"] =
        json!({"type": "string"});
    let newer = Client::over(storage.clone(), Kind::from_crd(&newer).unwrap());
    let older = Client::over(storage, gears());
    let mut sent = gear("a");
    sent["hue"] = "teal".into();
    sent["metadata"]["finalizers"] = json!(["example.com/oil"]);
    newer.expect(201, "POST", "", &sent).await;

    older.expect(500, "PATCH", "/a", &json!({"spec": {"teeth": 9}})).await;
    older.patch("/a", json!({"metadata": {"labels": {"size": "small"}}})).await;
    older.delete("/a").await;
    let kept = newer.get("/a").await;
    assert_eq!((&kept["hue"], &kept["metadata"]["labels"]["size"]), (&json!("teal"), &json!("small")));
    assert!(kept["metadata"]["deletionTimestamp"].is_string());
    older.patch("/a", json!({"metadata": {"finalizers": null}})).await;
    newer.fail(404, "/a").await;
}
