//! All that the head of a request asks of a resource.

mod answer;
mod page;
mod token;

use std::sync::Arc;

use http::StatusCode;
use kubecodec_negotiation::{Format, RequestHead};
pub use page::{At, ListSource, Page, Run};

use crate::endpoint::reply::Reply;
use crate::endpoint::request::ListOptions;
use crate::endpoint::resource::Resource;
use crate::endpoint::url::{Query, ResourcePath, Verb};
use crate::object::Object;
use crate::object::status::{Reason, Status};
use crate::steps::{self, Pace};

/// A request's verb, path and options, and the [`Reply`] that was negotiated for it. Made by
/// [`Resource::negotiate_request`]. Clones are cheap.
///
/// ```
/// use kubecodec::{Object, Resource, Verb};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget").build();
/// let request = http::Request::get("/apis/example.com/v1/namespaces/shop/widgets?watch&labelSelector=hue");
/// let request = widgets.negotiate_request(&request.body(())?)?;
/// assert_eq!((request.verb(), request.namespace()), (Verb::Watch, Some("shop")));
/// assert!(request.matches(&Object::from_json(r#"{"metadata":{"namespace":"shop","labels":{"hue":"teal"}}}"#)?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ResourceRequest(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    resource: Resource,
    verb: Verb,
    path: ResourcePath,
    options: ListOptions,
    reply: Reply,
}

impl Resource {
    /// [Negotiates](Self::negotiate) with the shape and the options that the method, path and query give.
    /// The request must have its whole path, so do not let a router strip a prefix. The reply of the subresource
    /// `scale` is for a Scale.
    ///
    /// # Errors
    /// - Those of [`negotiate`](Self::negotiate) and [`ListOptions::from_query`].
    /// - 404 for a path that is no resource's, or does not fit this one's scope.
    /// - 405 for a verb that the resource does not [list](crate::ResourceBuilder::verbs).
    /// - 400 for a field that is not [selectable](crate::ResourceBuilder::selectable_fields), and for the
    ///   delete of a collection with a `shardSelector`.
    pub fn negotiate_request(&self, request: &impl RequestHead) -> Result<ResourceRequest, Status> {
        self.read_head(request)
            .map(Arc::new)
            .map(ResourceRequest)
            .map_err(|status| status.for_request(request))
    }

    fn read_head(&self, request: &impl RequestHead) -> Result<Inner, Status> {
        let (method, query) = (request.method(), request.uri().query());
        let path = ResourcePath::parse(request.uri().path()).filter(|path| self.is_in_scope(path));
        let path = path.ok_or_else(|| {
            let message = format!("{:?} is not a path of {}", request.uri().path(), self.plural());
            Status::new(StatusCode::NOT_FOUND, Reason::NotFound, message)
        })?;
        let verb = path.verb(method, query).ok_or_else(|| self.method_not_allowed(method))?;
        if path.subresource().is_none() && !self.listing().verbs.contains(&verb) {
            return Err(self.method_not_allowed(verb));
        }
        // A client can drop what a list has too much of, but cannot bring back another shard's objects.
        if verb == Verb::DeleteCollection && Query::new(query).non_empty("shardSelector")?.is_some() {
            return Err(Status::bad_request("shardSelector is not supported in the delete of a collection"));
        }
        let options = match verb {
            Verb::Watch => ListOptions::from_query(query)?.for_watch(&path)?,
            Verb::List | Verb::DeleteCollection => ListOptions::from_query(query)?,
            _ => ListOptions::default(),
        };
        options.field_selector().check_fields(&self.selectable_fields())?;
        let shape = path.shape(method, query);
        let reply = match path.subresource() {
            Some("scale") => self.scales().negotiate(request, shape)?,
            _ => self.negotiate(request, shape)?,
        };
        Ok(Inner { resource: self.clone(), verb, path, options, reply })
    }

    /// A Scale has the filters that its parent allows, and protobuf even if its parent has none.
    fn scales(&self) -> Resource {
        let offer = self.offer().clone().with_formats(Format::all());
        Resource::builder("autoscaling", "v1", "Scale").codec(self.codec().clone()).offer(offer).build()
    }

    fn is_in_scope(&self, path: &ResourcePath) -> bool {
        if self.is_namespaced() {
            path.namespace().is_some() || path.name().is_none()
        } else {
            // The path of a Namespace gives its name as the namespace too.
            path.namespace().is_none() || (path.resource() == "namespaces" && path.namespace() == path.name())
        }
    }
}

impl ResourceRequest {
    /// What the request does.
    pub fn verb(&self) -> Verb {
        self.0.verb
    }

    /// The path, with the object's name and the subresource if it has them.
    pub fn path(&self) -> &ResourcePath {
        &self.0.path
    }

    /// The namespace, or `None` for all namespaces and for a resource of the cluster.
    pub fn namespace(&self) -> Option<&str> {
        self.0.path.namespace().filter(|_| self.0.resource.is_namespaced())
    }

    /// The options of a list, a watch or the delete of a collection, and for any other verb the defaults.
    /// The name in a legacy `/watch/` path is in the field selector.
    pub fn options(&self) -> &ListOptions {
        &self.0.options
    }

    /// The negotiated answer.
    pub fn reply(&self) -> &Reply {
        &self.0.reply
    }

    /// Whether the request is about `object`, by its namespace, name, label selector and field selector.
    pub fn matches(&self, object: &Object) -> bool {
        let Inner { resource, path, options, .. } = &*self.0;
        self.namespace().is_none_or(|namespace| object.namespace().as_deref() == Some(namespace))
            && path.name().is_none_or(|name| object.name().as_deref() == Some(name))
            && options.label_selector().matches(|key| object.label(key))
            && options.field_selector().matches(|field| resource.selected_value(object, field))
    }

    async fn matches_in_steps(&self, object: &Object, pace: &mut Pace) -> bool {
        // A field may lie anywhere in the object.
        let fields = self.options().field_selector().terms().len();
        pace.before(steps::SELECTING + fields * steps::copying(object.bytes().len())).await;
        self.matches(object)
    }
}
