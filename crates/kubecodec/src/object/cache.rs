//! Encodings that objects keep, and the byte budget that they all draw on.
//!
//! Evicting the least recently used would leave no hits at all for a list that is just over the budget: each
//! item would go shortly before its turn. So a full cache refuses an encoding and notes the time in its
//! object. When that object is asked for again, it displaces only what nobody has used in between.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bytes::Bytes;

use super::form::{Form, Key};
use crate::error::Result;

const DEFAULT_BUDGET: usize = 256 << 20;
/// A slot, and its places in the object and in the queue.
const BOOKKEEPING: usize = size_of::<Slot>() + 96;
/// Bounds how long one miss holds the queue to find something unused. The next goes on from there.
const MAX_REQUEUED: usize = 1024;

/// A point in the order of look-ups. A hit only reads the clock, so hits do not contend for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment(u64);

static CLOCK: AtomicU64 = AtomicU64::new(0);

impl Moment {
    pub(crate) const NEVER: Self = Self(u64::MAX);

    /// Later than every use so far.
    pub(crate) fn now() -> Self {
        Self(CLOCK.fetch_add(1, Relaxed) + 1)
    }
}

/// A byte budget for the encodings that objects keep, with counters. Clones share both.
///
/// An object gives its share back when it is dropped. Once the budget is spent, an object that is asked for
/// twice displaces the encodings that nobody used in between. So a form that is in use wins the budget back,
/// and a list that is larger than the budget keeps the part that fits.
///
/// What is only slices of an object's stored bytes is never kept, and counts as neither a hit nor a miss.
///
/// ```
/// use kubecodec::{Cache, Codec, Format, Object, Representation};
///
/// let cache = Cache::new(1 << 20);
/// let yaml = Codec::new().with_cache(cache.clone()).encoder(Representation::new(Format::Yaml));
/// let object = Object::from_json(r#"{"kind":"Widget"}"#)?;
/// assert_eq!(yaml.object(&object)?, yaml.object(&object)?);
/// assert_eq!((cache.misses(), cache.hits()), (1, 1));
/// drop(object);
/// assert_eq!(cache.bytes(), 0);
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone)]
pub struct Cache(Arc<Shared>);

#[derive(Default)]
struct Shared {
    budget: AtomicUsize,
    /// Changes only under the lock of the queue.
    bytes: AtomicUsize,
    hits: AtomicU64,
    misses: AtomicU64,
    evictions: AtomicU64,
    queue: Mutex<Queue>,
}

/// Owns what is kept, by [`Slot::place`]. A hit leaves it alone, so a slot may stand further ahead than it
/// should until it reaches the front.
type Queue = BTreeMap<(u64, usize), Arc<Slot>>;

struct Slot {
    key: Key,
    made: OnceLock<Result<Bytes>>,
    used_at: AtomicU64,
    queued_at: AtomicU64,
    cache: Weak<Shared>,
}

impl Cache {
    /// A cache with a budget of its own, in bytes.
    pub fn new(budget: usize) -> Self {
        Self(Arc::new(Shared { budget: budget.into(), ..Shared::default() }))
    }

    /// The cache that every [`Codec`](crate::Codec) uses unless it is given another. It starts with 256 MiB.
    pub fn global() -> Self {
        static GLOBAL: LazyLock<Cache> = LazyLock::new(|| Cache::new(DEFAULT_BUDGET));
        GLOBAL.clone()
    }

    /// The most bytes that are kept.
    pub fn budget(&self) -> usize {
        self.0.budget.load(Relaxed)
    }

    /// Changes the budget, and evicts what no longer fits.
    pub fn set_budget(&self, bytes: usize) {
        let mut queue = lock(&self.0.queue);
        self.0.budget.store(bytes, Relaxed);
        while self.bytes() > bytes && !queue.is_empty() {
            self.evict_down_to(bytes, Moment::NEVER, &mut queue);
        }
    }

    /// The bytes that are kept now, bookkeeping included.
    pub fn bytes(&self) -> usize {
        self.0.bytes.load(Relaxed)
    }

    /// How often an encoding was there already. An item counts once in each list.
    pub fn hits(&self) -> u64 {
        self.0.hits.load(Relaxed)
    }

    /// How often one had to be made. An item of a protobuf list that is made again to be sent counts again.
    pub fn misses(&self) -> u64 {
        self.0.misses.load(Relaxed)
    }

    /// How many encodings gave way to others, or to a lower budget.
    pub fn evictions(&self) -> u64 {
        self.0.evictions.load(Relaxed)
    }

    /// The encoding for `key`, made by the first who asks while the others wait. It displaces nothing that
    /// was used since `spared`. `None` if it is not there and there is no budget, so that the caller can
    /// write it in place.
    pub(crate) fn share(
        &self,
        encodings: &Encodings,
        key: Key,
        spared: Moment,
        make: impl FnOnce() -> Result<Bytes>,
    ) -> Option<Result<Bytes>> {
        let Some(slot) = encodings.slot(key, (self.budget() > 0).then_some(self)) else {
            self.0.misses.fetch_add(1, Relaxed);
            return None;
        };
        let mut is_new = false;
        let encoding = slot.made.get_or_init(|| {
            is_new = true;
            make()
        });
        if is_new { &self.0.misses } else { &self.0.hits }.fetch_add(1, Relaxed);
        let unused_since = || Moment(encodings.refused_at.load(Relaxed).min(spared.0));
        // Whoever added the slot may have had another cache, which is the one that its object will tell.
        if is_new
            && !(encoding.is_ok() && slot.cache().is_some_and(|cache| cache.keep(&slot, unused_since())))
        {
            encodings.refuse(&slot);
        }
        Some(encoding.clone())
    }

