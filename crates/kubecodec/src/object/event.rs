//! Watch events, each of which keeps its frames for all who watch.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use bytes::Bytes;

use super::Object;
use crate::error::Result;
use crate::format::json::compact::write_string;
use crate::object::status::Status;

pub(crate) const INITIAL_EVENTS_END: &str = "k8s.io/initial-events-end";

/// The `type` of a watch event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventType {
    /// The object is new, or has come to match the watcher's selectors.
    Added,
    /// The object has changed.
    Modified,
    /// The object is gone, or has ceased to match.
    Deleted,
    /// Only the resourceVersion has moved on.
    Bookmark,
    /// The watch has failed, and the object is a Status.
    Error,
}

impl EventType {
    pub(crate) const ALL: [Self; 5] =
        [Self::Added, Self::Modified, Self::Deleted, Self::Bookmark, Self::Error];

    /// The name on the wire, such as `ADDED`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Added => "ADDED",
            Self::Modified => "MODIFIED",
            Self::Deleted => "DELETED",
            Self::Bookmark => "BOOKMARK",
            Self::Error => "ERROR",
        }
    }
}

/// One watch event.
///
/// An event and its clones are encoded once for all who ask the same thing, whatever the cache's
/// budget or their filter. Those encodings live as long as the event does, so a server that keeps
/// history keeps the objects, and makes new events from them.
///
/// ```
/// use kubecodec::object::EventType;
/// use kubecodec::{Event, Object};
///
/// let event = Event::modified(Object::from_json(r#"{"metadata":{"name":"gear"}}"#)?);
/// let newly_selected = event.clone().with_type(EventType::Added);
/// assert_eq!(newly_selected.object().name(), event.object().name());
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    event_type: EventType,
    shared: Arc<Shared>,
}

struct Shared {
    object: Object,
    /// A bookmark that we made, whose object still lacks the watched kind's type and zero values.
    is_blank: bool,
    /// Watchers mostly agree on a few representations, and find those without a lock.
    common: [OnceLock<Box<(FrameKey, FrameSlot)>>; 8],
    others: Mutex<HashMap<FrameKey, Arc<FrameSlot>>>,
    /// The count that has the object's bytes for as long as the event lives.
    counted_in: OnceLock<Arc<AtomicUsize>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(count) = self.counted_in.get() {
            count.fetch_sub(self.object.bytes().len(), Relaxed);
        }
    }
}

type FrameSlot = OnceLock<Result<Frame>>;

/// An event's bytes for one [`FrameKey`].
pub(crate) struct Frame {
    pub event_type: EventType,
    pub bytes: Bytes,
    /// Where the object starts. From there on, the bytes serve every type of event.
    pub head_length: usize,
    pub other_heads: [OnceLock<Bytes>; EventType::ALL.len()],
}

/// What decides an event's bytes. Watchers with equal keys share them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FrameKey {
    /// Stands for all settings, so that handing out an event compares two words and follows no pointer.
    /// It is 128 bits of SipHash under secret keys: a client can neither find a collision nor meet one.
    fingerprint: [u64; 2],
    /// Only a watch's first Table has the column definitions.
    pub wants_columns: bool,
    /// Bookmarks and errors are not filtered.
    pub is_filtered: bool,
}

impl FrameKey {
    /// `settings` is everything that decides the bytes.
    pub(crate) fn new(settings: impl Hash, wants_columns: bool) -> Self {
        static KEYS: LazyLock<[RandomState; 2]> = LazyLock::new(Default::default);
        Self {
            fingerprint: KEYS.each_ref().map(|key| key.hash_one(&settings)),
            wants_columns,
            is_filtered: true,
        }
    }
}

impl Event {
    /// An event of any type.
    pub fn new(event_type: EventType, object: Object) -> Self {
        Self::with_shared(event_type, object, false)
    }

