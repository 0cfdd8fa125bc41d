//! A kind with no watch cache: what it answers, what reaches the storage, and what the server holds.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::*;
use serde_json::{Value, json};

use crate::support::*;

/// Records what it is asked. It uses the hints of lists, if it is told to.
#[derive(Clone)]
pub struct Selecting {
    memory: Memory,
    uses_hints: bool,
    hints: Arc<Mutex<Vec<Hints>>>,
    /// The bytes of each page.
    pages: Arc<Mutex<Vec<usize>>>,
    watches: Arc<AtomicUsize>,
}

pub fn may_match(hints: &Hints, entry: &Entry) -> bool {
    let Ok(object) = serde_json::from_slice::<Value>(entry.value()) else { return true };
    hints.labels().matches(|key| object["metadata"]["labels"][key].as_str())
}

impl Selecting {
    pub fn new(uses_hints: bool) -> Self {
        let (hints, pages, watches) = Default::default();
        Self { memory: Memory::new(), uses_hints, hints, pages, watches }
    }

    fn serve(&self, kind: Kind) -> Client {
        Client::over(self.clone(), kind.without_watch_cache())
    }

    fn last_hints(&self) -> String {
        let hints = self.hints.lock().unwrap().pop().unwrap();
        format!("{};{}", hints.labels(), hints.fields())
    }

    fn take_pages(&self) -> Vec<usize> {
        std::mem::take(&mut self.pages.lock().unwrap())
    }
}

impl Storage for Selecting {
    type Watch = MemoryWatch;

    async fn get(&self, key: &str, options: GetOptions) -> Result<Option<Entry>, Error> {
        self.memory.get(key, options).await
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        self.hints.lock().unwrap().push(options.hints().clone());
        let all = self.memory.list(prefix, options.clone().with_limit(0)).await?;
        let mut kept =
            all.entries().iter().filter(|entry| !self.uses_hints || may_match(options.hints(), entry));
        let entries = Vec::from_iter(kept.by_ref().take(options.limit().unwrap_or(usize::MAX)).cloned());
        self.pages.lock().unwrap().push(entries.iter().map(|entry| entry.value().len()).sum());
        Ok(Page::new(entries, all.revision(), kept.count() as u64))
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.memory.put(key, value, options).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.memory.delete(key, options).await
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> MemoryWatch {
        self.watches.fetch_add(1, SeqCst);
        self.hints.lock().unwrap().push(options.hints().clone());
        self.memory.watch(prefix, options)
    }
}

/// Every fiftieth is teal.
async fn fill(storage: &Selecting, count: usize, bytes: usize) {
    for index in 0..count {
        let (name, hue) = (format!("g{index:03}"), if index % 50 == 49 { "teal" } else { "plum" });
        let mut gear = gear(&name);
        gear["metadata"] = json!({"name": name, "namespace": "shop", "labels": {"hue": hue}});
        gear["spec"]["notes"] = "x".repeat(bytes).into();
        let key = format!("/registry/example.com/gears/shop/{name}");
        storage.put(&key, gear.to_string().into(), PutOptions::if_absent()).await.unwrap();
    }
}

#[tokio::test]
async fn answers_are_the_same_whether_or_not_the_storage_uses_hints() {
    for uses_hints in [false, true] {
        let storage = Selecting::new(uses_hints);
        let client = storage.serve(gears());
        fill(&storage, 160, 1).await;
        assert_eq!(names(&client.get("").await).len(), 160);
        assert_eq!(client.get("?limit=100").await["metadata"]["remainingItemCount"], 60);
        assert_eq!(names(&client.get("?fieldSelector=metadata.name=g007").await), ["g007"]);

        let teal = "?labelSelector=hue=teal&fieldSelector=metadata.name!=g099";
        let first = client.get(&format!("{teal}&limit=1")).await;
        assert_eq!(names(&first), ["g049"]);
        assert_eq!(storage.last_hints(), "hue=teal;metadata.name!=g099");
        client.delete("/g149").await;
        let token = first["metadata"]["continue"].as_str().unwrap();
        assert_eq!(names(&client.get(&format!("{teal}&limit=5&continue={token}")).await), ["g149"]);

        assert_eq!(names(&client.delete("?labelSelector=hue=teal").await), ["g049", "g099"]);
        assert_eq!(names(&client.get("").await).len(), 157);
        assert_eq!(storage.watches.load(SeqCst), 0, "nothing follows the storage");
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_has_its_initial_events_changes_and_bookmarks() {
    let storage = Selecting::new(false);
    let client = storage.serve(gears());
    fill(&storage, 100, 1).await;
    let mut events = client.watch(&format!("labelSelector=hue=teal&{INITIAL_EVENTS}")).await;
    client.patch("/g099", json!({"metadata": {"labels": {"hue": "plum"}}})).await;
    let last = client.patch("/g000", json!({"metadata": {"labels": {"hue": "teal"}}})).await;
    events.expect(&["ADDED g049", "ADDED g099", "BOOKMARK -", "DELETED g099", "ADDED g000"]).await;
    assert_eq!(storage.last_hints(), "hue=teal;");
    let bookmark = events.next().await.unwrap();
    assert_eq!((&bookmark["type"], version(&bookmark["object"])), (&json!("BOOKMARK"), version(&last)));
    client.delete("/g049").await;
    events.expect(&["DELETED g049"]).await;
    assert_eq!(client.watch("resourceVersion=1").await.next().await.unwrap()["object"]["code"], 410);
}

#[tokio::test]
async fn the_storage_is_read_in_small_parts_and_only_as_far_as_needed() {
    let storage = Selecting::new(false);
    let client = storage.serve(gears());
    fill(&storage, 250, 60_000).await;
    assert_eq!(names(&client.get("?labelSelector=hue=teal").await).len(), 5);
    let pages = storage.take_pages();
    assert!(pages.len() > 3 && pages.iter().all(|&bytes| bytes <= 4 << 20), "{pages:?}");
    client.get("?labelSelector=hue=teal&limit=1").await;
    assert_eq!(storage.take_pages().len(), 1);
    client.watch("").await.expect(&["ADDED g000"]).await;
    assert_eq!(storage.take_pages().len(), 1);
}

#[tokio::test]
async fn the_selectors_of_a_converted_version_are_no_hints() {
    let storage = Selecting::new(true);
    let kind = Kind::from_crd(&definition(&["v2", "v1"])).unwrap().convert(|mut gear, to| {
        gear["metadata"]["labels"] = json!({"version": to.trim_start_matches("example.com/")});
        Ok(gear)
    });
    let client = storage.serve(kind);
    client.create("a").await;
    assert_eq!(names(&client.get("?labelSelector=version=v1").await), ["a"]);
}
