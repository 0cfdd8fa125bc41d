use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::*;

async fn five(storage: Memory) -> Client {
    let client = Client::over(storage, gears());
    for name in ["e", "d", "c", "b", "a"] {
        client.create(name).await;
    }
    client
}

fn next(page: &Value) -> String {
    format!("?limit=2&continue={}", page["metadata"]["continue"].as_str().unwrap())
}

#[tokio::test]
async fn pages_show_one_snapshot() {
    let client = five(Memory::new()).await;
    let first = client.get("?limit=2").await;
    assert_eq!((names(&first), &first["metadata"]["remainingItemCount"]), (vec!["a", "b"], &json!(3)));
    client.delete("/c").await;
    client.create("cc").await;
    let second = client.get(&next(&first)).await;
    let third = client.get(&next(&second)).await;
    assert_eq!([names(&second), names(&third)], [vec!["c", "d"], vec!["e"]]);
    assert_eq!([version(&second), version(&third)], [version(&first); 2]);
    assert_eq!(third["metadata"]["continue"].as_str().unwrap_or_default(), "");
}

#[tokio::test]
async fn a_page_with_a_selector_is_filled() {
    let client = five(Memory::new()).await;
    for path in ["/a", "/d", "/e"] {
        client.patch(path, json!({"metadata": {"labels": {"shelf": "top"}}})).await;
    }
    let first = client.get("?limit=2&labelSelector=shelf").await;
    assert_eq!(names(&first), ["a", "d"]);
    assert_eq!(names(&client.get(&(next(&first) + "&labelSelector=shelf")).await), ["e"]);
}

#[tokio::test]
async fn an_expired_token_comes_back_as_one_for_the_present() {
    let client = five(Memory::new().with_history_limit(2)).await;
    let first = client.get("?limit=2").await;
    for name in ["bb", "f", "g"] {
        client.create(name).await;
    }
    // Until the cache has seen the writes, it can still answer for the old revision.
    client.get("").await;
    let status = client.fail(410, &next(&first)).await;
    assert_eq!(names(&client.get(&next(&status)).await), ["bb", "c"]);
}

#[tokio::test]
async fn a_token_stays_within_the_namespace() {
    let client = five(Memory::new()).await;
    client.expect(201, "POST", "/apis/example.com/v1/namespaces/vault/gears", &gear("secret")).await;
    let token = |start| json!({"v": "meta.k8s.io/v1", "rv": -1, "start": start}).to_string();
    let query = |token: &str| format!("?limit=9&continue={}", BASE64_URL_SAFE_NO_PAD.encode(token));
    for bad in ["junk".into(), token("../vault/"), token("/vault"), token("")] {
        client.fail(400, &query(&bad)).await;
    }
    assert_eq!(names(&client.get(&query(&token("zzz"))).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn each_resource_version_match_is_heeded() {
    let client = Client::new();
    let old = version(&client.create("a").await).to_owned();
    let new = version(&client.create("b").await).to_owned();
    let at = |version: &str, rest| format!("?resourceVersion={version}&{rest}");
    assert_eq!(names(&client.get(&at(&old, "resourceVersionMatch=Exact")).await), ["a"]);
    assert_eq!(names(&client.get(&at(&old, "limit=5")).await), ["a"]);
    assert_eq!(names(&client.get(&at(&new, "resourceVersionMatch=NotOlderThan")).await), ["a", "b"]);
    assert_eq!(names(&client.get(&at("0", "")).await), ["a", "b"]);

    let future = (new.parse::<u64>().unwrap() + 9).to_string();
    for path in [at(&future, ""), at(&future, "resourceVersionMatch=Exact"), format!("/a{}", at(&future, ""))]
    {
        assert_eq!(
            client.fail(504, &path).await["details"]["causes"][0]["reason"],
            "ResourceVersionTooLarge"
        );
    }
    client.fail(410, &at("1", "resourceVersionMatch=Exact")).await;
    client.fail(400, &at("x", "")).await;
}

#[tokio::test]
async fn a_list_shows_what_another_replica_has_just_written() {
    let storage = Memory::new();
    let [writer, reader] = [(); 2].map(|()| Client::over(storage.clone(), gears()));
    for count in 1..=20 {
        writer.create(&format!("g{count}")).await;
        assert_eq!(names(&reader.get("").await).len(), count);
    }
}
