//! Conversions that are awaited, for a `Writer` that cannot wait.
//!
//! The writer's conversion stops at the first object that it has no answer for. The answer is awaited, and the
//! work runs again.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubecodec::patch::{Decoded, Proposed, Writer, Written};
use kubecodec::{Object, Status};
use serde_json::Value;

use super::Layout;
use crate::PANICKED;
use crate::lock;

/// The conversions of one piece of work. They are replayed by their order and not by their objects, so work that
/// reads a clock still comes to an end.
#[derive(Clone, Default)]
pub(crate) struct Conversions(Arc<Mutex<Journal>>);

#[derive(Default)]
struct Journal {
    answered: Vec<(Question, Result<Value, Status>)>,
    replayed: usize,
    open: Option<Question>,
}

#[derive(Clone, PartialEq)]
struct Question {
    object: Value,
    api_version: String,
}

impl Conversions {
    /// [`Writer::propose`], with the conversions that have been answered.
    pub(crate) fn propose(
        &self,
        layout: &Layout,
        stored: Option<&Object>,
        write: &Decoded,
    ) -> Result<Proposed, Status> {
        if !layout.awaits_conversions() {
            return layout.writer().propose(stored, write, SystemTime::now());
        }
        let live = match stored {
            Some(stored) if layout.awaits_conversion_of(stored) => Some(layout.before_conversion(stored)?),
            _ => stored.cloned(),
        };
        let proposed = self.writer(layout).propose(live.as_ref(), write, SystemTime::now());
        // An update outlives a conversion that fails, but without its managedFields.
        if self.has_stopped() { Err(not_awaited()) } else { proposed }
    }

    /// For work on another object.
    pub(crate) fn clear(&self) {
        *lock(&self.0) = Journal::default();
    }

    /// The layout's writer, for one more run of the work.
    fn writer(&self, layout: &Layout) -> Writer {
        lock(&self.0).replayed = 0;
        let journal = self.0.clone();
        layout.writer().clone().with_conversion(move |object, api_version| {
            lock(&journal).replay(Question { object, api_version: api_version.to_owned() })
        })
    }

    pub(crate) fn has_stopped(&self) -> bool {
        lock(&self.0).open.is_some()
    }

    /// Awaits the conversion at which the last run has stopped. The next run meets its result.
    pub(crate) async fn answer(&self, layout: &Layout) {
        let Some(question) = lock(&self.0).open.take() else { return };
        let converted = layout.call_hook(vec![question.object.clone()], &question.api_version).await;
        lock(&self.0).answered.push((question, converted.map(|mut objects| objects.remove(0))));
    }
}

impl Journal {
    fn replay(&mut self, question: Question) -> Result<Value, Status> {
        if self.open.is_some() {
            return Err(not_awaited());
        }
        let next = self.answered.get(self.replayed);
        if next.is_none_or(|(asked, _)| asked.api_version != question.api_version) {
            self.answered.truncate(self.replayed);
            let Some(same) = self.answered.iter().find(|(asked, _)| *asked == question).cloned() else {
                self.open = Some(question);
                return Err(not_awaited());
            };
            self.answered.push(same);
        }
        self.replayed += 1;
        self.answered[self.replayed - 1].1.clone()
    }
}

pub(super) fn not_awaited() -> Status {
    Status::internal("the object is in another version, and its conversion has not been awaited")
}

impl Layout {
    pub(crate) fn awaits_conversions(&self) -> bool {
        self.hooks().convert_batch.is_some()
    }

    /// Whether this version can serve the object only after an awaited conversion.
    pub(crate) fn awaits_conversion_of(&self, object: &Object) -> bool {
        self.awaits_conversions() && object.api_version() != Some(self.resource().api_version())
    }

    /// Whether the result of a write must go through [`Layout::convert_and_encode`].
    pub(crate) fn awaits_conversion_for_storage(&self, written: &Written) -> bool {
        // A conversion would lose the fields that the write has kept.
        self.awaits_conversions()
            && written.known_part().is_none()
            && !self.is_in_storage_version(written.object())
    }

    /// Writes with one name wait for each other. One that awaits a conversion holds up no write in another version.
    pub(crate) fn lock_name(&self, key: &str) -> String {
        if self.awaits_conversions() {
            format!("{key}%{}", self.resource().version())
        } else {
            key.to_owned()
        }
    }

    /// What a conversion starts from. As in kube-apiserver, the schema of the object's own version comes first,
    /// unless that would drop fields that must be kept.
    fn before_conversion(&self, stored: &Object) -> Result<Object, Status> {
        if self.hooks().prunes_stored { self.writer_of(stored).read(stored) } else { Ok(stored.clone()) }
    }

    /// Objects of other versions as this one serves them, with one call of the hook.
    pub(super) fn convert_all(&self, objects: Vec<Object>) -> BoxFuture<'_, Result<Vec<Object>, Status>> {
        Box::pin(async move {
            let mut trees = Vec::new();
            for object in &objects {
                trees.push(self.with_tree(object.clone(), Self::tree_to_convert).await?);
            }
            let trees = self.call_hook(trees, self.resource().api_version()).await?;
            let mut served = Vec::new();
            for (object, tree) in objects.into_iter().zip(trees) {
                let finish = |layout: &Self, object: &Object| {
                    layout.writer().clone().with_conversion(move |_, _| Ok(tree.clone())).read(object)
                };
                served.push(self.with_tree(object, finish).await?);
            }
            Ok(served)
        })
    }

    fn tree_to_convert(&self, object: &Object) -> Result<Value, Status> {
        let conversions = Conversions::default();
        let stopped = conversions.writer(self).read(&self.before_conversion(object)?);
        match lock(&conversions.0).open.take() {
            Some(question) => Ok(question.object),
            None => Err(stopped.err().unwrap_or_else(not_awaited)),
        }
    }

    /// Gives as many objects as it was given.
    async fn call_hook(&self, objects: Vec<Value>, api_version: &str) -> Result<Vec<Value>, Status> {
        let convert = self.hooks().convert_batch.as_ref().ok_or_else(not_awaited)?;
        let expected = objects.len();
        let call = AssertUnwindSafe(async { convert(objects, api_version.to_owned()).await });
        let panicked = |_| Status::internal(format_args!("a conversion has {PANICKED}"));
        let converted = call.catch_unwind().await.map_err(panicked)??;
        if converted.len() != expected {
            let count = converted.len();
            return Err(Status::internal(format_args!("a conversion gave {count} objects for {expected}")));
        }
        Ok(converted)
    }
}
