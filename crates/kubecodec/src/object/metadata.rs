//! The parts of an object's metadata that servers select and sort by.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use super::{Content, Object};
use crate::format::go::time::{self, Instant, Precision};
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

    /// `metadata.generation`, unless it is absent or 0.
    pub fn generation(&self) -> Option<i64> {
        let generation = match self.resource_message() {
            Some(message) => metadata::fields(message, metadata::GENERATION).last()?.varint().ok()? as i64,
            None => self.json_metadata()?.get("generation")?.as_i64()?,
        };
        (generation != 0).then_some(generation)
    }

    /// `metadata.creationTimestamp` in whole seconds, unless it is absent or no time.
    pub fn creation_timestamp(&self) -> Option<SystemTime> {
        self.metadata_time("creationTimestamp", metadata::CREATION_TIMESTAMP)
    }

    /// `metadata.deletionTimestamp` in whole seconds. It is set while finalizers hold up a delete.
    pub fn deletion_timestamp(&self) -> Option<SystemTime> {
        self.metadata_time("deletionTimestamp", metadata::DELETION_TIMESTAMP)
    }

    /// `metadata.finalizers`, in their order.
    pub fn finalizers(&self) -> Vec<Cow<'_, str>> {
        match self.resource_message() {
            Some(message) => metadata::fields(message, metadata::FINALIZERS)
                .flat_map(|field| field.text())
                .map(Cow::from)
                .collect(),
            None => self.json_metadata_member("finalizers").elements().filter_map(go_string).collect(),
        }
    }

    /// All labels.
    ///
    /// ```
    /// let object = kubecodec::Object::from_json(r#"{"metadata":{"labels":{"app":"web"}}}"#)?;
    /// assert_eq!(object.labels()["app"], "web");
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    pub fn labels(&self) -> BTreeMap<Cow<'_, str>, Cow<'_, str>> {
        self.metadata_map("labels", metadata::LABELS)
    }

    /// All annotations.
    pub fn annotations(&self) -> BTreeMap<Cow<'_, str>, Cow<'_, str>> {
        self.metadata_map("annotations", metadata::ANNOTATIONS)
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
            Some(message) => metadata::fields(message, number).last()?.text().ok().map(Cow::Borrowed),
            None => self.json_metadata()?.get(name)?.as_text(),
        };
        text.filter(|text| !text.is_empty())
    }

    fn metadata_map_value(&self, name: &str, number: u32, key: &str) -> Option<Cow<'_, str>> {
        match self.resource_message() {
            Some(message) => metadata::map_value(message, number, key).map(Cow::Borrowed),
            None => go_string(self.json_metadata_member(name).get(key)?),
        }
    }

    fn metadata_map(&self, name: &str, number: u32) -> BTreeMap<Cow<'_, str>, Cow<'_, str>> {
        match self.resource_message() {
            Some(message) => {
                metadata::entries(message, number).map(|(key, value)| (key.into(), value.into())).collect()
            }
            None => {
                let members = self.json_metadata_member(name).members();
                members.filter_map(|member| Some((member.key.text(), go_string(member.value)?))).collect()
            }
        }
    }

    fn metadata_time(&self, name: &str, number: u32) -> Option<SystemTime> {
        let seconds = match self.resource_message() {
            Some(message) => metadata::seconds(message, number)?,
            None => {
                time::parse(&self.json_metadata_member(name).as_str()?.bytes(), Precision::Seconds)?.seconds
            }
        };
        let span = Duration::from_secs(seconds.unsigned_abs());
        match seconds {
            _ if seconds == Instant::ZERO.seconds => None,
            0.. => SystemTime::UNIX_EPOCH.checked_add(span),
            _ => SystemTime::UNIX_EPOCH.checked_sub(span),
        }
    }

    fn json_metadata_member(&self, name: &str) -> Value<'_> {
        self.json_metadata().and_then(|metadata| metadata.get(name)).unwrap_or(Value::new(b"null"))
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

/// Go reads `null` in a map or an array of strings as the empty string.
fn go_string(value: Value<'_>) -> Option<Cow<'_, str>> {
    if value.bytes() == b"null" { Some("".into()) } else { value.as_text() }
}
