//! The parts of an object's metadata that servers select and sort by.

use std::borrow::Cow;

use super::{Content, Object};
use crate::format::json::compact::Value;
use crate::format::protobuf::metadata;

impl Object {
    /// `metadata.name`, unless it is absent or empty.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("name", metadata::NAME)
    }

    /// `metadata.namespace`, unless it is absent or empty.
    pub fn namespace(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("namespace", metadata::NAMESPACE)
    }

    /// `metadata.uid`, unless it is absent or empty.
    pub fn uid(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("uid", metadata::UID)
    }

    /// `metadata.resourceVersion`, unless it is absent or empty.
    pub fn resource_version(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("resourceVersion", metadata::RESOURCE_VERSION)
    }

    /// The value of one label.
    pub fn label(&self, key: &str) -> Option<Cow<'_, str>> {
        self.metadata_map_value("labels", metadata::LABELS, key)
    }

    /// The value of one annotation.
    pub fn annotation(&self, key: &str) -> Option<Cow<'_, str>> {
        self.metadata_map_value("annotations", metadata::ANNOTATIONS, key)
    }

    fn metadata_text(&self, name: &str, number: u32) -> Option<Cow<'_, str>> {
        let text = match self.resource_message() {
            Some(message) => metadata::text(message, number).map(Cow::Borrowed),
            None => self.json_metadata()?.get(name)?.as_text(),
        };
        text.filter(|text| !text.is_empty())
    }

    fn metadata_map_value(&self, name: &str, number: u32, key: &str) -> Option<Cow<'_, str>> {
        match self.resource_message() {
            Some(message) => metadata::map_value(message, number, key).map(Cow::Borrowed),
            None => self.json_metadata()?.get(name)?.get(key)?.as_text(),
        }
    }

    fn resource_message(&self) -> Option<&[u8]> {
        let is_protobuf = matches!(self.content(), Content::Protobuf { .. });
        (is_protobuf && self.type_meta().has_object_meta()).then(|| &self.bytes()[..])
    }

    pub(crate) fn json_metadata(&self) -> Option<Value<'_>> {
        let Content::Json { index, .. } = self.content() else { return None };
        Some(Value::new(&self.bytes()[index.metadata.clone()?]))
    }
}
