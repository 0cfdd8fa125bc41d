//! Encodings that objects keep, and the byte budget that they all draw on.
//!
//! Evicting the least recently used would leave no hits at all for a list that is just over the budget: each
//! item would go shortly before its turn. So a full cache refuses an encoding and notes the time in its
//! object. When that object is asked for again, it displaces only what nobody has used in between.

mod encodings;
mod runs;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

pub(crate) use encodings::Encodings;
pub(crate) use runs::{Run, RunKey, SharedRun};

const DEFAULT_BUDGET: usize = 256 << 20;
/// A slot, and its places in the object and in the queue.
const BOOKKEEPING: usize = size_of::<Slot<encodings::Encoding>>() + 96;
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
/// A list or a watch that is sent with gzip also keeps runs of neighbouring items, compressed.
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
type Queue = BTreeMap<(u64, usize), Arc<Slot<dyn Cached>>>;

pub(crate) struct Slot<T: ?Sized> {
    used_at: AtomicU64,
    queued_at: AtomicU64,
    cache: Weak<Shared>,
    pub content: T,
}

pub(crate) trait Cached: Send + Sync + RefUnwindSafe {
    /// With its bookkeeping. It does not change once it is kept.
    fn size(&self) -> usize;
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

    /// How often an encoding was there already. An item counts once in each list, and so does a compressed run.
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

    fn count(&self, is_hit: bool) {
        if is_hit { &self.0.hits } else { &self.0.misses }.fetch_add(1, Relaxed);
    }

    fn keep(&self, slot: Arc<Slot<dyn Cached>>, unused_since: Moment) -> bool {
        let mut queue = lock(&self.0.queue);
        let Some(rest) = self.budget().checked_sub(slot.content.size()) else { return false };
        self.evict_down_to(rest, unused_since, &mut queue);
        let fits = self.bytes() <= rest;
        if fits {
            self.0.bytes.fetch_add(slot.content.size(), Relaxed);
            enqueue(slot, &mut queue);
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
            if slot.used_at() > queued_at {
                enqueue(slot, queue);
                requeued += 1;
            } else {
                self.0.bytes.fetch_sub(slot.content.size(), Relaxed);
                self.0.evictions.fetch_add(1, Relaxed);
            }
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

fn enqueue(slot: Arc<Slot<dyn Cached>>, queue: &mut Queue) {
    slot.queued_at.store(slot.used_at(), Relaxed);
    queue.insert(slot.place(), slot);
}

impl<T: Cached> Slot<T> {
    fn new(content: T, cache: &Cache) -> Self {
        let (used_at, cache) = (CLOCK.load(Relaxed).into(), Arc::downgrade(&cache.0));
        Self { used_at, queued_at: 0.into(), cache, content }
    }
}

impl<T: Cached + ?Sized> Slot<T> {
    fn place(&self) -> (u64, usize) {
        (self.queued_at.load(Relaxed), std::ptr::from_ref(self).addr())
    }

    fn used_at(&self) -> u64 {
        self.used_at.load(Relaxed)
    }

    fn touch(&self) {
        self.used_at.store(CLOCK.load(Relaxed), Relaxed);
    }

    fn cache(&self) -> Option<Cache> {
        self.cache.upgrade().map(Cache)
    }

    /// Gives its share of the budget back.
    fn release(&self) {
        let Some(cache) = self.cache.upgrade() else { return };
        let mut queue = lock(&cache.queue);
        if queue.remove(&self.place()).is_some() {
            cache.bytes.fetch_sub(self.content.size(), Relaxed);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
