//! The settings that reading and encoding share.

use kubecodec_schema::{MessageId, Schema};

use crate::error::{Error, Result};
use crate::format::transcode::{Transcoder, Unknown};
use crate::limits::Limits;
use crate::object::{Cache, TypeMeta};

/// Reads and encodes objects of any kind, with one schema, one cache and one set of limits.
///
/// A server gives it to each [`Resource`](crate::Resource), or leaves them the default.
/// Clones are cheap.
///
/// ```
/// use kubecodec::{Codec, Format};
///
/// let codec = Codec::new();
/// let yaml = "{kind: ConfigMap, apiVersion: v1, metadata: {name: paint, managedFields: [{manager: me}]}}";
/// let object = codec.read_object(yaml, Format::Yaml)?;
/// let asked = kubecodec::Representation::new(Format::Json).with_filter(kubecodec::Filter::without_managed_fields());
/// let json = codec.encoder(asked).object(&object)?;
/// assert_eq!(json, "{\"apiVersion\":\"v1\",\"kind\":\"ConfigMap\",\"metadata\":{\"name\":\"paint\"}}\n");
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Codec {
    pub(crate) schema: Schema,
    pub(crate) cache: Cache,
    pub(crate) limits: Limits,
    pub(crate) drop_unknown_fields: bool,
    pub(crate) write_guard: bool,
    pub(crate) apply_configuration: bool,
}

impl Codec {
    /// The built-in schema, the global cache and the default limits.
    pub fn new() -> Self {
        Self {
            schema: Schema::builtin(),
            cache: Cache::global(),
            limits: Limits::new(),
            drop_unknown_fields: false,
            write_guard: true,
            apply_configuration: false,
        }
    }

    /// Sets the kinds that convert to and from protobuf.
    #[must_use]
    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// Sets the budget that encodings draw on.
    #[must_use]
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// Sets the bounds on input.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Whether a field that the schema lacks is dropped on the way to or from protobuf.
    /// By default it is an error that names the field.
    #[must_use]
    pub fn with_drop_unknown_fields(self, drop_unknown_fields: bool) -> Self {
        Self { drop_unknown_fields, ..self }
    }

    /// Whether an object that lost more than managedFields to a filter gets the annotation
    /// `kubecodec/partial/do-not-write`, so that it cannot be written back. It does by default.
    #[must_use]
    pub fn with_write_guard(self, write_guard: bool) -> Self {
        Self { write_guard, ..self }
    }

    /// Whether a filter by manager leaves out `uid` and `resourceVersion`, which an apply would take as
    /// preconditions. By default they stay, since a server's clients need them. For a result that can be
    /// applied, also turn off the [write guard](Self::with_write_guard).
    #[must_use]
    pub fn with_apply_configuration(self, apply_configuration: bool) -> Self {
        Self { apply_configuration, ..self }
    }

    /// The kinds that convert to and from protobuf.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The budget that encodings draw on.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The bounds on input.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub(crate) fn find_message(&self, type_meta: &TypeMeta) -> Option<MessageId> {
        self.schema.kind(type_meta.api_version(), type_meta.kind())
    }

    pub(crate) fn message(&self, type_meta: &TypeMeta) -> Result<MessageId> {
        self.find_message(type_meta)
            .ok_or_else(|| Error::unsupported(format!("the schema has no protobuf form for {type_meta}")))
    }

    pub(crate) fn transcoder(&self) -> Transcoder<'_> {
        let unknown = if self.drop_unknown_fields { Unknown::Drop } else { Unknown::Refuse };
        Transcoder { schema: &self.schema, unknown, limits: self.limits }
    }
}

impl Default for Codec {
    fn default() -> Self {
        Self::new()
    }
}
