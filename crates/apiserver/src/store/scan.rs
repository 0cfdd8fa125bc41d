//! Reads a range of the storage at one revision, a few megabytes at a time.

use std::sync::Arc;

use kubecodec::endpoint::{At, ResourceRequest};
use kubecodec::{Object, Status};
use tokio::task::coop::consume_budget;

use super::Store;
use super::item::Item;
use crate::storage::{Error, Hints, ListOptions, PAGE, Page};

/// The size of the values is not known before the first part.
const FIRST_PART: usize = 64;
const PART_BYTES: usize = 4 << 20;

pub(super) struct Scan {
    prefix: String,
    options: ListOptions,
    least_revision: u64,
    part: usize,
    /// These two tell of the last part.
    pub revision: u64,
    pub remaining: u64,
}

impl Scan {
    pub(super) fn new(prefix: &str, start: &str, at: At, hints: Hints) -> Self {
        let (exact, least_revision) = match at {
            At::Latest => (0, 0),
            At::NotBefore(revision) => (0, revision),
            At::Exactly(revision) => (revision, 0),
        };
        let options = ListOptions::new().with_start(start).with_revision(exact).with_hints(hints);
        Self {
            prefix: prefix.to_owned(),
            options,
            least_revision,
            part: FIRST_PART,
            revision: 0,
            remaining: 0,
        }
    }

    /// For a caller that keeps all that it reads.
    pub(super) fn with_first_part(self, part: usize) -> Self {
        Self { part, ..self }
    }

    /// The next part, of no more than `wanted` items.
    pub(super) async fn items(&mut self, store: &Store, wanted: usize) -> Result<Vec<Arc<Item>>, Status> {
        let mut items = Vec::new();
        for entry in self.page(store, wanted).await?.entries() {
            items.push(store.item(entry).await);
        }
        Ok(items)
    }

    async fn page(&mut self, store: &Store, wanted: usize) -> Result<Page, Status> {
        let options = self.options.clone().with_limit(wanted.clamp(1, self.part));
        let page = store.storage().list(&self.prefix, options).await?;
        if page.revision() < self.least_revision {
            return Err(Error::future(self.least_revision).into());
        }
        (self.revision, self.remaining) = (page.revision(), page.remaining());
        match page.entries().last() {
            Some(last) => {
                let next = self.options.clone().with_start(format!("{}\0", last.key()));
                self.options = next.with_revision(page.revision());
                let bytes: usize = page.entries().iter().map(|entry| entry.value().len()).sum();
                self.part = (PART_BYTES * page.entries().len() / bytes.max(1)).clamp(1, PAGE);
            }
            None if page.remaining() > 0 => {
                return Err(Status::internal("the storage gave an empty page, and said that more follows"));
            }
            None => {}
        }
        Ok(page)
    }
}

impl Store {
    /// The present objects of one namespace or of all, each in the version in which it was written.
    pub(crate) async fn all_as_stored(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        let range = self.layout.range(namespace)?;
        let mut scan = Scan::new(&range, &range, At::Latest, Hints::default());
        let mut objects = Vec::new();
        loop {
            for entry in scan.page(self, PAGE).await?.entries() {
                consume_budget().await;
                objects.push(self.stored(entry)?);
            }
            if scan.remaining == 0 {
                return Ok(objects);
            }
        }
    }

    /// The storage has objects in the storage version, so what is asked of a converted one tells it nothing.
    pub(super) fn hints(&self, request: &ResourceRequest) -> Hints {
        if self.has_cache() || self.layout.is_converted() {
            return Hints::default();
        }
        Hints::new(request.options().label_selector().clone(), request.options().field_selector().clone())
    }
}
