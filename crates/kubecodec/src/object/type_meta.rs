//! An apiVersion and a kind.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use kubecodec_negotiation::MetaVersion;
use kubecodec_schema::Schema;

use crate::error::Result;
use crate::format::json::compact::{Value, write_string};

/// Either part may be empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypeMeta {
    names: Option<Arc<Names>>,
    lacks_object_meta: bool,
}

/// Equal names are one type, whichever schema has looked at them.
impl PartialEq for TypeMeta {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl Eq for TypeMeta {}

impl Hash for TypeMeta {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names.hash(state);
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Names {
    api_version: Box<str>,
    kind: Box<str>,
}

/// How a resource's JSON is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// As Go structs: `kind` comes first, and list items have no type fields.
    #[default]
    BuiltIn,
    /// As custom resources: keys are sorted, and list items have `apiVersion` and `kind`.
    Custom,
}

thread_local! {
    /// Objects come in runs of one type, which can then share the names and the schema look-up.
    static LATEST: RefCell<TypeMeta> = const { RefCell::new(TypeMeta { names: None, lacks_object_meta: false }) };
}

impl TypeMeta {
    pub(crate) fn new(api_version: &str, kind: &str) -> Self {
        if api_version.is_empty() && kind.is_empty() {
            return Self::default();
        }
        let make = || {
            let names = Some(Arc::new(Names { api_version: api_version.into(), kind: kind.into() }));
            Self { names, lacks_object_meta: false }.described_by(&Schema::builtin())
        };
        let reuse = |latest: &RefCell<Self>| {
            let mut latest = latest.borrow_mut();
            if (latest.api_version(), latest.kind()) != (api_version, kind) {
                *latest = make();
            }
            latest.clone()
        };
        LATEST.try_with(reuse).unwrap_or_else(|_| make())
    }

    /// The same type as `schema` knows it. [`new`](Self::new) has asked the built-in one.
    pub(crate) fn in_schema(self, schema: &Schema) -> Self {
        if schema.id() == Schema::builtin().id() { self } else { self.described_by(schema) }
    }

    fn described_by(self, schema: &Schema) -> Self {
        let message = schema.kind(self.api_version(), self.kind());
        Self { lacks_object_meta: message.is_some_and(|id| !schema[id].has_object_meta()), ..self }
    }

    /// Options have no `metadata`, so an object that has it is a custom resource with the same name.
    pub(crate) fn given_metadata(self) -> Self {
        Self { lacks_object_meta: self.lacks_object_meta && !self.kind().ends_with("Options"), ..self }
    }

    pub(crate) fn partial_metadata(version: MetaVersion) -> &'static Self {
        static TYPES: LazyLock<[TypeMeta; 2]> = LazyLock::new(|| {
            [MetaVersion::V1, MetaVersion::V1beta1]
                .map(|version| TypeMeta::new(version.api_version(), "PartialObjectMetadata"))
        });
        &TYPES[usize::from(version == MetaVersion::V1beta1)]
    }

    /// From the values of the two JSON fields.
    pub(crate) fn from_json(api_version: Option<Value<'_>>, kind: Option<Value<'_>>) -> Result<Self> {
        Ok(Self::new(&name(api_version, "apiVersion")?, &name(kind, "kind")?))
    }

    pub(crate) fn api_version(&self) -> &str {
        self.names.as_ref().map_or("", |names| &names.api_version)
    }

    pub(crate) fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub(crate) fn kind(&self) -> &str {
        self.names.as_ref().map_or("", |names| &names.kind)
    }

    pub(crate) fn is_complete(&self) -> bool {
        !self.api_version().is_empty() && !self.kind().is_empty()
    }

    /// False for Status, the options kinds and the like, which no view or filter touches.
    pub(crate) fn has_object_meta(&self) -> bool {
        !self.lacks_object_meta
    }

    /// Status, options and discovery, which are part of the protocol in every group. An audit event or a review
    /// has no metadata either, but is somebody's data.
    pub(crate) fn is_protocol(&self) -> bool {
        let kind = self.kind();
        self.lacks_object_meta
            && (matches!(kind, "Status" | "WatchEvent" | "Table")
                || kind.starts_with("API")
                || kind.ends_with("Options"))
    }

    pub(crate) fn is_meta(&self, kind: &str) -> bool {
        self.kind() == kind && self.api_version().starts_with("meta.k8s.io/")
    }

    pub(crate) fn is_table(&self) -> bool {
        self.is_meta("Table")
    }

    /// `kind: List`, whose items may be of any type.
    pub(crate) fn is_mixed_list(&self) -> bool {
        self.kind() == "List"
    }

    pub(crate) fn names_a_list(&self) -> bool {
        let is_discovery = matches!(self.kind(), "APIGroupList" | "APIResourceList")
            && Schema::builtin().kind(self.api_version(), self.kind()).is_some();
        self.kind().ends_with("List") && !is_discovery
    }

    /// The type of a list's items, if the list's name tells it.
    pub(crate) fn of_items(&self) -> Self {
        match self.kind().strip_suffix("List") {
            None | Some("") => Self::default(),
            Some(kind) => Self::new(self.api_version(), kind),
        }
    }

    /// This type, with `fallback`'s parts where its own are empty.
    pub(crate) fn or(&self, fallback: &Self) -> Self {
        match (&self.names, &fallback.names) {
            (None, _) => fallback.clone(),
            (Some(own), Some(other)) if !self.is_complete() => Self::new(
                if own.api_version.is_empty() { &other.api_version } else { &own.api_version },
                if own.kind.is_empty() { &other.kind } else { &own.kind },
            ),
            _ => self.clone(),
        }
    }

    /// Appends `{` and the parts that are not empty, each followed by a comma.
    pub(crate) fn open_json(&self, layout: Layout, out: &mut Vec<u8>) {
        let mut members = [(r#""kind":"#, self.kind()), (r#""apiVersion":"#, self.api_version())];
        if layout == Layout::Custom {
            members.reverse();
        }
        out.push(b'{');
        for (key, value) in members.into_iter().filter(|(_, value)| !value.is_empty()) {
            out.extend_from_slice(key.as_bytes());
            write_string(out, value.as_bytes());
            out.push(b',');
        }
    }
}

impl std::fmt::Display for TypeMeta {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "kind {:?} of apiVersion {:?}", self.kind(), self.api_version())
    }
}

fn name<'a>(value: Option<Value<'a>>, field: &str) -> Result<std::borrow::Cow<'a, str>> {
    let Some(value) = value.filter(|value| value.bytes() != b"null") else { return Ok("".into()) };
    value.as_text().ok_or_else(|| value.kind().instead_of("a string").in_field(field))
}
