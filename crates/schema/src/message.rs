//! Messages and their fields.

use std::borrow::Cow;

use crate::release::{Release, Releases};
use crate::rules::{ListType, MapType, PatchStrategy, SharedRules};

/// Names a message of the [`Schema`](crate::Schema) that gave it out. Built-in messages have the same id in
/// every schema.
///
/// ```
/// let schema = kubecodec_schema::Schema::builtin();
/// let pod = schema.kind("v1", "Pod").unwrap();
/// assert_eq!(schema[pod].name(), "core.v1.Pod");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId(pub(crate) u32);

/// A protobuf message, which is a struct in Go.
///
/// ```
/// let schema = kubecodec_schema::Schema::builtin();
/// let metadata = &schema[schema.message("meta.v1.ObjectMeta").unwrap()];
/// assert_eq!(metadata.field(17).unwrap().name(), "managedFields");
/// ```
#[derive(Clone, Debug)]
pub struct Message {
    pub(crate) name: Cow<'static, str>,
    pub(crate) form: Form,
    pub(crate) package: Option<&'static str>,
    pub(crate) releases: Releases,
    pub(crate) map_type: Option<MapType>,
    pub(crate) fields: Cow<'static, [Field]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Struct,
    /// A struct with `kind` and `apiVersion`.
    Object,
    Union,
}

/// One field of a [`Message`].
///
/// ```
/// let schema = kubecodec_schema::Schema::builtin();
/// let spec = &schema[schema.message("apps.v1.DeploymentSpec").unwrap()];
/// let paused = spec.field_named("paused").unwrap();
/// assert_eq!((paused.number(), paused.omits_empty()), (7, true));
/// ```
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) number: u32,
    pub(crate) name: Cow<'static, str>,
    pub(crate) value_type: ValueType,
    pub(crate) layout: Layout,
    pub(crate) omits_empty: bool,
    pub(crate) writes_zero: bool,
    pub(crate) releases: Releases,
    pub(crate) rules: SharedRules,
}

/// How a field holds its values.
///
/// ```
/// use kubecodec_schema::{Layout, Schema};
///
/// let schema = Schema::builtin();
/// let probe = &schema[schema.message("core.v1.Probe").unwrap()];
/// assert_eq!(probe.field(1).unwrap().layout(), Layout::Inline);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// One value, which protobuf [writes even when it is zero](Field::writes_zero).
    Plain,
    /// One value or none: a pointer in Go.
    Optional,
    /// An array.
    Repeated,
    /// A map with string keys.
    Map,
    /// A message in protobuf, whose fields JSON puts directly in the parent.
    Inline,
}

/// The type of a field's value, or of each value in an array or map.
///
/// ```
/// use kubecodec_schema::{Schema, ValueType};
///
/// let schema = Schema::builtin();
/// let port = &schema[schema.message("core.v1.ServicePort").unwrap()];
/// assert_eq!(port.field_named("targetPort").unwrap().value_type(), ValueType::IntOrString);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// `true` or `false`.
    Bool,
    /// A signed 32-bit integer.
    Int32,
    /// A signed 64-bit integer.
    Int64,
    /// A 64-bit float.
    Double,
    /// UTF-8 text.
    String,
    /// Bytes, which are base64 in JSON.
    Bytes,
    /// `metav1.Time`: RFC 3339, in whole seconds.
    Time,
    /// `metav1.MicroTime`: RFC 3339, with six decimals.
    MicroTime,
    /// `metav1.Duration`, such as `1h0m0s`.
    Duration,
    /// `resource.Quantity`, such as `500m`.
    Quantity,
    /// `intstr.IntOrString`.
    IntOrString,
    /// Any JSON, which protobuf carries as text: `RawExtension`, `FieldsV1` and apiextensions' `JSON`.
    Json,
    /// `runtime.Unknown`, in audit events: any JSON, which protobuf carries with its content type.
    TypedJson,
    /// Another message.
    Message(MessageId),
}

