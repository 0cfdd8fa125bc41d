//! The fields that a field selector may name.

use std::borrow::Cow;

use kubecodec_schema::{BuiltinResource, Schema, ValueType};

use super::{Resource, ResourceBuilder};
use crate::format::json::compact::{Kind, Value};
use crate::format::schema::json_field;
use crate::object::{Layout, Object, TypeMeta};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

#[derive(Debug)]
pub(super) struct Selectable {
    has_namespace: bool,
    fields: Vec<SelectableField>,
}

#[derive(Debug)]
struct SelectableField {
    name: String,
    /// The first that is not empty gives the value.
    paths: Vec<String>,
    absent: &'static str,
}

impl Selectable {
    pub(super) fn of(builder: &ResourceBuilder, type_meta: &TypeMeta, layout: Layout) -> Self {
        let schema = builder.codec.schema();
        let builtin = builtin_fields(builder, schema);
        let field = |name: &str| {
            let path = builtin.iter().find(|field| field.0 == name).map_or(name, |field| field.1);
            let fallback = fallback(type_meta, name);
            let paths = [path].into_iter().chain(fallback).map(String::from).collect();
            SelectableField { name: name.into(), paths, absent: zero(schema, type_meta, path).unwrap_or("") }
        };
        let fields = match &builder.selectable_fields {
            Some(names) => names.iter().map(|name| field(name)).collect(),
            None => builtin.iter().map(|&(name, _)| field(name)).collect(),
        };
        // Upstream's default takes the namespace in any scope. Kinds with rules of their own go by their
        // scope, but for one whose rules leave it out.
        let has_namespace = match (builder.version.as_str(), builder.kind.as_str()) {
            _ if builtin.is_empty() && layout != Layout::Custom => true,
            ("v1alpha1", "PodCertificateRequest") => false,
            _ => builder.listing.namespaced,
        };
        Self { has_namespace, fields }
    }
}

/// Each with the path that it reads.
fn builtin_fields(builder: &ResourceBuilder, schema: &Schema) -> Vec<(&'static str, &'static str)> {
    let Some(found) = BuiltinResource::of_kind(&builder.group, &builder.version, &builder.kind) else {
        return Vec::new();
    };
    let mut fields = found.selectable_fields().to_vec();
    // The catalogue has the fields that all releases share.
    let is_recent =
        schema.only_release().is_none_or(|release| "1.37".parse().is_ok_and(|new| release >= new));
    if found.kind() == "ResourceSlice" && is_recent {
        fields.push(("spec.pool.name", "spec.pool.name"));
    }
    fields
}

/// Where kube-apiserver looks when a field is empty.
fn fallback(of: &TypeMeta, field: &str) -> Option<&'static str> {
    match (of.api_version(), of.kind(), field) {
        ("v1", "Event", "source") => Some("reportingComponent"),
        ("v1", "Pod", "status.podIP") => Some("status.podIPs.0.ip"),
        _ => None,
    }
}

/// Go leaves `false` and `0` out of JSON, yet selects by them, as in `spec.unschedulable=false`.
fn zero(schema: &Schema, of: &TypeMeta, path: &str) -> Option<&'static str> {
    let root = ValueType::Message(schema.kind(of.api_version(), of.kind())?);
    let value_type = path.split('.').try_fold(root, |parent, name| {
        let ValueType::Message(id) = parent else { return None };
        Some(json_field(schema, &schema[id], name.as_bytes())?.value_type())
    });
    match value_type? {
        ValueType::Bool => Some("false"),
        ValueType::Int32 | ValueType::Int64 => Some("0"),
        _ => None,
    }
}

impl Resource {
    pub(crate) fn selectable_fields(&self) -> Vec<&str> {
        let Selectable { has_namespace, fields } = &self.0.selectable;
        let own = fields.iter().map(|field| field.name.as_str());
        [NAME].into_iter().chain(has_namespace.then_some(NAMESPACE)).chain(own).collect()
    }

    /// The text that a field selector compares, for a store that indexes or filters objects itself. `None` if
    /// the field is not [selectable](ResourceBuilder::selectable_fields).
    ///
    /// A field that is absent, unreadable, an array or a map is empty, or `false` or `0` if the schema gives it
    /// such a type.
    ///
    /// ```
    /// use kubecodec::{Object, Resource};
    ///
    /// let jobs = Resource::builtin("batch", "v1", "jobs").unwrap().build();
    /// let job = Object::from_json(r#"{"status":{"succeeded":3}}"#)?;
    /// assert_eq!(jobs.selected_value(&job, "status.successful").as_deref(), Some("3"));
    /// assert_eq!(jobs.selected_value(&job, "status.failed"), None);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    pub fn selected_value<'a>(&self, object: &'a Object, field: &str) -> Option<Cow<'a, str>> {
        let Selectable { has_namespace, fields } = &self.0.selectable;
        match field {
            NAME => Some(object.name().unwrap_or_default()),
            NAMESPACE => has_namespace.then(|| object.namespace().unwrap_or_default()),
            _ => {
                let field = fields.iter().find(|known| known.name == field)?;
                let found = field.paths.iter().find_map(|path| self.scalar_text(object, path));
                Some(found.map_or(field.absent.into(), Cow::Owned))
            }
        }
    }

    fn scalar_text(&self, object: &Object, path: &str) -> Option<String> {
        let json = self.codec().field_json(object, &Vec::from_iter(path.split('.'))).ok()??;
        let value = Value::new(&json);
        let text = match value.kind() {
            Kind::String => value.as_text()?,
            Kind::Number | Kind::Bool => String::from_utf8_lossy(value.bytes()),
            Kind::Null | Kind::Array | Kind::Object => return None,
        };
        (!text.is_empty()).then(|| text.into_owned())
    }
}
