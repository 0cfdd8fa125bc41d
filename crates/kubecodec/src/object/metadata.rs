//! The parts of an object's metadata that servers select and sort by.

use std::borrow::Cow;

use super::{Content, Object};
use crate::format::json::compact::Value;
use crate::format::protobuf::metadata;

impl Object {
    /// The key of the annotation that marks a filtered object. It is not a valid key, so that
    /// kube-apiserver refuses a write that carries it.
    pub const WRITE_GUARD: &str = "kubecodec/partial/do-not-write";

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

    /// Whether the object carries the [write guard](Self::WRITE_GUARD): a filter left fields out of it,
    /// and writing it back would delete them.
    ///
    /// ```
    /// let json = r#"{"metadata":{"annotations":{"kubecodec/partial/do-not-write":"true"}}}"#;
    /// assert!(kubecodec::Object::from_json(json)?.is_partial());
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    pub fn is_partial(&self) -> bool {
        if self.resource_message().is_some() {
            return self.annotation(Self::WRITE_GUARD).is_some();
        }
        // Go merges repeated maps, so the key counts in any copy, and with any value.
        let maps = self.json_metadata().into_iter().flat_map(Value::members);
        maps.filter(|map| map.key.is("annotations")).any(|map| map.value.get(Self::WRITE_GUARD).is_some())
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