impl MessageId {
    pub(crate) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position in [`Schema::messages`](crate::Schema::messages).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Message {
    /// The name. Built-in ones are the Go package's last two folders and the type: `core.v1.PodSpec`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The import path of a built-in message's Go package, such as `k8s.io/api/core/v1`.
    pub fn go_package(&self) -> Option<&str> {
        self.package
    }

    /// Whether this release has it. Messages of your own are in every release.
    pub fn is_in(&self, release: Release) -> bool {
        self.releases.has(release)
    }

    /// How server-side apply treats it, unless [the field that holds it](Field::map_type) says otherwise.
    pub fn map_type(&self) -> Option<MapType> {
        self.map_type
    }

    /// The fields in the order of JSON. Protobuf goes by number.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The field with this protobuf number.
    pub fn field(&self, number: u32) -> Option<&Field> {
        self.fields.iter().find(|field| field.number == number)
    }

    /// The field with this JSON name. It does not look into [inline](Layout::Inline) messages.
    pub fn field_named(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name && field.layout != Layout::Inline)
    }

    /// Whether its JSON can have `kind` and `apiVersion`, for which protobuf has no fields.
    pub fn has_type_fields(&self) -> bool {
        self.form == Form::Object
    }

    /// Whether JSON shows the value of one field in place of the message, as for `ExtraValue` (an array) and
    /// `JSONSchemaPropsOrBool` (an object or a boolean).
    pub fn is_union(&self) -> bool {
        self.form == Form::Union
    }
}

impl Field {
    /// The protobuf number.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The JSON name. That of an inline field, or of a union's field, never shows in JSON.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of the value, or of each value.
    pub fn value_type(&self) -> ValueType {
        self.value_type
    }

    /// How many values there are, and where JSON puts them.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether JSON leaves out an unset pointer, an empty array or map, or a plain field's zero value.
    pub fn omits_empty(&self) -> bool {
        self.omits_empty
    }

    /// Whether protobuf has its zero value when JSON lacks it. That holds for plain and inline fields, except
    /// the plain ones that the default schema writes only when they are present.
    pub fn writes_zero(&self) -> bool {
        self.writes_zero
    }

    /// Whether this release has it. Fields of your own are in every release.
    pub fn is_in(&self, release: Release) -> bool {
        self.releases.has(release)
    }
}

/// These are the facts as OpenAPI has them. None is filled in from another.
///
/// ```
/// use kubecodec_schema::{ListType, PatchStrategy, Schema};
///
/// let schema = Schema::builtin();
/// let ports = schema[schema.message("core.v1.Container").unwrap()].field_named("ports").unwrap();
/// assert!(ports.has_patch_strategy(PatchStrategy::Merge));
/// assert_eq!(ports.patch_merge_key(), Some("containerPort"));
/// assert_eq!(ports.list_type(), Some(ListType::Map));
/// assert!(ports.list_map_keys().eq(["containerPort", "protocol"]));
/// ```
impl Field {
    /// Whether OpenAPI lists it as required.
    pub fn is_required(&self) -> bool {
        self.rules.is_required
    }

    /// The words of the `patchStrategy` tag, in their order.
    pub fn patch_strategies(&self) -> &[PatchStrategy] {
        &self.rules.patch_strategies
    }

    /// Whether this is one of its [strategies](Self::patch_strategies).
    pub fn has_patch_strategy(&self, strategy: PatchStrategy) -> bool {
        self.patch_strategies().contains(&strategy)
    }

    /// The member by which a strategic merge patch matches the elements of this array.
    pub fn patch_merge_key(&self) -> Option<&str> {
        self.rules.patch_merge_key.as_deref()
    }

    /// The list type. Without one, server-side apply goes by the patch strategy and merge key.
    pub fn list_type(&self) -> Option<ListType> {
        self.rules.list_type
    }

    /// The members that name an element of a [`ListType::Map`].
    pub fn list_map_keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.rules.list_map_keys.iter().map(|key| &**key)
    }

    /// The map type that this field declares. It overrides [that of its message](Message::map_type).
    pub fn map_type(&self) -> Option<MapType> {
        self.rules.map_type
    }

    /// The default in OpenAPI, as JSON text. Server-side apply takes it for a key that an element lacks.
    ///
    /// A built-in string, number or boolean that JSON always has defaults to its zero. The `{}` that OpenAPI
    /// shows for a struct is not here, nor are the defaults that only kube-apiserver's code knows.
    pub fn default_json(&self) -> Option<&str> {
        self.rules.default_json.as_deref()
    }
}

impl ValueType {
    /// The types other than messages, by the names that the table and the builder use.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "double" => Self::Double,
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "Time" => Self::Time,
            "MicroTime" => Self::MicroTime,
            "Duration" => Self::Duration,
            "Quantity" => Self::Quantity,
            "IntOrString" => Self::IntOrString,
            "Json" => Self::Json,
            "TypedJson" => Self::TypedJson,
            _ => return None,
        })
    }
}
