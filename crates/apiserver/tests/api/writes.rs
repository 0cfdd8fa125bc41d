use futures_util::future::join_all;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_create_sets_what_belongs_to_the_server() {
    let (client, mut sent) = (Client::new(), gear(""));
    sent["metadata"] = json!({"generateName": "x".repeat(70), "uid": "mine", "generation": 7});
    sent["status"] = json!({"teeth": 1});
    let created = client.expect(201, "POST", "", &sent).await;
    let metadata = &created["metadata"];
    let name = metadata["name"].as_str().unwrap();
    assert_eq!((name.len(), &name[..58]), (63, &*"x".repeat(58)));
    assert_eq!(metadata["uid"].as_str().unwrap().len(), 36);
    assert_eq!((&metadata["generation"], &metadata["namespace"]), (&json!(1), &json!("shop")));
    assert_eq!(created.get("status"), None);
    assert_eq!(client.get(&format!("/{name}")).await, created);
    assert_eq!(client.expect(409, "POST", "", &gear(name)).await["reason"], "AlreadyExists");
}

#[tokio::test]
async fn bad_metadata_is_refused_with_its_place() {
    let client = Client::new();
    for (metadata, field) in [
        (json!({}), "metadata.name"),
        (json!({"name": "../other/a"}), "metadata.name"),
        (json!({"name": "Upper"}), "metadata.name"),
        (json!({"name": "a", "labels": {"a b": "c"}}), "metadata.labels"),
        (json!({"name": "a", "ownerReferences": [{"name": "b"}]}), "metadata.ownerReferences"),
    ] {
        let mut sent = gear("");
        sent["metadata"] = metadata;
        let status = client.expect(422, "POST", "", &sent).await;
        assert!(status["details"]["causes"][0]["field"].as_str().unwrap().starts_with(field), "{status}");
    }
    assert_eq!(names(&client.get("").await), [""; 0]);
}

#[tokio::test]
async fn an_update_needs_the_present_version_and_one_that_changes_nothing_keeps_it() {
    let client = Client::new();
    let first = client.create("a").await;
    assert_eq!(client.expect(200, "PUT", "/a", &first).await, first);
    assert_eq!(client.patch("/a", json!({"spec": {"teeth": 8}})).await, first);

    let labelled = client.patch("/a", json!({"metadata": {"labels": {"b": "c"}}})).await;
    assert_ne!(version(&labelled), version(&first));
    assert_eq!(labelled["metadata"]["generation"], 1);
    assert_eq!(client.patch("/a", json!({"spec": {"teeth": 9}})).await["metadata"]["generation"], 2);
    assert_eq!(client.expect(409, "PUT", "/a", &first).await["reason"], "Conflict");
    client.expect(404, "PUT", "/b", &gear("b")).await;
    client.expect(404, "PATCH", "/b", &json!({})).await;
}

#[tokio::test]
async fn a_dry_run_stores_nothing_and_still_fails_where_the_write_would() {
    let client = Client::new();
    let stored = client.create("a").await;
    client.expect(201, "POST", "?dryRun=All", &gear("b")).await;
    client.expect(409, "POST", "?dryRun=All", &gear("a")).await;
    assert_eq!(client.patch("/a?dryRun=All", json!({"spec": {"teeth": 9}})).await["spec"]["teeth"], 9);
    client.delete("/a?dryRun=All").await;
    client.delete("?dryRun=All").await;
    assert_eq!(client.get("").await["items"], json!([stored]));
}

#[tokio::test]
async fn status_and_scale_change_only_their_part() {
    let client = Client::new();
    client.create("a").await;
    let both = |teeth| json!({"spec": {"teeth": teeth}, "status": {"teeth": teeth}});
    let parts = |gear: Value| [gear["spec"]["teeth"].clone(), gear["status"]["teeth"].clone()];
    assert_eq!(parts(client.patch("/a/status", both(1)).await), [8, 1]);
    assert_eq!(parts(client.patch("/a", both(2)).await), [2, 1]);
    let scale = client.patch("/a/scale", json!({"spec": {"replicas": 3}})).await;
    assert_eq!((&scale["kind"], &scale["status"]["replicas"]), (&json!("Scale"), &json!(1)));
    assert_eq!(client.get("/a/scale").await, scale);
    assert_eq!(parts(client.get("/a").await), [3, 1]);
    client.fail(404, "/a/other").await;
    client.expect(405, "DELETE", "/a/status", &Value::Null).await;
}

#[tokio::test]
async fn an_apply_creates_and_then_conflicts() {
    let (client, mut rival) = (Client::new(), gear("a"));
    rival["spec"]["teeth"] = json!(9);
    assert_eq!(client.send_as("PATCH", "/a?fieldManager=one", APPLY, &gear("a")).await.0, 201);
    assert_eq!(client.send_as("PATCH", "/a?fieldManager=two", APPLY, &rival).await.0, 409);
    assert_eq!(client.send_as("PATCH", "/a?fieldManager=two&force=true", APPLY, &rival).await.0, 200);
    assert_eq!(client.send_as("PATCH", "/b/status?fieldManager=one", APPLY, &gear("b")).await.0, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn patches_that_race_on_two_replicas_all_take_effect() {
    let storage = Memory::new();
    let replicas = [(); 2].map(|()| Client::over(storage.clone(), gears()));
    replicas[0].create("a").await;
    let patch = |index: usize| {
        let client = replicas[index % 2].clone();
        tokio::spawn(async move { client.patch("/a", json!({"spec": {index.to_string(): true}})).await })
    };
    assert!(join_all((0..40).map(patch)).await.iter().all(Result::is_ok));
    assert_eq!(replicas[1].get("/a").await["spec"].as_object().unwrap().len(), 41);
}

#[tokio::test]
async fn no_name_reaches_another_namespace() {
    let client = Client::new();
    client.expect(201, "POST", "/apis/example.com/v1/namespaces/vault/gears", &gear("a")).await;
    for path in ["/..%2Fvault%2Fa", "/apis/example.com/v1/namespaces/shop%2F..%2Fvault/gears/a", "/%2E%2E"] {
        for method in ["GET", "DELETE"] {
            let (code, status) = client.send(method, path, &Value::Null).await;
            assert!(matches!(code, 400 | 404), "{method} {path}: {status}");
        }
    }
    assert_eq!(names(&client.get("/apis/example.com/v1/namespaces/vau/gears").await), [""; 0]);
    assert_eq!(names(&client.get("/apis/example.com/v1/gears").await), ["a"]);
}
