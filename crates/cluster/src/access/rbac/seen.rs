//! Following the objects of one kind, at the cost of what has changed.

use std::collections::HashMap;

use kubecodec::object::EventType;
use kubecodec::{Object, Status};
use kubecodec_apiserver::{Objects, Position, Update};

/// The namespace, which is empty for the cluster scope, and the name.
pub(super) type Key = [String; 2];

/// What has been seen of a kind.
#[derive(Default)]
pub(super) struct Seen {
    position: Option<Position>,
    /// The uid and the resourceVersion. A storage that was wiped gives versions again, but no uids.
    versions: HashMap<Key, [String; 2]>,
}

/// The objects that are new or changed, and `None` for those that are gone.
pub(super) struct News {
    pub changes: Vec<(Key, Option<Object>)>,
    position: Position,
}

impl Seen {
    /// Has every write that was acknowledged before the call. They count as seen only once they are
    /// [noted](Self::note), so a request may be dropped in between.
    pub(super) async fn news(&self, objects: Objects) -> Result<News, Status> {
        let (update, position) = objects.catch_up(self.position).await?;
        let mut changes = Vec::new();
        match update {
            Update::Changes(events) => {
                for event in events {
                    let is_there = event.event_type() != EventType::Deleted;
                    changes.push((key(event.object()), is_there.then(|| event.object().clone())));
                }
            }
            Update::All(all) => {
                let mut present: HashMap<_, _> =
                    all.into_iter().map(|object| (key(&object), object)).collect();
                changes.extend(
                    self.versions
                        .keys()
                        .filter(|&key| !present.contains_key(key))
                        .map(|key| (key.clone(), None)),
                );
                present.retain(|key, object| self.versions.get(key) != Some(&version(object)));
                changes.extend(present.into_iter().map(|(key, object)| (key, Some(object))));
            }
        }
        Ok(News { changes, position })
    }

    pub(super) fn note(&mut self, news: News) {
        for (key, object) in news.changes {
            match object {
                Some(object) => self.versions.insert(key, version(&object)),
                None => self.versions.remove(&key),
            };
        }
        self.position = Some(news.position);
    }
}

fn key(object: &Object) -> Key {
    [object.namespace(), object.name()].map(|part| part.unwrap_or_default().into())
}

fn version(object: &Object) -> [String; 2] {
    [object.uid(), object.resource_version()].map(|part| part.unwrap_or_default().into())
}
