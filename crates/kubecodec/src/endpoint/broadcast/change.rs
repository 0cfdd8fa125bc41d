//! A change to one object, and the events that it is to different watchers.

use std::sync::Arc;

use super::budget::QueueBudget;
use crate::error::Error;
use crate::object::status::Status;
use crate::object::{Event, EventType, Object};

pub(super) type Predicate = Arc<dyn Fn(&Object) -> bool + Send + Sync>;

/// What happened to one object. It holds no encoded events, so it is what to keep as history. Clones are
/// cheap.
///
/// ```
/// use kubecodec::{Change, Object};
///
/// let before = Object::from_json(r#"{"metadata":{"name":"gear","resourceVersion":"30"}}"#)?;
/// let after = Object::from_json(r#"{"metadata":{"name":"gear","resourceVersion":"31"}}"#)?;
/// assert_eq!(Change::modified(before, after).object().resource_version().as_deref(), Some("31"));
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Change {
    event_type: EventType,
    object: Object,
    previous: Option<Object>,
}

impl Change {
    /// The object was created.
    pub fn added(object: Object) -> Self {
        Self { event_type: EventType::Added, object, previous: None }
    }

    /// The object was updated. As in kube-apiserver, a watcher that it no longer matches gets a `DELETED`
    /// with the previous content and the current resourceVersion.
    pub fn modified(previous: Object, current: Object) -> Self {
        Self { event_type: EventType::Modified, object: current, previous: Some(previous) }
    }

    /// The object was deleted. Give it as it was stored, by which watchers have selected it, but with the
    /// resourceVersion of the deletion, from which they resume. [`deleted_at`](Self::deleted_at) does that.
    pub fn deleted(object: Object) -> Self {
        Self { event_type: EventType::Deleted, object, previous: None }
    }

    /// The `stored` object was deleted at `resource_version`. If an update deleted it by removing its last
    /// finalizer, nothing else of that update counts: a watcher of a label that it removed is told too.
    ///
    /// # Errors
    /// If the object's `metadata` is malformed.
    pub fn deleted_at(stored: &Object, resource_version: &str) -> Result<Self, Error> {
        stored.with_resource_version(resource_version).map(Self::deleted)
    }

    /// The object as the change left it.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Whether the object was added, modified or deleted.
    pub fn event_type(&self) -> EventType {
        self.event_type
    }

    pub(super) fn previous(&self) -> Option<&Object> {
        self.previous.as_ref()
    }
}

/// The events of one change, each made when a watcher first needs it, and then shared.
pub(super) struct Events<'a> {
    change: &'a Change,
    current: Option<Event>,
    deselected: Option<Event>,
}

impl<'a> Events<'a> {
    pub(super) fn new(change: &'a Change) -> Self {
        Self { change, current: None, deselected: None }
    }

    #[inline]
    pub(super) fn seen_through(&mut self, predicate: Option<&Predicate>) -> Option<Event> {
        let Change { event_type, object, previous } = self.change;
        let Some(selects) = predicate else { return Some(self.unselected()) };
        match (previous.as_ref().filter(|previous| selects(previous)), selects(object)) {
            (None, false) => None,
            (None, true) if previous.is_some() => Some(self.current(EventType::Added)),
            (_, true) => Some(self.current(*event_type)),
            (Some(previous), false) => {
                Some(self.deselected.get_or_insert_with(|| deselected(previous, object)).clone())
            }
        }
    }

    pub(super) fn count_in(&self, budget: &QueueBudget) {
        self.current.iter().chain(&self.deselected).for_each(|event| budget.count(event));
    }

    #[inline]
    pub(super) fn unselected(&mut self) -> Event {
        self.current(self.change.event_type)
    }

    #[inline]
    fn current(&mut self, event_type: EventType) -> Event {
        let event = self.current.get_or_insert_with(|| Event::new(event_type, self.change.object.clone()));
        event.clone().with_type(event_type)
    }
}

fn deselected(previous: &Object, current: &Object) -> Event {
    let Some(version) = current.resource_version() else { return Event::deleted(previous.clone()) };
    previous
        .with_resource_version(&version)
        .map_or_else(|error| Event::error(&Status::internal(error)), Event::deleted)
}
