//! Lists in pages, from a store that can be read a part at a time.

use std::fmt;

use super::ResourceRequest;
use super::token::Token;
use crate::endpoint::request::{ListOptions, ResourceVersionMatch};
use crate::object::{ListMeta, Object, Reason, Status};
use crate::steps::Pace;

/// Spares a small page with a selector many short reads.
const LEAST_SELECTED_FROM: usize = 1000;

/// Which revision of a store a read may show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// One that has every write that was acknowledged before the read began.
    Latest,
    /// This or any later one.
    NotBefore(u64),
    /// Only this one.
    Exactly(u64),
}

/// The objects of one resource in a lasting order, from which [`ResourceRequest::page`] selects.
pub trait ListSource: Sync {
    /// The objects from `start` on, or with an empty one from the first. It may leave out objects that `request`
    /// does not match, and must leave out those of other namespaces. `wanted` tells how many are of use.
    ///
    /// # Errors
    /// 410 if the revision is no longer kept, and 400 for a `start` that no [`Run`] gave.
    fn read(
        &self,
        request: &ResourceRequest,
        at: At,
        start: &str,
        wanted: Option<usize>,
    ) -> impl Future<Output = Result<Run, Status>> + Send;
}

/// Neighbouring objects of a [`ListSource`].
pub struct Run {
    /// The revision at which they were so.
    pub revision: u64,
    /// At least one, if any is left. An error fails only the pages that reach it.
    pub objects: Vec<Result<Object, Status>>,
    /// How many more follow.
    pub remaining: u64,
    /// The `start` that goes on after the object with this index.
    pub start_after: Box<dyn Fn(usize) -> String + Send + Sync>,
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("revision", &self.revision).finish_non_exhaustive()
    }
}

/// What a request selects from a [`ListSource`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Page {
    /// The objects that match.
    pub objects: Vec<Object>,
    /// The revision at which they were so.
    pub revision: u64,
    /// That revision, and where the next page starts.
    pub meta: ListMeta,
}

impl At {
    /// Any revision from a request's `resourceVersion` on, or without one the latest.
    ///
    /// # Errors
    /// 400 if it is no number.
    pub fn not_before(resource_version: Option<&str>) -> Result<Self, Status> {
        let Some(text) = resource_version.filter(|text| !text.is_empty()) else { return Ok(Self::Latest) };
        let revision = text.parse();
        revision
            .map(Self::NotBefore)
            .map_err(|_| Status::bad_request(format!("resourceVersion: {text:?} is not a number")))
    }

    fn of_list(options: &ListOptions) -> Result<Self, Status> {
        let is_exact = match options.resource_version_match() {
            Some(rule) => rule == ResourceVersionMatch::Exact,
            // From before there was a resourceVersionMatch.
            None => options.limit().is_some(),
        };
        Ok(match Self::not_before(options.resource_version())? {
            Self::NotBefore(revision @ 1..) if is_exact => Self::Exactly(revision),
            at => at,
        })
    }
}

impl ResourceRequest {
    /// The page that the selectors, `resourceVersion`, `limit` and `continue` ask for. All pages of a list show
    /// one revision, and the tokens have kube-apiserver's form.
    ///
    /// # Errors
    /// Those of the source, and 400 for a bad version or token. The 410 for a token that has expired comes with
    /// one that goes on at the latest revision.
    pub async fn page(&self, source: &impl ListSource) -> Result<Page, Status> {
        let limit = self.options().limit();
        let Some(token) = self.options().continue_token() else {
            return self.select_from(source, At::of_list(self.options())?, String::new(), limit).await;
        };
        let Token { revision, start } = Token::parse(token)?;
        match self.select_from(source, revision.map_or(At::Latest, At::Exactly), start.clone(), limit).await {
            Err(status) if status.reason() == Reason::Expired => {
                let why = "the continue token is too old: list again, or go on at the latest revision with the new one";
                Err(Status::expired(why).with_continue(Token { revision: None, start }.text()))
            }
            page => page,
        }
    }

    /// All objects that match, as a watch starts with them.
    ///
    /// # Errors
    /// Those of the source.
    pub async fn all(&self, source: &impl ListSource, at: At) -> Result<Page, Status> {
        self.select_from(source, at, String::new(), None).await
    }

    async fn select_from(
        &self,
        source: &impl ListSource,
        mut at: At,
        mut start: String,
        limit: Option<usize>,
    ) -> Result<Page, Status> {
        let has_selectors = self.options().has_selectors();
        let limit = limit.unwrap_or(usize::MAX);
        let mut objects = Vec::new();
        let mut pace = Pace::default();
        let mut read = 0;
        loop {
            // Nobody knows how many it takes to fill a page that has a selector, so each read doubles the count.
            let least = if has_selectors { read.max(LEAST_SELECTED_FROM) } else { 0 };
            let wanted = (limit != usize::MAX).then(|| least.max(limit - objects.len()));
            let run = source.read(self, at, &start, wanted).await?;
            let count = run.objects.len();
            read += count;
            let mut taken = 0;
            for object in run.objects {
                if objects.len() == limit {
                    break;
                }
                let object = object?;
                if !has_selectors || self.matches_in_steps(&object, &mut pace).await {
                    objects.push(object);
                }
                taken += 1;
            }

            let remaining = run.remaining + (count - taken) as u64;
            let mut meta = ListMeta::new(run.revision.to_string());
            if remaining == 0 || taken == 0 {
                return Ok(Page { objects, revision: run.revision, meta });
            }
            start = (run.start_after)(taken - 1);
            at = At::Exactly(run.revision);
            if objects.len() == limit {
                meta = meta.with_continue(Token { revision: Some(run.revision), start }.text());
                // With a selector, the count would take reading them all.
                if !has_selectors {
                    meta = meta.with_remaining_item_count(remaining.try_into().unwrap_or(i64::MAX));
                }
                return Ok(Page { objects, revision: run.revision, meta });
            }
        }
    }
}
