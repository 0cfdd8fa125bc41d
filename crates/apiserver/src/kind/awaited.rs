//! The hooks of writes that may await.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kubecodec::Status;
use serde_json::Value;

use super::Kind;
use crate::hooks::{Mutate, Proposal, Review, Reviewer};
use crate::without_panic;

impl Kind {
    /// Lets `mutate` change or refuse the object of each create, update and patch, but for those of `status` and
    /// `scale`. Unlike [`admit`](Self::admit), it runs on the runtime and may await, as for a read of other
    /// objects, and it comes before the server has set the uid or a generated name. Nobody owns what it sets.
    /// It comes before the cluster's mutating policies and webhooks, and runs again if they change the object.
    pub fn mutate(
        mut self,
        mutate: impl Fn(&mut Proposal) -> BoxFuture<'_, Result<(), Status>> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.mutate.push(mutator(mutate));
        self
    }

    /// As [`mutate`](Self::mutate), but once, after the cluster's mutating policies and webhooks. It is the place to
    /// [claim](Proposal::claim) what the object turns out to need, such as an address.
    pub fn allocate(
        mut self,
        allocate: impl Fn(&mut Proposal) -> BoxFuture<'_, Result<(), Status>> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.allocate.push(mutator(allocate));
        self
    }

    /// Lets `review` refuse each create, update and patch, once the object is valid and as it will be stored. It runs
    /// on the runtime and may await. The object is in the version of the request, and has no managedFields.
    ///
    /// ```
    /// use kubecodec::{Resource, Status};
    /// use kubecodec_apiserver::Kind;
    ///
    /// let gears = Kind::new(Resource::builder("example.com", "v1", "Gear")).review(async |gear, write| {
    ///     let makers = write.server()?.objects("example.com", "v1", "makers");
    ///     let makers = makers.ok_or_else(|| Status::internal("makers are not served"))?;
    ///     match makers.get(None, gear["maker"].as_str().unwrap_or("nobody")).await? {
    ///         Some(_) => Ok(()),
    ///         None => Err(write.forbidden("its maker is unknown")),
    ///     }
    /// });
    /// ```
    pub fn review<F>(mut self, review: impl Fn(Value, Review) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.hooks.review.push(reviewer(review));
        self
    }

    /// As [`review`](Self::review), for each delete of an object, alone or with its collection. The hook gets the
    /// stored object, in the version in which it is stored.
    pub fn review_delete<F>(mut self, review: impl Fn(Value, Review) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), Status>> + Send + 'static,
    {
        self.hooks.review_delete.push(reviewer(review));
        self
    }
}

fn mutator(
    mutate: impl Fn(&mut Proposal) -> BoxFuture<'_, Result<(), Status>> + Send + Sync + 'static,
) -> Mutate {
    let mutate = Arc::new(mutate);
    Arc::new(move |proposal| {
        let mutate = mutate.clone();
        without_panic("hook", async move { mutate(proposal).await }).boxed()
    })
}

fn reviewer<F>(review: impl Fn(Value, Review) -> F + Send + Sync + 'static) -> Reviewer
where
    F: Future<Output = Result<(), Status>> + Send + 'static,
{
    let review = Arc::new(review);
    Arc::new(move |object, write| {
        let review = review.clone();
        without_panic("hook", async move { review(object, write).await }).boxed()
    })
}
