use std::sync::{Arc, Mutex};

use kubecodec::{Object, Resource};
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::Memory;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::support::*;

/// A name, a shelf and a number of teeth.
type Gear = (&'static str, &'static str, u8);

#[derive(Clone, Default)]
pub struct Shelves {
    gears: Arc<Mutex<Vec<Gear>>>,
    changed: Arc<Notify>,
}

impl Shelves {
    pub fn set(&self, gears: &[Gear]) {
        *self.gears.lock().unwrap() = gears.to_vec();
        self.changed.notify_waiters();
    }

    pub fn serve(&self) -> Client {
        let Self { gears, changed } = self.clone();
        let object = |(name, shelf, teeth): Gear| {
            assert_ne!(teeth, 0, "on purpose");
            let metadata = json!({"namespace": "shop", "name": name, "labels": {"shelf": shelf}});
            Object::from_serde(&json!({"metadata": metadata, "spec": {"teeth": teeth}})).unwrap()
        };
        let read = move |_| {
            let gears = gears.lock().unwrap().clone();
            async move { Ok(gears.into_iter().map(object).collect()) }
        };
        let resource = Resource::builder("example.com", "v1", "Gear");
        Client::over(Memory::new(), Kind::watched(resource, read, move || changed.clone().notified_owned()))
    }
}

#[tokio::test]
async fn a_watch_sends_what_changes_within_its_selection() {
    let shelves = Shelves::default();
    let client = shelves.serve();
    shelves.set(&[("a", "top", 8), ("b", "low", 8), ("c", "top", 8)]);
    let mut watch = client.watch("labelSelector=shelf%3Dtop").await;
    watch.expect(&["ADDED a", "ADDED c"]).await;
    shelves.set(&[("a", "low", 8), ("b", "top", 8), ("c", "top", 8)]);
    watch.expect(&["DELETED a", "ADDED b"]).await;
    shelves.set(&[("a", "low", 9), ("b", "top", 8), ("c", "top", 9)]);
    watch.expect(&["MODIFIED c"]).await;
    shelves.set(&[("a", "top", 0)]);
    assert_eq!(watch.next().await.unwrap()["object"]["code"], 500);
    assert_eq!(watch.next().await, None);
}

#[tokio::test]
async fn a_watch_from_a_version_misses_nothing() {
    let shelves = Shelves::default();
    let client = shelves.serve();
    shelves.set(&[("a", "top", 8)]);
    let since_list = format!("resourceVersion={}", version(&client.get("").await));
    let mut watch = client.watch(&since_list).await;
    shelves.set(&[("a", "top", 9)]);
    let event = watch.next().await.unwrap();
    assert_eq!((&event["type"], &event["object"]["spec"]["teeth"]), (&json!("MODIFIED"), &json!(9)));
    assert_eq!(version(&event["object"]), version(&client.get("").await));
    assert_eq!(client.watch(&since_list).await.next().await, Some(event));

    shelves.set(&[("b", "top", 9)]);
    assert_eq!(client.watch(&since_list).await.next().await.unwrap()["object"]["code"], 410);
    client.watch(INITIAL_EVENTS).await.expect(&["ADDED b", "BOOKMARK -"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_watch_ends_at_its_timeout() {
    let start = Instant::now();
    assert_eq!(Shelves::default().serve().watch("timeoutSeconds=30").await.next().await, None);
    assert_eq!(start.elapsed().as_secs(), 30);
}
