//! What the layer asks for, and what it does about the answer.

use std::sync::Arc;

use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::request::Parts;
use http::{HeaderValue, Method};
use kubecodec_negotiation::{
    AllowedFilters, Filter, Format, Offer, Representation, Shape, accepts_gzip, prefer, require,
    without_modifiers,
};

use crate::codec::Codec;
use crate::endpoint::url::ResourcePath;
use crate::stream::Transformer;

/// Filters the objects that a client reads, and refuses to write back one that lost more than managedFields.
///
/// Logs, exec, proxy paths, discovery and errors pass untouched.
///
/// ```
/// use kubecodec::client::FilterLayer;
/// use kubecodec::{FieldPath, Filter};
///
/// let filter = Filter::without_managed_fields().omit(FieldPath::last_applied())?;
/// let layer = FilterLayer::prefer().with_filter(filter);
/// # Ok::<(), kubecodec::negotiation::PathError>(())
/// ```
#[derive(Clone, Debug)]
pub struct FilterLayer {
    filter: Filter,
    /// The group, the plural, and the filter that replaces `filter` there.
    by_resource: Arc<Vec<(String, String, Filter)>>,
    is_required: bool,
    pub(super) codec: Codec,
}

/// A request extension that gets the whole object, for code that reads ownership.
///
/// ```
/// let mut request = http::Request::get("/api/v1/namespaces/shop/pods/web").body(())?;
/// request.extensions_mut().insert(kubecodec::client::Unfiltered);
/// # Ok::<(), http::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Unfiltered;

impl FilterLayer {
    /// Asks the server to omit managedFields, and cuts them from the bytes if it does not.
    pub fn prefer() -> Self {
        Self {
            filter: Filter::without_managed_fields(),
            by_resource: Arc::default(),
            is_required: false,
            codec: Codec::new(),
        }
    }

    /// Asks the server to omit managedFields, and fails a read if they still come.
    /// A write has happened by then, so it is treated as by [`prefer`](Self::prefer).
    pub fn require() -> Self {
        Self { is_required: true, ..Self::prefer() }
    }

    /// Sets the filter of every resource, in place of omitting managedFields. One that names fields of a
    /// single kind belongs in [`with_filter_for`](Self::with_filter_for).
    #[must_use]
    pub fn with_filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Sets the filter of one resource and its `/status`, in every version. The core group is `""`.
    ///
    /// It replaces the general filter there, so `Filter::new()` exempts a resource.
    ///
    /// ```
    /// use kubecodec::Filter;
    /// use kubecodec::client::FilterLayer;
    ///
    /// let layer = FilterLayer::prefer().with_filter_for("", "pods", Filter::new().keep("spec.nodeName".parse()?));
    /// # Ok::<(), kubecodec::negotiation::PathError>(())
    /// ```
    #[must_use]
    pub fn with_filter_for(
        mut self,
        group: impl Into<String>,
        plural: impl Into<String>,
        filter: Filter,
    ) -> Self {
        Arc::make_mut(&mut self.by_resource).push((group.into(), plural.into(), filter));
        self
    }

    /// Sets the limits, the schema for filtering protobuf, and whether the write guard is added.
    #[must_use]
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// Adds the filter to the request, and gives what finishes the job on the response.
    pub(super) fn ask(&self, head: &mut Parts, shape: Shape) -> Option<Transformer> {
        let filter = self.filter_at(head.uri.path());
        if head.extensions.get::<Unfiltered>().is_some() || *filter == Filter::new() {
            return None;
        }
        let mut transformer = self.codec.transformer(shape, choices(head, shape, filter));
        transformer.requires_filtered = self.is_required && head.method == Method::GET;

        let lines: Vec<_> = head.headers.get_all(ACCEPT).iter().map(HeaderValue::as_bytes).collect();
        let own = HeaderValue::from_bytes(&lines.join(&b',')).ok();
        let accept = if transformer.requires_filtered {
            require(own.as_ref(), filter)
        } else if filter.manager().is_some() {
            // A server may drop the ownership but ignore `manager=`, or apply it and leave no sign of that.
            // Only whole objects are sure to be filtered exactly once.
            with_managed_fields(prefer(own.as_ref(), &Filter::new()))
        } else {
            prefer(own.as_ref(), filter)
        };
        head.headers.insert(ACCEPT, accept);
        if head.headers.contains_key(ACCEPT_ENCODING) {
            let readable = if accepts_gzip(&head.headers) { "gzip" } else { "identity" };
            head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static(readable));
        }
        Some(transformer)
    }

    /// Subresources other than `status` have kinds of their own.
    fn filter_at(&self, path: &str) -> &Filter {
        let path =
            ResourcePath::parse(path).filter(|path| matches!(path.subresource(), None | Some("status")));
        let own = path.and_then(|path| {
            self.by_resource
                .iter()
                .rfind(|(group, plural, _)| group == path.group() && plural == path.resource())
        });
        own.map_or(&self.filter, |(.., filter)| filter)
    }
}

/// The caller's choices with our filter, and then every format, whatever the server makes of the header.
fn choices(head: &Parts, shape: Shape, filter: &Filter) -> Vec<Representation> {
    let own = Offer::new().with_filters(AllowedFilters::any()).negotiate(head, shape);
    let own = own.iter().flat_map(|choices| choices.iter().cloned());
    own.chain(Format::all().map(Representation::new))
        .map(|choice| {
            let filter = if choice.pins_managed_fields() { Filter::new() } else { filter.clone() };
            choice.with_filter(filter)
        })
        .collect()
}

/// Keeps a proxy that trims lists from dropping the ownership, unless the caller has modifiers of their own.
fn with_managed_fields(accept: HeaderValue) -> HeaderValue {
    if without_modifiers(&accept) != accept {
        return accept;
    }
    let clauses = accept.as_bytes().split(|&byte| byte == b',');
    let pinned: Vec<_> = clauses.map(|clause| [clause, b";managedFields=v1"].concat()).collect();
    HeaderValue::from_bytes(&pinned.join(&b',')).unwrap_or(accept)
}
