//! Keeps watches alive on a resource whose objects are newer than the schema.

use std::collections::HashSet;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use futures_timer::Delay;
use kubecodec_negotiation::{Format, Representation, RequestHead, View};

use crate::endpoint::url::ResourcePath;
use crate::error::{Error, ErrorKind};

/// Clients choose the paths, so the count needs a bound. Past it, a watch ends in `ERROR`.
const MAX_REMEMBERED: usize = 4096;
/// client-go lists again after a watch that is shorter than this and has no event.
const SHORTEST_EMPTY_WATCH: Duration = Duration::from_secs(1);

/// Remembers which resources have had an object that could not be written as protobuf. Clones share it.
///
/// A watch cannot change its format. So one that meets such an object ends cleanly, and gets the client's next
/// format when it is resumed. A [`Resource`](crate::Resource) and the server layer each have this built in. A
/// proxy keeps one, for [`Transformer::with_fallbacks`](crate::Transformer::with_fallbacks).
#[derive(Clone, Debug, Default)]
pub struct Fallbacks(Arc<RwLock<HashSet<(String, SchemaNeeds)>>>);

/// What a representation needs of the schema. A failure of one says nothing of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct SchemaNeeds {
    whole_object: bool,
    paths: bool,
    manager: bool,
}

/// One request's share of [`Fallbacks`].
#[derive(Clone, Debug)]
pub(crate) struct Fallback {
    known: Fallbacks,
    resource: String,
    choices: Vec<Representation>,
}

impl Fallbacks {
    /// Remembers nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// `choices` without those that have failed for the resource of `request`, or all if none would be left.
    pub fn usable<'a>(
        &self,
        request: &impl RequestHead,
        choices: impl IntoIterator<Item = &'a Representation>,
    ) -> Vec<Representation> {
        self.for_request(request, choices).usable()
    }

    pub(crate) fn for_request<'a>(
        &self,
        request: &impl RequestHead,
        choices: impl IntoIterator<Item = &'a Representation>,
    ) -> Fallback {
        let name = |path: ResourcePath| {
            [path.group(), path.version(), path.resource(), path.subresource().unwrap_or_default()].join("/")
        };
        let resource = ResourcePath::parse(request.uri().path()).map(name).unwrap_or_default();
        Fallback { resource, ..self.for_only_resource(choices) }
    }

    pub(crate) fn for_only_resource<'a>(
        &self,
        choices: impl IntoIterator<Item = &'a Representation>,
    ) -> Fallback {
        Fallback {
            known: self.clone(),
            resource: String::new(),
            choices: choices.into_iter().cloned().collect(),
        }
    }
}

impl Fallback {
    fn key(&self, asked: &Representation) -> Option<(String, SchemaNeeds)> {
        let demand = SchemaNeeds {
            whole_object: asked.view() == View::Full,
            paths: asked.filter().is_free_form(),
            manager: asked.filter().manager().is_some(),
        };
        (asked.format() == Format::Protobuf).then(|| (self.resource.clone(), demand))
    }

    fn untried(&self) -> Vec<Representation> {
        let failed = self.known.0.read().unwrap_or_else(PoisonError::into_inner);
        let is_untried = |asked: &&_| self.key(asked).is_none_or(|key| !failed.contains(&key));
        self.choices.iter().filter(is_untried).cloned().collect()
    }

    pub(crate) fn usable(&self) -> Vec<Representation> {
        Some(self.untried()).filter(|left| !left.is_empty()).unwrap_or_else(|| self.choices.clone())
    }

    /// Remembers `error` if it says that the schema is too old for `asked`. Tells whether the same request
    /// would now get another of its choices.
    pub(crate) fn note(&self, asked: &Representation, error: &Error) -> bool {
        let is_too_old = matches!(error.kind(), ErrorKind::UnknownField | ErrorKind::Unsupported);
        let Some(key) = self.key(asked).filter(|_| is_too_old) else { return false };
        let mut failed = self.known.0.write().unwrap_or_else(PoisonError::into_inner);
        let is_remembered = failed.contains(&key) || (failed.len() < MAX_REMEMBERED && failed.insert(key));
        drop(failed);
        is_remembered && !self.untried().is_empty()
    }
}

/// Ends a watch in such a way that client-go resumes it from the last version that it saw.
#[derive(Debug)]
pub(crate) struct CleanEnd {
    fallback: Fallback,
    started: Instant,
    pub has_sent_event: bool,
}

impl CleanEnd {
    pub(crate) fn new(fallback: Fallback) -> Self {
        Self { fallback, started: Instant::now(), has_sent_event: false }
    }

    /// When to end after this error, or `None` if resuming would not help.
    pub(crate) fn after(&self, asked: &Representation, error: &Error) -> Option<Delay> {
        let shortest = if self.has_sent_event { Duration::ZERO } else { SHORTEST_EMPTY_WATCH };
        self.fallback.note(asked, error).then(|| Delay::new(shortest.saturating_sub(self.started.elapsed())))
    }
}
