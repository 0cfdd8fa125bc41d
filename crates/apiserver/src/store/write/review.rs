//! The author's last word on a write, for which a hook may await.

use kubecodec::{Object, Status};
use serde_json::Value;

use super::prepare::{Change, Target};
use crate::hooks::{Reviewer, WriteContext};
use crate::storage::Entry;
use crate::store::{Layout, Store};

impl Store {
    pub(super) fn reviewers(&self, change: &Change) -> &[Reviewer] {
        match change {
            Change::Write(_) | Change::Request { .. } => &self.layout.hooks().review,
            Change::Delete(_) => &self.layout.hooks().review_delete,
            Change::Amend(_) => &[],
        }
    }

    pub(super) async fn review(
        &self,
        target: &Target,
        change: &Change,
        live: Option<Entry>,
        new: &Object,
    ) -> Result<(), Status> {
        let (new, old) = match (live, change) {
            (None, _) => (new.clone(), None),
            (Some(entry), Change::Delete(_)) => {
                let stored = self.stored(&entry)?;
                (stored.clone(), Some(stored))
            }
            (Some(entry), _) => (new.clone(), Some(self.served(&entry).await?)),
        };
        let old = match old {
            Some(old) => Some(self.tree(old).await?),
            None => None,
        };
        self.write_context(target).ask(self.reviewers(change), &self.tree(new).await?, old.as_ref()).await
    }

    pub(super) fn write_context(&self, target: &Target) -> WriteContext {
        WriteContext {
            resource: self.layout.resource().clone(),
            user: target.user.clone(),
            subresource: target.subresource.clone(),
            is_named_in_path: target.name.is_some(),
            is_dry_run: target.is_dry_run,
            server: self.backend.server.clone(),
        }
    }

    /// Without managedFields.
    async fn tree(&self, object: Object) -> Result<Value, Status> {
        let read = |layout: &Layout, object: &Object| {
            let mut tree = layout.tree(object)?;
            if let Some(metadata) = tree.get_mut("metadata").and_then(Value::as_object_mut) {
                metadata.remove("managedFields");
            }
            Ok(tree)
        };
        self.layout.with_tree(object, read).await
    }
}
