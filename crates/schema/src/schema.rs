//! Looking up kinds and messages.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::derived::Derived;
use crate::release::RELEASES;
use crate::{Message, MessageId, Release, builtin};

/// The kinds that have a protobuf form, and their messages. Clones share one table.
///
/// Indexing with a [`MessageId`] gives the [`Message`]. Like a slice, it panics on an id that is out of
/// range, which can only have come from another schema.
///
/// ```
/// let schema = kubecodec_schema::Schema::builtin();
/// let deployment = schema.kind("apps/v1", "Deployment").unwrap();
/// assert!(schema[deployment].has_object_meta());
/// assert_eq!(schema.kind("example.com/v1", "Deployment"), None);
/// ```
#[derive(Clone, Default)]
pub struct Schema(Option<Arc<Extended>>);

struct Extended {
    id: u64,
    tables: Tables,
    derived: Derived,
}

pub(crate) struct Tables {
    pub(crate) release: Option<Release>,
    /// The built-in messages come first.
    pub(crate) messages: Vec<Message>,
    pub(crate) added_names: BTreeMap<String, MessageId>,
    /// By apiVersion, then kind.
    pub(crate) added_kinds: BTreeMap<String, BTreeMap<String, MessageId>>,
}

impl Tables {
    pub(crate) fn new(release: Option<Release>) -> Self {
        let messages = builtin::messages(release);
        Self { release, messages, added_names: BTreeMap::new(), added_kinds: BTreeMap::new() }
    }

    pub(crate) fn message(&self, name: &str) -> Option<MessageId> {
        self.added_names.get(name).copied().or_else(|| builtin::message(name).filter(|&id| self.has(id)))
    }

    fn has(&self, id: MessageId) -> bool {
        self.release.is_none_or(|release| self.messages[id.index()].is_in(release))
    }

    fn added_kind(&self, api_version: &str, kind: &str) -> Option<MessageId> {
        self.added_kinds.get(api_version)?.get(kind).copied()
    }
}

impl Schema {
    /// The default schema, which reads every kind and field of every [`Release`]. This allocates nothing.
    ///
    /// An object that has only the fields of Kubernetes 1.34 is written as that release does. Other fields are
    /// written when they are present.
    pub const fn builtin() -> Self {
        Self(None)
    }

    /// The kinds and fields of one release, which are written as that release does, zeros included.
    ///
    /// ```
    /// use kubecodec_schema::Schema;
    ///
    /// let (older, newer) = (Schema::release("1.33".parse()?), Schema::release("1.34".parse()?));
    /// assert!(older.kind("resource.k8s.io/v1", "ResourceClaim").is_none());
    /// assert!(newer.kind("resource.k8s.io/v1", "ResourceClaim").is_some());
    /// # Ok::<(), kubecodec_schema::UnknownRelease>(())
    /// ```
    pub fn release(release: Release) -> Self {
        const COUNT: usize = RELEASES.len();
        static SCHEMAS: [OnceLock<Schema>; COUNT] = [const { OnceLock::new() }; COUNT];
        SCHEMAS[usize::from(release.0)].get_or_init(|| Self::extended(Tables::new(Some(release)))).clone()
    }

    /// The release that it is limited to, if any.
    pub fn only_release(&self) -> Option<Release> {
        self.tables()?.release
    }

    fn tables(&self) -> Option<&Tables> {
        self.0.as_ref().map(|extended| &extended.tables)
    }

    fn has(&self, id: MessageId) -> bool {
        self.tables().is_none_or(|tables| tables.has(id))
    }

    fn added_kind(&self, api_version: &str, kind: &str) -> Option<MessageId> {
        self.tables()?.added_kind(api_version, kind)
    }

    pub(crate) fn extended(tables: Tables) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Some(Arc::new(Extended { id, tables, derived: Derived::new() })))
    }

    /// A cache key: 0 for the default schema, and unique in this process for each other one.
    pub fn id(&self) -> u64 {
        self.0.as_ref().map_or(0, |extended| extended.id)
    }

    /// The message of a kind, if it has a protobuf form.
    ///
    /// `DeleteOptions` and the other options of meta/v1 are found under any apiVersion. `Status`,
    /// `WatchEvent` and the discovery kinds are found under an empty or built-in one, since in any other
    /// group those names could be a custom resource's.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<MessageId> {
        self.added_kind(api_version, kind)
            .or_else(|| builtin::kind(api_version, kind).filter(|&id| self.has(id)))
            .or_else(|| builtin::shared_kind(api_version, kind))
    }

    /// Every kind, as apiVersion, kind and message. Those of meta/v1 appear once, in `meta.k8s.io/v1`.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str, MessageId)> {
        let groups = self.0.iter().flat_map(|extended| &extended.tables.added_kinds);
        let added = groups.flat_map(|(api_version, kinds)| {
            kinds.iter().map(move |(kind, &message)| (api_version.as_str(), kind.as_str(), message))
        });
        let is_known =
            |&(api_version, kind, id): &_| self.has(id) && self.added_kind(api_version, kind).is_none();
        builtin::KINDS.iter().copied().filter(is_known).chain(added)
    }

    /// The message with this name, such as `core.v1.PodSpec` or `meta.v1.ObjectMeta`.
    pub fn message(&self, name: &str) -> Option<MessageId> {
        self.0.as_ref().map_or_else(|| builtin::message(name), |extended| extended.tables.message(name))
    }

    /// Every message, in the order of [`MessageId::index`]. That includes the built-in ones that
    /// [its release lacks](Message::is_in), which none of its kinds use.
    #[inline]
    pub fn messages(&self) -> &[Message] {
        self.0.as_ref().map_or(builtin::MESSAGES, |extended| &extended.tables.messages)
    }

    /// Keeps one value of type `T` for as long as the schema lives, made on first use. A codec stores its
    /// own look-up tables here. The value must not hold a clone of the schema, or neither is ever freed.
    pub fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        static BUILTIN: Derived = Derived::new();
        self.0.as_ref().map_or(&BUILTIN, |extended| &extended.derived).cell().get_or_init(make)
    }
}

// A panic in `derived` leaves its cell empty, and nothing else is ever written.
impl UnwindSafe for Schema {}
impl RefUnwindSafe for Schema {}

impl Index<MessageId> for Schema {
    type Output = Message;

    #[inline]
    fn index(&self, id: MessageId) -> &Message {
        &self.messages()[id.index()]
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").field("id", &self.id()).field("messages", &self.messages().len()).finish()
    }
}
