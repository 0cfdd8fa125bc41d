//! What writes may cost a server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};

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
    let (barrier, has_left) = (Arc::new(Barrier::new(2)), Arc::new(AtomicBool::new(false)));
    let (in_hook, left) = (barrier.clone(), has_left.clone());
    let kind = gears().admit(move |gear, _| {
        match gear["metadata"]["name"].as_str() {
            Some("first") => {
                in_hook.wait();
                in_hook.wait();
                left.store(true, Ordering::SeqCst);
            }
            Some("second") => assert!(left.load(Ordering::SeqCst)),
            _ => {}
        }
        Ok(())
    });
    let client = with_budget(64 << 20, kind);
    let create = |name| {
        let client = client.clone();
        tokio::spawn(async move { client.expect(201, "POST", "", &with_maps(name, 9000)).await })
    };
    let first = create("first");
    barrier.wait();
    let second = create("second");
    client.create("small").await;
    barrier.wait();
    first.await.unwrap();
    second.await.unwrap();
}
