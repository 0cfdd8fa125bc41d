use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use kubecodec::{Resource, ResourcePath};
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::{Memory, PutOptions, Storage};
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "/registry/example.com/gears/shop/a";

async fn holding(key: &str, value: impl Into<Bytes>) -> Memory {
    let storage = Memory::new();
    storage.put(key, value.into(), PutOptions::if_absent()).await.unwrap();
    storage
}

fn kind_at(path: &str) -> Kind {
    let path = ResourcePath::parse(path).unwrap();
    let without_scale = || {
        let mut definition = definition(&["v1"]);
        definition["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        Kind::from_crd(&definition).unwrap()
    };
    Resource::builtin(path.group(), path.version(), path.resource()).map_or_else(without_scale, Kind::new)
}

/// The file is never written again: it stands for what users have in their etcd.
#[tokio::test]
async fn the_values_of_layout_1_open_whole_and_can_be_updated() {
    let records: Vec<Value> = serde_json::from_str(include_str!("layout-1.json")).unwrap();
    assert_eq!(records.len(), 7);
    for record in records {
        let [key, value, path] = ["key", "value", "path"].map(|name| record[name].as_str().unwrap());
        let client = Client::over(holding(key, BASE64_STANDARD.decode(value).unwrap()).await, kind_at(path));
        let (read, mut expected) = (client.get(path).await, record["object"].clone());
        expected["metadata"]["resourceVersion"] = version(&read).into();
        assert_eq!(read, expected, "{key}");
        client.patch(path, json!({"metadata": {"labels": {"later": "yes"}}})).await;
    }
}

#[tokio::test]
async fn a_value_that_cannot_be_read_is_an_error_that_names_its_key() {
    let other_version = r#"{"apiVersion":"example.com/v9","kind":"Gear","metadata":{"name":"a"}}"#;
    for value in ["k8s:enc:aescbc:v1:key:…", "{", other_version] {
        let client = Client::over(holding(KEY, value).await, gears());
        for path in ["/a", ""] {
            assert!(client.fail(500, path).await["message"].as_str().unwrap().contains(KEY), "{value}");
        }
        client.get("/apis/example.com/v1/namespaces/other/gears").await;
    }
}

#[tokio::test]
async fn only_a_value_that_cannot_be_read_is_deleted_with_the_option_for_that() {
    let option = "ignoreStoreReadErrorWithClusterBreakingPotential";
    for value in ["k8s:enc:aescbc:v1:key:…", "{"] {
        let client = Client::over(holding(KEY, value).await, gears());
        client.create("b").await;
        client.fail(500, "").await;
        for (code, path, options) in [
            (500, "/a", json!({})),
            (422, "/a", json!({option: true, "dryRun": ["All"]})),
            (422, "", json!({option: true})),
            (422, "/b", json!({option: true})),
            (200, "/a", json!({option: true})),
            (404, &format!("/a?{option}=true"), Value::Null),
        ] {
            client.expect(code, "DELETE", path, &options).await;
        }
        assert_eq!(names(&client.get("").await), ["b"]);
    }
}

#[tokio::test]
async fn a_value_with_fields_that_the_schema_lacks_is_not_updated() {
    let mut newer = gear("a");
    (newer["metadata"]["namespace"], newer["later"]) = (json!("shop"), json!("kept"));
    let client = Client::over(holding(KEY, newer.to_string()).await, gears());
    let status = client.expect(500, "PATCH", "/a", &json!({"spec": {"teeth": 9}})).await;
    assert!(status["message"].as_str().unwrap().contains("later"), "{status}");
    client.delete("/a").await;
}
