//! What the records are for: crashes, restarts, replicas, and objects whose owners were never here.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use bytes::Bytes;
use kubecodec_apiserver::storage::{
    DeleteOptions, Entry, Error, ErrorKind, GetOptions, ListOptions, Memory, MemoryWatch, Page, PutOptions,
    Storage, WatchOptions,
};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{delete, dumped, exists, map, maps, named, records, seeded, send, set, wait};

/// Longer than a record waits for its write.
const LATER: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// Neither this write nor a later one returns. A crash at a read is one at the next write.
    Crash,
    Refusal,
    LostAnswer,
    /// Takes no put from then on.
    Full,
}

#[derive(Default)]
struct Counts {
    /// Those about ConfigMaps, the journal or all keys, which no other task of the cluster makes.
    calls: AtomicUsize,
    writes: AtomicUsize,
    /// The number of the write that has the fault, or 0.
    faulty: AtomicUsize,
}

#[derive(Clone)]
struct Faulty {
    memory: Memory,
    fault: Fault,
    counts: Arc<Counts>,
}

impl Faulty {
    fn new(memory: &Memory, fault: Fault) -> Self {
        Self { memory: memory.clone(), fault, counts: Arc::default() }
    }

    fn fail_after(&self, writes: usize) {
        self.counts.faulty.store(self.counts.writes.load(SeqCst) + writes + 1, SeqCst);
    }

    fn has_failed(&self) -> bool {
        (1..=self.counts.writes.load(SeqCst)).contains(&self.counts.faulty.load(SeqCst))
    }

    fn counted(&self, key: &str) -> &Memory {
        if key == "/registry/" || key.contains("/.journal/") || key.contains("/configmaps/") {
            self.counts.calls.fetch_add(1, SeqCst);
        }
        &self.memory
    }

    async fn write(
        &self,
        is_put: bool,
        write: impl Future<Output = Result<u64, Error>>,
    ) -> Result<u64, Error> {
        let is_faulty = self.counts.writes.fetch_add(1, SeqCst) + 1 == self.counts.faulty.load(SeqCst);
        match self.fault {
            Fault::Crash if self.has_failed() => std::future::pending().await,
            Fault::Full if self.has_failed() && is_put => Err(Error::new(ErrorKind::Full, "full")),
            Fault::Refusal if is_faulty => Err(Error::new(ErrorKind::Unavailable, "refused")),
            Fault::LostAnswer if is_faulty => {
                write.await.and(Err(Error::new(ErrorKind::Timeout, "no answer")))
            }
            _ => write.await,
        }
    }
}

impl Storage for Faulty {
    type Watch = MemoryWatch;

