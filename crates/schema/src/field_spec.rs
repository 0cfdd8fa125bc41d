//! A field as its author describes it.

use crate::rules::Rules;
use crate::{Layout, ListType, MapType, PatchStrategy};

/// Describes a field to a [`SchemaBuilder`](crate::SchemaBuilder).
///
/// ```
/// use kubecodec_schema::FieldSpec;
///
/// // Replicas *int32 `json:"replicas,omitempty" protobuf:"varint,1,opt,name=replicas"`
/// let replicas = FieldSpec::new(1, "replicas", "int32").optional().omit_empty();
/// // Ports []corev1.ServicePort `json:"ports" protobuf:"bytes,2,rep,name=ports"`
/// let ports = FieldSpec::new(2, "ports", "core.v1.ServicePort").repeated();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FieldSpec {
    pub(crate) number: u32,
    pub(crate) name: String,
    pub(crate) type_name: String,
    /// More than one is reported when the schema is built.
    pub(crate) layouts: Vec<Layout>,
    pub(crate) omits_empty: bool,
    pub(crate) after: Option<String>,
    pub(crate) rules: Rules,
}

impl FieldSpec {
    /// A [plain](Layout::Plain) field with this protobuf number and JSON name.
    ///
    /// The type is the name of a message, or one of `bool`, `int32`, `int64`, `double`, `string`, `bytes`,
    /// `Time`, `MicroTime`, `Duration`, `Quantity`, `IntOrString`, `Json` and `TypedJson`.
    pub fn new(number: u32, name: impl Into<String>, type_name: impl Into<String>) -> Self {
        Self {
            number,
            name: name.into(),
            type_name: type_name.into(),
            layouts: Vec::new(),
            omits_empty: false,
            after: None,
            rules: Rules::default(),
        }
    }

    /// Makes it a pointer, which keeps zero apart from unset.
    pub fn optional(self) -> Self {
        self.layout(Layout::Optional)
    }

    /// Makes it an array.
    pub fn repeated(self) -> Self {
        self.layout(Layout::Repeated)
    }

    /// Makes it a map with string keys.
    pub fn map(self) -> Self {
        self.layout(Layout::Map)
    }

    /// Puts the fields of this message directly in the parent's JSON, like an embedded struct in Go.
    pub fn inline(self) -> Self {
        self.layout(Layout::Inline)
    }

    /// Go's `omitempty`. As there, it has no effect on a plain field of a message or capitalised type.
    pub fn omit_empty(mut self) -> Self {
        self.omits_empty = true;
        self
    }

    /// Places it in JSON directly after the field of this name, instead of last.
    pub fn after(mut self, name: impl Into<String>) -> Self {
        self.after = Some(name.into());
        self
    }

    /// Lists it as required in OpenAPI.
    pub fn required(mut self) -> Self {
        self.rules.is_required = true;
        self
    }

    /// Adds a word of Go's `patchStrategy` tag.
    pub fn patch_strategy(mut self, strategy: PatchStrategy) -> Self {
        if !self.rules.patch_strategies.contains(&strategy) {
            self.rules.patch_strategies.to_mut().push(strategy);
        }
        self
    }

    /// Go's `patchMergeKey` tag: the member by which [`PatchStrategy::Merge`] matches elements.
    pub fn patch_merge_key(mut self, key: impl Into<String>) -> Self {
        self.rules.patch_merge_key = Some(key.into().into());
        self
    }

    /// The marker `+listType`.
    pub fn list_type(mut self, list_type: ListType) -> Self {
        self.rules.list_type = Some(list_type);
        self
    }

    /// The markers `+listMapKey`. This makes it a [`ListType::Map`].
    pub fn list_map_keys(mut self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.rules.list_map_keys = keys.into_iter().map(|key| key.into().into()).collect();
        self.list_type(ListType::Map)
    }

    /// The marker `+mapType` or `+structType`.
    pub fn map_type(mut self, map_type: MapType) -> Self {
        self.rules.map_type = Some(map_type);
        self
    }

    /// The marker `+default`, as JSON text such as `"TCP"` with its quotes.
    pub fn default_json(mut self, json: impl Into<String>) -> Self {
        self.rules.default_json = Some(json.into().into());
        self
    }

    fn layout(mut self, layout: Layout) -> Self {
        self.layouts.push(layout);
        self
    }
}
