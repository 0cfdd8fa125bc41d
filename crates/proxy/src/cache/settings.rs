//! What a proxy caches.

use crate::upstream::Source;

/// The resources whose lists and watches a [`Proxy`](crate::Proxy) answers itself.
///
/// ```no_run
/// use kubecodec_proxy::{Cache, Proxy, Source};
///
/// # async fn run() -> Result<(), kubecodec_proxy::Error> {
/// let proxy = Proxy::new(Source::find(None, None)?).await?.with_cache(Cache::new(["pods", "deployments.apps"]));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cache {
    pub(crate) resources: Vec<String>,
    pub(crate) identity: Option<Source>,
    pub(crate) memory_budget: Option<usize>,
}

impl Cache {
    /// Each resource is named as `RESOURCE[.GROUP]`.
    pub fn new(resources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { resources: resources.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Sets the identity that fills the cache, which is never lent to a caller. The default is the proxy's own,
    /// so a proxy whose callers bring their tokens needs one.
    pub fn with_identity(self, identity: Source) -> Self {
        Self { identity: Some(identity), ..self }
    }

    /// Sets the bytes that the cache may hold. Requests for a resource that does not fit are passed on. The
    /// default is 2 GiB, or half of the process's memory limit if that is less.
    pub fn with_memory_budget(self, bytes: usize) -> Self {
        Self { memory_budget: Some(bytes), ..self }
    }
}
