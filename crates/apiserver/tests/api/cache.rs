//! What the watch cache may vouch for, and what it may cost.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use kubecodec::{Codec, Limits, Resource};
use kubecodec_apiserver::storage::{
    Batch, Change, Connection, DeleteOptions, Entry, Error, GetOptions, ListOptions, Memory, MemoryWatch,
    Page, PutOptions, Storage, Watch, WatchOptions,
};
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::*;

const KEYS: &str = "/registry/example.com/gears/shop/";

/// A `Memory` whose past can be rewritten: some values are others, under the same keys and revisions.
#[derive(Clone, Default)]
struct Rewritable {
    memory: Memory,
    /// What a revision's value is now, if it has one at all.
    rewritten: watch::Sender<BTreeMap<u64, Option<Bytes>>>,
    entries_listed: Arc<AtomicUsize>,
}

struct RewritableWatch {
    storage: Rewritable,
    watch: MemoryWatch,
    position: u64,
    reconnects: watch::Receiver<BTreeMap<u64, Option<Bytes>>>,
}

impl Rewritable {
    fn rewrite(&self, object: &Value, value: Option<&Value>, reconnects: bool) {
        self.rewritten.send_if_modified(|all| {
            all.insert(version(object).parse().unwrap(), value.map(|value| value.to_string().into()));
            reconnects
        });
    }

    fn seen(&self, entry: &Entry) -> Option<Entry> {
        let value = self.rewritten.borrow().get(&entry.revision()).cloned();
        Some(Entry::new(entry.key(), value.unwrap_or(Some(entry.value().clone()))?, entry.revision()))
    }
}

impl Storage for Rewritable {
    type Watch = RewritableWatch;

    async fn get(&self, key: &str, options: GetOptions) -> Result<Option<Entry>, Error> {
        Ok(self.memory.get(key, options).await?.and_then(|entry| self.seen(&entry)))
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        let page = self.memory.list(prefix, options).await?;
        self.entries_listed.fetch_add(page.entries().len(), Relaxed);
        let entries = page.entries().iter().filter_map(|entry| self.seen(entry)).collect();
        Ok(Page::new(entries, page.revision(), page.remaining()))
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.memory.put(key, value, options).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.memory.delete(key, options).await
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> RewritableWatch {
        RewritableWatch {
            storage: self.clone(),
            position: options.revision(),
            watch: self.memory.watch(prefix, options),
            reconnects: self.rewritten.subscribe(),
        }
    }

    fn request_progress(&self, prefix: &str) -> bool {
        self.memory.request_progress(prefix)
    }
}

impl Watch for RewritableWatch {
    async fn next(&mut self) -> Result<Batch, Error> {
        let batch = tokio::select! {
            biased;
            _ = self.reconnects.changed() => return Ok(Batch::of_connection(Connection::Regained, self.position)),
            batch = self.watch.next() => batch?,
        };
        self.position = batch.revision();
        let seen = |change: &Change| match change.current() {
            Some(entry) => {
                Change::put(entry.clone(), change.previous().and_then(|old| self.storage.seen(old)))
            }
            None => change.clone(),
        };
        Ok(Batch::new(batch.changes().iter().map(seen).collect(), batch.revision()))
    }
}

fn with_teeth(object: &Value, teeth: u32) -> Value {
    let mut object = object.clone();
    object["spec"]["teeth"] = teeth.into();
    object
}

#[tokio::test(start_paused = true)]
async fn a_storage_with_another_past_is_shown_and_its_watchers_are_gone() {
    for found_by in ["reconnection", "get", "change", "absence"] {
        let storage = Rewritable::default();
        let client = Client::over(storage.clone(), gears());
        let first = client.create("first").await;
        let lost = client.create("a").await;
        client.get("").await;
        let mut watch = client.watch(&format!("resourceVersion={}", version(&lost))).await;
        client.create("b").await;
        watch.expect(&["ADDED b"]).await;

        let other = (found_by != "absence").then(|| with_teeth(&lost, 99));
        storage.rewrite(&lost, other.as_ref(), matches!(found_by, "reconnection" | "absence"));
        match found_by {
            "get" => assert_eq!(client.get("/a").await["spec"]["teeth"], 99),
            "change" => {
                let (key, expected) = (format!("{KEYS}a"), version(&lost).parse().unwrap());
                let value = with_teeth(&lost, 99).to_string();
                storage.put(&key, value.into(), PutOptions::if_revision(expected)).await.unwrap();
            }
            _ => {}
        }
        assert_eq!(watch.next().await.unwrap()["object"]["code"], 410, "{found_by}");
        for pause in [0, 5] {
            tokio::time::sleep(std::time::Duration::from_secs(pause)).await;
            let list = client.get("").await;
            assert_eq!(list["items"][0]["spec"]["teeth"], if other.is_some() { 99 } else { 8 }, "{found_by}");
            assert_eq!(names(&list).contains(&"a"), other.is_some());
            let mut late = client.watch(&format!("resourceVersion={}", version(&first))).await;
            assert_eq!(late.next().await.unwrap()["object"]["code"], 410, "{found_by}");
        }
    }
}

#[tokio::test]
async fn watchers_outlast_a_reconnection_to_the_same_past() {
    let storage = Rewritable::default();
    let client = Client::over(storage.clone(), gears());
    client.create("a").await;
    let mut watch = client.watch("").await;
    watch.expect(&["ADDED a"]).await;
    storage.rewritten.send_modify(|_| {});
    client.create("b").await;
    watch.expect(&["ADDED b"]).await;
}

#[tokio::test]
async fn pages_by_an_index_are_those_of_a_scan_and_read_nothing_while_the_kind_is_written() {
    let storage = Rewritable::default();
    let client = Client::over(
        storage.clone(),
        Kind::new(Resource::builder("example.com", "v1", "Gear").selectable_fields(["spec.teeth"])),
    );
    for number in 0..30 {
        client.expect(201, "POST", "", &with_teeth(&gear(&format!("g{number:02}")), number % 3)).await;
    }
    client.get("").await;
    let loaded = storage.entries_listed.load(Relaxed);
    let mut writes = 0..;
    for teeth in [Some(0), Some(1), None, Some(2), Some(0), Some(7)] {
        let mut expected = client.get("").await["items"].as_array().unwrap().clone();
        expected.retain(|item| teeth.is_none_or(|teeth| item["spec"]["teeth"] == teeth));
        let selector = teeth.map(|teeth| format!("spec.teeth%3D{teeth}")).unwrap_or_default();
        let (mut listed, mut token) = (Vec::new(), Some(String::new()));
        while let Some(text) = token {
            let page = client.get(&format!("?limit=4&fieldSelector={selector}&continue={text}")).await;
            listed.extend(page["items"].as_array().unwrap().clone());
            token = page["metadata"]["continue"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
            if teeth.is_none() && token.is_some() {
                assert_eq!(page["metadata"]["remainingItemCount"], expected.len() - listed.len());
            }
            let number = writes.next().unwrap();
            client.patch(&format!("/g{:02}", number * 7 % 30), json!({"spec": {"teeth": number % 4}})).await;
            client.get("").await;
        }
        assert_eq!(listed, expected, "{teeth:?}");
    }
    assert_eq!(storage.entries_listed.load(Relaxed), loaded);
}

#[tokio::test]
async fn a_list_or_watch_by_name_reads_only_that_key() {
    let storage = Memory::new();
    let client = Client::over(storage.clone(), gears());
    let start = version(&client.create("other").await).to_owned();
    storage.put(&format!("{KEYS}app-private"), "k8s:enc:".into(), PutOptions::if_absent()).await.unwrap();
    let by_name = "fieldSelector=metadata.name%3Dapp";
    assert_eq!(names(&client.get(&format!("?{by_name}")).await), [""; 0]);
    client.create("app").await;
    assert_eq!(names(&client.get(&format!("?{by_name}")).await), ["app"]);
    client.watch(&format!("{by_name}&resourceVersion={start}")).await.expect(&["ADDED app"]).await;
}

#[tokio::test]
async fn whatever_is_accepted_near_the_size_limit_can_be_read() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(1000));
    let client =
        Client::over(Memory::new(), Kind::new(Resource::builder("example.com", "v1", "Gear").codec(codec)));
    let mut accepted = 0;
    for length in (400..800).step_by(3) {
        let mut object = gear(&format!("g{length}"));
        object["spec"]["note"] = "x".repeat(length).into();
        accepted += usize::from(client.send("POST", "", &object).await.0 == 201);
    }
    assert!((1..130).contains(&accepted), "{accepted}");
    assert_eq!(names(&client.get("").await).len(), accepted);
}