    /// The encoding that a list has asked for before, if it was kept.
    pub(crate) fn find_again(&self, encodings: &Encodings, key: Key) -> Option<Result<Bytes>> {
        let found = encodings.slot(key, None).and_then(|slot| slot.made.get().cloned());
        if found.is_none() {
            self.0.misses.fetch_add(1, Relaxed);
        }
        found
    }

    fn keep(&self, slot: &Arc<Slot>, unused_since: Moment) -> bool {
        let mut queue = lock(&self.0.queue);
        let Some(rest) = self.budget().checked_sub(slot.size()) else { return false };
        self.evict_down_to(rest, unused_since, &mut queue);
        let fits = self.bytes() <= rest;
        if fits {
            self.0.bytes.fetch_add(slot.size(), Relaxed);
            enqueue(slot.clone(), &mut queue);
        }
        fits
    }

    fn evict_down_to(&self, bytes: usize, unused_since: Moment, queue: &mut Queue) {
        let mut requeued = 0;
        while self.bytes() > bytes
            && requeued < MAX_REQUEUED
            && let Some(first) = queue.first_entry().filter(|first| first.key().0 < unused_since.0)
        {
            let ((queued_at, _), slot) = first.remove_entry();
            if slot.used_at.load(Relaxed) > queued_at {
                enqueue(slot, queue);
                requeued += 1;
            } else {
                self.0.bytes.fetch_sub(slot.size(), Relaxed);
                self.0.evictions.fetch_add(1, Relaxed);
            }
        }
    }

    fn release(&self, slot: &Slot) {
        let mut queue = lock(&self.0.queue);
        if queue.remove(&slot.place()).is_some() {
            self.0.bytes.fetch_sub(slot.size(), Relaxed);
        }
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache")
            .field("budget", &self.budget())
            .field("bytes", &self.bytes())
            .field("hits", &self.hits())
            .field("misses", &self.misses())
            .field("evictions", &self.evictions())
            .finish()
    }
}

fn enqueue(slot: Arc<Slot>, queue: &mut Queue) {
    slot.queued_at.store(slot.used_at.load(Relaxed), Relaxed);
    queue.insert(slot.place(), slot);
}

impl Slot {
    fn place(&self) -> (u64, usize) {
        (self.queued_at.load(Relaxed), std::ptr::from_ref(self).addr())
    }

    fn size(&self) -> usize {
        BOOKKEEPING + self.made.get().and_then(|made| made.as_ref().ok()).map_or(0, Bytes::len)
    }

    fn cache(&self) -> Option<Cache> {
        self.cache.upgrade().map(Cache)
    }
}

/// One object's encodings. Clients cannot mint keys, so the list stays short.
#[derive(Default)]
pub(crate) struct Encodings {
    slots: Mutex<Vec<(Form, Weak<Slot>)>>,
    refused_at: AtomicU64,
}

impl Encodings {
    /// Finds the slot and marks it as used, or else adds one for `cache`.
    fn slot(&self, key: Key, cache: Option<&Cache>) -> Option<Arc<Slot>> {
        let (mut slots, now) = (lock(&self.slots), CLOCK.load(Relaxed));
        let mut alike =
            slots.iter().filter(|(form, _)| *form == key.form).filter_map(|(_, slot)| slot.upgrade());
        if let Some(slot) = alike.find(|slot| slot.key == key) {
            slot.used_at.store(now, Relaxed);
            return Some(slot);
        }
        let cache = Arc::downgrade(&cache?.0);
        let slot =
            Arc::new(Slot { key, made: OnceLock::new(), used_at: now.into(), queued_at: 0.into(), cache });
        slots.retain(|(_, evicted)| evicted.strong_count() > 0);
        slots.reserve_exact(1);
        slots.push((slot.key.form, Arc::downgrade(&slot)));
        Some(slot)
    }

    fn refuse(&self, slot: &Arc<Slot>) {
        self.refused_at.store(Moment::now().0, Relaxed);
        let mut slots = lock(&self.slots);
        slots.retain(|(_, other)| other.as_ptr() != Arc::as_ptr(slot));
        slots.shrink_to_fit();
    }
}

impl Drop for Encodings {
    fn drop(&mut self) {
        let slots = self.slots.get_mut().unwrap_or_else(PoisonError::into_inner);
        for slot in slots.iter().filter_map(|(_, slot)| slot.upgrade()) {
            slot.cache().inspect(|cache| cache.release(&slot));
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_needs_no_lock_but_its_objects_own() {
        let (cache, encodings) = (Cache::new(1 << 20), Encodings::default());
        let key = Key { form: Form::JSON, schema: 0, drop_unknown_fields: false, borrowed_type: None };
        let ask = || cache.share(&encodings, key.clone(), Moment::NEVER, || Ok("{}".into()));
        ask();
        let _held = lock(&cache.0.queue);
        ask();
        assert_eq!((cache.misses(), cache.hits()), (1, 1));
    }
}
