//! How the objects of a stored kind are read: through the cache or not, and with which conversion.

use std::sync::Arc;

use futures_util::FutureExt;
use kubecodec::Status;
use serde_json::Value;

use super::Kind;

impl Kind {
    /// Keeps none of the kind's objects in memory. Each list and watch then reads the storage, which gets their
    /// selectors as [hints](crate::storage::Hints). It suits a kind that is large and has few watchers.
    pub fn without_watch_cache(mut self) -> Self {
        self.hooks.has_no_cache = true;
        self
    }

    /// Takes the place of [`convert`](Self::convert) for a conversion that awaits, as a webhook does. The hook
    /// gets objects of any other versions and the `apiVersion` to give them, and returns them in the same order.
    /// A list calls it once. A failure fails only the request at hand, and the next one asks again.
    ///
    /// ```
    /// use kubecodec::Resource;
    /// use kubecodec_apiserver::Kind;
    ///
    /// let gadgets = Kind::new(Resource::builder("example.com", "v1", "Gadget"))
    ///     .version(Resource::builder("example.com", "v2", "Gadget"))
    ///     .convert_batch(async |mut gadgets, api_version| {
    ///         for gadget in &mut gadgets {
    ///             gadget["apiVersion"] = api_version.as_str().into();
    ///         }
    ///         Ok(gadgets)
    ///     });
    /// ```
    pub fn convert_batch<F>(
        mut self,
        convert: impl Fn(Vec<Value>, String) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Vec<Value>, Status>> + Send + 'static,
    {
        self.hooks.convert_batch = Some(Arc::new(move |objects, version| convert(objects, version).boxed()));
        self
    }
}
