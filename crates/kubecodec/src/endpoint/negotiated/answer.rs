//! Answers to a get, a list or a watch, from a store's objects.

use std::ops::ControlFlow;
use std::pin::Pin;
use std::time::Duration;

use http::Response;

use super::{Inner, ResourceRequest};
use crate::endpoint::broadcast::{Broadcaster, Field, Scope, Subscription};
use crate::endpoint::reply::Body;
use crate::endpoint::request::ResourceVersionMatch;
use crate::endpoint::url::Verb;
use crate::object::status::Status;
use crate::object::{Event, ListMeta, Object};
use crate::steps::{self, Pace, without_pauses};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

impl ResourceRequest {
    /// 200 with a list of those of `objects` that [match](Self::matches). It yields as
    /// [`Reply::list_async`](crate::Reply::list_async) does, and while it selects too.
    pub async fn list_matching(
        &self,
        meta: ListMeta,
        objects: impl IntoIterator<Item = Object>,
    ) -> Response<Body> {
        let mut pace = Pace::default();
        let items = self.select(objects, usize::MAX, &mut pace).await;
        self.reply().list_in_steps(&self.0.resource.list(meta, items), pace).await
    }

    async fn select(
        &self,
        objects: impl IntoIterator<Item = Object>,
        most: usize,
        pace: &mut Pace,
    ) -> Vec<Object> {
        let mut selected = Vec::new();
        for object in objects {
            // A field may lie anywhere in the object.
            let fields = self.options().field_selector().terms().len();
            pace.before(steps::SELECTING + fields * steps::copying(object.bytes().len())).await;
            if self.matches(&object) {
                selected.push(object);
            }
            if selected.len() == most {
                break;
            }
        }
        selected
    }

    /// What the index of watchers can go by. The name tells more than any other field.
    fn scope(&self) -> Scope {
        let Inner { resource, path, options, .. } = &*self.0;
        let fields = options.field_selector();
        let name = path.name().or(fields.required_value(NAME)).map(|name| (NAME, name));
        let exact = fields.terms().iter().filter(|term| term.is_equal() && term.field() != NAMESPACE);
        let field = name.or(exact.map(|term| (term.field(), term.value())).next());
        Scope {
            namespace: self.namespace().or(fields.required_value(NAMESPACE)).map(str::to_owned),
            field: field
                .map(|(path, value)| (Field { resource: resource.clone(), path: path.into() }, value.into())),
        }
    }

    /// Subscribes to the changes that [match](Self::matches). If the request
    /// [starts with objects](crate::ListOptions::starts_with_objects), those of `objects` that match come first,
    /// and then the closing bookmark at `version`, for which informers wait. Otherwise `objects` is not read,
    /// and the [history](Subscription::with_history) since the request's resourceVersion is yours to add.
    pub fn subscribe(
        &self,
        version: &str,
        objects: impl IntoIterator<Item = Object>,
        changes: &Broadcaster,
    ) -> Subscription {
        let mut events = self.subscribe_to_changes(changes);
        if self.options().starts_with_objects() {
            events = events.with_objects(objects);
        }
        if self.options().send_initial_events() == Some(true) {
            events = events.with_event(Event::initial_events_end(version));
        }
        events
    }

    /// Subscribes to the changes that [match](Self::matches), with nothing before them.
    pub fn subscribe_to_changes(&self, changes: &Broadcaster) -> Subscription {
        let request = self.clone();
        changes.subscribe_within(self.scope(), move |object| request.matches(object))
    }

    /// Answers a get, a list or a watch for a store that holds `objects` at `version` and keeps no history.
    /// Any other verb, and a subresource, get 405.
    ///
    /// Call it under the lock that orders the store's writes, and release that before you await the future,
    /// which borrows nothing. The call only takes the objects; the future selects and encodes, and yields.
    ///
    /// A list comes in one page. A request for an earlier version gets 410, on which clients list again.
    pub fn respond_from_async(
        &self,
        version: &str,
        objects: impl IntoIterator<Item = Object>,
        changes: &Broadcaster,
    ) -> Pin<Box<dyn Future<Output = Response<Body>> + Send>> {
        match self.respond_at_once(version, objects, changes) {
            ControlFlow::Break(response) => Box::pin(std::future::ready(response)),
            ControlFlow::Continue(objects) => {
                let (request, meta, objects) =
                    (self.clone(), ListMeta::new(version), Vec::from_iter(objects));
                Box::pin(async move { request.read(meta, objects).await })
            }
        }
    }

    /// [`respond_from_async`](Self::respond_from_async) without the pauses, for a small store.
    pub fn respond_from(
        &self,
        version: &str,
        objects: impl IntoIterator<Item = Object>,
        changes: &Broadcaster,
    ) -> Response<Body> {
        match self.respond_at_once(version, objects, changes) {
            ControlFlow::Break(response) => response,
            ControlFlow::Continue(objects) => without_pauses(self.read(ListMeta::new(version), objects)),
        }
    }

    /// Answers a get or a list.
    async fn read(&self, meta: ListMeta, objects: impl IntoIterator<Item = Object>) -> Response<Body> {
        let Inner { resource, verb, path, reply, .. } = &*self.0;
        if *verb == Verb::List {
            return self.list_matching(meta, objects).await;
        }
        match self.select(objects, 1, &mut Pace::default()).await.first() {
            Some(object) => reply.object(object),
            None => reply.status(resource.not_found(path.name().unwrap_or_default())),
        }
    }

    /// Gives the objects back if they have to be gone through.
    fn respond_at_once<I: IntoIterator<Item = Object>>(
        &self,
        version: &str,
        objects: I,
        changes: &Broadcaster,
    ) -> ControlFlow<Response<Body>, I> {
        let Inner { resource, verb, path, options, reply } = &*self.0;
        let asked = options.resource_version().filter(|&asked| asked != "0" && asked != version);
        let number = |version: &str| version.parse::<u64>().ok();
        if asked.and_then(number).zip(number(version)).is_some_and(|(asked, present)| asked > present) {
            // client-go lists afresh when it reads these words.
            let message = format!("Too large resource version: the latest is {version}");
            return ControlFlow::Break(reply.status(Status::timeout(message, Duration::from_secs(1))));
        }
        let expired = || Status::expired(format!("only the present state, {version}, is kept"));
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        ControlFlow::Break(match verb {
            _ if path.subresource().is_some() => reply.status(resource.method_not_allowed(verb)),
            Verb::List if options.continue_token().is_some() || (is_exact && asked.is_some()) => {
                reply.status(expired())
            }
            Verb::Get | Verb::List => return ControlFlow::Continue(objects),
            Verb::Watch if asked.is_some() && !options.starts_with_objects() => {
                reply.watch(changes.subscribe().with_event(Event::error(&expired())))
            }
            Verb::Watch => reply.watch(self.subscribe(version, objects, changes)),
            _ => reply.status(resource.method_not_allowed(verb)),
        })
    }
}
