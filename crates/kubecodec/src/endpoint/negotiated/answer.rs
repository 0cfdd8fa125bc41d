//! Answers to a get, a list or a watch, from a store's objects.

use std::pin::Pin;

use http::Response;

use super::{Inner, ResourceRequest};
use crate::endpoint::broadcast::{Broadcaster, Field, Scope, Subscription};
use crate::endpoint::reply::Body;
use crate::endpoint::request::{LabelOperator, ResourceVersionMatch};
use crate::endpoint::url::Verb;
use crate::object::status::Status;
use crate::object::{Event, ListMeta, Object};
use crate::steps::Pace;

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
            if self.matches_in_steps(&object, pace).await {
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
        let field = field.map(|(path, value)| {
            (Field::Selectable { resource: resource.clone(), path: path.into() }, value.into())
        });
        let label = options.label_selector().terms().iter().find_map(|term| match term.operator() {
            LabelOperator::In(values) if let [value] = &values[..] => {
                Some((Field::Label(term.key().into()), value.clone()))
            }
            _ => None,
        });
        Scope {
            namespace: self.namespace().or(fields.required_value(NAMESPACE)).map(str::to_owned),
            field: field.or(label),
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

    /// What [`subscribe`](Self::subscribe) starts with, for a store that has the changes from elsewhere.
    pub fn initial_events(&self, version: &str, objects: impl IntoIterator<Item = Object>) -> Subscription {
        // With its broadcaster gone, a subscription gives only what was added to it.
        self.subscribe(version, objects, &Broadcaster::new())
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
        let at_once = |response| Box::pin(std::future::ready(response));
        if let Err(status) = self.check_only_version(version) {
            return at_once(self.reply().status(status));
        }
        if self.verb() == Verb::Watch {
            let events = if self.options().starts_with_objects() || self.is_at(version) {
                self.subscribe(version, objects, changes)
            } else {
                changes.subscribe().with_event(Event::error(&only_present(version)))
            };
            return at_once(self.reply().watch(events));
        }
        let (request, meta, objects) = (self.clone(), ListMeta::new(version), Vec::from_iter(objects));
        Box::pin(async move { request.get_or_list(meta, objects).await })
    }

    async fn get_or_list(&self, meta: ListMeta, objects: Vec<Object>) -> Response<Body> {
        let Inner { resource, verb, path, reply, .. } = &*self.0;
        if *verb == Verb::List {
            return self.list_matching(meta, objects).await;
        }
        match self.select(objects, 1, &mut Pace::default()).await.first() {
            Some(object) => reply.object(object),
            None => reply.status(resource.not_found(path.name().unwrap_or_default())),
        }
    }

    /// Whether a store that has nothing but `version` can answer.
    fn check_only_version(&self, version: &str) -> Result<(), Status> {
        let Inner { resource, verb, path, options, .. } = &*self.0;
        let asked = options.resource_version().and_then(|asked| asked.parse::<u64>().ok());
        if let (Some(asked), Ok(present)) = (asked, version.parse::<u64>())
            && asked > present
        {
            return Err(Status::too_large_resource_version(format_args!("the latest is {version}")));
        }
        if path.subresource().is_some() || !matches!(verb, Verb::Get | Verb::List | Verb::Watch) {
            return Err(resource.method_not_allowed(verb));
        }
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        if *verb == Verb::List && (options.continue_token().is_some() || (is_exact && !self.is_at(version))) {
            return Err(only_present(version));
        }
        Ok(())
    }

    fn is_at(&self, version: &str) -> bool {
        self.options().resource_version().is_none_or(|asked| asked == "0" || asked == version)
    }
}

fn only_present(version: &str) -> Status {
    Status::expired(format!("only the present state, {version}, is kept"))
}
