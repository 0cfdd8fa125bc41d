//! Looking up kinds and messages.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::derived::Derived;
use crate::{Message, MessageId, SchemaBuilder, builtin};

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
    /// The built-in messages come first.
    pub(crate) messages: Vec<Message>,
    pub(crate) added_names: BTreeMap<String, MessageId>,
    /// By apiVersion, then kind.
    pub(crate) added_kinds: BTreeMap<String, BTreeMap<String, MessageId>>,
}

impl Tables {
    pub(crate) fn message(&self, name: &str) -> Option<MessageId> {
        builtin::message(name).or_else(|| self.added_names.get(name).copied())
    }
}

impl Schema {
    /// The kinds of Kubernetes 1.34. This allocates nothing.
    pub const fn builtin() -> Self {
        Self(None)
    }

    /// Starts a schema with the built-in kinds, to which you add your own.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::default()
    }

    pub(crate) fn extended(tables: Tables) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Some(Arc::new(Extended { id, tables, derived: Derived::new() })))
    }

    /// A cache key: 0 for the built-in schema, and unique in this process for each one that was built.
    pub fn id(&self) -> u64 {
        self.0.as_ref().map_or(0, |extended| extended.id)
    }

    /// The message of a kind, if it has a protobuf form.
    ///
    /// `DeleteOptions` and the other options of meta/v1 are found under any apiVersion. `Status`,
    /// `WatchEvent` and the discovery kinds are found under an empty or built-in one, since in any other
    /// group those names could be a custom resource's.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<MessageId> {
        builtin::kind(api_version, kind)
            .or_else(|| self.0.as_ref()?.tables.added_kinds.get(api_version)?.get(kind).copied())
            .or_else(|| builtin::shared_kind(api_version, kind))
    }

    /// Every kind, as apiVersion, kind and message. Those of meta/v1 appear once, in `meta.k8s.io/v1`.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str, MessageId)> {
        let groups = self.0.iter().flat_map(|extended| &extended.tables.added_kinds);
        let added = groups.flat_map(|(api_version, kinds)| {
            kinds.iter().map(move |(kind, &message)| (api_version.as_str(), kind.as_str(), message))
        });
        builtin::KINDS.iter().copied().chain(added)
    }

    /// The message with this name, such as `core.v1.PodSpec` or `meta.v1.ObjectMeta`.
    pub fn message(&self, name: &str) -> Option<MessageId> {
        self.0.as_ref().map_or_else(|| builtin::message(name), |extended| extended.tables.message(name))
    }

    /// Every message, in the order of [`MessageId::index`].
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
