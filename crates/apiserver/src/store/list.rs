//! Lists: from the cache if it can vouch for the revision, and otherwise from the storage.

use kubecodec::endpoint::{At, ListSource, ResourceRequest, Run};
use kubecodec::{Change, Object, Status};

use super::Store;
use super::cache::{Item, Items, Query};
use crate::storage::{Error, ListOptions, PAGE};

/// How far a caller of [`Objects::catch_up`](crate::Objects::catch_up) has come.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    revision: u64,
    restarts: u64,
}

/// What [`Objects::catch_up`](crate::Objects::catch_up) has found.
#[derive(Debug)]
pub enum Update {
    /// Every change since the position, in order.
    Changes(Vec<Change>),
    /// The present objects, since the changes are not at hand.
    All(Vec<Object>),
}

impl ListSource for Store {
    async fn read(
        &self,
        request: &ResourceRequest,
        at: At,
        start: &str,
        wanted: Option<usize>,
    ) -> Result<Run, Status> {
        let range = self.layout.range(request.namespace())?;
        let start = &format!("{range}{start}");
        let Items { items, revision, remaining } = match self.only_key(request) {
            Some(key) => self.only_item(&key, start, at).await?,
            None => {
                let exact = request.options().field_selector().terms().iter().filter(|term| term.is_equal());
                let fields = Vec::from_iter(exact.map(|term| (term.field(), term.value())));
                self.items(Query { prefix: &range, start, fields: &fields, wanted }, at).await?
            }
        };
        let objects = items.iter().map(|item| item.object.clone()).collect();
        let start_after = move |index: usize| format!("{}\0", &items[index].key[range.len()..]);
        Ok(Run { revision, objects, remaining, start_after: Box::new(start_after) })
    }
}

impl Store {
    /// The present objects of one namespace, or of all.
    pub(crate) async fn all(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        Ok(self.all_with_revision(namespace).await?.0)
    }

    pub(crate) async fn catch_up(&self, since: Option<Position>) -> Result<(Update, Position), Status> {
        let (cache, prefix) = (self.cache(), self.layout.prefix());
        // Only its revision matters, which the cache gives once it has come as far as the storage.
        let any = Query { prefix, start: prefix, fields: &[], wanted: Some(1) };
        if let Some(since) = since
            && let Some(Items { revision, .. }) = cache.items(any, At::Latest).await?
            && let Some(changes) = cache.changes(since.revision, revision, since.restarts)
        {
            return Ok((Update::Changes(changes), Position { revision, ..since }));
        }
        let restarts = cache.restarts();
        let (objects, revision) = self.all_with_revision(None).await?;
        Ok((Update::All(objects), Position { revision, restarts }))
    }

    async fn all_with_revision(&self, namespace: Option<&str>) -> Result<(Vec<Object>, u64), Status> {
        let range = self.layout.range(namespace)?;
        let mut objects = Vec::new();
        let query = Query { prefix: &range, start: &range, fields: &[], wanted: None };
        let mut page = self.items(query, At::Latest).await?;
        loop {
            for item in &page.items {
                objects.push(item.object.clone()?);
            }
            let Some(last) = page.items.last().filter(|_| page.remaining > 0) else {
                return Ok((objects, page.revision));
            };
            page = self
                .items(Query { start: &format!("{}\0", last.key), ..query }, At::Exactly(page.revision))
                .await?;
        }
    }

    /// A kubelet lists each of its Secrets by name, and should not cost a scan.
    pub(super) fn only_key(&self, request: &ResourceRequest) -> Option<String> {
        let name = request.options().field_selector().required_value("metadata.name")?;
        let is_known = request.namespace().is_some() || !self.layout.resource().is_namespaced();
        self.layout.key(request.namespace(), name).ok().filter(|_| is_known)
    }

    /// A key comes first among those that start with it.
    async fn only_item(&self, key: &str, start: &str, at: At) -> Result<Items, Status> {
        let mut found = self.items(Query { prefix: key, start, fields: &[], wanted: Some(1) }, at).await?;
        found.items.retain(|item| *item.key == *key);
        Ok(Items { remaining: 0, ..found })
    }

    async fn items(&self, query: Query<'_>, at: At) -> Result<Items, Status> {
        if let Some(items) = self.cache().items(query, at).await? {
            return Ok(items);
        }
        let Query { prefix, start, wanted, .. } = query;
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
            items.push(Item::new(entry, self.served(entry).await));
        }
        Ok(Items { items, revision: page.revision(), remaining: page.remaining() })
    }
}
