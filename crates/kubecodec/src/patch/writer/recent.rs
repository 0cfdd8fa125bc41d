//! The trees of the objects that a writer has just made.
//!
//! A watch cache reads each of them back at once, and a controller often writes the same object again. Neither then
//! has to convert, parse and default what was a tree a moment ago.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kubecodec_negotiation::Format;

use super::live::Live;
use super::metadata;
use crate::budget;
use crate::decode::ReadBack;
use crate::format::json::tree;
use crate::format::protobuf::metadata::{METADATA, RESOURCE_VERSION};
use crate::format::protobuf::wire::Fields;
use crate::object::Object;

const MAX_OBJECTS: usize = 16;
/// By the count of a write's budget, which is about twice what they take.
const MAX_MEMORY: usize = 512 << 10;

/// The latest first.
#[derive(Default)]
pub(super) struct Recent(Mutex<VecDeque<Made>>);

/// An object of a Go type, with all its defaults.
struct Made {
    protobuf: Object,
    read_back: ReadBack,
    memory: usize,
}

impl Recent {
    pub(super) fn keep(&self, protobuf: Object, read_back: ReadBack) {
        let memory = tree::memory(&read_back.value) + 4 * protobuf.stored_len();
        if memory > MAX_MEMORY {
            return;
        }
        let mut all = self.lock();
        all.push_front(Made { protobuf, read_back, memory });
        let sums = all.iter().scan(0, |sum, made| {
            *sum += made.memory;
            Some(*sum)
        });
        let count = sums.take(MAX_OBJECTS).take_while(|&sum| sum <= MAX_MEMORY).count();
        let oldest = all.split_off(count);
        // They are freed without the lock.
        drop(all);
        drop(oldest);
    }

    pub(super) fn has(&self, stored: &Object) -> bool {
        position(&self.lock(), stored).is_some()
    }

    /// A write is about to replace it, so nobody else will want it.
    pub(super) fn take(&self, stored: &Object) -> Option<Live> {
        let Made { read_back: ReadBack { mut value, base, managed_fields }, memory, .. } = {
            let mut all = self.lock();
            let position = position(&all, stored)?;
            all.remove(position)?
        };
        budget::hold(2 * memory).ok()?;
        let version = stored.resource_version().filter(|version| !version.is_empty());
        metadata::set(&mut value, "resourceVersion", version.as_deref().into());
        Some(Live { stored: stored.clone(), value, managed_fields, unknown: Vec::new(), base: Some(base) })
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Made>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn position(all: &VecDeque<Made>, stored: &Object) -> Option<usize> {
    let wanted = around_version(stored)?;
    all.iter().position(|made| {
        made.protobuf.type_meta() == stored.type_meta() && around_version(&made.protobuf) == Some(wanted)
    })
}

/// All of a message but its resourceVersion, which the storage sets after the writer.
fn around_version(object: &Object) -> Option<[&[u8]; 3]> {
    let message = Some(&object.bytes()[..]).filter(|_| object.stored_format() == Format::Protobuf)?;
    let first = Fields::new(message).next()?.ok().filter(|field| field.number == METADATA)?;
    let metadata = first.bytes().ok()?;
    let version =
        Fields::new(metadata).map_while(Result::ok).find(|field| field.number == RESOURCE_VERSION)?;
    version.text().ok()?;
    Some([&metadata[..version.start], &metadata[version.end..], &message[first.end..]])
}
