//! What writes may cost a server.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

fn with_budget(bytes: usize, kind: Kind) -> Client {
    Client(ApiServer::builder(Memory::new()).memory_budget(bytes).kind(kind).without_authentication().build())
}

/// Each map takes about 1.5 KB in a write.
fn with_maps(name: &str, count: usize) -> Value {
    let mut gear = gear(name);
    gear["spec"]["marks"] = vec![json!({"at": 1}); count].into();
    gear
}

#[tokio::test]
async fn a_write_gets_more_memory_as_it_needs_it_up_to_the_budget() {
    let client = with_budget(80 << 20, gears());
    client.expect(201, "POST", "", &with_maps("large", 24_000)).await;
    assert_eq!(client.patch("/large", json!({"spec": {"teeth": 9}})).await["spec"]["teeth"], 9);

    let refusal = client.expect(413, "POST", "", &with_maps("larger", 30_000)).await;
    let message = refusal["message"].as_str().unwrap();
    assert!(message.contains("41943040 bytes") && message.contains("memory budget"), "{message}");
    client.fail(404, "/larger").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn small_writes_pass_a_large_one_that_others_wait_for() {
    let (enter, entered) = mpsc::channel();
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let kind = gears().admit(move |gear, _| {
        let name = gear["metadata"]["name"].as_str().unwrap();
        enter.send(name.to_owned()).unwrap();
        if name == "first" {
            released.lock().unwrap().recv_timeout(PATIENCE).unwrap();
        }
        Ok(())
    });
    let client = with_budget(64 << 20, kind);
    let create = |name| {
        let client = client.clone();
        tokio::spawn(async move { client.expect(201, "POST", "", &with_maps(name, 9000)).await })
    };
    let first = create("first");
    assert_eq!(entered.recv_timeout(PATIENCE).unwrap(), "first");
    let second = create("second");
    // Time for it to reach the hook, if it did not wait. A slow machine can only make this miss a fault.
    tokio::time::sleep(Duration::from_millis(500)).await;
    client.create("small").await;
    assert_eq!(Vec::from_iter(entered.try_iter()), ["small"]);
    release.send(()).unwrap();
    first.await.unwrap();
    second.await.unwrap();
}
