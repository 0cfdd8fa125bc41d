//! Encodings that objects keep, and the byte budget that they all draw on.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;

use super::form::Key;
use crate::error::Result;

const DEFAULT_BUDGET: usize = 256 << 20;

/// A byte budget for the encodings that objects keep, with counters. Clones share both.
///
/// An object gives its share back when it is dropped. While the budget is spent, encoding still
/// works, uncached.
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
#[derive(Clone, Debug)]
pub struct Cache(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    budget: AtomicUsize,
    bytes: AtomicUsize,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Cache {
    /// A cache with a budget of its own, in bytes.
    pub fn new(budget: usize) -> Self {
        Self(Arc::new(Counters { budget: budget.into(), ..Counters::default() }))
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

    /// Changes the budget. What is kept already stays until its objects are dropped.
    pub fn set_budget(&self, bytes: usize) {
        self.0.budget.store(bytes, Relaxed);
    }

    /// The bytes that are kept now, bookkeeping included.
    pub fn bytes(&self) -> usize {
        self.0.bytes.load(Relaxed)
    }

    /// How often an encoding was there already.
    pub fn hits(&self) -> u64 {
        self.0.hits.load(Relaxed)
    }

    /// How often one had to be made. List items that are only slices of the stored bytes count as neither.
    pub fn misses(&self) -> u64 {
        self.0.misses.load(Relaxed)
    }

    /// The encoding for `key`, made by the first who asks while the others wait.
    /// `None` if it is not there and there is no room for it, so that the caller can write it in place.
    pub(crate) fn share(
        &self,
        encodings: &Encodings,
        key: Key,
        make: impl FnOnce() -> Result<Bytes>,
    ) -> Option<Result<Bytes>> {
        let Some(slot) = encodings.slot(key, self.bytes() < self.budget()) else {
            self.0.misses.fetch_add(1, Relaxed);
            return None;
        };
        let mut counter = &self.0.hits;
        let (encoding, _) = slot.made.get_or_init(|| {
            counter = &self.0.misses;
            let encoding = make();
            let charge =
                encoding.as_ref().ok().and_then(|bytes| self.charge(bytes.len() + size_of::<Slot>()));
            if charge.is_none() {
                encodings.lock().retain(|other| !Arc::ptr_eq(other, &slot));
            }
            (encoding, charge)
        });
        counter.fetch_add(1, Relaxed);
        Some(encoding.clone())
    }

    fn charge(&self, bytes: usize) -> Option<Charge> {
        let fit = |used: usize| used.checked_add(bytes).filter(|&total| total <= self.budget());
        self.0.bytes.fetch_update(Relaxed, Relaxed, fit).ok().map(|_| Charge { cache: self.clone(), bytes })
    }
}

struct Charge {
    cache: Cache,
    bytes: usize,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.cache.0.bytes.fetch_sub(self.bytes, Relaxed);
    }
}

/// One object's encodings. Clients cannot mint keys, so the list stays short.
#[derive(Default)]
pub(crate) struct Encodings(Mutex<Vec<Arc<Slot>>>);

struct Slot {
    key: Key,
    made: OnceLock<(Result<Bytes>, Option<Charge>)>,
}

impl Encodings {
    fn slot(&self, key: Key, may_add: bool) -> Option<Arc<Slot>> {
        let mut slots = self.lock();
        if let Some(slot) = slots.iter().find(|slot| slot.key == key) {
            return Some(slot.clone());
        }
        may_add.then(|| slots.push_mut(Arc::new(Slot { key, made: OnceLock::new() })).clone())
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Slot>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