    fn with_shared(event_type: EventType, object: Object, is_blank: bool) -> Self {
        let shared = Shared {
            object,
            is_blank,
            common: Default::default(),
            others: Mutex::default(),
            counted_in: OnceLock::new(),
        };
        Self { event_type, shared: Arc::new(shared) }
    }

    /// An `ADDED` event.
    pub fn added(object: Object) -> Self {
        Self::new(EventType::Added, object)
    }

    /// A `MODIFIED` event.
    pub fn modified(object: Object) -> Self {
        Self::new(EventType::Modified, object)
    }

    /// A `DELETED` event, with the object's last content.
    pub fn deleted(object: Object) -> Self {
        Self::new(EventType::Deleted, object)
    }

    /// A `BOOKMARK`. A reply sends it only to a client that asked with `allowWatchBookmarks`.
    pub fn bookmark(resource_version: &str) -> Self {
        Self::blank(resource_version, "")
    }

    /// The `BOOKMARK` that ends the initial events of a watch with `sendInitialEvents`.
    pub fn initial_events_end(resource_version: &str) -> Self {
        Self::blank(resource_version, &format!(r#""annotations":{{"{INITIAL_EVENTS_END}":"true"}},"#))
    }

    fn blank(resource_version: &str, annotations: &str) -> Self {
        let mut json = format!(r#"{{"metadata":{{{annotations}"resourceVersion":"#).into_bytes();
        write_string(&mut json, resource_version.as_bytes());
        json.extend_from_slice(b"}}");
        Self::with_shared(EventType::Bookmark, Object::from_own_json(json), true)
    }

    /// An `ERROR` event. A reply ends the watch after it.
    pub fn error(status: &Status) -> Self {
        Self::new(EventType::Error, Object::from_own_json(status.to_json()))
    }

    /// The same change as another type of event, which shares the object's encoded bytes with this one.
    #[must_use]
    pub fn with_type(self, event_type: EventType) -> Self {
        Self { event_type, ..self }
    }

    /// The type of the event.
    #[inline]
    pub fn event_type(&self) -> EventType {
        self.event_type
    }

    /// The object that the event is about.
    #[inline]
    pub fn object(&self) -> &Object {
        &self.shared.object
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.shared.object.bytes().len()
    }

    /// Adds the size to `count` until the last clone is dropped. Only the first call does anything.
    #[inline]
    pub(crate) fn count_in(&self, count: &Arc<AtomicUsize>) {
        self.shared.counted_in.get_or_init(|| {
            count.fetch_add(self.size(), Relaxed);
            count.clone()
        });
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.shared.is_blank
    }

    /// The frame for `frame_key`, if it is there already and takes no lock to find.
    #[inline]
    pub(crate) fn made_frame(&self, frame_key: &FrameKey) -> Option<&Frame> {
        let entry = self.shared.common.iter().map_while(OnceLock::get).find(|entry| entry.0 == *frame_key)?;
        entry.1.get()?.as_ref().ok()
    }

    /// Lends `read` the frame for `frame_key`, made by the first who asks while the others wait.
    #[inline]
    pub(crate) fn with_frame<T>(
        &self,
        frame_key: &FrameKey,
        make: impl FnOnce() -> Result<Frame>,
        read: impl FnOnce(&Frame) -> T,
    ) -> Result<T> {
        let claim = || Box::new((*frame_key, FrameSlot::new()));
        let mut common = self.shared.common.iter().map(|entry| entry.get_or_init(claim));
        let other;
        let slot = match common.find(|entry| entry.0 == *frame_key) {
            Some(entry) => &entry.1,
            None => {
                let mut others = self.shared.others.lock().unwrap_or_else(PoisonError::into_inner);
                other = others.entry(*frame_key).or_default().clone();
                &other
            }
        };
        slot.get_or_init(make).as_ref().map(read).map_err(Clone::clone)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.event_type.as_str()).field(self.object()).finish()
    }
}
