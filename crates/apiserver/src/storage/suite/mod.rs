//! The tests that define what a [`Storage`] does. Run them on your own:
//!
//! ```
//! use kubecodec_apiserver::storage::{Memory, suite};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! suite::run(&Memory::new(), "/suite/").await;
//! # }
//! ```

mod hints;

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{join_all, poll_immediate};
use tokio::time::{sleep, timeout};

use super::{
    Change, DeleteOptions, Entry, Error, ErrorKind, GetOptions, ListOptions, Page, PutOptions, Storage,
    Watch, WatchOptions,
};

const PATIENCE: Duration = Duration::from_secs(60);
/// So many writes push the first out of a short history.
const MANY_WRITES: usize = 200;

/// Runs every test, on keys that start with `prefix`. There must be none yet, and some are left behind.
/// The last test [compacts](Storage::compact) the storage, so give it one whose history nobody needs.
///
/// # Panics
/// At the first thing that the storage does wrong.
pub async fn run(storage: &impl Storage, prefix: &str) {
    let keys = |name| Keys { storage, prefix: format!("{prefix}{name}/") };
    keys("conditions").writes_are_conditional().await;
    keys("race").one_of_many_racing_writes_wins().await;
    keys("pages").pages_come_from_one_snapshot().await;
    keys("watch").a_watch_gives_each_change_once_and_in_order().await;
    keys("ahead").a_watch_may_start_ahead().await;
    keys("progress").progress_comes_if_it_is_promised().await;
    keys("cancel").a_cancelled_wait_loses_nothing().await;
    keys("hints").hints_hide_nothing_that_may_match().await;
    keys("history").history_is_whole_or_reported_as_compacted().await;
}

struct Keys<'a, S> {
    storage: &'a S,
    prefix: String,
}

