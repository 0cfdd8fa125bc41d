//! Copies of an object, with or without a change.

use bytes::Bytes;
use serde::Serialize;

use super::{Content, Object};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::json::compact::{Value, write_string};
use crate::format::json::edit::Editor;
use crate::format::protobuf::metadata::{METADATA, NAMESPACE, RESOURCE_VERSION};
use crate::format::protobuf::wire::with_field;
use crate::limits::Limits;

impl Object {
    /// A copy with another `metadata.resourceVersion`. No other field changes, and it stays in its format.
    /// With an empty one it has none, which is how kube-apiserver stores objects.
    ///
    /// ```
    /// let object = kubecodec::Object::from_json(r#"{"metadata":{"name":"gear"}}"#)?;
    /// assert_eq!(object.with_resource_version("8")?.resource_version().as_deref(), Some("8"));
    /// let stored = object.with_resource_version("8")?.with_resource_version("")?;
    /// assert_eq!(stored.to_json()?, object.to_json()?);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If its kind has no ObjectMeta, as a Status has none, or its `metadata` is no object.
    pub fn with_resource_version(&self, version: &str) -> Result<Self> {
        self.with_metadata_text("resourceVersion", RESOURCE_VERSION, version)
    }

    /// A copy in another namespace, or with an empty one in none. No other field changes.
    ///
    /// # Errors
    /// Those of [`with_resource_version`](Self::with_resource_version).
    pub fn with_namespace(&self, namespace: &str) -> Result<Self> {
        self.with_metadata_text("namespace", NAMESPACE, namespace)
    }

    fn with_metadata_text(&self, name: &str, number: u32, text: &str) -> Result<Self> {
        self.edited(
            |root| {
                let is_sorted = self.has_sorted_metadata();
                let metadata = root.enter("metadata", follows_metadata)?;
                let mut json = Vec::new();
                write_string(&mut json, text.as_bytes());
                match text {
                    "" => metadata.remove(name),
                    _ => metadata.set(name, &json, |key| is_sorted && key > name.as_bytes()),
                }
                Ok(())
            },
            |metadata| with_field(metadata, number, |_| Ok(text.into())),
        )
    }

    /// As a custom resource has, which Go writes from maps. A struct starts with its `kind`.
    fn has_sorted_metadata(&self) -> bool {
        let keys = self.json_metadata().into_iter().flat_map(Value::members).map(|member| member.key.raw());
        self.bytes().starts_with(br#"{"apiVersion":"#) && keys.is_sorted()
    }

    /// A copy whose whole `metadata` is this ObjectMeta, typed or a `serde_json::Value`.
    ///
    /// ```
    /// use serde_json::{Value, json};
    ///
    /// let object = kubecodec::Object::from_json(r#"{"metadata":{"name":"gear"},"spec":{"teeth":12}}"#)?;
    /// let mut metadata: Value = object.field(&["metadata"])?.unwrap_or_default();
    /// metadata["finalizers"] = json!(["example.com/oil"]);
    /// assert_eq!(object.with_metadata(&metadata)?.finalizers(), ["example.com/oil"]);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the object's kind has no ObjectMeta, or `metadata` is none: an unknown field is an error too.
    pub fn with_metadata(&self, metadata: &(impl Serialize + ?Sized)) -> Result<Self> {
        let mut text = Vec::new();
        let mut json = Vec::new();
        crate::format::json::serialize(metadata, &mut text)?;
        crate::format::json::compact(&text, &Limits::new(), &mut json)?;
        self.with_metadata_json(&json)
    }

    /// A copy with the metadata of `other`, which is held as JSON.
    #[cfg(feature = "patch")]
    pub(crate) fn with_metadata_of(&self, other: &Self) -> Result<Self> {
        self.with_metadata_json(other.json_metadata().map_or(b"{}", |metadata| metadata.bytes()))
    }

    fn with_metadata_json(&self, json: &[u8]) -> Result<Self> {
        let codec = Codec::new();
        let mut message = Vec::new();
        let object_meta = codec.schema.message("meta.v1.ObjectMeta").expect("every schema has ObjectMeta");
        let converted = codec.transcoder().to_protobuf(object_meta, json, &mut message);
        converted.map_err(|error| error.without_offset().in_field("metadata"))?;
        self.edited(
            |root| {
                root.set("metadata", json, follows_metadata);
                Ok(())
            },
            |_| Ok(message),
        )
    }

    /// A copy in an allocation of its own. An object that was read from a list or a watch shares that
    /// input, and keeps all of it alive; keep this copy instead if the object outlives the others.
    #[must_use]
    pub fn detached(&self) -> Self {
        let bytes = Bytes::copy_from_slice(self.bytes());
        let content = match self.content() {
            Content::Json { index, states_type } => {
                Content::Json { index: index.clone(), states_type: *states_type }
            }
            Content::Protobuf { index, origin } => {
                Content::Protobuf { index: index.clone(), origin: *origin }
            }
            Content::Rows(rows) => {
                Content::Rows(rows.iter().map(|(range, row)| (range.clone(), row.detached())).collect())
            }
        };
        Self::new(bytes, content, self.type_meta().clone())
    }

    /// Changes the JSON, or the ObjectMeta message, whichever the object is held as.
    fn edited(
        &self,
        edit_json: impl FnOnce(Editor<'_>) -> Result<()>,
        edit_metadata: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let type_meta = self.type_meta();
        match self.content() {
            Content::Json { .. } if type_meta.has_object_meta() => {
                let mut json = self.bytes().to_vec();
                edit_json(Editor::new(&mut json))?;
                Self::from_compact(json.into_boxed_slice(), type_meta)
            }
            Content::Protobuf { .. } if type_meta.has_object_meta() => {
                let message = with_field(self.bytes(), METADATA, edit_metadata)?;
                Self::from_message(message.into(), type_meta.clone(), 0)
            }
            _ => Err(Error::unsupported(format!("{type_meta} has no ObjectMeta"))),
        }
    }
}

/// Where Go puts `metadata`, in its structs and among sorted keys alike.
fn follows_metadata(key: &[u8]) -> bool {
    matches!(key, b"spec" | b"status")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_keeps_sorted_metadata_sorted() {
        let with_version =
            |json: &'static str| Object::from_json(json).unwrap().with_resource_version("7").unwrap();
        let custom = with_version(r#"{"apiVersion":"a/v1","metadata":{"name":"a","uid":"1"}}"#);
        assert_eq!(
            custom.json_metadata().unwrap().bytes(),
            br#"{"name":"a","resourceVersion":"7","uid":"1"}"#
        );
        let built_in = with_version(r#"{"kind":"Pod","metadata":{"name":"a","uid":"1"}}"#);
        assert_eq!(
            built_in.json_metadata().unwrap().bytes(),
            br#"{"name":"a","uid":"1","resourceVersion":"7"}"#
        );
    }
}
