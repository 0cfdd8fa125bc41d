//! Lists and their pages: from the cache if it can vouch for the revision, and otherwise from the storage.

use std::sync::Arc;

use kubecodec::endpoint::ResourceRequest;
use kubecodec::object::Reason;
use kubecodec::{ListMeta, Object, Status};
use tokio::task::coop::consume_budget;

use super::Store;
use super::cache::{Item, Items};
use super::token::Token;
use crate::storage::{Error, ListOptions};

/// How many values one call to the storage gives at most.
pub(super) const STORAGE_PAGE: usize = 1000;

/// Which revision a read may show.
#[derive(Clone, Copy)]
pub(crate) enum At {
    Latest,
    NotBefore(u64),
    Exactly(u64),
}

pub(crate) struct Listed {
    pub objects: Vec<Object>,
    pub revision: u64,
    pub meta: ListMeta,
}

impl Store {
    /// The page that the request's `limit` and `continue` ask for.
    pub(crate) async fn page(&self, request: &ResourceRequest, at: At) -> Result<Listed, Status> {
        let limit = request.options().limit();
        let Some(Token { revision, start }) =
            request.options().continue_token().map(Token::parse).transpose()?
        else {
            return self.select(request, at, "", limit).await;
        };
        let page = self.select(request, revision.map_or(At::Latest, At::Exactly), &start, limit).await;
        page.map_err(|status| match status.reason() {
            Reason::Expired => {
                let why = "the continue token is too old: list again, or go on at the latest revision with the new one";
                Status::expired(why).with_continue(Token { revision: None, start }.text())
            }
            _ => status,
        })
    }

    /// All objects that the request selects.
    pub(crate) async fn all(&self, request: &ResourceRequest, at: At) -> Result<Listed, Status> {
        self.select(request, at, "", None).await
    }

    async fn select(
        &self,
        request: &ResourceRequest,
        mut at: At,
        start: &str,
        limit: Option<usize>,
    ) -> Result<Listed, Status> {
        let (options, range) = (request.options(), self.layout.range(request.namespace())?);
        let selects = !options.label_selector().is_empty() || !options.field_selector().is_empty();
        let prefix = self.only_key(request).unwrap_or_else(|| range.clone());
        let (mut objects, mut start) = (Vec::new(), format!("{range}{start}"));
        loop {
            let wanted = limit.filter(|_| !selects).map(|limit| limit - objects.len());
            let Items { items, revision, mut remaining } = self.items(&prefix, &start, at, wanted).await?;
            let (mut items, mut last) = (items.iter(), None);
            while Some(objects.len()) != limit
                && let Some(item) = items.next()
            {
                if selects {
                    consume_budget().await;
                }
                let object = item.object.as_ref().map_err(Status::clone)?;
                objects.extend((!selects || request.matches(object)).then(|| object.clone()));
                last = Some(item);
            }
            remaining += items.len() as u64;
            let mut meta = ListMeta::new(revision.to_string());
            let Some(last) = last.filter(|_| remaining > 0) else {
                return Ok(Listed { objects, revision, meta });
            };
            (start, at) = (format!("{}\0", last.key), At::Exactly(revision));
            if Some(objects.len()) == limit {
                let start = start.strip_prefix(&range).unwrap_or_default().to_owned();
                meta = meta.with_continue(Token { revision: Some(revision), start }.text());
                // With a selector, the count would take reading them all.
                if !selects {
                    meta = meta.with_remaining_item_count(remaining.try_into().unwrap_or(i64::MAX));
                }
                return Ok(Listed { objects, revision, meta });
            }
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
        let options =
            ListOptions::new().with_start(start).with_limit(wanted.unwrap_or(STORAGE_PAGE).min(STORAGE_PAGE));
        let options = if let At::Exactly(revision) = at { options.with_revision(revision) } else { options };
        let page = self.storage.list(prefix, options).await?;
        if let At::NotBefore(least) = at
            && page.revision() < least
        {
            return Err(Error::future(least).into());
        }
        let mut items = Vec::new();
        for entry in page.entries() {
            consume_budget().await;
            items.push(Arc::new(Item::new(entry, self.decode(entry))));
        }
        Ok(Items { items, revision: page.revision(), remaining: page.remaining() })
    }
}
