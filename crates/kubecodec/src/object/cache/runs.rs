//! Neighbouring entries of a list or a watch, compressed together. A run is found through its first object.

use std::sync::{Arc, Weak};

use kubecodec_negotiation::Representation;

use super::{BOOKKEEPING, Cache, Cached, Moment, Slot, lock};
use crate::format::gzip::Blocks;
use crate::limits::Limits;
use crate::object::{Inner, ItemTypes, Layout, Object, TypeMeta};

/// Selectors and pages can start any number of runs at one object.
const MAX_ALIKE: usize = 3;

/// All that decides the bytes of the entries, but for the objects and a Table's cells.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct RunKey {
    pub asked: Representation,
    pub schema: u64,
    pub drop_unknown_fields: bool,
    pub limits: Limits,
    pub served: Option<(TypeMeta, Layout)>,
    /// The list's type, and whether its items state theirs. `None` for the `ADDED` events of a watch.
    pub list: Option<(TypeMeta, ItemTypes)>,
}

pub(crate) struct Run {
    key: Arc<RunKey>,
    /// While these are held, no other object can have their addresses.
    objects: Box<[Weak<Inner>]>,
    /// The cells of its rows, which change with the time. Empty unless the list is a Table.
    pub cells: Box<[u8]>,
    /// A short run may only end a list, or lists would crumble into them.
    is_short: bool,
    pub blocks: Blocks,
}

pub(crate) type SharedRun = Arc<Slot<Run>>;

impl Run {
    pub(crate) fn new(
        key: Arc<RunKey>,
        objects: &[Object],
        cells: Vec<u8>,
        is_short: bool,
        blocks: Blocks,
    ) -> Self {
        let objects = objects.iter().map(|object| Arc::downgrade(&object.0)).collect();
        Self { key, objects, cells: cells.into(), is_short, blocks }
    }

    /// The number of entries.
    pub(crate) fn len(&self) -> usize {
        self.objects.len()
    }

    fn starts(&self, rest: &[Object]) -> bool {
        (rest.len() == self.len() || (rest.len() > self.len() && !self.is_short))
            && self.objects.iter().zip(rest).all(|(own, other)| own.as_ptr() == Arc::as_ptr(&other.0))
    }

    fn has_lost_an_object(&self) -> bool {
        self.objects.iter().any(|object| object.strong_count() == 0)
    }
}

impl Cached for Run {
    /// A weak reference keeps the allocation of an object that is gone, though not its bytes.
    fn size(&self) -> usize {
        let per_object = size_of::<Weak<Inner>>() + size_of::<Inner>();
        BOOKKEEPING + self.blocks.len() + self.cells.len() + self.len() * per_object
    }
}

impl Cache {
    /// A run with which `rest` starts. This does not count as a use of it.
    pub(crate) fn find_run(&self, key: &RunKey, rest: &[Object]) -> Option<SharedRun> {
        let mut found = None;
        lock(&rest.first()?.encodings().slots).runs.retain(|run| {
            let Some(run) = run.upgrade() else { return false };
            if found.is_none() && run.content.starts(rest) && *run.content.key == *key {
                found = Some(run);
            } else if run.content.has_lost_an_object() {
                run.release();
                return false;
            }
            true
        });
        found
    }

    pub(crate) fn use_run(&self, run: &SharedRun) {
        run.touch();
        self.count(true);
    }

    /// Keeps a run that starts at `rest` if there is room, in place of one whose cells are outdated.
    pub(crate) fn keep_run(&self, run: Run, rest: &[Object], spared: Moment) -> SharedRun {
        self.count(false);
        let run = Arc::new(Slot::new(run, self));
        let Some(encodings) = rest.first().map(Object::encodings) else { return run };
        let mut slots = lock(&encodings.slots);
        let alike = slots.runs.iter().filter_map(Weak::upgrade);
        let mut alike: Vec<_> = alike.filter(|other| other.content.key == run.content.key).collect();
        alike.extract_if(.., |other| other.content.starts(rest)).for_each(|outdated| outdated.release());
        alike.sort_by_key(|other| std::cmp::Reverse(other.used_at()));
        alike.iter().skip(MAX_ALIKE - 1).for_each(|unused| unused.release());
        drop(alike);
        slots.runs.retain(|other| other.strong_count() > 0);
        if self.keep(run.clone(), encodings.unused_since(spared)) {
            slots.runs.push(Arc::downgrade(&run));
        } else {
            encodings.note_refusal();
        }
        run
    }
}
