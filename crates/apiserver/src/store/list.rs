//! Lists: from the cache if it can vouch for the revision, and otherwise from the storage.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use kubecodec::endpoint::{At, ListSource, ResourceRequest, Run};
use kubecodec::{Change, Object, Status};

use super::Store;
use super::cache::{Items, Query};
use super::item::Item;
use super::scan::Scan;
use crate::storage::{Hints, PAGE};

type Outcomes = Vec<Result<Object, Status>>;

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
        let has_selectors = request.options().has_selectors();
        let Items { items, revision, remaining } = match self.only_key(request) {
            Some(key) => self.only_item(&key, start, at).await?,
            None if has_selectors && !self.has_cache() => {
                self.matching_items(request, Scan::new(&range, start, at, self.hints(request))).await?
            }
            None => {
                // Selectors apply after the conversion, so only one of all objects is sure to fill the page.
                let wanted = wanted.filter(|_| !(has_selectors && self.layout.awaits_conversions()));
                let fields = Query::fields_of(request);
                self.items(Query { prefix: &range, start, fields: &fields, wanted }, at).await?
            }
        };
        let objects = Item::objects(&self.layout, &items).await;
        let start_after = move |index: usize| format!("{}\0", &items[index].key[range.len()..]);
        Ok(Run { revision, objects, remaining, start_after: Box::new(start_after) })
    }
}

impl Store {
    /// The present objects of one namespace, or of all.
    pub(crate) async fn all(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        self.try_all(namespace).await?.into_iter().collect()
    }

    /// The same, with an error for each that cannot be read.
    pub(crate) async fn try_all(&self, namespace: Option<&str>) -> Result<Outcomes, Status> {
        Ok(self.all_with_revision(namespace).await?.0)
    }

    pub(crate) async fn catch_up(&self, since: Option<Position>) -> Result<(Update, Position), Status> {
        let (cache, prefix) = (self.cache_of_changes(), self.layout.prefix());
        // Only its revision matters, which the cache gives once it has come as far as the storage.
        let any = Query { prefix, start: prefix, fields: &[], wanted: Some(1) };
        if let (Some(cache), Some(since)) = (cache, since)
            && let Some(Items { revision, .. }) = cache.items(any, At::Latest).await?
            && let Some(changes) = cache.changes(since.revision, revision, since.restarts)
        {
            return Ok((Update::Changes(changes), Position { revision, ..since }));
        }
        let restarts = cache.map_or(0, |cache| cache.restarts());
        let (objects, revision) = self.all_with_revision(None).await?;
        Ok((Update::All(objects.into_iter().collect::<Result<_, _>>()?), Position { revision, restarts }))
    }

    async fn all_with_revision(&self, namespace: Option<&str>) -> Result<(Outcomes, u64), Status> {
        let range = self.layout.range(namespace)?;
        let mut objects = Vec::new();
        let query = Query { prefix: &range, start: &range, fields: &[], wanted: None };
        let mut page = self.items(query, At::Latest).await?;
        loop {
            objects.extend(Item::objects(&self.layout, &page.items).await);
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

    fn items<'a>(&'a self, query: Query<'a>, at: At) -> BoxFuture<'a, Result<Items, Status>> {
        Box::pin(async move {
            if let Some(cache) = self.cache()
                && let Some(items) = cache.items(query, at).await?
            {
                return Ok(items);
            }
            // A conversion that is awaited takes all of them at once.
            let most = if self.layout.awaits_conversions() { usize::MAX } else { PAGE };
            let wanted = query.wanted.unwrap_or(most).min(most);
            let mut scan = Scan::new(query.prefix, query.start, at, Hints::default()).with_first_part(PAGE);
            let mut items = Vec::new();
            loop {
                items.extend(scan.items(self, wanted - items.len()).await?);
                if scan.remaining == 0 || items.len() >= wanted {
                    return Ok(Items { items, revision: scan.revision, remaining: scan.remaining });
                }
            }
        })
    }

    /// Holds only what the request selects, and one part of the storage.
    async fn matching_items(&self, request: &ResourceRequest, mut scan: Scan) -> Result<Items, Status> {
        let limit = request.options().limit().unwrap_or(usize::MAX);
        let mut items: Vec<Arc<Item>> = Vec::new();
        loop {
            let part = scan.items(self, PAGE).await?;
            let objects = Item::objects(&self.layout, &part).await;
            for (item, object) in part.into_iter().zip(objects) {
                match object {
                    Ok(object) if request.matches(&object) => items.push(item),
                    Ok(_) => {}
                    // It fails only the page that reaches it.
                    Err(_) if items.len() >= limit => {
                        return Ok(Items { items, revision: scan.revision, remaining: 1 });
                    }
                    Err(status) => return Err(status),
                }
            }
            if scan.remaining == 0 || items.len() >= limit {
                return Ok(Items { items, revision: scan.revision, remaining: scan.remaining });
            }
        }
    }
}
