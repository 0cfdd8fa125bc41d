//! The values that the aliases of one document can name.

use std::collections::HashMap;

use super::scalar::Scalar;
use crate::format::json::reorder::{Draft, Part};

/// A draft takes about this many times the size of its JSON.
const DRAFT_COST: usize = 16;

#[derive(Default)]
pub(super) struct Anchors<'a> {
    values: HashMap<usize, Anchored<'a>>,
    /// Collections of earlier list entries, as JSON.
    written: HashMap<usize, Box<[u8]>>,
    /// The collections since the last entry ended.
    recent: Vec<(usize, Part)>,
}

#[derive(Clone)]
pub(super) enum Anchored<'a> {
    Scalar(Scalar<'a>),
    Collection(Part),
}

impl<'a> Anchors<'a> {
    pub(super) fn insert(&mut self, anchor: usize, value: Anchored<'a>) {
        if let Anchored::Collection(part) = value {
            self.recent.push((anchor, part));
        }
        self.values.insert(anchor, value);
    }

    pub(super) fn get(&self, anchor: usize, draft: &mut Draft) -> Option<Anchored<'a>> {
        let restore = || Some(Anchored::Collection(draft.restore(self.written.get(&anchor)?)));
        self.values.get(&anchor).cloned().or_else(restore)
    }

    /// The collections so far lie in a part of the draft that stays.
    pub(super) fn keep_recent(&mut self) {
        self.recent.clear();
    }

    /// Copies the anchored collections of an entry of `size` bytes out of `draft`, which can then forget
    /// the entry. False if they nest so deeply that the copies would cost more than the draft does.
    pub(super) fn copy_recent(&mut self, draft: &Draft, size: usize) -> bool {
        let copies = self.recent.iter().map(|(_, part)| part.size()).fold(0, usize::saturating_add);
        let is_cheaper = copies <= size.saturating_mul(DRAFT_COST);
        for (anchor, part) in self.recent.drain(..).filter(|_| is_cheaper) {
            let mut json = Vec::new();
            draft.write(part, &mut json);
            self.values.remove(&anchor);
            self.written.insert(anchor, json.into());
        }
        is_cheaper
    }
}