#[tokio::test]
async fn a_malformed_embedded_resource_is_served_without_its_faults() {
    let storage = Memory::new();
    let mut object = gear("a");
    object["spec"] = json!({"apiVersion": 1, "kind": "Cog", "metadata": {"name": "c", "labels": 5}});
    Client::over(storage.clone(), gears()).expect(201, "POST", "", &object).await;
    let mut tightened = definition(&["v1"]);
    let schema = &mut tightened["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    schema["properties"]["spec"]["x-kubernetes-embedded-resource"] = true.into();
    let list = Client::over(storage, Kind::from_crd(&tightened).unwrap()).get("").await;
    assert_eq!(list["items"][0]["spec"], json!({"kind": "Cog", "metadata": {"name": "c"}}));
}

#[tokio::test]
async fn a_stalled_or_late_watcher_is_refused_and_a_healthy_one_goes_on() {
    let server = ApiServer::builder(Memory::new()).kind(gears()).memory_budget(4 << 20);
    let client = Client(server.without_authentication().build());
    let start = format!("resourceVersion={}", version(&client.create("a").await));
    let (mut healthy, mut stalled) = (client.watch("").await, client.watch("").await);
    client.create("b").await;
    healthy.expect(&["ADDED a", "ADDED b"]).await;
    stalled.expect(&["ADDED a", "ADDED b"]).await;
    for round in 0..40 {
        client.patch("/a", json!({"spec": {"note": format!("{round:20000}")}})).await;
        healthy.expect(&["MODIFIED a"]).await;
    }
    for (mut watch, code) in [(stalled, 429), (client.watch(&start).await, 410)] {
        let status = &watch.next().await.unwrap()["object"];
        assert_eq!(status["code"], code);
        assert!(status["message"].as_str().unwrap().contains("memory budget"), "{status}");
    }
}
