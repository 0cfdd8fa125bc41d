//! The encodings of one object.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bytes::Bytes;

use super::{BOOKKEEPING, Cache, Cached, Moment, Run, Slot, lock};
use crate::error::Result;
use crate::object::form::{Form, Key};

pub(super) struct Encoding {
    key: Key,
    made: OnceLock<Result<Bytes>>,
}

impl Cached for Encoding {
    fn size(&self) -> usize {
        BOOKKEEPING + self.made.get().and_then(|made| made.as_ref().ok()).map_or(0, Bytes::len)
    }
}

impl Cache {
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
            self.count(false);
            return None;
        };
        let mut is_new = false;
        let encoding = slot.content.made.get_or_init(|| {
            is_new = true;
            make()
        });
        self.count(!is_new);
        let keep = |cache: Cache| cache.keep(slot.clone(), encodings.unused_since(spared));
        // Whoever added the slot may have had another cache, which is the one that its object will tell.
        if is_new && !(encoding.is_ok() && slot.cache().is_some_and(keep)) {
            encodings.refuse(&slot);
        }
        Some(encoding.clone())
    }

    /// The encoding that a list has asked for before, if it was kept.
    pub(crate) fn find_again(&self, encodings: &Encodings, key: Key) -> Option<Result<Bytes>> {
        let found = encodings.slot(key, None).and_then(|slot| slot.content.made.get().cloned());
        if found.is_none() {
            self.count(false);
        }
        found
    }
}

/// Clients cannot mint keys, so the lists stay short.
#[derive(Default)]
pub(crate) struct Encodings {
    pub(super) slots: Mutex<Slots>,
    refused_at: AtomicU64,
    new_run: Mutex<()>,
}

#[derive(Default)]
pub(super) struct Slots {
    own: Vec<(Form, Weak<Slot<Encoding>>)>,
    /// Those that start at this object.
    pub runs: Vec<Weak<Slot<Run>>>,
}

impl Encodings {
    /// Finds the slot and marks it as used, or else adds one for `cache`.
    fn slot(&self, key: Key, cache: Option<&Cache>) -> Option<Arc<Slot<Encoding>>> {
        let slots = &mut lock(&self.slots).own;
        let mut alike =
            slots.iter().filter(|(form, _)| *form == key.form).filter_map(|(_, slot)| slot.upgrade());
        if let Some(slot) = alike.find(|slot| slot.content.key == key) {
            slot.touch();
            return Some(slot);
        }
        let slot = Arc::new(Slot::new(Encoding { key, made: OnceLock::new() }, cache?));
        slots.retain(|(_, evicted)| evicted.strong_count() > 0);
        slots.reserve_exact(1);
        slots.push((slot.content.key.form, Arc::downgrade(&slot)));
        Some(slot)
    }

    /// What was last used before this may give way to an encoding of this object.
    pub(super) fn unused_since(&self, spared: Moment) -> Moment {
        Moment(self.refused_at.load(Relaxed).min(spared.0))
    }

    /// Held by whoever works on a run that starts at this object.
    pub(crate) fn lock_for_new_run(&self) -> MutexGuard<'_, ()> {
        lock(&self.new_run)
    }

    pub(super) fn note_refusal(&self) {
        self.refused_at.store(Moment::now().0, Relaxed);
    }

    fn refuse(&self, slot: &Arc<Slot<Encoding>>) {
        self.note_refusal();
        let slots = &mut lock(&self.slots).own;
        slots.retain(|(_, other)| other.as_ptr() != Arc::as_ptr(slot));
        slots.shrink_to_fit();
    }
}

impl Drop for Encodings {
    fn drop(&mut self) {
        let slots = self.slots.get_mut().unwrap_or_else(PoisonError::into_inner);
        slots.own.iter().filter_map(|(_, slot)| slot.upgrade()).for_each(|slot| slot.release());
        slots.runs.iter().filter_map(Weak::upgrade).for_each(|run| run.release());
    }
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
