//! Objects in memory, their recent history, and who watches them.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, SystemTime};

use kubecodec::{
    Broadcaster, Change, Event, ListMeta, ListOptions, Object, ResourceVersionMatch, Status, Subscription,
};

use crate::gadget::{GROUP, Gadget, PLURAL};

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
        self.objects.get(key).cloned().ok_or_else(|| Status::not_found(GROUP, PLURAL, &key.1))
    }

    /// Creates or replaces the object, under the next revision.
    pub fn put(&mut self, key: &Key, gadget: Gadget) -> Result<Object, Status> {
        let object = self.with_next_revision(gadget)?;
        Ok(match self.objects.insert(key.clone(), object.clone()) {
            Some(previous) => self.record(Change::modified(previous, object)),
            None => self.record(Change::added(object)),
        })
    }

    pub fn remove(&mut self, key: &Key, last: Gadget) -> Result<Object, Status> {
        let object = self.with_next_revision(last)?;
        self.objects.remove(key);
        Ok(self.record(Change::deleted(object)))
    }

    fn with_next_revision(&self, mut gadget: Gadget) -> Result<Object, Status> {
        gadget.metadata.resource_version = Some((self.revision + 1).to_string());
        gadget.to_object()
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

    /// All in one page: a server is free to ignore `limit`.
    pub fn list(&self, namespace: Option<&str>, options: &ListOptions) -> Result<Vec<Object>, Status> {
        let is_exact = options.resource_version_match() == Some(ResourceVersionMatch::Exact);
        let is_past = self.revisions_since(options)?.is_some_and(|revisions| revisions > 0);
        if (is_exact && is_past) || options.continue_token().is_some() {
            return Err(Status::expired("only the present state can be listed"));
        }
        let selects = selector(namespace, options)?;
        Ok(self.objects.values().filter(|object| selects(object)).cloned().collect())
    }

    pub fn watch(&self, namespace: Option<&str>, options: &ListOptions) -> Result<Subscription, Status> {
        let missed = self.revisions_since(options)?;
        let events = self.broadcaster.subscribe_where(selector(namespace, options)?);
        let objects = self.objects.values().cloned();
        Ok(match (options.send_initial_events(), missed) {
            (Some(true), _) => {
                events.with_objects(objects).with_event(Event::initial_events_end(&self.revision.to_string()))
            }
            (Some(false), None) => events,
            (None, None) => events.with_objects(objects),
            (_, Some(missed)) => match (self.history.len() as u64).checked_sub(missed) {
                Some(seen) => events.with_history(self.history.range(seen as usize..).cloned()),
                None => events.with_event(Event::error(&Status::expired("the resourceVersion is too old"))),
            },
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

fn selector(
    namespace: Option<&str>,
    options: &ListOptions,
) -> Result<impl Fn(&Object) -> bool + use<>, Status> {
    options.field_selector().check_fields(&["metadata.name", "metadata.namespace"])?;
    let (namespace, options) = (namespace.map(String::from), options.clone());
    Ok(move |object: &Object| {
        let field = |name: &str| if name == "metadata.name" { object.name() } else { object.namespace() };
        (namespace.is_none() || object.namespace().as_deref() == namespace.as_deref())
            && options.label_selector().matches(|key| object.label(key))
            && options.field_selector().matches(field)
    })
}
