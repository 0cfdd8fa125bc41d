//! The parts of an object's metadata that servers select and sort by.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::SystemTime;

use super::metadata_ranges::Part;
use super::{Content, Object};
use crate::format::go::time::{self, Instant, Precision};
use crate::format::json::compact::Value;
use crate::format::protobuf::metadata;

impl Object {
    /// `metadata.name`, unless it is absent or empty.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        self.indexed_text(Part::Name, "name", metadata::NAME)
    }

    /// `metadata.namespace`, unless it is absent or empty.
    pub fn namespace(&self) -> Option<Cow<'_, str>> {
        self.indexed_text(Part::Namespace, "namespace", metadata::NAMESPACE)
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
        match (self.indexed(Part::Labels), self.content()) {
            (None, _) => self.metadata_map_value("labels", metadata::LABELS, key),
            (Some([]), _) => None,
            (Some(fields), Content::Protobuf { .. }) => {
                metadata::map_value(metadata::numbered(fields, metadata::LABELS), key).map(Cow::Borrowed)
            }
            (Some(json), _) => go_string(Value::new(json).get(key)?),
        }
    }

    /// The value of one annotation.
    pub fn annotation(&self, key: &str) -> Option<Cow<'_, str>> {
        self.metadata_map_value("annotations", metadata::ANNOTATIONS, key)
    }

    fn indexed_text(&self, part: Part, name: &str, number: u32) -> Option<Cow<'_, str>> {
        let text = match (self.indexed(part), self.content()) {
            (None, _) => self.metadata_text(name, number),
            (Some([]), _) => None,
            (Some(fields), Content::Protobuf { .. }) => {
                metadata::numbered(fields, number).last()?.text().ok().map(Cow::Borrowed)
            }
            (Some(json), _) => Value::new(json).as_text(),
        };
        text.filter(|text| !text.is_empty())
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
            Some(message) => metadata::map_value(metadata::fields(message, number), key).map(Cow::Borrowed),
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
        time::to_system_time(seconds).filter(|_| seconds != Instant::ZERO.seconds)
    }

    fn json_metadata_member(&self, name: &str) -> Value<'_> {
        self.json_metadata().and_then(|metadata| metadata.get(name)).unwrap_or(Value::new(b"null"))
    }

    pub(super) fn resource_message(&self) -> Option<&[u8]> {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::protobuf::wire::write_bytes_field;
    use crate::object::TypeMeta;
    use crate::testing::seeded;

    fn field(number: u32, content: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        write_bytes_field(&mut out, number, content);
        out
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn the_index_finds_what_a_search_finds_among_repeats(
            pieces in prop::collection::vec(prop::collection::vec((0..5_usize, "[ab]", "[xy]?"), 0..7), 0..3),
        ) {
            let (mut json, mut message) = (Vec::new(), Vec::new());
            for piece in &pieces {
                let (members, fields): (Vec<_>, Vec<_>) = piece.iter().map(|(part, key, text)| match part {
                    0..4 => (
                        format!(r#""{}":"{text}""#, ["name", r"n\u0061me", "namespace", "uid"][*part]),
                        field([1, 1, 3, 5][*part], text.as_bytes()),
                    ),
                    _ => (
                        format!(r#""labels":{{"{key}":"{text}"}}"#),
                        field(metadata::LABELS, &[field(1, key.as_bytes()), field(2, text.as_bytes())].concat()),
                    ),
                }).unzip();
                json.push(format!(r#""metadata":{{{}}}"#, members.join(",")));
                message.extend(field(metadata::METADATA, &fields.concat()));
            }
            let json = Object::from_json(format!("{{{}}}", json.join(",")))?;
            for object in [json, Object::from_message(message.into(), TypeMeta::new("v1", "Pod"), 0)?] {
                prop_assert_eq!(object.name(), object.metadata_text("name", metadata::NAME));
                prop_assert_eq!(object.namespace(), object.metadata_text("namespace", metadata::NAMESPACE));
                prop_assert_eq!(object.label("a"), object.metadata_map_value("labels", metadata::LABELS, "a"));
            }
        }
    }
}
