//! All that the head of a request asks of a resource.

use std::sync::Arc;
use std::time::Duration;

use http::{Response, StatusCode};
use kubecodec_negotiation::RequestHead;

use crate::endpoint::broadcast::{Broadcaster, Subscription};
use crate::endpoint::reply::{Body, Reply};
use crate::endpoint::request::{ListOptions, ResourcePath, ResourceVersionMatch};
use crate::endpoint::resource::{Resource, Verb};
use crate::object::status::{Reason, Status};
use crate::object::{Event, ListMeta, Object};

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
    /// The request must have its whole path, so do not let a router strip a prefix.
    ///
    /// # Errors
    /// - Those of [`negotiate`](Self::negotiate) and [`ListOptions::from_query`].
    /// - 404 for a path that is no resource's, or does not fit this one's scope.
    /// - 405 for a verb that the resource does not [list](crate::ResourceBuilder::verbs).
    /// - 400 for a field that is not [selectable](crate::ResourceBuilder::selectable_fields).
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
        let options = match verb {
            Verb::Watch => ListOptions::from_query(query)?.for_watch(&path)?,
            Verb::List | Verb::DeleteCollection => ListOptions::from_query(query)?,
            _ => ListOptions::default(),
        };
        options.field_selector().check_fields(&self.selectable_fields())?;
        let reply = self.negotiate(request, path.shape(method, query))?;
        Ok(Inner { resource: self.clone(), verb, path, options, reply })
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

    /// Subscribes to the changes that [match](Self::matches). If the request
    /// [starts with objects](ListOptions::starts_with_objects), those of `objects` that match come first,
    /// and then the closing bookmark at `version`, for which informers wait. Otherwise `objects` is not read,
    /// and the [history](Subscription::with_history) since the request's resourceVersion is yours to add.
    pub fn subscribe(
        &self,
        version: &str,
        objects: impl IntoIterator<Item = Object>,
        changes: &Broadcaster,
    ) -> Subscription {
        let request = self.clone();
        let mut events = changes.subscribe_where(move |object| request.matches(object));
        if self.options().starts_with_objects() {
            events = events.with_objects(objects);
        }
        if self.options().send_initial_events() == Some(true) {
            events = events.with_event(Event::initial_events_end(version));
        }
        events
    }

    /// Answers a get, a list or a watch for a store that holds `objects` at `version` and keeps no history.
    /// Call it under the lock that orders the store's writes. Any other verb, and a subresource, get 405.
    ///
    /// A list comes in one page. A request for an earlier version gets 410, on which clients list again.
    pub fn respond_from(
        &self,
        version: &str,
        objects: impl IntoIterator<Item = Object>,
        changes: &Broadcaster,
    ) -> Response<Body> {
        let Inner { resource, verb, path, options, reply } = &*self.0;
        let asked = options.resource_version().filter(|&asked| asked != "0" && asked != version);
        let number = |version: &str| version.parse::<u64>().ok();
        if asked.and_then(number).zip(number(version)).is_some_and(|(asked, present)| asked > present) {
            // client-go lists afresh when it reads these words.
            let message = format!("Too large resource version: the latest is {version}");
            return reply.status(Status::timeout(message, Duration::from_secs(1)));
        }
        let expired = || Status::expired(format!("only the present state, {version}, is kept"));
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        match verb {
            _ if path.subresource().is_some() => reply.status(resource.method_not_allowed(verb)),
            Verb::Get => match objects.into_iter().find(|object| self.matches(object)) {
                Some(object) => reply.object(&object),
                None => reply.status(resource.not_found(path.name().unwrap_or_default())),
            },
            Verb::List if options.continue_token().is_some() || (is_exact && asked.is_some()) => {
                reply.status(expired())
            }
            Verb::List => {
                reply.list(ListMeta::new(version), objects.into_iter().filter(|object| self.matches(object)))
            }
            Verb::Watch if asked.is_some() && !options.starts_with_objects() => {
                reply.watch(changes.subscribe().with_event(Event::error(&expired())))
            }
            Verb::Watch => reply.watch(self.subscribe(version, objects, changes)),
            _ => reply.status(resource.method_not_allowed(verb)),
        }
    }
}