    async fn get(&self, key: &str, options: GetOptions) -> Result<Option<Entry>, Error> {
        self.counted(key).get(key, options).await
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        self.counted(prefix).list(prefix, options).await
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.write(true, self.counted(key).put(key, value, options)).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.write(false, self.counted(key).delete(key, options)).await
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> MemoryWatch {
        self.counted(prefix).watch(prefix, options)
    }
}

async fn restart(storage: &Memory) -> Cluster {
    Cluster::builder().storage(storage.clone()).start().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_write_has_all_of_its_effects_or_none_wherever_a_crash_comes() {
    check_all_or_none(Fault::Crash).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_has_all_of_its_effects_or_none_wherever_a_refusal_comes() {
    check_all_or_none(Fault::Refusal).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_has_all_of_its_effects_or_none_whichever_answer_is_lost() {
    check_all_or_none(Fault::LostAnswer).await;
}

async fn check_all_or_none(fault: Fault) {
    const BEFORE: &str = "a b<a c<b lost<never x y<a<x";
    let objects =
        [("a", &[][..]), ("b", &["a"]), ("c", &["b"]), ("lost", &["never"]), ("x", &[]), ("y", &["a", "x"])];
    let objects = objects.map(|(name, owners)| dumped(name, owners));
    let policy = |policy| json!({"propagationPolicy": policy});
    for (method, body, after) in [
        ("DELETE", policy("Background"), "lost<never x y<x"),
        ("DELETE", policy("Foreground"), "lost<never x y<x"),
        ("DELETE", policy("Orphan"), "b c<b lost<never x y<x"),
        ("PATCH", json!({"metadata": {"ownerReferences": [named("never")]}}), "lost<never x y<x"),
    ] {
        for writes in 0.. {
            let memory = Memory::new();
            let storage = Faulty::new(&memory, fault);
            let mut cluster = seeded(&objects).storage(storage.clone()).start().await.unwrap();
            storage.fail_after(writes);
            _ = timeout(Duration::from_secs(1), send(&cluster, method, "configmaps/a", body.clone())).await;
            wait(1).await;
            if fault == Fault::Crash {
                drop(cluster);
                cluster = restart(&memory).await;
            }
            // The first write is the record, and the second the client's own.
            let is_made = writes >= if fault == Fault::LostAnswer { 1 } else { 2 };
            let expected = if is_made { after } else { BEFORE };
            assert_eq!(maps(&cluster).await, expected, "{body}: {fault:?} after {writes} writes");
            wait(LATER).await;
            assert_eq!((&*maps(&cluster).await, records(&memory).await), (expected, 0));
            if !storage.has_failed() {
                assert!(writes > 6);
                break;
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn what_a_dump_or_an_earlier_release_left_without_an_owner_stays() {
    let storage = Memory::new();
    let earlier = Cluster::builder().storage(storage.clone()).controllers(false).start().await.unwrap();
    for (name, policy) in [("gone", "Background"), ("marked", "Foreground")] {
        map(&earlier, &format!("of-{name}"), &[&map(&earlier, name, &[]).await]).await;
        delete(&earlier, name, policy).await;
    }
    drop(earlier);

    let mut manifest = dumped("manifest", &["never"]);
    manifest["metadata"]["uid"] = Value::Null;
    let files = [dumped("a", &[]), dumped("both", &["a", "never"]), dumped("dumped", &["never"]), manifest];
    let mut cluster = seeded(&files).storage(storage.clone()).start().await.unwrap();
    delete(&cluster, "a", "Background").await;
    for round in ["first", "second"] {
        for name in ["both", "dumped", "manifest", "of-gone", "of-marked"] {
            set(&cluster, name, "labels", json!({"round": round})).await;
        }
        set(&cluster, "dumped", "ownerReferences", json!([named("never"), named(round)])).await;
        map(&cluster, "new", &[&named("never")]).await;
        wait(LATER).await;
        assert_eq!(
            maps(&cluster).await,
            "both<never dumped<never manifest<never marked! of-gone<gone of-marked<marked"
        );
        drop(cluster);
        cluster = restart(&storage).await;
    }
    delete(&cluster, "marked", "Foreground").await;
    assert_eq!(maps(&cluster).await, "both<never dumped<never manifest<never of-gone<gone");
}

#[tokio::test(start_paused = true)]
async fn records_of_the_first_layout_are_worked_off() {
    let storage = Memory::new();
    drop(
        seeded(&[dumped("b", &["a"]), dumped("c", &["never"])])
            .storage(storage.clone())
            .start()
            .await
            .unwrap(),
    );
    let deletion = r#"{"key":"/registry/configmaps/default/a","uid":"a","replaces":7,
        "deletion":{"group":"","kind":"ConfigMap","namespace":"default","name":"a"}}"#;
    let new_owners =
        r#"{"key":"/registry/configmaps/default/c","uid":"c","replaces":0,"newOwners":["never"]}"#;
    for (name, value) in [("1", deletion), ("2", new_owners), ("3", "of a later release")] {
        storage
            .put(&format!("/registry/.journal/{name}"), value.into(), PutOptions::if_absent())
            .await
            .unwrap();
    }
    assert_eq!((&*maps(&restart(&storage).await).await, records(&storage).await), ("", 1));
}

#[tokio::test(start_paused = true)]
async fn replicas_share_the_work_and_finish_each_others() {
    // With so short a history, each collector must often read everything again.
    for storage in [Memory::new(), Memory::new().with_history_limit(4)] {
        let (first, second) = (restart(&storage).await, restart(&storage).await);
        let (a, b) = (map(&first, "a", &[]).await, map(&second, "b", &[]).await);
        for index in 0..20 {
            map(&second, &format!("of-a-{index}"), &[&a]).await;
        }
        map(&first, "kept", &[&b]).await;
        super::hold(&first, "of-a-0").await;
        delete(&first, "a", "Foreground").await;
        delete(&second, "b", "Orphan").await;
        assert_eq!(maps(&second).await, "a! kept of-a-0!<a");
        drop(first);
        set(&second, "of-a-0", "finalizers", Value::Null).await;
        assert_eq!((&*maps(&second).await, records(&storage).await), ("kept", 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_storage_still_lets_objects_go() {
    let storage = Faulty::new(&Memory::new(), Fault::Full);
    let cluster =
        seeded(&[dumped("a", &[]), dumped("b", &["a"])]).storage(storage.clone()).start().await.unwrap();
    storage.fail_after(0);
    delete(&cluster, "a", "Background").await;
    assert_eq!(maps(&cluster).await, "b<a");
}

#[tokio::test(start_paused = true)]
async fn calls_grow_with_the_dependents_and_end_with_the_work() {
    const DEPENDENTS: usize = 2000;
    let mut objects = Vec::from_iter((0..DEPENDENTS).map(|index| dumped(&format!("d{index}"), &["a"])));
    objects.push(dumped("a", &[]));
    let storage = Faulty::new(&Memory::new(), Fault::Crash);
    let cluster = seeded(&objects).storage(storage.clone()).start().await.unwrap();
    let calls = || storage.counts.calls.swap(0, SeqCst);
    wait(1).await;
    calls();
    delete(&cluster, "a", "Foreground").await;
    wait(1).await;
    let made = calls();
    assert!(made < 10 * DEPENDENTS, "{made} calls");
    assert!(!exists(&cluster, "configmaps/a").await);

    map(&cluster, "plain", &[]).await;
    assert_eq!(records(&storage.memory).await, 0);
    calls();
    wait(LATER).await;
    assert_eq!(calls(), 0);
    assert_eq!(maps(&cluster).await, "plain");

    drop(cluster);
    wait(1).await;
    assert_eq!(Arc::strong_count(&storage.counts), 1);
}
