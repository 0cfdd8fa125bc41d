//! The fields of an entry, which are read and written once for all entries that have the same.
//!
//! A manager sets the same fields in each write, and mostly in each of its objects. Reading them anew would cost as much
//! as reading the rest of the object.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::FieldSet;
use crate::error::Result;
use crate::format::json::compact;

/// A set that is copied only when it changes.
#[derive(Clone, Default)]
pub(crate) struct SharedSet(Arc<Inner>);

#[derive(Clone, Default)]
struct Inner {
    set: FieldSet,
    json: OnceLock<String>,
    sorted_json: OnceLock<Vec<u8>>,
}

impl SharedSet {
    pub(crate) fn read(fields: compact::Value<'_>) -> Result<Self> {
        FieldSet::read(fields).map(Self::from)
    }

    /// As [`FieldSet::to_json`].
    pub(crate) fn json(&self) -> &str {
        self.0.json.get_or_init(|| self.to_json())
    }

    /// As a custom resource has it, which Go writes from maps.
    pub(crate) fn sorted_json(&self) -> &[u8] {
        self.0.sorted_json.get_or_init(|| self.to_sorted_json())
    }

    /// The union, in place.
    pub(crate) fn add(&mut self, other: FieldSet) {
        if !other.is_subset(self) {
            self.edit().add(other);
        }
    }

    /// The difference, in place.
    pub(crate) fn subtract(&mut self, other: &FieldSet) {
        if self.intersects(other) {
            self.edit().subtract(other);
        }
    }

    pub(crate) fn edit(&mut self) -> &mut FieldSet {
        let inner = Arc::make_mut(&mut self.0);
        (inner.json, inner.sorted_json) = Default::default();
        &mut inner.set
    }

    pub(crate) fn into_set(self) -> FieldSet {
        Arc::unwrap_or_clone(self.0).set
    }
}

impl From<FieldSet> for SharedSet {
    fn from(set: FieldSet) -> Self {
        Self(Arc::new(Inner { set, ..Inner::default() }))
    }
}

impl Deref for SharedSet {
    type Target = FieldSet;

    fn deref(&self) -> &FieldSet {
        &self.0.set
    }
}

impl PartialEq for SharedSet {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for SharedSet {}

impl std::fmt::Debug for SharedSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}
