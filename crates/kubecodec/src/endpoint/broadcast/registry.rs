//! The watchers, and an index that finds those whom a change may concern.

use std::borrow::Cow;
use std::collections::HashMap;

use super::change::{Change, Predicate};
use super::queue::{Limit, Receiver, Sender};
use crate::endpoint::resource::Resource;
use crate::object::{Event, Object};

/// What is true of every object that a watcher selects.
#[derive(Default)]
pub(crate) struct Scope {
    pub namespace: Option<String>,
    /// One field or label, and its value.
    pub field: Option<(Field, String)>,
}

pub(crate) enum Field {
    Selectable { resource: Resource, path: String },
    Label(String),
}

impl Field {
    fn value_in<'a>(&self, object: &'a Object) -> Option<Cow<'a, str>> {
        match self {
            Self::Selectable { resource, path } => resource.selected_value(object, path),
            Self::Label(key) => object.label(key),
        }
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Selectable { resource: ours, path },
                Self::Selectable { resource: theirs, path: other },
            ) => {
                path == other
                    && ours.list_type() == theirs.list_type()
                    && ours.codec().schema().id() == theirs.codec().schema().id()
            }
            (Self::Label(ours), Self::Label(theirs)) => ours == theirs,
            _ => false,
        }
    }
}

pub(super) type WatcherId = u64;

#[derive(Default)]
pub(super) struct Registry {
    /// Those who get every change share queues. Each of the others has one.
    unselective: Vec<Sender>,
    selective: HashMap<WatcherId, Sender>,
    /// One for each shape of scope. Watchers go by few fields and keys of labels, so there are few.
    indexes: Vec<Index>,
    next_id: WatcherId,
    /// The number of watchers who may still be added before the dropped ones are forgotten.
    room: usize,
    is_closed: bool,
}

struct Index {
    by_namespace: bool,
    field: Option<Field>,
    /// By namespace and value, each empty where it does not count.
    watchers: HashMap<[String; 2], Vec<(WatcherId, Predicate)>>,
}

impl Index {
    fn key_of(&self, object: &Object) -> [String; 2] {
        let namespace = self.by_namespace.then(|| object.namespace()).flatten();
        let value = self.field.as_ref().and_then(|field| field.value_in(object));
        [namespace, value].map(|text| text.unwrap_or_default().into_owned())
    }
}

impl Registry {
    pub(super) fn add(
        &mut self,
        new_queue: impl FnOnce() -> Sender,
        selection: Option<(Scope, Predicate)>,
    ) -> Receiver {
        if self.is_closed {
            return new_queue().add_receiver();
        }
        // Watchers may come and go while nothing is published. The spare room spreads the cost.
        self.room = self.room.checked_sub(1).unwrap_or_else(|| self.forget_dropped());
        let Some((scope, predicate)) = selection else {
            return match self.unselective.last_mut() {
                Some(queue) if queue.has_room() => queue.add_receiver(),
                _ => self.unselective.push_mut(new_queue()).add_receiver(),
            };
        };
        let mut queue = new_queue();
        let receiver = queue.add_receiver();
        let (by_namespace, (field, value)) = (scope.namespace.is_some(), scope.field.unzip());
        let index = match self.indexes.iter().position(|i| i.by_namespace == by_namespace && i.field == field)
        {
            Some(position) => &mut self.indexes[position],
            None => self.indexes.push_mut(Index { by_namespace, field, watchers: HashMap::new() }),
        };
        let key = [scope.namespace, value].map(Option::unwrap_or_default);
        index.watchers.entry(key).or_default().push((self.next_id, predicate));
        self.selective.insert(self.next_id, queue);
        self.next_id += 1;
        receiver
    }

    /// Later watchers get new queues.
    pub(super) fn stop_sharing(&mut self) {
        self.unselective.iter_mut().for_each(Sender::take_no_more);
    }

    /// The selective watchers whose scope the object is in, before or after the change.
    pub(super) fn candidates(&mut self, change: &Change) -> Vec<(WatcherId, Predicate)> {
        let mut found = Vec::new();
        for index in &mut self.indexes {
            let key = index.key_of(change.object());
            let earlier =
                change.previous().map(|previous| index.key_of(previous)).filter(|other| *other != key);
            for key in earlier.into_iter().chain([key]) {
                if let Some(watchers) = index.watchers.get_mut(&key) {
                    watchers.retain(|(id, _)| keep_if_open(&mut self.selective, *id));
                    found.extend_from_slice(watchers);
                }
            }
        }
        found
    }

    #[inline]
    pub(super) fn send_to_unselective(&mut self, mut event: impl FnMut() -> Event, limit: Limit) {
        self.unselective.retain_mut(|queue| queue.send(event(), limit));
    }

    pub(super) fn send_to(&mut self, id: WatcherId, event: Event, limit: Limit) {
        if let Some(queue) = self.selective.get_mut(&id) {
            queue.send(event, limit);
        }
    }

    pub(super) fn send_to_all(&mut self, event: &Event, limit: Limit) {
        self.send_to_unselective(|| event.clone(), limit);
        self.selective.values_mut().for_each(|queue| _ = queue.send(event.clone(), limit));
    }

    /// Ends every watch once it has delivered what is queued.
    pub(super) fn end_all(&mut self) {
        *self = Self { next_id: self.next_id, is_closed: self.is_closed, ..Self::default() };
    }

    pub(super) fn close(&mut self) {
        self.is_closed = true;
        self.end_all();
    }

    /// Tells how many are left.
    pub(super) fn forget_dropped(&mut self) -> usize {
        self.unselective.retain_mut(Sender::forget_ended);
        self.indexes.retain_mut(|index| {
            index.watchers.retain(|_, watchers| {
                watchers.retain(|(id, _)| keep_if_open(&mut self.selective, *id));
                !watchers.is_empty()
            });
            !index.watchers.is_empty()
        });
        self.len()
    }

    pub(super) fn len(&self) -> usize {
        self.unselective.iter().map(Sender::receivers).sum::<usize>() + self.selective.len()
    }
}

fn keep_if_open(queues: &mut HashMap<WatcherId, Sender>, id: WatcherId) -> bool {
    let is_open = queues.get(&id).is_some_and(|queue| queue.receivers() > 0);
    if !is_open {
        queues.remove(&id);
    }
    is_open
}
