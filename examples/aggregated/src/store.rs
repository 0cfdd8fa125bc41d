//! Objects in memory, their recent history, and who watches them.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, SystemTime};

use kubecodec::endpoint::ResourceRequest;
use kubecodec::{
    Broadcaster, Change, Event, ListMeta, ListOptions, Object, ResourceVersionMatch, Status, Subscription,
};

use crate::gadget::{GADGETS, Gadget};

const HISTORY: usize = 1000;

/// A namespace and a name.
pub type Key = (String, String);

/// One lock guards it all, so a watch starts between two writes.
pub struct Store {
    objects: BTreeMap<Key, Object>,
    revision: u64,
    /// One change for each revision, up to the present one.
    history: VecDeque<Change>,
    broadcaster: Broadcaster,
}

impl Store {
    pub fn new() -> Self {
        // Versions from before a restart must look expired, so that clients list again.
        let revision = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        Self { objects: BTreeMap::new(), revision, history: VecDeque::new(), broadcaster: Broadcaster::new() }
    }

    pub fn get(&self, key: &Key) -> Result<Object, Status> {
        self.objects.get(key).cloned().ok_or_else(|| GADGETS.not_found(&key.1))
    }

    /// Creates or replaces the object, under the next revision.
    pub fn put(&mut self, key: &Key, mut gadget: Gadget) -> Result<Object, Status> {
        gadget.metadata.resource_version = Some(self.next_revision());
        let object = gadget.to_object()?;
        Ok(match self.objects.insert(key.clone(), object.clone()) {
            Some(previous) => self.record(Change::modified(previous, object)),
            None => self.record(Change::added(object)),
        })
    }

    pub fn remove(&mut self, key: &Key) -> Result<Object, Status> {
        let change = Change::deleted_at(&self.get(key)?, &self.next_revision()).map_err(Status::internal)?;
        self.objects.remove(key);
        Ok(self.record(change))
    }

    fn next_revision(&self) -> String {
        (self.revision + 1).to_string()
    }

    fn record(&mut self, change: Change) -> Object {
        self.revision += 1;
        self.broadcaster.publish(&change);
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(change.clone());
        change.object().clone()
    }

    pub fn list_meta(&self) -> ListMeta {
        ListMeta::new(self.revision.to_string())
    }

    /// Every object, to be selected from outside the lock. A server is free to ignore `limit`.
    pub fn list(&self, request: &ResourceRequest) -> Result<(ListMeta, Vec<Object>), Status> {
        let options = request.options();
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        let is_past = self.revisions_since(options)?.is_some_and(|revisions| revisions > 0);
        if (is_exact && is_past) || options.continue_token().is_some() {
            return Err(Status::expired("only the present state can be listed"));
        }
        Ok((self.list_meta(), self.objects.values().cloned().collect()))
    }

    pub fn watch(&self, request: &ResourceRequest) -> Result<Subscription, Status> {
        let missed = self.revisions_since(request.options())?;
        let events =
            request.subscribe(&self.revision.to_string(), self.objects.values().cloned(), &self.broadcaster);
        let Some(missed) = missed.filter(|_| !request.options().starts_with_objects()) else {
            return Ok(events);
        };
        Ok(match (self.history.len() as u64).checked_sub(missed) {
            Some(seen) => events.with_history(self.history.range(seen as usize..).cloned()),
            None => events.with_event(Event::error(&Status::expired("the resourceVersion is too old"))),
        })
    }

    /// Keeps watchers whose selectors match little from falling out of the history.
    pub fn bookmark(&self) {
        self.broadcaster.announce(&Event::bookmark(&self.revision.to_string()));
    }

    /// `None` if the request names no particular version.
    fn revisions_since(&self, options: &ListOptions) -> Result<Option<u64>, Status> {
        let Some(text) = options.resource_version().filter(|&text| text != "0") else { return Ok(None) };
        let version =
            text.parse().map_err(|_| Status::bad_request(format!("{text:?} is no resourceVersion")))?;
        // client-go lists afresh when it reads these words.
        let too_large =
            || Status::timeout(format!("Too large resource version: {text}"), Duration::from_secs(1));
        self.revision.checked_sub(version).map(Some).ok_or_else(too_large)
    }
}
