//! Where an object's type fields, metadata and managedFields lie.

use std::ops::Range;

use super::cuts::{Cuts, Cutter};

/// Of repeated keys, the ranges are those of the last, and the cuts cover all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Index {
    pub kind: Option<Range<usize>>,
    pub api_version: Option<Range<usize>>,
    pub metadata: Option<Range<usize>>,
    pub type_fields: Cuts,
    pub managed_fields: Cuts,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Name {
    Kind,
    ApiVersion,
    Metadata,
    ManagedFields,
    #[default]
    Other,
}

/// Builds the index from where keys start: each member ends where the next begins.
#[derive(Default)]
pub(super) struct Indexer {
    index: Index,
    type_fields: Cutter,
    managed_fields: Cutter,
    current: Name,
    value_start: usize,
}

impl Indexer {
    #[inline]
    pub(super) fn in_metadata(&self) -> bool {
        self.current == Name::Metadata
    }

    /// The greatest depth at which it wants the keys, that of the root's being 1.
    #[inline]
    pub(super) fn wanted_depth(&self) -> u32 {
        1 + u32::from(self.in_metadata())
    }

    pub(super) fn root_member(&mut self, start: usize, name: Name, value_start: usize) {
        self.end_member(start - 1);
        self.type_fields.member(start, matches!(name, Name::Kind | Name::ApiVersion));
        (self.current, self.value_start) = (name, value_start);
    }

    #[inline]
    pub(super) fn metadata_member(&mut self, start: usize, is_managed_fields: bool) {
        self.managed_fields.member(start, is_managed_fields);
    }

    fn end_member(&mut self, end: usize) {
        let value = Some(self.value_start..end);
        match self.current {
            Name::Kind => self.index.kind = value,
            Name::ApiVersion => self.index.api_version = value,
            Name::Metadata => {
                self.index.metadata = value;
                self.managed_fields.close(end - 1);
            }
            Name::ManagedFields | Name::Other => {}
        }
    }

    pub(super) fn finish(mut self, length: usize) -> Index {
        self.end_member(length - 1);
        self.type_fields.close(length - 1);
        Index { type_fields: self.type_fields.cuts, managed_fields: self.managed_fields.cuts, ..self.index }
    }
}