impl<S: Storage> Keys<'_, S> {
    async fn writes_are_conditional(&self) {
        let (key, value) = (self.key("größe ✓"), Bytes::from_static(b"\0\xff\n"));
        let put = |options| self.storage.put(&key, value.clone(), options);
        let delete = |revision| self.storage.delete(&key, DeleteOptions::if_revision(revision));
        let get = async || self.storage.get(&key, GetOptions::new()).await.expect("a get");
        assert_eq!(get().await, None);
        fails(put(PutOptions::if_revision(0)).await, ErrorKind::Conflict, "an update of an absent key");
        let first = put(PutOptions::if_absent()).await.expect("a create");
        assert_eq!(get().await, Some(Entry::new(&key, value.clone(), first)));
        fails(put(PutOptions::if_absent()).await, ErrorKind::Conflict, "a second create");
        let second = put(PutOptions::if_revision(first)).await.expect("an update");
        assert!(second > first, "a write raises the revision, even with the same value");
        let stale = put(PutOptions::if_revision(first)).await;
        if let Some(present) = stale.as_ref().err().and_then(Error::present) {
            assert_eq!(present, &Entry::new(&key, value.clone(), second), "the entry in a conflict");
        }
        fails(stale, ErrorKind::Conflict, "a stale update");
        fails(delete(first).await, ErrorKind::Conflict, "a stale delete");
        assert!(delete(second).await.expect("a delete") > second, "a delete raises the revision");
        assert_eq!(get().await, None);
        fails(delete(second).await, ErrorKind::Conflict, "a second delete");
        fails(delete(0).await, ErrorKind::Conflict, "a delete of an absent key");
    }

    async fn one_of_many_racing_writes_wins(&self) {
        let base = self.set("counter", None).await;
        let put = |_| self.storage.put(base.key(), "won".into(), PutOptions::if_revision(base.revision()));
        let (won, lost): (Vec<_>, Vec<_>) =
            join_all((0..20).map(put)).await.into_iter().partition(Result::is_ok);
        assert_eq!(won.len(), 1);
        lost.into_iter().for_each(|outcome| fails(outcome, ErrorKind::Conflict, "a write that lost"));
    }

    async fn pages_come_from_one_snapshot(&self) {
        let mut entries = Vec::new();
        for name in ["b", "a/x", "é", "a-x", "Z", "c"] {
            entries.push(self.set(name, None).await);
        }
        entries.sort_by(|left, right| left.key().cmp(right.key()));
        let outside = self.prefix.trim_end_matches('/').to_owned() + "0";
        let latest = self.storage.put(&outside, "".into(), PutOptions::if_absent()).await.expect("a create");

        let first = self.list(ListOptions::new().with_limit(2)).await.expect("a list");
        assert_eq!((first.entries(), first.remaining()), (&entries[..2], 4));
        assert!(first.revision() >= latest, "a list is at the latest revision");
        self.set("b", Some(&entries[3])).await;
        self.remove(&entries[4]).await;
        self.set("bb", None).await;
        let then = ListOptions::new().with_revision(first.revision());
        let rest = self.list(then.clone().with_start(format!("{}\0", entries[1].key()))).await;
        assert_eq!(rest.expect("a list"), Page::new(entries[2..].to_vec(), first.revision(), 0));
        for (start, expected) in [("\0", &entries[..]), (&outside, &[])] {
            let page = self.list(then.clone().with_start(start)).await.expect("a list");
            assert_eq!(page.entries(), expected, "a start never leads out of the prefix");
        }
        let ahead = self.list(ListOptions::new().with_revision(latest + (1 << 40))).await;
        fails(ahead, ErrorKind::FutureRevision, "a list at a revision that is yet to come");
    }

    async fn a_watch_gives_each_change_once_and_in_order(&self) {
        let known = self.set("a", None).await;
        let (changed, added) = (self.set("a", Some(&known)).await, self.set("b", None).await);
        let mut watch = self.storage.watch(&self.prefix, WatchOptions::after(known.revision()));
        let expected = [Change::put(changed.clone(), Some(known)), Change::put(added, None)];
        assert_eq!(take(&mut watch, 2).await, expected);

        let outside = self.prefix.trim_end_matches('/').to_owned() + "0";
        self.storage.put(&outside, "".into(), PutOptions::if_absent()).await.expect("a create");
        if let Ok(batch) = timeout(Duration::from_millis(10), watch.next()).await {
            assert_eq!(batch.expect("a batch").changes(), []);
        }
        let (removed, again) = (self.remove(&changed).await, self.set("a", None).await);
        assert_eq!(take(&mut watch, 2).await, [Change::delete(changed, removed), Change::put(again, None)]);
    }

    async fn a_watch_may_start_ahead(&self) {
        let mut entry = self.set("a", None).await;
        let start = entry.revision() + 3;
        let mut watch = self.storage.watch(&self.prefix, WatchOptions::after(start));
        while entry.revision() <= start {
            entry = self.set("a", Some(&entry)).await;
        }
        assert_eq!(take(&mut watch, 1).await[0].current(), Some(&entry));
    }

    async fn progress_comes_if_it_is_promised(&self) {
        let start = self.list(ListOptions::new()).await.expect("a list").revision();
        let mut watch = self.storage.watch(&self.key("quiet/"), WatchOptions::after(start));
        let latest = self.set("busy", None).await.revision();
        let reach = async {
            loop {
                match timeout(Duration::from_millis(100), watch.next())
                    .await
                    .map(|batch| batch.expect("a batch"))
                {
                    Ok(batch) if batch.revision() >= latest => break assert_eq!(batch.changes(), []),
                    _ if !self.storage.request_progress(&self.key("quiet/")) => break,
                    _ => {}
                }
            }
        };
        timeout(PATIENCE, reach).await.expect("the progress that was promised");
    }

    async fn a_cancelled_wait_loses_nothing(&self) {
        let known = self.set("known", None).await;
        let mut watch = self.storage.watch(&self.prefix, WatchOptions::after(known.revision()));
        let mut expected = vec![Change::put(self.set("first", None).await, None)];
        let mut given = take(&mut watch, 1).await;
        for polls in 1..=4 {
            expected.push(Change::put(self.set(&polls.to_string(), None).await, None));
            for _ in 0..5 {
                given.extend(poll_and_cancel(&mut watch, polls).await);
            }
        }
        expected.push(Change::put(self.set("last", None).await, None));
        while given.last() != expected.last() {
            given.extend(take(&mut watch, 1).await);
        }
        assert_eq!(given, expected, "a wait that is cancelled loses no change");
    }

    async fn history_is_whole_or_reported_as_compacted(&self) {
        let first = self.set("a", None).await;
        let mut changes = vec![Change::put(first.clone(), None)];
        let mut last = first.clone();
        for _ in 0..MANY_WRITES {
            let next = self.set("a", Some(&last)).await;
            changes.push(Change::put(next.clone(), Some(last)));
            last = next;
        }
        let is_dropped = self.storage.compact(last.revision()).await.expect("a compaction");
        let what = "history that is gone is reported as Compacted";
        for (revision, entries) in [(1, vec![]), (first.revision(), vec![first])] {
            match self.list(ListOptions::new().with_revision(revision)).await {
                Ok(page) if !is_dropped => assert_eq!(page.entries(), entries, "{what}"),
                outcome => fails(outcome, ErrorKind::Compacted, what),
            }
            let expected = &changes[entries.len()..];
            let mut watch = self.storage.watch(&self.prefix, WatchOptions::after(revision));
            match timeout(PATIENCE, try_take(&mut watch, expected.len())).await.expect(what) {
                Ok(given) if !is_dropped => assert!(given == expected, "{what}"),
                outcome => fails(outcome, ErrorKind::Compacted, what),
            }
        }
        let kept = self.list(ListOptions::new().with_revision(last.revision())).await;
        assert_eq!(kept.expect("a list at the revision of the compaction").entries(), [last]);
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    async fn set(&self, name: &str, old: Option<&Entry>) -> Entry {
        self.put(name, &format!("{name} after {:?}", old.map(Entry::revision)), old).await
    }

    async fn put(&self, name: &str, value: &str, old: Option<&Entry>) -> Entry {
        let options = old.map_or_else(PutOptions::if_absent, |old| PutOptions::if_revision(old.revision()));
        let revision = self.storage.put(&self.key(name), value.to_owned().into(), options).await;
        Entry::new(self.key(name), value.to_owned(), revision.expect("a write"))
    }

    async fn remove(&self, entry: &Entry) -> u64 {
        self.storage
            .delete(entry.key(), DeleteOptions::if_revision(entry.revision()))
            .await
            .expect("a delete")
    }

    async fn list(&self, options: ListOptions) -> Result<Page, Error> {
        self.storage.list(&self.prefix, options).await
    }
}

/// Drops the future of `next` if it is not ready after so many polls.
async fn poll_and_cancel(watch: &mut impl Watch, polls: usize) -> Vec<Change> {
    let mut next = pin!(watch.next());
    for _ in 0..polls {
        sleep(Duration::from_millis(1)).await;
        if let Some(batch) = poll_immediate(&mut next).await {
            return batch.expect("a batch").changes().to_vec();
        }
    }
    Vec::new()
}

async fn take(watch: &mut impl Watch, count: usize) -> Vec<Change> {
    timeout(PATIENCE, try_take(watch, count)).await.expect("a change in time").expect("a batch")
}

async fn try_take(watch: &mut impl Watch, count: usize) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    while changes.len() < count {
        let batch = watch.next().await?;
        assert!(batch.changes().iter().all(|change| change.revision() <= batch.revision()));
        changes.extend_from_slice(batch.changes());
    }
    Ok(changes)
}

#[track_caller]
fn fails<T>(outcome: Result<T, Error>, kind: ErrorKind, what: &str) {
    assert_eq!(outcome.err().map(|error| error.kind()), Some(kind), "{what}");
}
