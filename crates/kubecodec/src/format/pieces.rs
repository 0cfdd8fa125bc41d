//! YAML and CBOR documents as JSON in pieces, so that a list is never converted whole.
//!
//! A document's kind may come last. Its `items` and `rows` are therefore always given out one by one, and
//! whoever finds that it was no list puts them back.

use std::ops::{Index, IndexMut};

use bytes::Bytes;

use crate::error::Result;

pub(crate) trait ReadPieces: Send {
    fn push(&mut self, chunk: Bytes);

    /// No more will be pushed.
    fn end(&mut self);

    /// The next piece, for at most one object's worth of work. `None` until more is pushed, and at the end.
    fn next(&mut self) -> Result<Option<Piece>>;
}

pub(crate) enum Piece {
    /// An array of entries begins. It replaces any earlier one under this key.
    Opened(EntriesKey),
    /// The compact JSON of an element of that array.
    Entry(EntriesKey, Bytes),
    /// The rest of the document, with `[]` where it has a gap for entries.
    Document { outline: Vec<u8>, has_gap: ByKey<bool> },
    /// Some input was read, and more can be.
    Nothing,
}

/// The members of a document's root in which a list or a Table has its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntriesKey {
    Items,
    Rows,
}

impl EntriesKey {
    pub(crate) const ALL: [Self; 2] = [Self::Items, Self::Rows];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|key| key.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Items => "items",
            Self::Rows => "rows",
        }
    }
}

/// One value for each [`EntriesKey`].
#[derive(Clone, Copy, Default)]
pub(crate) struct ByKey<T>([T; 2]);

impl<T> ByKey<T> {
    pub(crate) fn map<U>(self, change: impl FnMut(T) -> U) -> ByKey<U> {
        ByKey(self.0.map(change))
    }
}

impl<T> Index<EntriesKey> for ByKey<T> {
    type Output = T;

    fn index(&self, key: EntriesKey) -> &T {
        &self.0[key as usize]
    }
}

impl<T> IndexMut<EntriesKey> for ByKey<T> {
    fn index_mut(&mut self, key: EntriesKey) -> &mut T {
        &mut self.0[key as usize]
    }
}
