//! The hooks of a typed kind that may await.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubecodec::Status;
use serde_json::Value;

use super::rules::TypedRules;
use super::{Typed, TypedKind};
use crate::hooks::Review;

impl<T: Typed> TypedKind<T> {
    /// As [`Kind::mutate`](crate::Kind::mutate), with a hook that gives back the object to store. It is not asked
    /// about an object that the schema or the struct refuses. What the request's version cannot hold is lost.
    pub fn mutate<F>(mut self, mutate: impl Fn(T, Review<T>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<T, Status>> + Send + 'static,
    {
        let mutate = Arc::new(mutate);
        self.hooks.push(Box::new(move |kind, rules| {
            kind.mutate(move |proposal| {
                let (mutate, rules) = (mutate.clone(), rules.clone());
                let hook = async move {
                    let (object, old) = (proposal.object(), proposal.old());
                    let version = rules.versions.of(object).map_err(|cause| proposal.invalid([cause]))?;
                    let valid = version.writer.conform(object.clone(), old);
                    let Ok(before) = valid.and_then(|valid| rules.read(&valid, old)) else { return Ok(()) };
                    let write = proposal.review(old.and_then(|old| rules.read_stored(old)));
                    let after = mutate(before.clone(), write).await?;
                    let changed = rules.versions.change(proposal.object_mut(), &before, &after);
                    changed.map(drop).map_err(|cause| proposal.invalid([cause]))
                };
                hook.boxed()
            })
        }));
        self
    }

    /// As [`Kind::review`](crate::Kind::review). It is not asked about a change to the metadata of a stored object
    /// that does not fit `T`.
    pub fn review<F>(mut self, review: impl Fn(T, Review<T>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.hooks.push(Box::new(|kind, rules| kind.review(untyped(review, rules))));
        self
    }

    /// As [`Kind::review_delete`](crate::Kind::review_delete). It is not asked about an object that does not fit `T`.
    pub fn review_delete<F>(mut self, review: impl Fn(T, Review<T>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.hooks.push(Box::new(|kind, rules| kind.review_delete(untyped(review, rules))));
        self
    }
}

fn untyped<T: Typed, F>(
    review: impl Fn(T, Review<T>) -> F + Send + Sync + 'static,
    rules: Arc<TypedRules<T>>,
) -> impl Fn(Value, Review) -> BoxFuture<'static, Result<(), Status>> + Send + Sync + 'static
where
    F: Future<Output = Result<(), Status>> + Send + 'static,
{
    move |object, write| {
        let Some(object) = rules.read_stored(&object) else { return std::future::ready(Ok(())).boxed() };
        let old = write.old().and_then(|old| rules.read_stored(old));
        review(object, write.with_old(old)).boxed()
    }
}
