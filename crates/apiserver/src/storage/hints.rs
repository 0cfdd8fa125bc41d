//! The selectors of a request, for a storage that can use them.

use kubecodec::endpoint::{FieldSelector, LabelSelector};

/// The selectors of a list or a watch of a kind that has [no watch cache](crate::Kind::without_watch_cache).
///
/// A storage may ignore any of their terms, or all, since the server selects again. It may leave out a value that
/// fails a term: one of the labels by its `metadata.labels`, or one of the fields by what it has at that path. It
/// must give a value that it cannot read or that lacks the field, which a default may fill.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    labels: LabelSelector,
    fields: FieldSelector,
}

impl Hints {
    /// Only values that match both are of use.
    pub fn new(labels: LabelSelector, fields: FieldSelector) -> Self {
        Self { labels, fields }
    }

    /// The request's `labelSelector`.
    pub fn labels(&self) -> &LabelSelector {
        &self.labels
    }

    /// The request's `fieldSelector`.
    pub fn fields(&self) -> &FieldSelector {
        &self.fields
    }
}
