//! The objects of a replica at one revision.

use std::fmt;

use kubecodec::endpoint::{At, ListSource, ResourceRequest, Run};
use kubecodec::{Object, Status};

use super::{Replica, key_of, key_prefix, stored};
use crate::store::cache::{self, Items, Query, State};

/// The objects of a [`Replica`] at one revision. Later changes do not show in it, and clones are cheap.
///
/// As a [`ListSource`] it gives that revision, whichever is asked for. Whether it is recent enough is yours to judge.
#[derive(Clone)]
pub struct Snapshot {
    replica: Replica,
    objects: cache::Snapshot,
    revision: u64,
}

impl Snapshot {
    pub(super) fn new(replica: Replica, state: &State) -> Self {
        Self { replica, objects: state.snapshot.clone(), revision: state.position }
    }

    /// The revision at which the objects were so.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The same objects, for a later revision at which you know them to be unchanged.
    #[must_use]
    pub fn unchanged_at(self, revision: u64) -> Self {
        Self { revision: revision.max(self.revision), ..self }
    }

    /// How many objects it has.
    pub fn count(&self) -> usize {
        self.objects.items.len()
    }

    /// Its object with the same namespace and name.
    pub fn counterpart(&self, object: &Object) -> Option<&Object> {
        stored(&self.objects, &key_of(object).ok()?)
    }
}

impl ListSource for Snapshot {
    async fn read(
        &self,
        request: &ResourceRequest,
        _: At,
        start: &str,
        wanted: Option<usize>,
    ) -> Result<Run, Status> {
        let prefix = key_prefix(request.namespace());
        let fields = Query::fields_of(request);
        for (field, _) in &fields {
            // For the snapshots to come.
            self.replica.0.contents.index(field).await;
        }
        let query = Query { prefix: &prefix, start: &format!("{prefix}{start}"), fields: &fields, wanted };
        let Items { items, revision, remaining } = self.objects.select(query, self.revision);
        let objects = items.iter().map(|item| item.object.clone()).collect();
        let start_after = move |index: usize| format!("{}\0", &items[index].key[prefix.len()..]);
        Ok(Run { revision, objects, remaining, start_after: Box::new(start_after) })
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("revision", &self.revision).finish_non_exhaustive()
    }
}
