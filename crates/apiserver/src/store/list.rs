//! Lists: from the cache if it can vouch for the revision, and otherwise from the storage.

use std::sync::Arc;

use kubecodec::endpoint::{At, ListSource, ResourceRequest, Run};
use kubecodec::{Object, Status};
use tokio::task::coop::consume_budget;

use super::Store;
use super::cache::{Item, Items};
use crate::storage::{Error, ListOptions, PAGE};

impl ListSource for Store {
    async fn read(
        &self,
        request: &ResourceRequest,
        at: At,
        start: &str,
        wanted: Option<usize>,
    ) -> Result<Run, Status> {
        let range = self.layout.range(request.namespace())?;
        let prefix = self.only_key(request).unwrap_or_else(|| range.clone());
        let Items { items, revision, remaining } =
            self.items(&prefix, &format!("{range}{start}"), at, wanted).await?;
        let objects = items.iter().map(|item| item.object.clone()).collect();
        let start_after = move |index: usize| format!("{}\0", &items[index].key[range.len()..]);
        Ok(Run { revision, objects, remaining, start_after: Box::new(start_after) })
    }
}

impl Store {
    /// The present objects of one namespace, or of all.
    pub(crate) async fn all(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        let range = self.layout.range(namespace)?;
        let mut objects = Vec::new();
        let mut page = self.items(&range, &range, At::Latest, None).await?;
        loop {
            for item in &page.items {
                objects.push(item.object.clone()?);
            }
            let Some(last) = page.items.last().filter(|_| page.remaining > 0) else { return Ok(objects) };
            page = self.items(&range, &format!("{}\0", last.key), At::Exactly(page.revision), None).await?;
        }
    }

    /// A kubelet lists each of its Secrets by name, and should not cost a scan.
    fn only_key(&self, request: &ResourceRequest) -> Option<String> {
        let name = request.options().field_selector().required_value("metadata.name")?;
        let is_known = request.namespace().is_some() || !self.layout.resource().is_namespaced();
        self.layout.key(request.namespace(), name).ok().filter(|_| is_known)
    }

    async fn items(&self, prefix: &str, start: &str, at: At, wanted: Option<usize>) -> Result<Items, Status> {
        if let Some(items) = self.cache().items(prefix, start.max(prefix), at, wanted).await? {
            return Ok(items);
        }
        let options = ListOptions::new().with_start(start).with_limit(wanted.unwrap_or(PAGE).min(PAGE));
        let options = if let At::Exactly(revision) = at { options.with_revision(revision) } else { options };
        let page = self.storage().list(prefix, options).await?;
        if let At::NotBefore(least) = at
            && page.revision() < least
        {
            return Err(Error::future(least).into());
        }
        let mut items = Vec::new();
        for entry in page.entries() {
            consume_budget().await;
            items.push(Arc::new(Item::new(entry, self.served(entry))));
        }
        Ok(Items { items, revision: page.revision(), remaining: page.remaining() })
    }
}
