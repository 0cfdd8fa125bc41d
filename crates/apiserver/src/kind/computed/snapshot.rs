//! What one request sees of a computed kind, under a resourceVersion that needs no history.
//!
//! The version is a digest of the names and one of the content. So any replica can tell whether a watcher is up to
//! date, needs the same objects again, or must list.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use kubecodec::endpoint::ResourceRequest;
use kubecodec::object::EventType;
use kubecodec::{Event, Object, Status};
use tokio::task::coop::consume_budget;

/// The namespace and the name.
type Key = [String; 2];

#[derive(Default)]
pub(super) struct Snapshot {
    objects: BTreeMap<Key, (Digest, Object)>,
    /// Of all of them.
    digest: Digest,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Digest {
    names: u32,
    content: u32,
}

impl Digest {
    /// Of each part, so that a version fits a positive `i64`.
    const BITS: u32 = 31;
    /// Keeps a version from being 0, which means "any".
    const MARK: u64 = 1 << (2 * Self::BITS);

    fn of(key: &Key, json: &[u8]) -> Self {
        Self { names: hash(key), content: hash(json) }
    }

    /// Adds an object to the set, or takes it out.
    fn toggle(&mut self, object: Self) {
        self.names ^= object.names;
        self.content ^= object.content;
    }

    fn number(self) -> u64 {
        Self::MARK | u64::from(self.names) << Self::BITS | u64::from(self.content)
    }

    fn stamp(self, object: &Object) -> Result<Object, Status> {
        object.with_resource_version(&self.number().to_string()).map_err(Status::internal)
    }
}

fn hash(value: impl Hash) -> u32 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    (hasher.finish() >> (u64::BITS - Digest::BITS)) as u32
}

impl Snapshot {
    pub(super) async fn of(request: &ResourceRequest, objects: Vec<Object>) -> Result<Self, Status> {
        let mut snapshot = Self::default();
        for object in objects {
            consume_budget().await;
            if request.matches(&object) {
                let key =
                    [object.namespace(), object.name()].map(|part| part.unwrap_or_default().into_owned());
                let digest = Digest::of(&key, &object.to_json().map_err(Status::internal)?);
                snapshot.set(key, digest, digest.stamp(&object)?);
            }
        }
        Ok(snapshot)
    }

    /// Tells whether it replaces an object.
    fn set(&mut self, key: Key, digest: Digest, object: Object) -> bool {
        self.digest.toggle(digest);
        let replaced = self.objects.insert(key, (digest, object));
        replaced.map(|(digest, _)| self.digest.toggle(digest)).is_some()
    }

    pub(super) fn version(&self) -> String {
        self.digest.number().to_string()
    }

    pub(super) fn into_objects(self) -> Vec<Object> {
        self.objects.into_values().map(|(_, object)| object).collect()
    }

    /// Each event has the version of the whole set after it, from which a watcher can go on.
    pub(super) fn advance_to(&mut self, present: &Self) -> Result<Vec<Event>, Status> {
        let mut events = Vec::new();
        for (_, (digest, object)) in self.objects.extract_if(.., |key, _| !present.objects.contains_key(key))
        {
            self.digest.toggle(digest);
            events.push(Event::deleted(self.digest.stamp(&object)?));
        }
        for (key, (digest, object)) in &present.objects {
            if self.objects.get(key).is_none_or(|(known, _)| known != digest) {
                let was_known = self.set(key.clone(), *digest, object.clone());
                let event_type = if was_known { EventType::Modified } else { EventType::Added };
                events.push(Event::new(event_type, self.digest.stamp(object)?));
            }
        }
        Ok(events)
    }

    /// What brings a watcher from `version` to this snapshot.
    pub(super) fn events_since(&self, version: &str) -> Result<Vec<Event>, Status> {
        let present = self.digest.number();
        match version.parse::<u64>() {
            Ok(known) if known == present => Ok(Vec::new()),
            Ok(known) if known >> Digest::BITS == present >> Digest::BITS => {
                // Only the last event has the present version, so a watcher that is cut off gets them all again.
                let modified = |(index, (_, object)): (usize, &(Digest, Object))| {
                    let is_last = index + 1 == self.objects.len();
                    let version = if is_last { present } else { unfinished(present) };
                    object.with_resource_version(&version.to_string()).map(Event::modified)
                };
                self.objects
                    .values()
                    .enumerate()
                    .map(modified)
                    .collect::<Result<_, _>>()
                    .map_err(Status::internal)
            }
            _ => Err(Status::expired("objects have come or gone since this resource version")),
        }
    }
}

/// A version with the same names and other content.
fn unfinished(version: u64) -> u64 {
    version ^ 1
}
