//! The storage suite passes a sound storage, and fails those that are broken on purpose.

use bytes::Bytes;
use kubecodec_apiserver::storage::*;

use crate::uncached::{Selecting, may_match};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    ListsThePresentForLostHistory,
    WatchesOnAfterLostHistory,
    LosesBatchWhenCancelled,
    TakesHintsAfterTheLimit,
}

/// Has only the methods that a storage must have.
#[derive(Clone)]
struct Flawed(Memory, Flaw);

struct FlawedWatch {
    storage: Flawed,
    prefix: String,
    inner: MemoryWatch,
}

impl Storage for Flawed {
    type Watch = FlawedWatch;

    async fn get(&self, key: &str, options: GetOptions) -> Result<Option<Entry>, Error> {
        self.0.get(key, options).await
    }

    async fn list(&self, prefix: &str, options: ListOptions) -> Result<Page, Error> {
        match self.0.list(prefix, options.clone()).await {
            Err(error)
                if error.kind() == ErrorKind::Compacted && self.1 == Flaw::ListsThePresentForLostHistory =>
            {
                self.0.list(prefix, options.with_revision(0)).await
            }
            Ok(page) if self.1 == Flaw::TakesHintsAfterTheLimit => {
                let kept = page.entries().iter().filter(|entry| may_match(options.hints(), entry));
                Ok(Page::new(kept.cloned().collect(), page.revision(), page.remaining()))
            }
            outcome => outcome,
        }
    }

    async fn put(&self, key: &str, value: Bytes, options: PutOptions) -> Result<u64, Error> {
        self.0.put(key, value, options).await
    }

    async fn delete(&self, key: &str, options: DeleteOptions) -> Result<u64, Error> {
        self.0.delete(key, options).await
    }

    fn watch(&self, prefix: &str, options: WatchOptions) -> FlawedWatch {
        FlawedWatch { storage: self.clone(), prefix: prefix.into(), inner: self.0.watch(prefix, options) }
    }
}

impl Watch for FlawedWatch {
    async fn next(&mut self) -> Result<Batch, Error> {
        let Flawed(memory, flaw) = &self.storage;
        let batch = self.inner.next().await;
        if *flaw == Flaw::LosesBatchWhenCancelled {
            tokio::task::yield_now().await;
        }
        if batch.is_err() && *flaw == Flaw::WatchesOnAfterLostHistory {
            let now = memory.list(&self.prefix, ListOptions::new()).await?.revision();
            self.inner = memory.watch(&self.prefix, WatchOptions::after(now));
            return self.inner.next().await;
        }
        batch
    }
}

#[tokio::test(start_paused = true)]
async fn sound_storages_pass() {
    suite::run(&Memory::new(), "/suite/").await;
    suite::run(&Selecting::new(true), "/suite/").await;
    suite::run(&Flawed(Memory::new(), Flaw::None), "/suite/").await;
    suite::run(&Flawed(Memory::new().with_history_limit(50), Flaw::None), "/suite/").await;
}

#[tokio::test(start_paused = true)]
async fn each_flaw_is_found_and_named() {
    for (flaw, words) in [
        (Flaw::ListsThePresentForLostHistory, "reported as Compacted"),
        (Flaw::WatchesOnAfterLostHistory, "reported as Compacted"),
        (Flaw::LosesBatchWhenCancelled, "cancelled"),
        (Flaw::TakesHintsAfterTheLimit, "hints"),
    ] {
        let run = tokio::spawn(async move { suite::run(&Flawed(Memory::new(), flaw), "/suite/").await });
        let failure = run.await.expect_err(words).to_string();
        assert!(failure.contains(words), "{flaw:?}: {failure}");
    }
}
