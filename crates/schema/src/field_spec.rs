//! A field as its author describes it.

use crate::Layout;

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
}

impl FieldSpec {
    /// A [plain](Layout::Plain) field with this protobuf number and JSON name.
    ///
    /// The type is the name of a message, or one of `bool`, `int32`, `int64`, `double`, `string`, `bytes`,
    /// `Time`, `MicroTime`, `Duration`, `Quantity`, `IntOrString`, `Json` and `TypedJson`.
    pub fn new(number: u32, name: impl Into<String>, type_name: impl Into<String>) -> Self {
        let (name, type_name) = (name.into(), type_name.into());
        Self { number, name, type_name, layouts: Vec::new(), omits_empty: false, after: None }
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

    fn layout(mut self, layout: Layout) -> Self {
        self.layouts.push(layout);
        self
    }
}
