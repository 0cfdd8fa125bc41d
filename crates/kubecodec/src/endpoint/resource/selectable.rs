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
        let resource = BuiltinResource::of_kind(&builder.group, &builder.version, &builder.kind);
        let mut builtin = Vec::from_iter(resource.into_iter().flat_map(BuiltinResource::selectable_fields));
        builtin.retain(|field| schema.only_release().is_none_or(|release| field.is_in(release)));
        let field = |name: &str| {
            let paths = match builtin.iter().find(|field| field.name() == name) {
                Some(field) => field.paths().iter().map(|&path| path.to_owned()).collect(),
                None => vec![name.to_owned()],
            };
            let absent = zero(schema, type_meta, &paths[0]).unwrap_or("");
            SelectableField { name: name.into(), paths, absent }
        };
        let fields = match &builder.selectable_fields {
            Some(names) => names.iter().map(|name| field(name)).collect(),
            None => builtin.iter().map(|known| field(known.name())).collect(),
        };
        // Upstream's default takes the namespace in any scope. Kinds with rules of their own go by their scope.
        let has_own_rules = !builtin.is_empty() || layout == Layout::Custom;
        let has_namespace = (!has_own_rules || builder.listing.namespaced)
            && resource.is_none_or(BuiltinResource::selects_namespace);
        Self { has_namespace, fields }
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
