//! The fields that a field selector may name.

use std::borrow::Cow;

use kubecodec_schema::ValueType;

use super::Resource;
use crate::format::json::compact::{Kind, Value};
use crate::format::schema::json_field;
use crate::object::Object;

impl Resource {
    pub(crate) fn selectable_fields(&self) -> Vec<&str> {
        let own = self.0.selectable_fields.iter().map(String::as_str);
        ["metadata.name", "metadata.namespace"].into_iter().chain(own).collect()
    }

    /// The text that a selector compares. A field that cannot be read counts as absent.
    pub(crate) fn selected_value<'a>(&self, object: &'a Object, field: &str) -> Option<Cow<'a, str>> {
        match field {
            "metadata.name" => return object.name(),
            "metadata.namespace" => return object.namespace(),
            _ => {}
        }
        let mut labels = self.0.builtin.iter().flat_map(|builtin| builtin.selectable_fields());
        let path = labels.find(|(label, _)| *label == field).map_or(field, |(_, path)| path);
        let path = Vec::from_iter(path.split('.'));
        let json = self.codec().field_json(object, &path).ok().flatten();
        match json.as_deref().map(Value::new).filter(|value| value.kind() != Kind::Null) {
            Some(value) => {
                let text = value.as_text().unwrap_or_else(|| String::from_utf8_lossy(value.bytes()));
                Some(text.into_owned().into())
            }
            None => self.zero_value(&path).map(Cow::Borrowed),
        }
    }

    /// Go leaves `false` and `0` out of JSON, yet selects by them, as in `spec.unschedulable=false`.
    fn zero_value(&self, path: &[&str]) -> Option<&'static str> {
        let schema = self.codec().schema();
        let root = ValueType::Message(schema.kind(self.api_version(), self.kind())?);
        let value_type = path.iter().try_fold(root, |parent, name| {
            let ValueType::Message(id) = parent else { return None };
            Some(json_field(schema, &schema[id], name.as_bytes())?.value_type())
        });
        match value_type? {
            ValueType::Bool => Some("false"),
            ValueType::Int32 | ValueType::Int64 => Some("0"),
            _ => None,
        }
    }
}
